"""Counts what a contender has committed, with a Kafka client that zonetide does not use."""

import time
from collections.abc import Callable
from typing import Any

import orjson
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from benchmarks.speed import PARTITIONS
from benchmarks.speed.workload import Workload
from streams.kafka.settings import Connection

_POLL_S = 0.02
_STALL_S = 90
_QUIET_S = 1.0
# One fetch every 20 ms, however small the contender's writes are.
_THRIFTY = {"fetch.min.bytes": 2**20, "fetch.wait.max.ms": 20}


class BenchmarkError(Exception):
    """A run that gives no figure."""


class Answers:
    """It shares the cores with the contender, so records are only kept, and parsed afterwards."""

    def __init__(
        self, connection: Connection, workload: Workload, alive: Callable[[], bool], prompt: bool
    ) -> None:
        """If `prompt`, each answer is seen as soon as it is committed, at some cost in CPU."""
        answers, updates = connection.topic(workload.topic), connection.topic("updates")
        self._workload, self._alive, self._prompt = workload, alive, prompt
        self.answers: list[bytes] = []
        self.updates: list[bytes] = []
        self._by_topic = {answers: self.answers, updates: self.updates}
        self._consumer = Consumer(
            {
                "bootstrap.servers": connection.broker,
                "group.id": f"{connection.prefix}-answers",
                "enable.auto.commit": False,
                "isolation.level": "read_committed",
                "fetch.queue.backoff.ms": 10,
                **({} if prompt else _THRIFTY),
            }
        )
        places = [(answers, number) for number in range(PARTITIONS)] + [(updates, 0)]
        self._consumer.assign([TopicPartition(*place, OFFSET_BEGINNING) for place in places])

    def close(self) -> None:
        self._consumer.close()

    def wait(self, answers: int, updates: int = 0) -> None:
        """Return as soon as there are this many of each in all."""
        heard_at = time.monotonic()
        while len(self.answers) < answers or len(self.updates) < updates:
            missing = max(1, answers - len(self.answers)) if self._prompt else 50_000
            if self._receive(missing, _POLL_S):
                heard_at = time.monotonic()
            elif not self._alive() or time.monotonic() - heard_at > _STALL_S:
                raise BenchmarkError(
                    f"{'stalled' if self._alive() else 'exited'} after {len(self.answers):,} of"
                    f" {answers:,} answers and {len(self.updates)} of {updates} updates"
                )

    def check(self, learns: bool) -> None:
        """One answer for each question and, if it learns, every transition learned from once."""
        while self._receive(50_000, _QUIET_S):
            pass
        workload, asked = self._workload, self._workload.questions()
        given = {(it["zone_id"], it[workload.field]) for it in map(orjson.loads, self.answers)}
        if given != asked or len(self.answers) != len(asked):
            raise BenchmarkError(
                f"of {len(asked):,} questions, {len(asked - given):,} have no answer;"
                f" {len(self.answers) - len(given):,} answers are repeats, and"
                f" {len(given - asked):,} are to no question"
            )
        updates: list[dict[str, Any]] = [orjson.loads(raw) for raw in self.updates]
        learned = sum(update["transitions"] for update in updates if update["epochs"])
        finished = sum(step.transitions for step in workload.steps)
        windows = sorted(update["window_start"] for update in updates)
        if learns and (learned, windows) != (finished, workload.learned_windows()):
            raise BenchmarkError(
                f"learned from {learned:,} of {finished:,} transitions, in {len(windows)} of"
                f" {len(workload.learned_windows())} windows"
            )

    def _receive(self, most: int, timeout_s: float) -> int:
        messages = self._consumer.consume(most, timeout_s)
        for message in messages:
            if message.error():
                raise BenchmarkError(f"could not read the answers: {message.error()}")
            self._by_topic[message.topic()].append(message.value())
        return len(messages)
