"""Creates the service's topics, and checks that they are there."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from streams.errors import InputError, ServiceError
from streams.kafka import clients
from streams.kafka.settings import Connection, Topic

DEFAULT_PARTITIONS = 8
_DAY_MS = 86_400_000


class _Shape(NamedTuple):
    # A partitioned topic has as many partitions as the events. The others have one.
    partitioned: bool
    config: dict[str, str]


def _kept(days: int) -> dict[str, str]:
    return {"cleanup.policy": "delete", "retention.ms": str(days * _DAY_MS)}


_FOR_EVER = {"cleanup.policy": "delete", "retention.ms": "-1"}
# Small segments, because the newest is never compacted and every restore reads it whole.
_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.bytes": str(16 * 2**20),
    "min.cleanable.dirty.ratio": "0.3",
    "delete.retention.ms": "3600000",
}
_SHAPES: dict[Topic, _Shape] = {
    "events": _Shape(True, _kept(30)),
    "surcharges": _Shape(True, _kept(400)),
    "dispatches": _Shape(True, _kept(400)),
    "dead-letters": _Shape(False, _kept(400)),
    "updates": _Shape(False, _kept(400)),
    "state": _Shape(True, _COMPACTED),
    "transitions": _Shape(False, _kept(30)),
    "learner-state": _Shape(False, _COMPACTED),
    "policies": _Shape(False, _COMPACTED),
    # A policy may go on deciding, and a control standing, long after it was written.
    "policy-history": _Shape(False, _FOR_EVER),
    "controls": _Shape(False, _FOR_EVER),
    "proposals": _Shape(True, _kept(400)),
    "price-journal": _Shape(True, _kept(400)),
    "truck-journal": _Shape(True, _kept(400)),
    "journal-index": _Shape(True, _kept(400)),
}


async def _partition_counts(admin: AIOKafkaAdminClient, connection: Connection) -> dict[Topic, int]:
    # Asking for a topic by name could make the broker create it with its own defaults.
    found = {topic["topic"]: len(topic["partitions"]) for topic in await admin.describe_topics()}
    return {
        name: found[connection.topic(name)] for name in _SHAPES if connection.topic(name) in found
    }


def _check_counts(connection: Connection, counts: dict[Topic, int], partitions: int) -> None:
    for name, count in counts.items():
        needed = partitions if _SHAPES[name].partitioned else 1
        if count != needed:
            raise InputError(
                f"{connection.topic(name)} has {count} partitions and needs {needed}: a zone's"
                " state stays with its partition, so another number takes another --prefix"
            )


async def create(connection: Connection, partitions: int | None = None) -> tuple[int, list[str]]:
    """Create what is missing. Return the number of partitions, and the topics that were made."""
    async with clients.admin(connection) as admin:
        counts = await _partition_counts(admin, connection)
        partitions = partitions or counts.get("state") or counts.get("events", DEFAULT_PARTITIONS)
        _check_counts(connection, counts, partitions)
        replicas = min(3, len((await admin.describe_cluster())["brokers"]))
        usual = {
            # Whatever the cluster's own default, only age deletes a record.
            "retention.bytes": "-1",
            "min.insync.replicas": str(max(1, replicas - 1)),
            "max.message.bytes": str(clients.MOST_RECORD_BYTES),
        }
        missing = [
            NewTopic(
                connection.topic(name),
                partitions if shape.partitioned else 1,
                replicas,
                topic_configs=usual | shape.config,
            )
            for name, shape in _SHAPES.items()
            if name not in counts
        ]
        if missing:
            for topic, code, *message in (await admin.create_topics(missing)).topic_errors:
                if code not in (0, TopicAlreadyExistsError.errno):
                    cause = message[0] if message and message[0] else for_code(code).__name__
                    raise ServiceError(f"Kafka would not create {topic}: {cause}")
        async with asyncio.timeout(clients.DEADLINE_S):
            while len(await _partition_counts(admin, connection)) < len(_SHAPES):
                await asyncio.sleep(0.05)
    return partitions, [topic.name for topic in missing]


async def check(connection: Connection, deciding: bool = True) -> int:
    """Return the number of partitions, if every topic is as `create` makes it.

    Unless `deciding`, partitions that were added to the events do not matter.
    """
    async with clients.admin(connection) as admin:
        counts = await _partition_counts(admin, connection)
    for name in _SHAPES:
        if name not in counts:
            raise InputError(
                f"topic {connection.topic(name)} does not exist, or no ACL lets this user see it:"
                f" run `zonetide topics --broker {connection.broker} --prefix {connection.prefix}`"
            )
    if deciding:
        _check_counts(connection, counts, counts["state"])
    return counts["state"]


async def watch(connection: Connection, partitions: int) -> None:
    """Raise when the events gain partitions: producers then send zones away from their state."""
    while True:
        with suppress(ServiceError):
            async with clients.admin(connection) as admin:
                while True:
                    (topic,) = await admin.describe_topics([connection.topic("events")])
                    found = max(partitions, len(topic["partitions"]))
                    _check_counts(connection, {"events": found}, partitions)
                    await asyncio.sleep(1)
        await asyncio.sleep(1)
