"""The controls topic: every worker follows it, outside the group and without the learner."""

import asyncio
import logging
import time
from contextlib import suppress

import orjson
from aiokafka import AIOKafkaConsumer, TopicPartition

from agent.arrays import FormatError, check_format
from streams.controls import Control, Controls
from streams.errors import InputError
from streams.kafka import clients
from streams.kafka.records import pack
from streams.kafka.settings import Connection
from streams.settings import Service

log = logging.getLogger("zonetide")

_ASK_EVERY_S = 0.2
# Nothing is decided on controls that were last known to be complete longer ago than this.
_FRESH_S = 1.0


class Orders:
    def __init__(self, connection: Connection, service: Service | None = None) -> None:
        self._partition = TopicPartition(connection.topic("controls"), 0)
        self._service = service
        self.controls = Controls((), service)
        self.confirmed_at = 0.0

    async def catch_up(self, consumer: AIOKafkaConsumer) -> None:
        if not consumer.assignment():
            consumer.assign([self._partition])
        asked_at = time.monotonic()
        end = (await consumer.end_offsets([self._partition]))[self._partition]
        given = list(self.controls.log)
        try:
            async for record in clients.records(consumer, self._partition, end):
                if control := self._decode(record.offset, record.value):
                    given.append(control)
                    if self.confirmed_at:
                        log.info("%s: %s by %r", control.id, control.describe(), control.author)
        finally:
            if len(given) > len(self.controls.log):
                self.controls = Controls(given, self._service)
        self.confirmed_at = asked_at

    def _decode(self, offset: int, raw: bytes | None) -> Control | None:
        try:
            check_format(orjson.loads(raw or b"")["format"])
            return Control.model_validate_json(raw or b"")
        except FormatError as error:
            raise InputError(f"a record in {self._partition.topic} {error}") from error
        except (ValueError, TypeError, KeyError):
            log.error("%s holds no control at offset %d", self._partition.topic, offset)
            return None

    async def follow(self, consumer: AIOKafkaConsumer) -> None:
        while True:
            await asyncio.sleep(_ASK_EVERY_S)
            with suppress(*clients.FAILURES):
                await self.catch_up(consumer)

    async def fresh(self) -> None:
        while time.monotonic() - self.confirmed_at > _FRESH_S:
            await asyncio.sleep(0.01)


async def read(connection: Connection) -> Controls:
    orders = Orders(connection)
    async with clients.started(clients.new_consumer(connection)) as consumer:
        await orders.catch_up(consumer)
    return orders.controls


async def give(connection: Connection, control: Control) -> None:
    """Return once no worker can begin a decision without knowing of `control`."""
    raw = control.model_dump_json(exclude_none=True).encode()
    async with clients.started(clients.new_producer(connection)) as producer:
        async with asyncio.timeout(clients.DEADLINE_S):
            write = (connection.topic("controls"), 0, [(None, raw)])
            await clients.send(producer, pack(producer, [write]))
    await asyncio.sleep(_FRESH_S)
