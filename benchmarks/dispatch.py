"""The packaged dispatch policy beside the rules, on seeds that it was not tuned on.

`python -m benchmarks.dispatch [FREIGHT_LOG]`. The figure is the reward a day.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed

from agent.arrays import Floats, Ints, Keys
from agent.dispatch import CELLS, NONE, Selection
from simulator import backtest, generate, hindsight
from simulator.logs.read import read_packages
from simulator.ranking import margin
from simulator.scenario import Scenario
from simulator.scores import score_fleet
from simulator.settings import FleetOptions, SampleOptions
from simulator.summary import play_loading
from streams.engine import Engine
from streams.rules import LOADING_RULES
from streams.settings import Service
from zonetide.files import load_checkpoint

FIRST_SEED = 2001


def article(seed: int, capacity: int, packages_per_day: float, days: int = 100) -> Scenario:
    sample = SampleOptions(zones=10, days=days, packages_per_day=packages_per_day)
    return Scenario(
        packages=generate.package_log(sample, seed), fleet=FleetOptions(capacity=capacity)
    )


def policy(scenario: Scenario, service: Service) -> float:
    world = scenario.new_world()
    assert world.fleet
    backtest.run(world, Engine(service, load_checkpoint(None, service)))
    return score_fleet(world.fleet).reward_per_day


def _likeliest(scores: Floats, counts: Ints, capacity: Ints, _: Keys) -> Selection:
    """In place of the draw: always the best cell that is not yet empty."""
    cells = np.full((len(counts), capacity.max()), NONE)
    for row, order in enumerate(np.argsort(-scores, axis=1)):
        taken = np.repeat(order, counts.reshape(-1, CELLS)[row, order])[: capacity[row]]
        cells[row, : len(taken)] = taken
    return Selection(cells, np.zeros(cells.shape))


def scores(scenario: Scenario, seed: int) -> dict[str, float]:
    frozen = Service(seed=seed, learn=False)
    found = {"worker": policy(scenario, Service(seed=seed)), "frozen": policy(scenario, frozen)}
    with patch("agent.dispatch.draw", _likeliest):
        found["frozen, not exploring"] = policy(scenario, frozen)
    for name in LOADING_RULES:
        fleet = play_loading(scenario, name)
        found[name] = score_fleet(fleet).reward_per_day
    return found | {"hindsight": (hindsight.bound(fleet) or np.nan) / fleet.days}


def main() -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + 20)
    cases = {
        "The article's, 20 seeds": [article(seed, 2, 3) for seed in seeds],
        "Capacity 1, 5 seeds": [article(seed, 1, 3) for seed in seeds[:5]],
        "Capacity 20, 30 arrivals a zone, 5 seeds": [article(seed, 20, 30) for seed in seeds[:5]],
    }
    for path in sys.argv[1:]:
        hourly = FleetOptions(capacity=5, truck_every_hours=1)
        cases["Freight, hourly, capacity 5, 5 seeds"] = [
            Scenario(packages=read_packages(Path(path)).frame, fleet=hourly)
        ] * 5
    for title, scenarios in cases.items():
        runs = Parallel(-1)(
            delayed(scores)(s, seed) for s, seed in zip(scenarios, seeds, strict=False)
        )
        table = {name: np.array([run[name] for run in runs]) for name in runs[0]}
        print(f"{title}:", ", ".join(f"{name} {row.mean():,.1f}" for name, row in table.items()))
        for rule in ("priority", "planner"):
            leads = table["worker"] - table[rule]
            print(f"  worker less {rule}: {leads.mean():+.1f} +/- {margin(leads):.1f}", flush=True)


if __name__ == "__main__":
    main()
