"""Follows what the learner publishes, outside the group so that every worker sees all of it."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable

import orjson
from aiokafka import AIOKafkaConsumer, TopicPartition

from agent.arrays import FormatError
from agent.batch import TASKS, Task
from agent.checkpoint import Policy
from streams.errors import InputError
from streams.kafka import clients
from streams.kafka.convoy import Convoy
from streams.kafka.records import Record
from streams.kafka.settings import Connection
from streams.outputs import Update
from streams.settings import Service

_UPDATES = 200


class Policies:
    def __init__(self, connection: Connection, service: Service) -> None:
        self._partition = TopicPartition(connection.topic("policies"), 0)
        self._updates = TopicPartition(connection.topic("updates"), 0)
        self._service = service
        self.latest: dict[Task, Policy] = {}
        self._published_at: dict[Task, float] = {}
        self.updates: deque[Update] = deque(maxlen=_UPDATES)
        # Set once both policies are published and fit the service.
        self.known = asyncio.Event()

    def age_s(self, task: Task) -> float:
        return time.time() - self._published_at.get(task, float("nan"))

    async def catch_up(self, consumer: AIOKafkaConsumer) -> None:
        """Read what is committed. A dead learner's open transaction is not waited for."""
        both = [self._partition, self._updates]
        consumer.assign(both)
        ends = await consumer.end_offsets(both)
        # A transaction's marker takes an offset too.
        consumer.seek(self._updates, max(0, ends[self._updates] - 2 * _UPDATES))
        records = clients.records(consumer, self._partition, ends[self._partition])
        self._apply({record.key: record async for record in records}.values())

    async def follow(self, consumer: AIOKafkaConsumer, convoy: Convoy) -> None:
        while True:
            fetched = await consumer.getmany(timeout_ms=1000)
            latest = {record.key: record for record in fetched.get(self._partition, ())}
            self._apply(latest.values())
            convoy.hear({key: record.value for key, record in latest.items()})
            self.updates += (orjson.loads(r.value) for r in fetched.get(self._updates, ()))

    def _apply(self, records: Iterable[Record]) -> None:
        try:
            for record in records:
                if record.key.decode() in TASKS:
                    policy = Policy.from_bytes(record.value)
                    self.latest[policy.task] = policy
                    self._published_at[policy.task] = record.timestamp / 1000
        except FormatError as error:
            raise InputError(f"a record in {self._partition.topic} {error}") from error
        fitting = [self._service.fits(p.tiers, p.window_minutes) for p in self.latest.values()]
        if len(fitting) == len(TASKS) and all(fitting):
            self.known.set()
        elif self.known.is_set():
            raise InputError(self._service.misfit("the published policy", self.latest["surcharge"]))
