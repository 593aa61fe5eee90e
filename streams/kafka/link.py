"""The service from outside: sends events, and reads its output topics from the start."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import orjson
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError
from aiokafka.partitioner import murmur2

from agent.checkpoint import Policy
from streams import state
from streams.errors import ServiceError
from streams.events import Event
from streams.kafka import clients, topics
from streams.kafka.learner_host import PROGRESS
from streams.kafka.records import pack
from streams.kafka.settings import Connection, Topic


class Link:
    def __init__(
        self,
        connection: Connection,
        partitions: int,
        producer: AIOKafkaProducer,
        consumer: AIOKafkaConsumer,
    ) -> None:
        self.connection, self._partitions = connection, partitions
        self._producer, self._consumer = producer, consumer
        # Where the learner has come to, as of the last `receive`.
        self.watermark: int | None = None

    async def send(self, events: Iterable[Event]) -> None:
        """A zone's events go where Kafka's Java client would put them. A tick goes everywhere."""
        topic, partitions = self.connection.topic("events"), self._partitions
        placed: list[list[tuple[bytes | None, bytes]]] = [[] for _ in range(partitions)]
        for event in events:
            raw = state.encode(event)
            if event["type"] == "tick":
                for records in placed:
                    records.append((None, raw))
            else:
                key, hashed = _key(event["zone_id"])
                placed[hashed % partitions].append((key, raw))
        batches = pack(self._producer, [(topic, *own) for own in enumerate(placed)])
        async with asyncio.timeout(2 * clients.DEADLINE_S):
            await clients.send(self._producer, batches)

    async def receive(self, take: Callable[[str, Any], None]) -> None:
        """Wait a moment for records, and hand over each with its topic's short name."""
        for partition, records in (await self._consumer.getmany(timeout_ms=200)).items():
            name = partition.topic.rpartition(".")[2]
            for record in records:
                if name != "policies":
                    take(name, orjson.loads(record.value))
                elif record.key == PROGRESS:
                    self.watermark = state.read(record.value)["watermark"]

    async def drain(self, take: Callable[[str, Any], None]) -> None:
        """Receive all that has been written so far."""
        ends = await clients.end_offsets(self.connection, list(self._consumer.assignment()))
        for partition, end in ends.items():
            while await self._consumer.position(partition) < end:
                await self.receive(take)


@cache
def _key(zone_id: str) -> tuple[bytes, int]:
    return zone_id.encode(), murmur2(zone_id.encode()) & 0x7FFFFFFF


async def holds_events(connection: Connection) -> bool:
    partitions = _partitions(connection, "events", await topics.check(connection))
    return any((await clients.end_offsets(connection, partitions)).values())


async def await_workers(connection: Connection, patience_s: float) -> Policy:
    """Wait until a worker is in the group, and return the surcharge policy that is published."""
    deadline = asyncio.get_running_loop().time() + patience_s
    policies = TopicPartition(connection.topic("policies"), 0)
    async with clients.admin(connection) as admin:
        while asyncio.get_running_loop().time() < deadline:
            if await _has_members(admin, connection.prefix):
                published = await clients.read_table(connection, policies)
                if b"surcharge" in published:
                    return Policy.from_bytes(published[b"surcharge"])
            await asyncio.sleep(0.25)
    raise ServiceError(
        f"no worker came within {patience_s:g} s: run `zonetide worker --broker {connection.broker}"
        f" --prefix {connection.prefix}`"
    )


async def _has_members(admin: Any, group: str) -> bool:
    try:
        (description,) = await admin.describe_consumer_groups([group])
    except KafkaError as error:
        # A new broker is still loading its groups.
        if error.retriable:
            return False
        raise
    return bool(description.groups[0][5])


def _partitions(connection: Connection, name: Topic, count: int) -> list[TopicPartition]:
    return [TopicPartition(connection.topic(name), number) for number in range(count)]


@asynccontextmanager
async def connect(connection: Connection) -> AsyncIterator[Link]:
    count = await topics.check(connection)
    answers: tuple[Topic, ...] = ("surcharges", "dispatches", "proposals")
    outputs = [own for name in answers for own in _partitions(connection, name, count)]
    for name in ("updates", "dead-letters", "policies"):
        outputs += _partitions(connection, name, 1)
    async with (
        clients.started(clients.new_producer(connection)) as producer,
        clients.started(clients.new_consumer(connection)) as consumer,
    ):
        consumer.assign(outputs)
        yield Link(connection, count, producer, consumer)
