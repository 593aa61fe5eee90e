"""What guardrails cost a worker, in simulated reward: `python -m benchmarks.guardrails`."""

from dataclasses import replace

import numpy as np

from benchmarks.dispatch import article, policy
from benchmarks.regret import FIRST_SEED, Case
from simulator import backtest
from simulator.scores import score_market
from streams.engine import Engine
from streams.settings import Service
from zonetide.files import load_checkpoint

_SEEDS = range(FIRST_SEED, FIRST_SEED + 3)
_PRICES = [
    {},
    {"cap": 4},
    {"cap": 2},
    {"floor": 2},
    {"max_step": 4},
    {"max_step": 2},
    {"max_explore": 0.01},
    {"price_policy": "threshold"},
]


def prices(service: Service) -> float:
    world = replace(Case(32, {}).scenario(service.seed, days=4), service=service).new_world()
    backtest.run(world, Engine(service, load_checkpoint(None, service)))
    return score_market(world.market, world.market.history()).reward


def loads(service: Service) -> float:
    return policy(article(service.seed, 2, 3), service)


if __name__ == "__main__":
    for play, cases in ((prices, _PRICES), (loads, [{}, {"urgent_priority": 8}])):
        table = np.array([[play(Service(seed=seed, **case)) for seed in _SEEDS] for case in cases])
        for case, row in zip(cases, table, strict=True):
            print(f"{play.__name__} {case}: {row.mean():.2f}, {(row / table[0] - 1).mean():+.2%}")
