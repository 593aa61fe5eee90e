"""Fills the events topic from batches packed beforehand, so that sending takes almost no CPU."""

import asyncio
from collections.abc import Iterable

from aiokafka import AIOKafkaProducer
from aiokafka.producer.message_accumulator import BatchBuilder

from benchmarks.shape import PARTITIONS
from benchmarks.workload import Record
from streams.kafka.settings import Connection

_BATCH_BYTES = 256 * 1024

# For each partition, its batches in order.
Packed = list[list[BatchBuilder]]


def new_producer(connection: Connection) -> AIOKafkaProducer:
    return AIOKafkaProducer(bootstrap_servers=connection.broker, max_batch_size=_BATCH_BYTES)


def pack(producer: AIOKafkaProducer, records: Iterable[Record]) -> Packed:
    packed = [[producer.create_batch()] for _ in range(PARTITIONS)]
    for partition, key, value in records:
        batches = packed[partition]
        while batches[-1].append(key=key, value=value, timestamp=None) is None:
            batches.append(producer.create_batch())
    return packed


async def send(producer: AIOKafkaProducer, topic: str, packed: Packed) -> None:
    async def fill(partition: int) -> None:
        for batch in packed[partition]:
            await (await producer.send_batch(batch, topic, partition=partition))

    await asyncio.gather(*map(fill, range(PARTITIONS)))
