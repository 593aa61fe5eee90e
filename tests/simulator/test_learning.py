"""Both policies learn from a cold start, through the whole engine."""

from dataclasses import replace

import pytest

from simulator import backtest, generate
from simulator.scenario import Scenario
from simulator.scores import score_fleet
from simulator.settings import SampleOptions
from simulator.summary import AGENT, play_loading, summarise
from streams.engine import Engine
from streams.settings import Service
from tests.helpers import cold

ADVANTAGES = pytest.mark.parametrize("advantage", ["all-actions", "gae"])


@ADVANTAGES
def test_pricing_beats_the_best_fixed_tier_in_its_first_days(advantage):
    service = Service(advantage=advantage, seed=3)
    scenario = Scenario(generate.slot_log(SampleOptions(zones=32, days=4), 3), service=service)
    world = scenario.new_world()
    backtest.run(world, Engine(service, cold(service)))
    scores = summarise(scenario, world).pricing
    best_fixed = max(score.reward for name, score in scores.items() if name.startswith("always"))
    assert scores[AGENT].reward > best_fixed + 5
    assert {(u["transitions"], u["epochs"]) for u in world.updates} == {(32, 4)}
    assert [u["policy_version"] for u in world.updates] == list(range(1, 4 * 96 + 1))


@ADVANTAGES
def test_dispatch_beats_first_in_first_out_by_half(advantage):
    service = Service(advantage=advantage, seed=3)
    packages = generate.package_log(SampleOptions(zones=10, days=300), 3)
    scenario = replace(Scenario(service=service), packages=packages)
    world = scenario.new_world()
    backtest.run(world, Engine(service, cold(service)))
    baseline = score_fleet(play_loading(scenario, "first-in-first-out"))
    assert score_fleet(world.fleet).reward > 1.5 * baseline.reward
