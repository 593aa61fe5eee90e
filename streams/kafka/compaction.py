"""Lets aiokafka 0.14 read a compacted topic that transactions wrote."""

from typing import Any

from aiokafka.consumer.fetcher import PartitionRecords
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord


def read_past_emptied_markers() -> None:
    """Kafka's cleaner can empty a transaction marker's batch and keep it. aiokafka then raises."""

    def is_abort(_: Any, batch: Any) -> bool:
        marker = next(batch, None)
        return marker is not None and bool(ControlRecord.parse(marker.key) == ABORT_MARKER)

    PartitionRecords._contains_abort_marker = is_abort
