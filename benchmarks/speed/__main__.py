import logging
import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import click

from benchmarks.speed import commands, growth, latency, learning, report, throughput, training
from benchmarks.speed.answers import BenchmarkError
from streams.errors import InputError, ServiceError
from zonetide import processes

_BESIDE_PEERS = {
    "prices": throughput.prices,
    "latency": latency.single,
    "trucks": throughput.trucks,
    "window": learning.window,
    "training": training.dispatch,
    "backtest": learning.backtest,
}
_PARTS = _BESIDE_PEERS | {
    "load": latency.loaded,
    "zones": growth.zones,
    "workers": growth.workers,
    "commands": commands.every,
}


@click.command(context_settings={"show_default": True})
@click.argument("parts", type=click.Choice(list(_PARTS)), nargs=-1, metavar="[PART]...")
@click.option("--rounds", type=click.IntRange(1), default=3, help="Runs of each contender.")
@click.option("--seed", default=801, help="Of the inputs. Tuning used 1.")
def main(parts: tuple[str, ...], rounds: int, seed: int) -> None:
    """Time zonetide. docs/performance.md describes each part.

    prices, latency, trucks, window, training and backtest have a peer, and run if no part is named.
    The others are load, zones, and workers and commands, which run once whatever the rounds.
    """
    processes.treat_termination_as_interrupt()
    # The first write to a new topic is retried until it has a leader, with a warning each time.
    logging.getLogger("aiokafka").setLevel(logging.ERROR)
    print(report.hardware())
    try:
        for part in parts or _BESIDE_PEERS:
            _PARTS[part](rounds, seed)
    except (BenchmarkError, InputError, ServiceError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
