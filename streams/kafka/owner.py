"""Exactly-once for one input partition.

1. Start the partition's transactional producer. Its id never changes, so this fences the last
   owner and aborts whatever that owner left open.
2. Read the partition's state to the end of its log, and resume from the offset stored in it.
3. For each chunk, commit one transaction with all that it led to, the new state included.

After any failure, memory may be ahead of Kafka. It is dropped, and the steps start again.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from itertools import chain
from typing import Protocol

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import (
    IllegalOperation,
    KafkaError,
    MessageSizeTooLargeError,
    RecordListTooLargeError,
)

from agent.arrays import FormatError
from streams.errors import InputError, ServiceError
from streams.kafka import clients, security
from streams.kafka.feed import Chunk, Feed
from streams.kafka.records import Packed, Write, pack
from streams.kafka.settings import Connection

log = logging.getLogger("zonetide")

# Group offsets serve only tools that show lag, and cost two round trips.
_OFFSETS_EVERY_S = 10.0
# More offsets than this without a record are seldom only the markers of transactions.
_GAP = 1000
# Trying again cannot help with these.
_REFUSALS = (MessageSizeTooLargeError, RecordListTooLargeError)


class Role(Protocol):
    """What an owner does with its partition."""

    # Where the role's state is kept, and how many records it takes for one transaction.
    state: TopicPartition
    most_records: int

    async def restore(self, records: dict[bytes, bytes]) -> tuple[int, list[Write]]:
        """Start over from stored state. Return the offset to read from, and anything to write."""

    async def turn(self, chunk: Chunk) -> None:
        """Wait for whatever must come before work on `chunk`."""

    async def work(self, chunk: Chunk) -> list[Write]:
        """The writes are read at once, before anything else can run."""

    def committed(self, chunk: Chunk) -> None: ...


class Owner:
    def __init__(
        self, connection: Connection, partition: TopicPartition, feed: Feed, role: Role
    ) -> None:
        self._connection, self._partition, self._feed, self.role = (
            connection,
            partition,
            feed,
            role,
        )
        self._queue: list[Chunk] = []
        self._arrived = asyncio.Event()
        self._position: int | None = None
        self._stopping = False
        self._failing_since: float | None = None
        self.ready = False
        self.lag = 0
        # When the last chunk was begun. None while restoring, or waiting for a turn.
        self.busy_since: float | None = None

    def offer(self, chunk: Chunk) -> None:
        """Queue the chunk if it is the next one. Otherwise ask for the one that is."""
        if self._position is None:
            return
        if chunk.start != self._position:
            if chunk.start > self._position:
                self._feed.cursors[self._partition] = self._position
            return
        self._position, self.lag = chunk.end, chunk.lag
        self._queue.append(chunk)
        if sum(len(queued.records) for queued in self._queue) >= self.role.most_records:
            self._feed.held.add(self._partition)
        self._arrived.set()

    def finish(self) -> None:
        """Make `run` return once the transaction under way is committed."""
        self._stopping = True
        self._arrived.set()

    async def run(self, unsettled: Callable[[], bool]) -> None:
        """`unsettled` says that the group may have given this partition to another worker."""
        name = "{}[{}]".format(*self._partition)
        while not self._stopping:
            try:
                producer = clients.new_producer(self._connection, "{}.{}".format(*self._partition))
                async with clients.started(producer):
                    await self._serve(producer)
            except security.DENIALS as error:
                raise security.denied(error) from error
            except _REFUSALS as error:
                raise ServiceError(f"Kafka refuses what {name} has to write: {error!r}") from error
            # A fenced producer raises the last two.
            except (KafkaError, OSError, IllegalOperation, AssertionError) as error:
                if self._failing_since is None:
                    self._failing_since = time.monotonic()
                    log.warning("%s restarts from its stored state: %r", name, error)
                if time.monotonic() - self._failing_since > clients.GIVE_UP_S:
                    raise ServiceError(f"{name} keeps failing: {error!r}") from error
                await asyncio.sleep(1)
                # Starting a producer now could fence the partition's new owner.
                while unsettled():
                    await asyncio.sleep(0.1)

    async def _serve(self, producer: AIOKafkaProducer) -> None:
        role, commit = self.role, None
        try:
            records = await clients.read_table(self._connection, role.state)
            try:
                position, writes = await role.restore(records)
            except FormatError as error:
                raise InputError(
                    f"a record in {role.state.topic}[{role.state.partition}] {error}"
                ) from error
            await self._commit(producer, pack(producer, writes), None)
            self._position = self._feed.cursors[self._partition] = shown = restored = position
            self.ready, shown_at, began = True, 0.0, time.monotonic()
            self.busy_since = began
            while chunk := await self._take():
                if chunk.start == restored or chunk.end - chunk.start > len(chunk.records) + _GAP:
                    chunk = await self._with_losses(chunk)
                self.busy_since = None
                await role.turn(chunk)
                self.busy_since = time.monotonic()
                # The next chunk is worked on while the last one's transaction commits.
                batches, position = pack(producer, await role.work(chunk)), chunk.end
                offset = None
                if position != shown and time.monotonic() - shown_at > _OFFSETS_EVERY_S:
                    offset, shown, shown_at = position, position, time.monotonic()
                if commit:
                    await commit
                if chunk.start > restored or time.monotonic() - began > clients.DEADLINE_S:
                    self._failing_since = None
                commit = asyncio.create_task(self._commit(producer, batches, offset, chunk))
            if commit:
                await commit
            await self._commit(producer, {}, position)
        finally:
            self.ready, self._position, self._queue, self.busy_since = False, None, [], None
            self._feed.cursors.pop(self._partition, None)
            self._feed.held.discard(self._partition)
            if commit:
                commit.cancel()
                await asyncio.gather(commit, return_exceptions=True)

    async def _with_losses(self, chunk: Chunk) -> Chunk:
        """A consumer that asks for deleted records is given the earliest kept, and not told."""
        first = chunk.records[0].offset if chunk.records else chunk.end
        if first <= chunk.start:
            return chunk
        kept = await clients.first_offset(self._connection, self._partition)
        lost = min(first, kept) - chunk.start
        if lost <= 0:
            return chunk
        log.error("%s[%d] deleted %d records before they were read", *self._partition, lost)
        return chunk._replace(lost=lost)

    async def _take(self) -> Chunk | None:
        """Wait for the next records, up to the role's limit. None means stop."""
        while not (self._queue or self._stopping):
            self._arrived.clear()
            await self._arrived.wait()
        if self._stopping:
            return None
        records = list(chain.from_iterable(chunk.records for chunk in self._queue))
        whole = self._queue[-1]._replace(start=self._queue[0].start, records=records)
        records, rest = records[: self.role.most_records], records[self.role.most_records :]
        if len(rest) < self.role.most_records:
            self._feed.held.discard(self._partition)
        if not rest:
            self._queue = []
            return whole
        self._queue = [whole._replace(start=rest[0].offset, records=rest)]
        return whole._replace(end=rest[0].offset, records=records, lag=whole.lag + len(rest))

    async def _commit(
        self,
        producer: AIOKafkaProducer,
        batches: Packed,
        offset: int | None,
        chunk: Chunk | None = None,
    ) -> None:
        if not batches and offset is None:
            return
        async with asyncio.timeout(clients.DEADLINE_S):
            await producer.begin_transaction()
            await clients.send(producer, batches)
            if offset is not None:
                offsets = {self._partition: offset}
                await producer.send_offsets_to_transaction(offsets, self._connection.prefix)
            await producer.commit_transaction()
        if chunk:
            self.role.committed(chunk)
