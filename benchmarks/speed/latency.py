"""From sending a slot to seeing its price as a `read_committed` consumer does.

Outcomes are sent too, so a learner has every window to learn from.
"""

import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from confluent_kafka import Producer

from benchmarks.speed import report, stage, workload
from benchmarks.speed.answers import Answers
from benchmarks.speed.stage import ECHO, ZONETIDE, Contender, Run, quix
from benchmarks.speed.workload import Record, Step, Workload, records_of

# Zero commits after every event.
_INTERVALS_S = (0, 0.002, 0.01)
# Long enough for a contender to commit each outcome singly.
_SETTLE_S = 1.0


class _Asker:
    def __init__(self, run: Run, answers: Answers, zones: int) -> None:
        self.run, self.answers, self._zones = run, answers, zones
        self._topic = run.connection.topic("events")
        kafka = {"bootstrap.servers": run.connection.broker, "linger.ms": 0, "log_level": 3}
        self._producer = Producer(kafka)

    def report_outcomes(self, step: Step) -> list[Record]:
        """Return the slots that are left."""
        self.run.send(self.run.pack(step.records[: -self._zones]))
        time.sleep(_SETTLE_S)
        return step.records[-self._zones :]

    def ask(self, slot: Record) -> float:
        """Return milliseconds. The pause first keeps it out of step with any timer."""
        time.sleep(random.uniform(0.002, 0.01))
        (partition, key, value), wanted = slot, len(self.answers.answers) + 1
        began = time.perf_counter()
        self._producer.produce(self._topic, value, key, partition)
        self.answers.wait(wanted)
        ended = time.perf_counter()
        self._producer.flush()
        return (ended - began) * 1000

    def ask_all(self, slots: list[Record]) -> float:
        packed, wanted = self.run.pack(slots), len(self.answers.answers) + len(slots)
        began = time.perf_counter()
        self.run.send(packed)
        self.answers.wait(wanted)
        return (time.perf_counter() - began) * 1000


@contextmanager
def _asking(address: str, contender: Contender, work: Workload) -> Iterator[_Asker]:
    with (
        Run(address, contender) as run,
        closing(Answers(run.connection, work, run.alive, prompt=True)) as answers,
    ):
        run.start()
        run.send(run.pack(records_of(work.steps[: work.untimed])))
        answers.wait(work.untimed * len(work.zone_ids), contender.learns)
        yield _Asker(run, answers, len(work.zone_ids))
        run.send(run.pack(work.closing_ticks()))
        answers.wait(0, len(work.learned_windows()) * contender.learns)
        answers.check(contender.learns)


def _singly(address: str, contender: Contender, work: Workload) -> list[float]:
    with _asking(address, contender, work) as asker:
        waits = [
            asker.ask(slot)
            for step in work.steps[work.untimed :]
            for slot in asker.report_outcomes(step)
        ]
    return waits[len(work.zone_ids) :]


def single(rounds: int, seed: int) -> None:
    """The broker's code is compiled as it runs, so a first pass goes unrecorded."""
    work = workload.prices(200, 6, seed)
    contenders = [ZONETIDE, *map(quix, _INTERVALS_S), ECHO]
    waits: dict[str, list[list[float]]] = {contender.name: [] for contender in contenders}
    with stage.broker() as address:
        for contender in contenders[:2]:
            _singly(address, contender, work)
        for _ in range(rounds):
            for contender in contenders:
                waits[contender.name].append(_singly(address, contender, work))
    for share in (50, 99):
        figures = {name: np.percentile(own, share, axis=1).tolist() for name, own in waits.items()}
        report.table(f"Slot to price, one at a time: p{share} in ms", figures, False)


def _while_learning(asker: _Asker, step: Step) -> list[float]:
    """A window's first slots close the last. Those asked until its update appears are timed."""
    slots, waits = asker.report_outcomes(step), []
    time.sleep(2)
    updates, firsts = len(asker.answers.updates), list({slot[0]: slot for slot in slots}.values())
    rest = iter([slot for slot in slots if slot not in firsts])
    waits += map(asker.ask, firsts)
    while len(asker.answers.updates) == updates:
        waits.append(asker.ask(next(rest)))
    asker.ask_all(list(rest))
    return waits


def loaded(rounds: int, seed: int) -> None:
    bursts, busy = [], []
    with stage.broker() as address:
        work = workload.prices(2000, 20 + 10 * rounds, seed)
        with _asking(address, ZONETIDE, work) as asker:
            for step in work.steps[work.untimed :]:
                bursts.append(asker.ask_all(asker.report_outcomes(step)))
        work = workload.prices(20_000, 8 * rounds, seed)
        with _asking(address, ZONETIDE, work) as asker:
            for step in work.steps[work.untimed :]:
                busy += _while_learning(asker, step)
    title = "2,000 zones ask at once: ms to the last answer"
    report.table(title, {ZONETIDE.name: bursts[20:]}, False)
    p50, p99 = np.percentile(busy, [50, 99])
    print(
        f"\nWhile the learner updates on 20,000 zones, {len(busy)} slots:"
        f" p50 {p50:.1f} ms, p99 {p99:.1f} ms, most {max(busy):.1f} ms"
    )
