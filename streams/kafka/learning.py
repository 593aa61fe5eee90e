"""The role of the transitions topic's owner. It has one partition, so Kafka elects one learner."""

import asyncio
import logging
import pickle
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka import TopicPartition

from agent.arrays import FormatError
from streams.controls import Controls
from streams.errors import InputError, ServiceError
from streams.kafka import learner_host
from streams.kafka.feed import Chunk
from streams.kafka.learner_host import LENGTH, Start
from streams.kafka.records import Write
from streams.kafka.shared import Shared

log = logging.getLogger("zonetide.repeating")


class Learning:
    # A transaction holds a policy for each window that these close.
    most_records = 256

    def __init__(self, start: Start, process: asyncio.subprocess.Process, shared: Shared) -> None:
        assert process.stdin and process.stdout
        self._calls, self._answers, self._metrics = process.stdin, process.stdout, shared.metrics
        self._orders = shared.orders
        self._told: Controls | None = None
        self._process = process
        self._turn = asyncio.Lock()
        self.state = TopicPartition(start.connection.topic("learner-state"), 0)
        self._calls.write(pickle.dumps(start))

    @classmethod
    @asynccontextmanager
    async def running(cls, start: Start, shared: Shared) -> AsyncIterator["Learning"]:
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", learner_host.__name__, stdin=pipe, stdout=pipe, limit=2**24
        )
        try:
            yield cls(start, process, shared)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def watch(self) -> None:
        raise ServiceError(f"the learner's process ended with status {await self._process.wait()}")

    async def restore(self, records: dict[bytes, bytes]) -> tuple[int, list[Write]]:
        restored: tuple[int, list[Write]] = await self._call("restore", records)
        self._told = None
        return restored

    async def turn(self, chunk: Chunk) -> None:
        await self._orders.fresh()

    def committed(self, chunk: Chunk) -> None:
        """Nobody waits on the learner, so there is no latency to note."""

    async def work(self, chunk: Chunk) -> list[Write]:
        if not chunk.records:
            return []
        if self._told is not self._orders.controls:
            self._told = self._orders.controls
            await self._call("obey", self._told)
        try:
            updates, splits, writes = await self._call(
                "work", [(r.offset, r.value) for r in chunk.records]
            )
        except FormatError as error:
            raise InputError(f"a record in {chunk.partition.topic} {error}") from error
        self._metrics.split_zones.inc(len(splits))
        for split in splits:
            log.warning("zone %r is split: %s", split.zone_id, split.reason)
        for update in updates:
            self._metrics.learned(update)
            log.info(
                "%(task)s %(window_start)s: %(transitions)d learned, version %(policy_version)d",
                update,
            )
        return list(writes)

    async def _call(self, method: str, argument: Any) -> Any:
        # Shielded: an answer left unread would be taken for the next call's.
        result = await asyncio.shield(self._exchange(method, argument))
        if isinstance(result, Exception):
            raise result
        return result

    async def _exchange(self, method: str, argument: Any) -> Any:
        async with self._turn:
            try:
                self._calls.write(pickle.dumps((method, argument)))
                (size,) = LENGTH.unpack(await self._answers.readexactly(LENGTH.size))
                return pickle.loads(await self._answers.readexactly(size))
            except (EOFError, RuntimeError):
                return ServiceError("the learner's process ended")
