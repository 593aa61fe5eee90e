"""The uses of aiokafka's private code, which an upgrade could break."""

import asyncio

from aiokafka import TopicPartition
from aiokafka.consumer.fetcher import PartitionRecords
from confluent_kafka import OFFSET_BEGINNING
from confluent_kafka import TopicPartition as Place

from streams.kafka import clients
from streams.kafka.records import pack


def test_a_marker_that_compaction_has_emptied_is_not_an_abort():
    assert PartitionRecords._contains_abort_marker(None, iter([])) is False


def test_packed_records_reach_any_client_whole_and_in_order(service):
    """Several writes share a batch, batches overflow, and one record is larger than a batch."""
    connection = service.connection
    topic = connection.topic("events")
    sizes = [0, 1, 400_000, 400_000, 400_000, 7, 950_000, *[100] * 20_000]
    records = [(b"%d" % place, bytes([place % 256]) * size) for place, size in enumerate(sizes)]
    records[1:1] = [(None, b"no key"), (b"no value", None)]
    cuts = [records[:3], [], records[3:7], records[7:]]

    async def there_and_back():
        async with clients.started(clients.new_producer(connection, service.prefix)) as producer:
            packed = pack(producer, [(topic, 1, []), *((topic, 0, iter(cut)) for cut in cuts)])
            assert list(packed) == [(topic, 0)]
            async with producer.transaction():
                await clients.send(producer, packed)
        partition = TopicPartition(topic, 0)
        async with clients.started(clients.new_consumer(connection)) as consumer:
            consumer.assign([partition])
            return [own async for own in clients.records(consumer, partition, len(records))]

    ours = asyncio.run(there_and_back())
    assert [(own.offset, (own.key, own.value)) for own in ours] == list(enumerate(records))
    with service.consumer() as consumer:
        consumer.assign([Place(topic, 0, OFFSET_BEGINNING)])
        theirs = consumer.consume(len(records), 30)
    assert [(own.key(), own.value()) for own in theirs] == records
