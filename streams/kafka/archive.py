"""Reads the past out of Kafka: the journal, and policies by version."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any

import orjson
from aiokafka import AIOKafkaConsumer, TopicPartition

from agent.arrays import FormatError
from agent.batch import Task
from agent.checkpoint import Policy
from streams import homes, journal, state
from streams.errors import InputError
from streams.journal import Page
from streams.kafka import clients, topics
from streams.kafka.learner_host import MODEL
from streams.kafka.settings import JOURNALS, Connection, Topic

# Workers' clocks are taken to differ by less than this.
_SKEW_MS = 3_600_000


class Archive:
    def __init__(self, connection: Connection, count: int, consumer: AIOKafkaConsumer) -> None:
        self._topic, self._count, self._consumer = connection.topic, count, consumer

    def _partitions(self, name: Topic) -> list[TopicPartition]:
        return [TopicPartition(self._topic(name), number) for number in range(self._count)]

    async def _extent(self, partition: TopicPartition) -> tuple[int, int]:
        self._consumer.assign([partition])
        first = await self._consumer.beginning_offsets([partition])
        return first[partition], (await self._consumer.end_offsets([partition]))[partition]

    def _from(self, partition: TopicPartition, start: int, end: int) -> AsyncIterator[Any]:
        self._consumer.seek(partition, start)
        return clients.records(self._consumer, partition, end)

    async def _whole(self, partition: TopicPartition) -> AsyncIterator[Any]:
        async for record in self._from(partition, *await self._extent(partition)):
            yield record

    async def pages(self, task: Task) -> AsyncIterator[Page]:
        """A task's whole journal, a partition at a time."""
        for partition in self._partitions(JOURNALS[task]):
            async for record in self._whole(partition):
                yield _page(partition, record)

    async def pages_about(self, task: Task, moment: float) -> AsyncIterator[Page]:
        """Those that hold a row filed in the same period as `moment`."""
        period = journal.period_of(moment)
        wanted = journal.index_key(task, period)
        for index, partition in zip(
            self._partitions("journal-index"), self._partitions(JOURNALS[task]), strict=True
        ):
            runs = {state.read(r.value) async for r in self._whole(index) if r.key == wanted}
            seen = set()
            for written_ms in sorted(runs):
                async for record in self._run(partition, period, written_ms):
                    if record.offset not in seen:
                        seen.add(record.offset)
                        yield _page(partition, record)

    async def _run(
        self, partition: TopicPartition, period: int, began_ms: int
    ) -> AsyncIterator[Any]:
        _, end = await self._extent(partition)
        found = (await self._consumer.offsets_for_times({partition: began_ms}))[partition]
        # The rows since the period was last met, once the run has begun.
        gap = None
        async for record in self._from(partition, found.offset if found else end, end):
            key = journal.Key(*orjson.loads(record.key))
            if period in key.periods:
                yield record
                gap = 0 if gap is not None or key.written_ms == began_ms else None
            elif gap is not None:
                gap += key.rows
            if key.written_ms > began_ms + _SKEW_MS if gap is None else gap > journal.GAP:
                return

    async def pages_before(self, task: Task, page: Page) -> AsyncIterator[list[Page]]:
        """Ever longer stretches of the journal, each ending where the last began."""
        partition = self._partitions(JOURNALS[task])[page.partition]
        (first, _), end, length = await self._extent(partition), page.offset, 8
        while end > first:
            start = max(first, end - length)
            yield [_page(partition, record) async for record in self._from(partition, start, end)]
            end, length = start, 2 * length

    async def policies(self, versions: Iterable[int]) -> list[Policy]:
        """Every stored policy with one of these versions, which rise along the history."""
        wanted, history = set(versions), TopicPartition(self._topic("policy-history"), 0)
        if not wanted:
            return []
        low, end = await self._extent(history)
        high, found = end, []
        while high - low > 16:
            middle = (low + high) // 2
            record = await anext(self._from(history, middle, end), None)
            low, high = (
                (middle, high) if record and _version(record) < min(wanted) else (low, middle)
            )
        last = max(wanted)
        async for record in self._from(history, low, end):
            if _version(record) > last:
                break
            if _version(record) in wanted:
                found.append(Policy.from_bytes(record.value))
        return found

    async def latest_policies(self) -> list[Policy]:
        records = self._whole(TopicPartition(self._topic("policies"), 0))
        latest = {record.key: record.value async for record in records}
        return [
            Policy.from_bytes(latest[key]) for key in map(str.encode, JOURNALS) if key in latest
        ]

    async def has_seen(self, zone_id: str) -> bool:
        """Has the learner heard of this zone?"""
        keys = {homes.key(task, zone_id) for task in JOURNALS}
        async for record in self._whole(TopicPartition(self._topic("learner-state"), 0)):
            if record.key in keys:
                return True
        return False

    async def checkpoint(self) -> bytes | None:
        """The learner's latest, as a policy file holds it."""
        records = self._whole(TopicPartition(self._topic("learner-state"), 0))
        latest = {record.key: record.value async for record in records if record.key == MODEL}
        return latest.get(MODEL)


def _version(record: Any) -> int:
    return int(record.key.rpartition(b"/")[2])


def _page(partition: TopicPartition, record: Any) -> Page:
    written_ms = orjson.loads(record.key)[0]
    return Page(partition.partition, record.offset, written_ms, **state.read(record.value))


@asynccontextmanager
async def opened(connection: Connection) -> AsyncIterator[Archive]:
    count = await topics.check(connection, deciding=False)
    # A broker answers in order, so a fetch that waits at a log's end would hold up each seek.
    consumer = clients.new_consumer(
        connection, fetch_max_wait_ms=5, max_partition_fetch_bytes=2**19
    )
    try:
        async with clients.started(consumer):
            yield Archive(connection, count, consumer)
    except FormatError as error:
        raise InputError(f"a record under {connection.prefix} {error}") from error
