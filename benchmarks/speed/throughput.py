"""Events a second through Kafka. Every contender is timed alike:

1. It answers a few windows untimed. That leaves out imports, joining the group and first calls.
2. The backlog is written in one transaction, which commits as the clock starts. So no timed work is
   done early, and writing it takes no core from the contender.
3. The clock stops when a `read_committed` consumer has every answer, and from a contender that
   learns, every window's update too.
4. The answers are checked.
"""

import gc
import time
from contextlib import closing
from typing import NamedTuple

from benchmarks.speed import report, stage, workload
from benchmarks.speed.answers import Answers
from benchmarks.speed.stage import FAUST, ZONETIDE, Contender, Run, quix
from benchmarks.speed.workload import Workload, records_of

# A longer interval costs it less CPU, but its last answers wait for a commit. 5 is its default.
_QUIXES = [quix(interval_s) for interval_s in (0.25, 1, 5)]


class Timing(NamedTuple):
    rate: float
    # Microseconds an event, in the workers, their learners and the broker.
    cpu_us: list[float]


def measure(address: str, contender: Contender, work: Workload, workers: int = 1) -> Timing:
    early, timed = records_of(work.steps[: work.untimed]), records_of(work.steps[work.untimed :])
    zones, updates = len(work.zone_ids), len(work.learned_windows()) * contender.learns
    # A collection that scanned the workload would take a core from the contender.
    gc.freeze()
    with (
        Run(address, contender) as run,
        closing(Answers(run.connection, work, run.alive, prompt=False)) as answers,
    ):
        for _ in range(workers):
            run.ready_s() if contender.learns else run.start()
        run.send(run.pack(early))
        answers.wait(work.untimed * zones, contender.learns)
        release = run.withhold(timed + work.closing_ticks())
        spent, began = run.cpu_s(), time.perf_counter()
        release()
        answers.wait(len(work.steps) * zones, updates)
        seconds = time.perf_counter() - began
        cpu_us = [(b - a) / len(timed) * 1e6 for a, b in zip(spent, run.cpu_s(), strict=True)]
        answers.check(contender.learns)
    return Timing(len(timed) / seconds, cpu_us)


def _race(title: str, work: Workload, steps: dict[Contender, int], rounds: int) -> None:
    """`steps` gives each contender enough for ten seconds or more."""
    timings: dict[str, list[Timing]] = {contender.name: [] for contender in steps}
    with stage.broker() as address:
        for _ in range(rounds):
            for contender, count in steps.items():
                timings[contender.name].append(measure(address, contender, work.shortened(count)))
    rates = {name: [timing.rate for timing in own] for name, own in timings.items()}
    report.table(f"{title}: events a second", rates, higher_is_better=True)
    for name, own in timings.items():
        shares = " + ".join(f"{part:.1f}" for part in sorted(own)[len(own) // 2].cpu_us)
        print(f"  {name}: {shares} µs of CPU an event in the worker, learner and broker")


def prices(rounds: int, seed: int) -> None:
    steps = {ZONETIDE: 500, **dict.fromkeys(_QUIXES, 200), FAUST: 10}
    _race("Slots and outcomes, 2,000 zones", workload.prices(2000, 500, seed), steps, rounds)


def trucks(rounds: int, seed: int) -> None:
    for backlog, theirs in ((10, 600), (1000, 80)):
        work = workload.trucks(200, backlog, 600, seed)
        steps = {ZONETIDE: 600, **dict.fromkeys(_QUIXES, theirs)}
        _race(f"Packages and trucks, 200 zones, backlogs of {backlog:,}", work, steps, rounds)
