from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import generate, hindsight, pricing_rules
from simulator.ranking import Run, rank
from simulator.scenario import Scenario
from simulator.scores import regrets, score_fleet
from simulator.settings import FleetOptions, SampleOptions
from simulator.summary import play_loading
from streams.backlog import Parcel
from streams.rules import LOADING_RULES, Departure, planner


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.integers(1, 3))
def test_no_rule_beats_hindsight_which_is_tight_when_all_fit(seed, capacity):
    packages = generate.package_log(SampleOptions(zones=2, days=12), seed)
    scenario = Scenario(packages=packages, fleet=FleetOptions(capacity=capacity))
    best = hindsight.bound(scenario.new_fleet())
    assert all(
        score_fleet(play_loading(scenario, rule)).reward <= best + 0.01 for rule in LOADING_RULES
    )
    roomy = play_loading(Scenario(packages=packages, fleet=FleetOptions(capacity=9)), "planner")
    assert hindsight.bound(roomy) == pytest.approx(score_fleet(roomy).reward, abs=0.01)


@given(st.lists(st.tuples(st.integers(1, 10), st.integers(0, 2)), min_size=2, max_size=5))
def test_the_planner_sends_the_first_load_of_a_best_plan(packages):
    parcels = [
        Parcel(slack + 0.5, 0, 0, str(n), priority) for n, (priority, slack) in enumerate(packages)
    ]
    worth = {}
    for plan in product([None, *parcels], repeat=3):
        sent = [(day, parcel) for day, parcel in enumerate(plan) if parcel]
        if len({parcel for _, parcel in sent}) == len(sent) and all(
            day <= p.deadline for day, p in sent
        ):
            worth[plan[0]] = max(
                worth.get(plan[0], 0), sum(p.priority * 0.8**day for day, p in sent)
            )
    (chosen,) = planner(parcels, Departure(0, 1, 1))
    assert worth[chosen] == pytest.approx(max(worth.values()))


def test_the_oracle_has_no_regret_and_the_tuned_threshold_little():
    scenario = Scenario(generate.slot_log(SampleOptions(zones=8, days=2), 0))
    market = scenario.new_market()
    assert (
        regrets(pricing_rules.play(scenario.new_market(), pricing_rules.oracle(market))).max() == 0
    )
    assert (
        regrets(
            pricing_rules.play(scenario.new_market(), pricing_rules.tuned_threshold(market))
        ).mean()
        < 0.1
    )


def test_leads_are_paired_with_the_best_rule_seed_by_seed():
    rewards = {
        "weak": [0, 0, 0],
        "rule": [10, 50, 90],
        "learner": [11, 52, 93],
        "oracle": [20, 60, 99],
    }
    kinds = {"weak": "rule", "rule": "rule", "learner": "learner", "oracle": "bound"}
    table = rank(
        [
            Run(name, kinds[name], own[seed], 0.0)
            for seed in range(3)
            for name, own in rewards.items()
        ],
        0.045,
    )
    assert (table.reference, [s.name for s in table.standings]) == (
        "rule",
        ["oracle", "learner", "rule", "weak"],
    )
    assert table["learner"].interval == pytest.approx((2 - 2.484, 2 + 2.484), abs=0.001)
