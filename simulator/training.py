"""Pre-trains a policy by playing logs through the same engine that a worker runs."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from agent.batch import TASKS
from agent.checkpoint import Checkpoint
from agent.settings import Algorithm
from simulator import backtest, generate
from simulator.scenario import Scenario
from simulator.settings import FleetOptions, SampleOptions
from streams.engine import Engine

# A short log is played again, under new luck, until it has given about this many updates.
_UPDATES = 1000
_MOST_PASSES = 20


def lessons(scenario: Scenario, passes: int | None, fill: bool) -> list[Scenario]:
    """What to play, in order. With `fill`, a task that has no log gets a generated one."""
    service = scenario.service
    pricing, loading = replace(scenario, packages=None), replace(scenario, slots=None)
    if fill and scenario.slots is None:
        days = min(3650, max(1, 14 * service.window_minutes // 15))
        pricing = replace(
            pricing,
            slots=generate.slot_log(
                SampleOptions(zones=32, days=days), service.seed, service.window_s
            ),
        )
    if fill and scenario.packages is None:
        loading = _mixed_depots(loading)
    planned = []
    for lesson in (pricing, loading):
        world = lesson.new_world()
        if world.windows:
            updates = len(world.fleet.timetable) if world.fleet else len(world.windows)
            for turn in range(passes or min(_MOST_PASSES, -(-_UPDATES // updates))):
                seed = (service.seed + turn) % 2**63
                planned.append(replace(lesson, service=service.model_copy(update={"seed": seed})))
    return planned


def train(
    planned: list[Scenario],
    start: Checkpoint,
    algorithm: Algorithm = "ppo",
    progress: backtest.Progress | None = None,
) -> Checkpoint:
    checkpoint = start
    for lesson in planned:
        engine = Engine(lesson.service, checkpoint, None, algorithm)
        backtest.run(lesson.new_world(), engine, progress)
        checkpoint = engine.learner.checkpoint
    return replace(checkpoint, versions=dict.fromkeys(TASKS, 0))


def _mixed_depots(scenario: Scenario) -> Scenario:
    """Depots with small and large trucks, light and heavy loads, and near and far deadlines."""
    rng = np.random.default_rng([scenario.service.seed, 3])
    logs, capacities = [], {}
    for number, capacity in enumerate([1, 1, 2, 2, 2, 2, 3, 5] * 4 + [5, 10, 10, 20] * 2):
        sample = SampleOptions(
            zones=1, days=_UPDATES, packages_per_day=capacity * rng.uniform(0.8, 2.5)
        )
        log = generate.package_log(sample, int(rng.integers(2**62)), steady=False)
        stretch = int(rng.choice([1, 1, 1, 1, 3, 10]))
        days = (pl.col("deadline") - pl.col("timestamp")).dt.total_days()
        later = pl.col("deadline") + days * (stretch - 1) * timedelta(days=1)
        logs.append(log.with_columns(zone_id=pl.lit(f"D{number}"), deadline=later))
        capacities[f"D{number}"] = capacity
    packages = pl.concat(logs).sort(pl.all())
    return replace(
        scenario, packages=packages, capacities=capacities, fleet=FleetOptions(), timezone="UTC"
    )
