"""Pre-trains a policy by playing logs through the same engine that a worker runs."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from agent.batch import TASKS, Task
from agent.checkpoint import Checkpoint
from agent.settings import Algorithm
from simulator import backtest, generate
from simulator.scenario import Scenario
from simulator.settings import FleetOptions, SampleOptions
from streams.engine import Engine

# A short log is played again, under new luck, until it has given about this many updates.
_UPDATES = 1000
_MOST_PASSES = 20


def lessons(scenario: Scenario, passes: int | None, invent: Collection[Task]) -> list[Scenario]:
    """What to play, in order. The tasks in `invent` get generated logs, a new one for each pass."""
    planned = []
    for task in TASKS:
        own = (
            replace(scenario, packages=None)
            if task == "surcharge"
            else replace(scenario, slots=None)
        )
        world = own.new_world()
        if task in invent:
            invented = _city if task == "surcharge" else _mixed_depots
            planned += [invented(own.for_pass(turn)) for turn in range(passes or 1)]
        elif world.windows:
            updates = len(world.fleet.timetable) if world.fleet else len(world.windows)
            enough = min(_MOST_PASSES, -(-_UPDATES // updates))
            planned += [own.for_pass(turn) for turn in range(passes or enough)]
    return planned


def train(
    planned: list[Scenario],
    start: Checkpoint,
    algorithm: Algorithm = "ppo",
    progress: backtest.Progress | None = None,
) -> Checkpoint:
    checkpoint = start
    for lesson in planned:
        engine = Engine(lesson.service, checkpoint, algorithm)
        backtest.run(lesson.new_world(), engine, progress)
        checkpoint = engine.learner.checkpoint
    return replace(checkpoint.as_prior(), versions=dict.fromkeys(TASKS, 0))


def _city(scenario: Scenario) -> Scenario:
    service = scenario.service
    sample = SampleOptions(zones=32, days=max(1, 14 * service.window_minutes // 15))
    return replace(scenario, slots=generate.slot_log(sample, service.seed, service.window_s))


def _mixed_depots(scenario: Scenario) -> Scenario:
    """Depots with small and large trucks, light and heavy loads, and near and far deadlines."""
    rng = np.random.default_rng([scenario.service.seed, 3])
    logs, capacities = [], {}
    for number, capacity in enumerate([1, 1, 2, 2, 2, 2, 3, 5] * 3 + [5, 10, 20, 20] * 3):
        sample = SampleOptions(
            zones=1, days=_UPDATES, packages_per_day=capacity * rng.uniform(0.8, 2.5)
        )
        log = generate.package_log(sample, int(rng.integers(2**62)), steady=False)
        stretch = int(rng.choice([1, 1, 1, 1, 3, 10]))
        days = (pl.col("deadline") - pl.col("timestamp")).dt.total_days()
        logs.append(
            log.with_columns(
                # The hour of arrival changes nothing, and one hour for all makes fewer windows.
                timestamp=pl.col("timestamp").dt.truncate("1d"),
                zone_id=pl.lit(f"D{number}"),
                deadline=pl.col("deadline") + days * (stretch - 1) * timedelta(days=1),
            )
        )
        capacities[f"D{number}"] = capacity
    packages = pl.concat(logs).sort(pl.all())
    return replace(
        scenario, packages=packages, capacities=capacities, fleet=FleetOptions(), timezone="UTC"
    )
