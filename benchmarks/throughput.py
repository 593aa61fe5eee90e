"""Events a second: the zonetide worker beside its peers, on one private Kafka.

Every contender is timed alike, in a new process and on new topics:

1. It answers a few windows untimed. That leaves out imports, joining the group and first calls.
2. The clock starts, and only then does the backlog go on the topic, so no timed work is done early.
   It is packed beforehand, and is written far faster than any contender reads.
3. The clock stops when a `read_committed` consumer has every price, and from a contender that
   learns, every window's update too.
4. The answers are checked: one price for each slot, and every outcome learned from once.
"""

import asyncio
import gc
import logging
import os
import platform
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import psutil
import uvloop

from benchmarks import filling
from benchmarks.answers import Answers, BenchmarkError
from benchmarks.contenders import PEERS, ZONETIDE, Contender
from benchmarks.shape import PARTITIONS, ZONES
from benchmarks.workload import Workload, closing_ticks, learned_windows
from streams.errors import InputError, ServiceError
from streams.kafka import clients, topics
from streams.kafka.settings import Connection
from zonetide import local_kafka, processes

_CONTENDERS = {contender.name: contender for contender in (ZONETIDE, *PEERS)}
# The fewest windows after which the first update is due.
_WARM_UP = 4
_STOP_S = 10
_LOG_LINES = 20


class Timing(NamedTuple):
    events: int
    seconds: float
    filled_s: float
    priced_s: float

    @property
    def rate(self) -> float:
        return self.events / self.seconds


async def _time(
    contender: Contender, workload: Workload, connection: Connection, folder: Path
) -> Timing:
    steps = workload.steps[: _WARM_UP + contender.windows]
    early, timed = (
        [record for step in part for record in step.records]
        for part in (steps[:_WARM_UP], steps[_WARM_UP:])
    )
    windows = learned_windows(steps) if contender.learns else []
    topic, log = connection.topic("events"), folder / "log"
    command = [sys.executable] + [
        word.format(broker=connection.broker, prefix=connection.prefix, data=folder)
        for word in contender.arguments.split()
    ]
    env = {name: value for name, value in os.environ.items() if not name.startswith("ZONETIDE_")}

    await topics.create(connection, PARTITIONS)
    async with filling.new_producer(connection) as producer:
        backlog = filling.pack(producer, timed + closing_ticks(steps[-1]))
        await filling.send(producer, topic, filling.pack(producer, early))
        with closing(Answers(connection)) as answers:
            with processes.child(command, log, _STOP_S, env) as process:

                def alive() -> bool:
                    return process.poll() is None

                answers.wait(_WARM_UP * ZONES, int(contender.learns), alive)
                began = time.perf_counter()
                await filling.send(producer, topic, backlog)
                filled = time.perf_counter()
                answers.wait(len(steps) * ZONES, 0, alive)
                priced = time.perf_counter()
                answers.wait(len(steps) * ZONES, len(windows), alive)
                ended = time.perf_counter()
            answers.drain()
    answers.check_prices(workload.slots(steps))
    if contender.learns:
        answers.check_updates(windows, sum(step.outcomes for step in steps))
    return Timing(len(timed), ended - began, filled - began, priced - began)


async def _delete_topics(connection: Connection) -> None:
    """Otherwise the broker would compact one contender's state on the next one's time."""
    async with clients.admin(connection) as admin:
        await admin.delete_topics(
            [name for name in await admin.list_topics() if name.startswith(connection.prefix)]
        )
    await asyncio.sleep(1)


def _run(contender: Contender, workload: Workload, connection: Connection) -> Timing:
    with TemporaryDirectory() as folder:
        try:
            timing = uvloop.run(_time(contender, workload, connection, Path(folder)))
        except BenchmarkError as error:
            lines = Path(folder, "log").read_text(errors="replace").splitlines()[-_LOG_LINES:]
            raise BenchmarkError("\n".join([f"{contender.name}: {error}", *lines])) from error
    uvloop.run(_delete_topics(connection))
    return timing


def _measure(contenders: list[Contender], rounds: int) -> dict[str, list[float]]:
    workload = Workload(_WARM_UP + max(contender.windows for contender in contenders))
    # A collection that scanned the workload would take a core from the contender.
    gc.freeze()
    rates: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    port = processes.free_port()
    with (
        TemporaryDirectory() as folder,
        local_kafka.running(port, Path(folder), {"log.segment.delete.delay.ms": 0}, patience_s=0),
    ):
        for number in range(1, rounds + 1):
            for contender in contenders:
                prefix = f"round{number}-{contender.name}"
                connection = Connection(broker=f"127.0.0.1:{port}", prefix=prefix)
                timing = _run(contender, workload, connection)
                rates[contender.name].append(timing.rate)
                click.echo(
                    f"round {number}, {contender.name}: {timing.events:,} events in"
                    f" {timing.seconds:.1f} s, {timing.rate:,.0f} a second (topic full at"
                    f" {timing.filled_s:.1f} s, last price at {timing.priced_s:.1f} s)",
                    err=True,
                )
    return rates


def _hardware() -> str:
    processor = platform.machine()
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                processor = line.partition(":")[2].strip()
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return (
        f"{processor}, {cores} cores shared with the broker and the counting,"
        f" {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()},"
        f" Python {platform.python_version()}"
    )


def _report(rates: dict[str, list[float]], rounds: int) -> None:
    click.echo(f"{ZONES:,} zones, {PARTITIONS} partitions, rounds: {rounds}\n{_hardware()}\n")
    click.echo(f"{'events a second':<16}{'median':>10}{'least':>10}{'most':>10}")
    for name, own in rates.items():
        click.echo(f"{name:<16}{median(own):>10,.0f}{min(own):>10,.0f}{max(own):>10,.0f}")
    if ours := rates.get(ZONETIDE.name):
        for name, theirs in rates.items():
            if name != ZONETIDE.name:
                click.echo(f"{ZONETIDE.name} / {name}: {median(ours) / median(theirs):.1f}x")


@click.command(context_settings={"show_default": True})
@click.option("--rounds", type=click.IntRange(1), default=3, help="Runs of each contender.")
@click.option(
    "--scale",
    type=click.FloatRange(0, 10, min_open=True),
    default=1.0,
    help="Multiplies the length of every run.",
)
@click.option(
    "--only", type=click.Choice(list(_CONTENDERS)), multiple=True, help="Time only this contender."
)
def main(rounds: int, scale: float, only: tuple[str, ...]) -> None:
    """Time the zonetide worker and its peers on the same backlog, on one private Kafka."""
    processes.treat_termination_as_interrupt()
    # The first write to a new topic is retried until it has a leader, with a warning each time.
    logging.getLogger("aiokafka").setLevel(logging.ERROR)
    contenders = [
        contender._replace(windows=max(1, round(contender.windows * scale)))
        for name, contender in _CONTENDERS.items()
        if name in only or not only
    ]
    try:
        _report(_measure(contenders, rounds), rounds)
    except (BenchmarkError, InputError, ServiceError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
