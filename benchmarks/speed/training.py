"""CPU seconds until a dispatch policy that starts from nothing earns 1,260 a day.

The problem is the article's. A policy is judged on 10 logs of 10 zones and 100 days that it has
not seen, each time its training has grown by half. Judging is off the clock, and so are imports.
"""

import time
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

_BAR = 1260
# zonetide passes that untrained, as it never prefers a package that is worth less and due later.
_OUR_BAR = 1310
# Whether each masks its actions.
_PEERS = {"sb3-contrib MaskablePPO": True, "Stable-Baselines3 PPO": False}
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


def _theirs(masked: bool, seed: int, judged: list[Scenario]) -> Trainee:
    loader = Loader(masked, seed)
    logs = [log for scenario in judged for log in scenario.packages.partition_by("zone_id")]
    days = sum(scenario.new_fleet().days for scenario in judged)
    return loader.train, lambda: loader.reward(logs) / days


def _seconds(name: str, seed: int, judged: list[Scenario]) -> float:
    ours = name == report.OURS
    train, reward = _ours(seed, judged) if ours else _theirs(_PEERS[name], seed, judged)
    spent, scores = 0.0, []
    while True:
        scores.append(reward())
        if scores[-1] >= (_OUR_BAR if ours else _BAR) or spent >= _CAP_S:
            print(f"  {name}: {scores[0]:,.0f} untrained, {max(scores):,.0f} by {spent:.2f} s")
            return min(spent, _CAP_S)
        began, goal = time.process_time() - spent, min(1.5 * spent, _CAP_S)
        while spent <= goal:
            train()
            spent = time.process_time() - began


def dispatch(rounds: int, seed: int) -> None:
    judged = [article(own, 2, 3) for own in _JUDGED_ON]
    by_rule = [score_fleet(play_loading(own, "priority")).reward_per_day for own in judged]
    print(f"\nSorting by priority earns {np.mean(by_rule):,.0f} a day on the judging logs.")
    figures = {report.OURS: [_seconds(report.OURS, seed + turn, judged) for turn in range(rounds)]}
    theirs = Parallel(2)(delayed(_seconds)(name, seed, judged) for name in _PEERS)
    figures |= {name: [seconds] for name, seconds in zip(_PEERS, theirs, strict=True)}
    title = f"CPU seconds to {_BAR:,} a day (zonetide: {_OUR_BAR:,}), capped at {_CAP_S}"
    report.table(title, figures, higher_is_better=False)
