"""Two checks on learning as it is really run.

`python -m benchmarks.endurance year` plays 365 days with learning on, and prints each month.
`python -m benchmarks.endurance kafka` sets regret through a real worker beside the backtest's.
"""

import sys
from dataclasses import replace
from tempfile import NamedTemporaryFile

import numpy as np

from agent.checkpoint import Checkpoint
from benchmarks.regret import FIRST_SEED, REPORTED, Case, regret
from simulator import backtest, generate, replay
from simulator.scores import regrets
from simulator.settings import Pace, SampleOptions
from simulator.summary import play_loading
from streams.engine import Engine
from zonetide import loop, playing
from zonetide.files import load_checkpoint


def year() -> None:
    packages = generate.package_log(SampleOptions(zones=16, days=365), FIRST_SEED)
    scenario = replace(Case(16, {}).scenario(FIRST_SEED, days=365), packages=packages)
    world = scenario.new_world()
    assert world.market and world.fleet
    backtest.run(world, Engine(scenario.service, load_checkpoint(None, scenario.service)))
    lost = regrets(world.market)
    print("regret by month:", *(f"{part.mean():.3f}" for part in np.array_split(lost, 12)))
    print(f"the worst day's: {lost.reshape(365, -1).mean(axis=1).max():.3f}")
    ours, theirs = (
        np.array([part.sum() for part in np.array_split([leg.reward for leg in fleet.legs()], 12)])
        for fleet in (world.fleet, play_loading(scenario, "planner"))
    )
    print(
        "dispatch reward over the planner's, by month:",
        *(f"{share:+.1%}" for share in ours / theirs - 1),
    )
    print(
        "updates undone:",
        sum(not update["epochs"] for update in world.updates),
        "of",
        len(world.updates),
    )


def kafka(seeds: int = 5) -> None:
    case = REPORTED["32 zones"]
    for start in ("cold", "warm"):
        pairs = []
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            scenario = case.scenario(seed)
            service, world = scenario.service, scenario.new_world()
            assert world.market
            with NamedTemporaryFile() as policy:
                policy.write(
                    Checkpoint.cold(service.tiers, service.window_minutes, seed).to_bytes()
                )
                policy.flush()
                options = ["--seed", str(seed), *(["--policy", policy.name] * (start == "cold"))]
                with playing.private_service(2, *options) as connection:
                    loop.run(replay.run(world, connection, Pace()))
            pairs.append((regrets(world.market).mean(), regret(case, seed, start, {})))
        through, direct = np.mean(pairs, axis=0)
        print(
            f"{start}: Kafka {through:.3f}, backtest {direct:.3f} ({through / direct - 1:+.1%})",
            np.round(pairs, 3).tolist(),
            flush=True,
        )


if __name__ == "__main__":
    {"year": year, "kafka": kafka}[sys.argv[1]]()
