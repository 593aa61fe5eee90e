"""Every use of aiokafka's private code for records and batches. The library is pinned."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Protocol

from aiokafka import AIOKafkaProducer
from aiokafka.consumer.fetcher import PartitionRecords
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord

# A topic, a partition, and its keys and values, which may be made only as they are read.
Write = tuple[str, int, Iterable[tuple[bytes | None, bytes | None]]]
# For each topic and partition, its batches in order.
Packed = dict[tuple[str, int], list[Any]]

_NO_HEADERS: list[Any] = []


class Record(Protocol):
    """What a consumer returns."""

    offset: int
    timestamp: int
    key: Any
    value: Any


def _is_abort(_: Any, batch: Any) -> bool:
    marker = next(batch, None)
    return marker is not None and bool(ControlRecord.parse(marker.key) == ABORT_MARKER)


def mend_reading() -> None:
    # Kafka's cleaner can empty a transaction marker's batch and keep it. aiokafka then raises.
    PartitionRecords._contains_abort_marker = _is_abort
    # Copying each record into a `ConsumerRecord` costs more than validating it.
    PartitionRecords._consumer_record = staticmethod(lambda _, record: record)
    PartitionRecords.__iter__ = lambda fetched: fetched._records_iterator


def pack(producer: AIOKafkaProducer, writes: Iterable[Write]) -> Packed:
    """The public `append` wraps the one used here, at three times its cost."""
    packed: Packed = defaultdict(list)
    for topic, partition, records in writes:
        batches, count = packed[topic, partition], 0
        if batches:
            append, count = batches[-1]._builder.append, batches[-1].record_count()
        for key, value in records:
            if not count or append(count, None, key, value, _NO_HEADERS) is None:
                if count:
                    batches[-1]._relative_offset = count
                batches.append(producer.create_batch())
                append, count = batches[-1]._builder.append, 0
                append(0, None, key, value, _NO_HEADERS)
            count += 1
        if count:
            batches[-1]._relative_offset = count
    return {place: batches for place, batches in packed.items() if batches}
