"""CPU seconds until a dispatch policy that starts from nothing earns 1,260 a day, and 1,310.

The problem is the article's. A policy is judged on 10 logs of 10 zones and 100 days that it has
not seen, each time its training has grown by 30%. Judging is off the clock, and so are imports.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from joblib import Parallel, delayed

from agent.checkpoint import Checkpoint
from benchmarks.dispatch import article
from benchmarks.peers.loaders import Loader
from benchmarks.speed import report
from simulator import backtest
from simulator.scenario import Scenario
from simulator.scores import score_fleet
from simulator.summary import play_loading
from streams.engine import Engine
from streams.settings import Service

# zonetide passes the first untrained: it never prefers a package that is worth less and due later.
_BARS = (1260, 1310)
_PEER = "sb3-contrib MaskablePPO"
_CAP_S = 600
_JUDGED_ON = range(2001, 2011)

# A little more training, and the policy's reward a day.
Trainee = tuple[Callable[[], object], Callable[[], float]]


def _ours(seed: int, judged: list[Scenario]) -> Trainee:
    """A step is a day of 10 zones, with the update that follows it."""
    service = Service(seed=seed)
    engine = Engine(service, Checkpoint.cold(service.tiers, service.window_minutes, seed))

    def days() -> Iterator[None]:
        world = article(seed, 2, 3, days=1000).new_world()
        for step in world.steps():
            backtest.play(world, step, engine, time.time())
            yield

    def reward(scenario: Scenario) -> float:
        world = scenario.new_world()
        backtest.run(world, Engine(Service(learn=False), engine.learner.checkpoint))
        return score_fleet(world.fleet).reward_per_day

    return days().__next__, lambda: float(np.mean([reward(scenario) for scenario in judged]))


def _theirs(seed: int, judged: list[Scenario]) -> Trainee:
    loader = Loader(seed)
    logs = [log for scenario in judged for log in scenario.packages.partition_by("zone_id")]
    days = sum(scenario.new_fleet().days for scenario in judged)
    return loader.train, lambda: loader.reward(logs) / days


def _curve(name: str, seed: int, judged: list[Scenario]) -> list[tuple[float, float]]:
    """CPU seconds and reward a day, until the last bar or the cap."""
    train, reward = (_theirs if name == _PEER else _ours)(seed, judged)
    spent, curve = 0.0, [(0.0, reward())]
    while curve[-1][1] < _BARS[-1] and spent < _CAP_S:
        began, goal = time.process_time() - spent, min(1.3 * spent, _CAP_S)
        while spent <= goal:
            train()
            spent = time.process_time() - began
        curve.append((spent, reward()))
    return curve


def dispatch(rounds: int, seed: int) -> None:
    judged = [article(own, 2, 3) for own in _JUDGED_ON]
    by_rule = [score_fleet(play_loading(own, "priority")).reward_per_day for own in judged]
    print(f"\nSorting by priority earns {np.mean(by_rule):,.0f} a day on the judging logs.")
    runs = [(name, seed + turn) for name in (_PEER, report.OURS) for turn in range(rounds)]
    curves = defaultdict(list)
    for (name, _), curve in zip(
        runs, Parallel(2)(delayed(_curve)(*run, judged) for run in runs), strict=True
    ):
        curves[name].append(curve)
        print(f"  {name}: {curve[0][1]:,.0f} untrained, {curve[-1][1]:,.0f} at the end")
    for bar in _BARS:
        figures = {name: [_reached(own, bar) for own in each] for name, each in curves.items()}
        report.table(f"CPU seconds to {bar:,} a day, capped at {_CAP_S}", figures, False)


def _reached(curve: list[tuple[float, float]], bar: float) -> float:
    """A policy that passes untrained is still charged its first step."""
    return next((spent for spent, reward in curve[1:] if reward >= bar), _CAP_S)
