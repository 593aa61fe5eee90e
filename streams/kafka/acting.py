"""The role of an events partition's owner: records in, an actor's answers and state out."""

import logging
import time
from collections.abc import Iterator, Sequence
from operator import itemgetter

import orjson
from aiokafka import TopicPartition

from agent.batch import TASKS
from streams import journal, transitions
from streams.actor import Actor
from streams.answers import Output
from streams.events import Event, Refused, decode
from streams.kafka.feed import Chunk
from streams.kafka.records import Write
from streams.kafka.settings import JOURNALS
from streams.kafka.shared import Shared
from streams.outputs import Dispatch, Surcharge, dead_letter
from streams.state import encode

log = logging.getLogger("zonetide.repeating")

_MOST_KEY_BYTES = 1024


class Acting:
    most_records = 10_000

    def __init__(self, shared: Shared, partition: int) -> None:
        self._shared, self._partition, self._topic = shared, partition, shared.connection.topic
        self.state = TopicPartition(self._topic("state"), partition)
        # Empty until `restore`, for the status page.
        self.actor = Actor(shared.service, partition)

    async def restore(self, records: dict[bytes, bytes]) -> tuple[int, list[Write]]:
        service, shadow = self._shared.service, self._shared.serving.shadow
        self.actor = Actor(service, self._partition, shadow)
        self.actor.restore(records)
        self._journals = {task: journal.Writer(task, service, shadow) for task in TASKS}
        await self._shared.policies.known.wait()
        return self.actor.next_offset, []

    async def turn(self, chunk: Chunk) -> None:
        await self._shared.convoy.keep_place(self._partition, self.actor.clock.time, chunk.lag)
        await self._shared.turns.wait(len(chunk.records))
        await self._shared.orders.fresh()

    async def work(self, chunk: Chunk) -> list[Write]:
        shared, now = self._shared, time.time()
        undecodable: list[tuple[int, str]] = []
        if chunk.lost:
            reason = f"offset: Kafka deleted {chunk.lost:,} records from here on, all unread"
            undecodable.append((chunk.start, reason))
        decoded = _decoded(chunk, undecodable)
        output = self.actor.process(
            decoded, shared.policies.latest, now, not chunk.lag, shared.orders.controls
        )
        output.refused += undecodable
        self.actor.next_offset = chunk.end
        if not (chunk.records or output.entries or output.refused or output.priced):
            return []
        shared.metrics.acted(len(chunk.records), output)
        shared.recent.add(output)
        if output.failures:
            log.error("%s; a rule answered in its place", output.failures[0])
        return self._writes(output) + self._journal(output, now) + self._letters(chunk, output)

    def committed(self, chunk: Chunk) -> None:
        if chunk.records:
            self._shared.metrics.latency.observe(time.time() - chunk.records[0].timestamp / 1000)

    def _writes(self, output: Output) -> list[Write]:
        topic, own = self._topic, self._partition
        prices, loads = topic("surcharges"), topic("dispatches")
        if self._shared.serving.shadow:
            prices = loads = topic("proposals")
        return [
            (prices, own, _by_zone(output.surcharges)),
            (loads, own, _by_zone(output.dispatches)),
            (topic("transitions"), 0, [(None, transitions.encode(e)) for e in output.entries]),
            (self.state.topic, own, self.actor.changes()),
        ]

    def _journal(self, output: Output, now: float) -> list[Write]:
        writes: list[Write] = []
        for task, version in self._shared.versions().items():
            records, index = self._journals[task].write(output.journal(task), version, now)
            writes.append((self._topic(JOURNALS[task]), self._partition, records))
            writes.append((self._topic("journal-index"), self._partition, index))
        return writes

    def _letters(self, chunk: Chunk, output: Output) -> list[Write]:
        if not output.refused:
            return []
        own, (offset, reason) = self._partition, min(output.refused)
        log.warning(
            "%d dead letters, the first at %d:%d: %s", len(output.refused), own, offset, reason
        )
        records = {record.offset: (record.key, record.value) for record in chunk.records}
        letters = []
        for offset, reason in sorted(output.refused):
            key, raw = records.get(offset, (None, None))
            key = key and key[:_MOST_KEY_BYTES]
            letter = dead_letter(reason, self._topic("events"), own, offset, key, raw)
            letters.append((key, encode(letter)))
        return [(self._topic("dead-letters"), 0, letters)]


def _decoded(chunk: Chunk, refused: list[tuple[int, str]]) -> Iterator[tuple[int, Event]]:
    """One at a time, so that an event is used while the processor's cache still holds it."""
    for record in chunk.records:
        try:
            yield record.offset, decode(record.value)
        except Refused as refusal:
            refused.append((record.offset, str(refusal)))


def _by_zone(answers: Sequence[Surcharge | Dispatch]) -> Iterator[tuple[bytes, bytes]]:
    keys = map(str.encode, map(itemgetter("zone_id"), answers))
    return zip(keys, map(orjson.dumps, answers), strict=True)
