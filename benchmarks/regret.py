"""Surcharge regret beside Stable-Baselines3 and Vowpal Wabbit: one pass of 14 generated days.

`python -m benchmarks.regret` reports. With `--tune` it searches the peers' settings instead, on
the seeds and markets that zonetide's own defaults were tuned on. The report uses none of those.
"""

import argparse
import random
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from agent.checkpoint import Checkpoint
from benchmarks.peers import pricers
from simulator import backtest, generate, pricing_rules
from simulator.scenario import Scenario
from simulator.scores import regrets
from simulator.settings import MarketOptions, SampleOptions
from streams.engine import Engine
from streams.settings import Service
from zonetide.files import load_checkpoint


class Case(NamedTuple):
    zones: int
    market: dict[str, Any]

    def scenario(self, seed: int, days: int = 14) -> Scenario:
        slots = generate.slot_log(SampleOptions(zones=self.zones, days=days), seed)
        return Scenario(slots, service=Service(seed=seed), market=MarketOptions(**self.market))


# By seed.
TUNING = {
    1: Case(12, {"price_response": 0.06}),
    2: Case(100, {"price_response": 0.1}),
    3: Case(24, {"price_response": 0.03, "change_day": 5, "changed_response": 0.09}),
}
REPORTED = {
    "8 zones": Case(8, {}),
    "32 zones": Case(32, {}),
    "500 zones": Case(500, {}),
    "response 0.02": Case(32, {"price_response": 0.02}),
    "response 0.15": Case(32, {"price_response": 0.15}),
    "0.045, then 0.12 from day 7": Case(32, {"change_day": 7}),
    "2-6 windows late, 5% missing": Case(32, {"outcome_delay": (2, 6), "outcomes_missing": 0.05}),
    "other pay and supply": Case(
        32, {"order_value": 25, "rider_pay": 9, "supply_elasticity": 1.2, "price_response": 0.08}
    ),
}
FIRST_SEED = 301

# The best that `--tune` finds.
SB3 = pricers.SB3 | {"per_size": True}
VW = {"arguments": "--bag 4 --cb_type mtr -l 0.5", "per_size": True}
CONTENDERS: dict[str, tuple[str, dict[str, Any]]] = {
    "zonetide, cold": ("cold", {}),
    "zonetide, warm": ("warm", {}),
    "SB3 PPO": ("sb3", SB3),
    "Vowpal Wabbit": ("vw", VW),
    "tuned threshold": ("threshold", {}),
}


def regret(case: Case, seed: int, kind: str, settings: dict[str, Any]) -> float:
    scenario = case.scenario(seed)
    service, world = scenario.service, scenario.new_world()
    assert world.market
    if kind in ("sb3", "vw"):
        own = {name: value for name, value in settings.items() if name != "per_size"}
        peer = (pricers.Sb3 if kind == "sb3" else pricers.Vw)(len(service.tiers), seed, **own)
        pricers.play(world.market, peer, settings["per_size"])
    elif kind == "threshold":
        pricing_rules.play(world.market, pricing_rules.tuned_threshold(world.market))
    else:
        cold = Checkpoint.cold(service.tiers, service.window_minutes, seed)
        backtest.run(
            world, Engine(service, cold if kind == "cold" else load_checkpoint(None, service))
        )
    return float(regrets(world.market).mean())


def candidates(kind: str) -> list[dict[str, Any]]:
    if kind == "vw":
        exploration = [
            "--epsilon 0.03",
            "--squarecb --gamma_scale 1",
            "--squarecb --gamma_scale 10",
            "--squarecb --gamma_scale 100",
            "--bag 4",
        ]
        lines = product(
            exploration,
            ["--cb_type mtr -l 0.05", "--cb_type mtr -l 0.5", "--cb_type mtr --coin"],
            [False, True],
        )
        return [
            {"arguments": f"{how} {rate}", "per_size": per_size} for how, rate, per_size in lines
        ]
    grid: dict[str, list[Any]] = {
        "rate": [5e-4, 1e-3, 3e-3],
        "decay": [False, True],
        "entropy": [0.01, 0.03, 0.1, 0.2],
        "minibatch": [64, 512],
        "relu": [False, True],
        "per_size": [False, True],
    }
    # Around the best of those, and past the edges of their grid.
    closer = grid | {
        "rate": [1.5e-3, 2e-3, 3e-3, 6e-3],
        "decay": [True],
        "entropy": [0.015, 0.02, 0.03, 0.05],
        "minibatch": [32, 64],
        "relu": [False],
    }
    return _sample(grid) + _sample(closer)


def _sample(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    every = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return random.Random(0).sample(every, 30)


def tune(kind: str) -> None:
    tried = candidates(kind)
    jobs = (delayed(regret)(case, seed, kind, s) for s in tried for seed, case in TUNING.items())
    table = np.reshape(Parallel(-1)(jobs), (len(tried), -1))
    for row in np.argsort(np.log(table).mean(axis=1)):
        print(table[row].round(2), tried[row])


def report(seeds: int, names: list[str], markets: list[str]) -> None:
    print("| Market |", " | ".join(names), "|\n|---|" + "---|" * len(names))
    with Parallel(-1) as parallel:
        for title in markets:
            case = REPORTED[title]
            runs = product(names, range(FIRST_SEED, FIRST_SEED + seeds))
            table = np.reshape(
                parallel(delayed(regret)(case, seed, *CONTENDERS[name]) for name, seed in runs),
                (-1, seeds),
            )
            cells = (f"{row.mean():.2f} ({row.min():.2f}-{row.max():.2f})" for row in table)
            print(f"| {title} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", choices=["sb3", "vw"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--markets", nargs="+", choices=REPORTED, default=list(REPORTED))
    given = parser.parse_args()
    tune(given.tune) if given.tune else report(given.seeds, given.only, given.markets)
