"""Pricing and learning with no broker, beside Stable-Baselines3's PPO.

Both have a 64x64 policy, one thread and K=4. The peer is timed with minibatches of 64, which is its
default and gave its least regret, and with one batch a window, which is its fastest.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from agent import surcharge
from agent.arrays import Floats, Ints
from agent.batch import SurchargeBatch
from agent.learners.build import build
from benchmarks.peers import pricers
from benchmarks.regret import Case
from benchmarks.speed import report
from benchmarks.speed.commands import timed
from simulator import generate
from simulator.settings import SampleOptions
from streams.settings import Service

_MINIBATCHES = {"Stable-Baselines3, minibatches of 64": 64, "Stable-Baselines3, one batch": 10**6}


class _Ours:
    """The learner and the draw that a worker uses, on the arrays that the peer is given."""

    def __init__(self, service: Service) -> None:
        self._service, self._learner = service, build("ppo", "surcharge", service.tiers, service)

    def act(self, conditions: Floats, keys: Ints) -> Ints:
        weights = self._learner.state()["actor.weights"].astype(np.float64)
        tiers, explore = len(self._service.tiers), self._service.explore
        self._shares = surcharge.rounded(surcharge.shares(weights, conditions, tiers, explore))
        return surcharge.draw(self._shares, keys)

    def learn(self, conditions: Floats, tiers: Ints, rewards: Floats) -> None:
        unused = np.zeros(len(tiers))
        batch = SurchargeBatch(unused, unused, rewards, conditions, tiers, self._shares)
        assert self._learner.update(batch).epochs == 4


class _Theirs:
    def __init__(self, service: Service, minibatch: int) -> None:
        self._peer = pricers.tuned_sb3(len(service.tiers), service.seed, minibatch)

    def act(self, conditions: Floats, _: Ints) -> Ints:
        self._features = surcharge.features(conditions)
        tiers, self._chances = self._peer.act(self._features)
        return tiers

    def learn(self, conditions: Floats, tiers: Ints, rewards: Floats) -> None:
        scaled = rewards / surcharge.zone_size(conditions)
        self._peer.learn(self._features, tiers, self._chances, scaled)


def _window_ms(zones: int, seed: int, minibatch: int | None) -> float:
    """The median over a day's windows. The market's own work is off the clock."""
    scenario, rng = Case(zones, {}).scenario(seed, days=1), np.random.default_rng(seed)
    market, service, spent = scenario.new_market(), scenario.service, []
    pricer = _Theirs(service, minibatch) if minibatch else _Ours(service)
    for window in list(market.windows)[: 24 if minibatch and minibatch < zones else None]:
        conditions, keys = market.open(window), rng.integers(2**63, size=zones, dtype=np.uint64)
        began = time.perf_counter()
        tiers = pricer.act(conditions, keys)
        deciding = time.perf_counter() - began
        rewards = market.settle(window, np.array(service.tiers)[tiers]).reward(service)
        began = time.perf_counter()
        pricer.learn(conditions, tiers, rewards)
        spent.append(deciding + time.perf_counter() - began)
    return 1000 * float(np.median(spent))


def window(rounds: int, seed: int) -> None:
    for zones in (32, 2000):
        figures = defaultdict(list)
        for turn in range(3 * rounds):
            for name, minibatch in {report.OURS: None, **_MINIBATCHES}.items():
                figures[name].append(_window_ms(zones, seed + turn, minibatch))
        report.table(f"One window's decisions and update, {zones:,} zones: ms", figures, False)


def backtest(rounds: int, seed: int) -> None:
    """Each is a whole process, from a CSV file. Only zonetide also plays the rules, and reports."""
    figures = defaultdict(list)
    with TemporaryDirectory() as name:
        folder = Path(name)
        generate.slot_log(SampleOptions(zones=2000, days=14), seed).write_csv(folder / "slots.csv")
        ours = [sys.executable, "-m", "zonetide", "backtest", "--slots", "slots.csv"]
        peer = [sys.executable, "-m", pricers.__name__, "slots.csv"]
        for turn in range(rounds):
            figures[report.OURS].append(timed(ours, folder).seconds)
            for title, minibatch in _MINIBATCHES.items():
                # Minibatches take minutes, so they run once.
                if not turn or minibatch > 64:
                    done = timed([*peer, str(minibatch)], folder)
                    figures[title].append(done.seconds)
                    print(f"  {title}: {done.output.strip()}", flush=True)
    report.table("Backtest of 14 days and 2,000 zones: seconds", figures, False)
