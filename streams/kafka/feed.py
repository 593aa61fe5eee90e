"""What passes between Faust's consumer thread and the owners of partitions."""

from typing import NamedTuple

from aiokafka import TopicPartition

from streams.kafka.records import Record


class Chunk(NamedTuple):
    """Every committed record with an offset in [start, end). An empty one says that time passes."""

    partition: TopicPartition
    start: int
    end: int
    records: list[Record]
    lag: int
    # How many offsets from `start` on had been deleted before they were read.
    lost: int = 0


class Feed:
    """Owners say where to read, and the consumer thread moves the cursors on.

    Faust drops fetched records at a rebalance, and the two threads take no lock. Neither matters:
    an owner accepts only the chunk that starts where it stands, and otherwise resets its cursor.
    """

    def __init__(self) -> None:
        self.cursors: dict[TopicPartition, int] = {}
        # Partitions whose owners have enough to do.
        self.held: set[TopicPartition] = set()
