"""Every command and Python call, each as a whole process, on inputs of three sizes.

The large input is ten times the middle one. Memory is the peak, summed over a command's processes.
"""

import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import orjson
import psutil
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from benchmarks.speed import PARTITIONS, stage
from benchmarks.speed.answers import BenchmarkError
from benchmarks.speed.stage import ZONETIDE, Run

# Zones and days.
SIZES = ((8, 1), (1000, 9), (1000, 90))
_LOGS = "--slots slots.csv --packages packages.csv"
_OFFLINE = {
    "generate": "generate --zones {zones} --days {days} --seed {seed}",
    "profile": f"profile {_LOGS}",
    "backtest": f"backtest {_LOGS}",
    "train": f"train {_LOGS} --passes 1 --out policy.safetensors",
    "compare": f"compare {_LOGS} --learners zonetide --seeds 2 --responses=",
}
_ONLINE = {
    "replay": f"replay {_LOGS}",
    "control cap": "control cap --max 6 --reason benchmark",
    "control status": "control status",
    "explain": "explain {decision}",
    "export": "export --out export",
    "evaluate": "evaluate",
}
_CALLS = {
    "profile": "",
    "backtest": "",
    "train": "passes=1",
    "compare": "learners=['zonetide'], seeds=2, responses=[]",
}


class Done(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(command: list[str], folder: Path) -> Done:
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    if command[1] == "-c":
        # A user's own program has not limited its threads.
        env.pop("OMP_NUM_THREADS", None)
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=errors, env=env)
        while True:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(own.memory_info().rss for own in family))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                status = process.wait(0.1)
                break
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if status:
            raise BenchmarkError(f"{' '.join(command)}: {errors.read()[-2000:]}")
        return Done(seconds, peak / 2**20, output.read())


def _a_decision(run: Run) -> str:
    consumer = Consumer({"bootstrap.servers": run.connection.broker, "group.id": "decisions"})
    topic = run.connection.topic("surcharges")
    consumer.assign([TopicPartition(topic, own, OFFSET_BEGINNING) for own in range(PARTITIONS)])
    decision_id = orjson.loads(consumer.poll(30).value())["decision_id"]
    consumer.close()
    return decision_id


def every(rounds: int, seed: int) -> None:
    rows: dict[str, list[Done]] = defaultdict(list)
    for zones, days in SIZES:
        with TemporaryDirectory() as name:
            for title, done in _of_size(Path(name), zones=zones, days=days, seed=seed):
                rows[title].append(done)
                print(f"  {zones} x {days}, {title}: {done.seconds:.1f} s", file=sys.stderr)
    print("\nSeconds and peak MB, for", ", ".join(f"{z:,} zones x {d} days" for z, d in SIZES))
    for title, own in rows.items():
        cells = "".join(f"{done.seconds:>8.1f}{done.megabytes:>7,.0f}" for done in own)
        print(f"  {title:<22}{cells}{own[-1].seconds / own[-2].seconds:>7.1f}x", flush=True)


def _of_size(folder: Path, **size: int):
    def command(line: str, **more: str) -> Done:
        return timed(
            [sys.executable, "-m", "zonetide", *line.format(**size, **more).split()], folder
        )

    for title, line in _OFFLINE.items():
        yield title, command(line)
    for title, more in _CALLS.items():
        call = f"import zonetide; zonetide.{title}('slots.csv', 'packages.csv', {more})"
        yield f"zonetide.{title}()", timed([sys.executable, "-c", call], folder)
    with stage.broker() as address, Run(address, ZONETIDE) as run:
        run.ready_s()
        place = f"--broker {address} --prefix {run.connection.prefix}"
        for title, line in _ONLINE.items():
            decision = _a_decision(run) if title == "explain" else ""
            yield title, command(f"{line} {place}", decision=decision)
