"""Follows the policies topic, outside the group so that every worker sees all of it."""

import asyncio
from collections.abc import Mapping

from aiokafka import AIOKafkaConsumer, TopicPartition

from agent.arrays import FormatError
from agent.batch import TASKS, Task
from agent.checkpoint import Policy
from streams.errors import InputError
from streams.kafka import clients
from streams.kafka.convoy import Convoy
from streams.kafka.settings import Connection
from streams.settings import Service


class Policies:
    def __init__(self, connection: Connection, service: Service) -> None:
        self._partition = TopicPartition(connection.topic("policies"), 0)
        self._service = service
        self.latest: dict[Task, Policy] = {}
        # Set once both policies are published and fit the service.
        self.known = asyncio.Event()

    async def catch_up(self, consumer: AIOKafkaConsumer) -> None:
        """Read what is committed. A dead learner's open transaction is not waited for."""
        consumer.assign([self._partition])
        end = (await consumer.end_offsets([self._partition]))[self._partition]
        self._apply(await clients.latest_values(consumer, self._partition, end))

    async def follow(self, consumer: AIOKafkaConsumer, convoy: Convoy) -> None:
        while True:
            fetched = await consumer.getmany(timeout_ms=1000)
            values = {record.key: record.value for record in fetched.get(self._partition, ())}
            self._apply(values)
            convoy.hear(values)

    def _apply(self, values: Mapping[bytes, bytes]) -> None:
        try:
            for task in TASKS:
                if task.encode() in values:
                    self.latest[task] = Policy.from_bytes(values[task.encode()])
        except FormatError as error:
            raise InputError(f"a record in {self._partition.topic} {error}") from error
        fitting = [self._service.fits(p.tiers, p.window_minutes) for p in self.latest.values()]
        if len(fitting) == len(TASKS) and all(fitting):
            self.known.set()
        elif self.known.is_set():
            raise InputError(self._service.misfit("the published policy", self.latest["surcharge"]))
