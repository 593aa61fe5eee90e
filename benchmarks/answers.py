"""Counts what a contender has committed, with a Kafka client that zonetide does not use."""

import time
from collections.abc import Callable
from typing import Any

import orjson
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from benchmarks.shape import PARTITIONS
from streams.kafka.settings import Connection

_POLL_S = 0.02
_STALL_S = 90
_QUIET_S = 1.0


class BenchmarkError(Exception):
    """A run that gives no figure."""


class Answers:
    """It shares the cores with the contender, so records are only kept, and parsed afterwards."""

    def __init__(self, connection: Connection) -> None:
        prices, updates = connection.topic("surcharges"), connection.topic("updates")
        self._prices: list[bytes] = []
        self._updates: list[bytes] = []
        self._by_topic = {prices: self._prices, updates: self._updates}
        self._consumer = Consumer(
            {
                "bootstrap.servers": connection.broker,
                "group.id": f"{connection.prefix}-answers",
                "enable.auto.commit": False,
                "isolation.level": "read_committed",
                # One fetch every 20 ms, however small the contender's writes are.
                "fetch.min.bytes": 2**20,
                "fetch.wait.max.ms": 20,
                "fetch.queue.backoff.ms": 10,
            }
        )
        places = [(prices, number) for number in range(PARTITIONS)] + [(updates, 0)]
        self._consumer.assign([TopicPartition(*place, OFFSET_BEGINNING) for place in places])

    def close(self) -> None:
        self._consumer.close()

    def wait(self, prices: int, updates: int, alive: Callable[[], bool]) -> None:
        """Return as soon as there are this many of each in all."""
        heard_at = time.monotonic()
        while len(self._prices) < prices or len(self._updates) < updates:
            if self._receive(_POLL_S):
                heard_at = time.monotonic()
            elif not alive() or time.monotonic() - heard_at > _STALL_S:
                raise BenchmarkError(
                    f"{'stalled' if alive() else 'exited'} after {len(self._prices):,} of"
                    f" {prices:,} prices and {len(self._updates)} of {updates} updates"
                )

    def drain(self) -> None:
        while self._receive(_QUIET_S):
            pass

    def check_prices(self, slots: set[tuple[str, str]]) -> None:
        priced = {(it["zone_id"], it["valid_from"]) for it in map(orjson.loads, self._prices)}
        if priced != slots or len(self._prices) != len(slots):
            raise BenchmarkError(
                f"of {len(slots):,} slots, {len(slots - priced):,} have no price;"
                f" {len(self._prices) - len(priced):,} prices are repeats, and"
                f" {len(priced - slots):,} are for no slot"
            )

    def check_updates(self, windows: list[str], outcomes: int) -> None:
        updates: list[dict[str, Any]] = [orjson.loads(raw) for raw in self._updates]
        if sorted(update["window_start"] for update in updates) != windows:
            raise BenchmarkError(f"{len(updates)} updates do not match the {len(windows)} windows")
        learned = sum(update["transitions"] for update in updates if update["epochs"])
        if learned != outcomes:
            raise BenchmarkError(f"learned from {learned:,} of {outcomes:,} outcomes")

    def _receive(self, timeout_s: float) -> int:
        messages = self._consumer.consume(50_000, timeout_s)
        for message in messages:
            if message.error():
                raise BenchmarkError(f"could not read the answers: {message.error()}")
            self._by_topic[message.topic()].append(message.value())
        return len(messages)
