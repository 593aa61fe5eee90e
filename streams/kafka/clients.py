"""aiokafka clients, set up one way for every command."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from streams.errors import ServiceError
from streams.kafka import security
from streams.kafka.records import Packed, Record, mend_reading
from streams.kafka.settings import Connection

mend_reading()

# Losing one broker of three stalls every client for up to 13 s, and all then goes on.
DEADLINE_S = 30.0
CONNECT_S = 10.0
# A worker that cannot work for this long exits, so that whatever runs it can see that.
GIVE_UP_S = 120.0
MOST_RECORD_BYTES = 4 * 2**20
_BATCH_BYTES = 900_000
FAILURES: tuple[type[Exception], ...] = (KafkaError, TimeoutError, ConnectionError)


def arguments(connection: Connection) -> dict[str, Any]:
    return {
        "bootstrap_servers": connection.broker.split(","),
        "client_id": "zonetide",
        "request_timeout_ms": int(DEADLINE_S * 1000),
        **security.arguments(connection),
    }


def new_consumer(connection: Connection, **more: Any) -> AIOKafkaConsumer:
    usual = {
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "isolation_level": "read_committed",
        "fetch_max_wait_ms": 100,
    }
    return AIOKafkaConsumer(**(arguments(connection) | usual | more))


def new_producer(connection: Connection, transactional_id: str | None = None) -> AIOKafkaProducer:
    return AIOKafkaProducer(
        **arguments(connection),
        enable_idempotence=True,
        transactional_id=transactional_id,
        transaction_timeout_ms=int(2 * DEADLINE_S * 1000),
        max_batch_size=_BATCH_BYTES,
        max_request_size=MOST_RECORD_BYTES,
        # A transaction is refused until the last one's markers are written, which takes 1-3 ms.
        retry_backoff_ms=2,
    )


@asynccontextmanager
async def started(client: Any) -> AsyncIterator[Any]:
    """Start a client, and stop it without waiting on a broker that may be gone."""
    try:
        async with asyncio.timeout(DEADLINE_S):
            await client.start()
        yield client
    finally:
        # In a task of its own, because a client with no broker raises CancelledError as it stops.
        stop = client.close if isinstance(client, AIOKafkaAdminClient) else client.stop
        stopping = asyncio.ensure_future(stop())
        stopping.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([stopping], timeout=1)
        stopping.cancel()


@asynccontextmanager
async def admin(connection: Connection) -> AsyncIterator[AIOKafkaAdminClient]:
    """Every command's first contact with Kafka, which turns its failures into one line."""
    async with AsyncExitStack() as stack:
        causes = security.Causes()
        try:
            with causes.noted():
                async with asyncio.timeout(CONNECT_S):
                    client = started(AIOKafkaAdminClient(**arguments(connection)))
                    reached = await stack.enter_async_context(client)
        except (KafkaError, OSError) as error:
            raise causes.explain(connection) from error
        try:
            yield reached
        except security.DENIALS as error:
            raise security.denied(error) from error
        except (KafkaError, OSError) as error:
            raise ServiceError(f"Kafka at {connection.broker} failed: {error!r}") from error


async def send(producer: AIOKafkaProducer, batches: Packed) -> None:
    """Send in bulk, and wait for every acknowledgement.

    aiokafka commits a transaction even if a send in it failed, so none may be left unchecked.
    """

    async def deliver(topic: str, partition: int) -> None:
        for batch in batches[topic, partition]:
            await (await producer.send_batch(batch, topic, partition=partition))

    results = await asyncio.gather(*(deliver(*key) for key in batches), return_exceptions=True)
    for result in results:
        if result is not None:
            raise result


async def end_offsets(connection: Connection, partitions: list[TopicPartition]) -> dict[Any, int]:
    """The true ends, which lie past any open transaction."""
    async with started(new_consumer(connection, isolation_level="read_uncommitted")) as consumer:
        consumer.assign(partitions)
        ends: dict[Any, int] = await consumer.end_offsets(partitions)
    return ends


async def first_offset(connection: Connection, partition: TopicPartition) -> int:
    async with started(new_consumer(connection)) as consumer:
        consumer.assign([partition])
        first: int = (await consumer.beginning_offsets([partition]))[partition]
    return first


async def records(
    consumer: AIOKafkaConsumer, partition: TopicPartition, end: int
) -> AsyncIterator[Record]:
    """Read from the consumer's position up to `end`, or raise if that makes no headway."""
    reached, deadline = -1, 0.0
    while True:
        async with asyncio.timeout(3 * DEADLINE_S):
            position = await consumer.position(partition)
        if position >= end:
            return
        if position > reached:
            reached, deadline = position, time.monotonic() + 3 * DEADLINE_S
        elif time.monotonic() > deadline:
            raise TimeoutError(f"{partition.topic} cannot be read past offset {position}")
        for record in (await consumer.getmany(partition, timeout_ms=20)).get(partition, ()):
            if record.offset >= end:
                consumer.seek(partition, record.offset)
                return
            yield record


async def read_table(connection: Connection, partition: TopicPartition) -> dict[bytes, bytes]:
    """The latest committed value of each key, read to the log's true end."""
    end = (await end_offsets(connection, [partition]))[partition]
    async with started(new_consumer(connection, max_partition_fetch_bytes=8 * 2**20)) as consumer:
        consumer.assign([partition])
        values: dict[bytes, bytes] = {}
        async for record in records(consumer, partition, end):
            if record.value is None:
                values.pop(record.key, None)
            else:
                values[record.key] = record.value
    return values
