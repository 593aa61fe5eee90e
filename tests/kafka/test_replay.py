import json
import time
from collections import Counter

import pytest

from simulator import generate
from simulator.logs.read import read_packages, read_slots
from simulator.scenario import Scenario
from simulator.settings import SampleOptions
from streams.engine import Engine
from streams.settings import Service
from tests.helpers import shared_log, warm
from tests.running import zonetide


def check_books(service, result):
    """Judge a replay from the topics alone."""
    events = service.read("events")
    kinds = Counter(event["type"] for event in events)
    prices, selections, updates = map(service.read, ("surcharges", "dispatches", "updates"))
    assert (
        len({(p["zone_id"], p["valid_from"]) for p in prices})
        == len(prices)
        == kinds["slot"]
        == result["slots"]
    )
    assert (
        len({(s["zone_id"], s["truck_id"]) for s in selections})
        == len(selections)
        == kinds["truck"]
    )
    assert (
        len({(u["task"], u["window_start"]) for u in updates}) == len(updates) == result["updates"]
    )
    assert {update["epochs"] for update in updates} == {4}
    zones_with_trucks = len({selection["zone_id"] for selection in selections})
    assert (
        sum(u["transitions"] for u in updates)
        == kinds["outcome"] + kinds["truck"] - zones_with_trucks
    )
    gone = [
        (s["zone_id"], name) for s in selections for name in s["package_ids"] + s["expired_ids"]
    ]
    waiting = sum({s["zone_id"]: s["waiting"] for s in selections}.values())
    assert len(set(gone)) == len(gone) == result["packages"] - waiting
    assert service.read("dead-letters") == []


@pytest.mark.parametrize(
    ("name", "rows", "options"),
    [
        ("meal_slots.csv", None, ["--slots"]),
        ("taxi_slots.csv", 16 * 96 * 2, ["--timezone", "America/New_York", "--slots"]),
        ("freight_packages.csv", None, ["--truck-every-hours", 1, "--capacity", 5, "--packages"]),
    ],
)
def test_real_logs_are_answered_and_learned_in_full(service, tmp_path, name, rows, options):
    lines = shared_log(name).read_text().splitlines(keepends=True)
    (tmp_path / name).write_text("".join(lines[: rows and rows + 1]))
    service.worker(wait=False)
    result = json.loads(
        zonetide("replay", *service.options, *options, tmp_path / name, "--json").stdout
    )
    assert result["slots"] + result["packages"] == (rows or len(lines) - 1)
    check_books(service, result)


def test_with_learning_off_two_workers_decide_exactly_as_the_backtest(service, tmp_path):
    slots, packages = tmp_path / "slots.parquet", tmp_path / "packages.parquet"
    generate.slot_log(SampleOptions(zones=12, days=1), 5).write_parquet(slots)
    generate.package_log(SampleOptions(zones=12, days=10), 5).write_parquet(packages)
    logs, settings = (
        ["--slots", slots, "--packages", packages, "--seed", 5],
        ["--no-learn", "--explore", 0.3],
    )
    service.worker(*settings, "--seed", 5)
    # The second joins, and takes partitions over, while the replay runs.
    service.worker(*settings, "--seed", 5, wait=False)
    replayed = zonetide("replay", *service.options, *logs, "--json").stdout
    assert replayed == zonetide("backtest", *logs, *settings, "--json").stdout

    frozen = Service(learn=False, explore=0.3, seed=5)
    world = Scenario(read_slots(slots).frame, read_packages(packages).frame, frozen).new_world()
    engine, expected = Engine(frozen, warm()), {}
    for step in world.steps():
        output, _ = engine.process(step.events, time.time())
        world.answer(step, output.fees(), output.dispatches)
        expected |= {d["decision_id"]: d for d in (*output.surcharges, *output.dispatches)}
    decided = service.read("surcharges") + service.read("dispatches")
    assert len(decided) == len(expected) == 12 * 96 + 120
    assert {decision["decision_id"]: decision for decision in decided} == expected
    assert "--append" in zonetide("replay", *service.options, *logs, status=2).stderr
    assert zonetide("replay", *service.options, *logs, "--json", "--append").stdout == replayed
    assert len(service.read("surcharges")) == 12 * 96


def test_a_replay_with_no_worker_says_so_and_sends_nothing(service, tmp_path):
    generate.slot_log(SampleOptions(zones=1, days=1), 0).write_parquet(tmp_path / "slots.parquet")
    options = ["--slots", tmp_path / "slots.parquet", "--timeout", 1]
    assert "zonetide worker" in zonetide("replay", *service.options, *options, status=1).stderr
    assert service.read("events") == []
