"""The role of an events partition's owner: records in, an actor's answers and state out."""

import logging
import time

import orjson
from aiokafka import TopicPartition

from streams import events, transitions
from streams.actor import Actor
from streams.kafka.clients import Write
from streams.kafka.convoy import Convoy
from streams.kafka.feed import Chunk
from streams.kafka.metrics import Metrics
from streams.kafka.policies import Policies
from streams.kafka.settings import Connection
from streams.outputs import Output, dead_letter
from streams.settings import Service

log = logging.getLogger("zonetide.repeating")

_MOST_KEY_BYTES = 1024


class Acting:
    most_records = 10_000

    def __init__(
        self,
        connection: Connection,
        service: Service,
        partition: int,
        policies: Policies,
        metrics: Metrics,
        convoy: Convoy,
    ) -> None:
        self._connection, self._service, self._partition = connection, service, partition
        self._policies, self._metrics, self._convoy = policies, metrics, convoy
        self.state = TopicPartition(connection.topic("state"), partition)

    async def restore(self, records: dict[bytes, bytes]) -> tuple[int, list[Write]]:
        self._actor = Actor(self._service, self._partition)
        self._actor.restore(records)
        await self._policies.known.wait()
        return self._actor.next_offset, []

    async def work(self, chunk: Chunk) -> list[Write]:
        await self._convoy.keep_place(self._partition, self._actor.clock.time, chunk.lag)
        decoded, undecodable = [], []
        for record in chunk.records:
            try:
                decoded.append((record.offset, events.decode(record.value)))
            except events.Refused as refusal:
                undecodable.append((record.offset, str(refusal)))
        output = self._actor.process(decoded, self._policies.latest, time.time(), not chunk.lag)
        output.refused += undecodable
        self._actor.next_offset = chunk.end
        if chunk.lost:
            reason = (
                f"offset: Kafka deleted {chunk.lost:,} records from here on, before any was read"
            )
            output.refused.append((chunk.start, reason))
        self._metrics.acted(len(chunk.records), output)
        news = chunk.records or output.entries or output.refused
        return self._writes(chunk, output) if news else []

    def _writes(self, chunk: Chunk, output: Output) -> list[Write]:
        topic, own, dumps = self._connection.topic, self._partition, orjson.dumps
        surcharges, dispatches, state = topic("surcharges"), topic("dispatches"), self.state.topic
        writes: list[Write] = [
            (surcharges, own, s["zone_id"].encode(), dumps(s)) for s in output.surcharges
        ]
        writes += [(dispatches, own, d["zone_id"].encode(), dumps(d)) for d in output.dispatches]
        writes += [(topic("transitions"), 0, None, transitions.encode(e)) for e in output.entries]
        writes += [(state, own, key, value) for key, value in self._actor.changes()]
        if output.refused:
            offset, reason = min(output.refused)
            log.warning(
                "%d dead letters, the first at %d:%d: %s", len(output.refused), own, offset, reason
            )
            records = {record.offset: (record.key, record.value) for record in chunk.records}
            for offset, reason in sorted(output.refused):
                key, raw = records.get(offset, (None, None))
                key = key and key[:_MOST_KEY_BYTES]
                letter = dead_letter(reason, topic("events"), own, offset, key, raw)
                writes.append((topic("dead-letters"), 0, key, dumps(letter)))
        return writes
