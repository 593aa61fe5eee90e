"""The Faust app: gives each assigned partition an owner, and ends when any part fails."""

import asyncio
import logging
import signal
import socket
import time
from collections.abc import AsyncIterable, Callable, Coroutine
from typing import Any

from aiokafka import TopicPartition

from agent.checkpoint import Checkpoint
from streams.errors import InputError, ServiceError
from streams.kafka import clients, hooks, security, topics, web
from streams.kafka.acting import Acting
from streams.kafka.contact import Contact
from streams.kafka.feed import Chunk, Feed
from streams.kafka.gauges import Gauges
from streams.kafka.learner_host import Start
from streams.kafka.learning import Learning
from streams.kafka.owner import Owner, Role
from streams.kafka.settings import Serving
from streams.kafka.shared import Shared
from streams.overview import Overview, zone_rows

log = logging.getLogger("zonetide")

_STOP_S = 10.0


async def run(
    shared: Shared,
    given: Checkpoint | None,
    packaged: Callable[[], Checkpoint],
    render: Callable[[Overview], str],
) -> None:
    """Serve until SIGTERM or SIGINT.

    The published policy is resumed. Only `given` can replace it, and only where it was made for
    other tiers or windows.
    """
    connection, service, policies = shared.connection, shared.service, shared.policies
    port = _bindable_port(shared.serving)
    partitions = await topics.check(connection)
    async with (
        clients.started(clients.new_consumer(connection)) as published,
        clients.started(clients.new_consumer(connection)) as ordered,
    ):
        await asyncio.gather(policies.catch_up(published), shared.orders.catch_up(ordered))
        checkpoint = None
        if policies.known.is_set():
            log.info("resuming the published policy, version %d", max(shared.versions().values()))
        elif policies.latest and not given:
            raise InputError(service.misfit("the published policy", policies.latest["surcharge"]))
        else:
            checkpoint = given or packaged()
        start = Start(connection, service, partitions, checkpoint)
        async with Learning.running(start, shared) as learning:
            worker = Worker(shared, port, learning, render)
            await worker.serve(
                policies.follow(published, shared.convoy),
                shared.orders.follow(ordered),
                shared.convoy.tell(connection),
                learning.watch(),
                topics.watch(connection, partitions),
                worker.contact.watch(lambda: shared.orders.confirmed_at),
            )


def _bindable_port(serving: Serving) -> int:
    host, port = serving.web_host, serving.web_port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise InputError(f"--web-port: cannot listen on {host}:{port}: {error.strerror}") from error


class Worker:
    def __init__(
        self, shared: Shared, port: int, learning: Learning, render: Callable[[Overview], str]
    ) -> None:
        self._shared, self._connection, self._learning = shared, shared.connection, learning
        self._feed, self.contact = Feed(), Contact(self._connection.broker)
        self._owners: dict[TopicPartition, Owner] = {}
        self._tasks: dict[TopicPartition, asyncio.Task[None]] = {}
        self._joined, self._unsettled_at = False, 0.0
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        host, registry = shared.serving.web_host, shared.metrics.registry
        self._address = f"http://{host}:{port}/"
        self._app = app = hooks.App(self._connection, self._feed, web_bind=host, web_port=port)
        names = self._connection.topic("events"), self._connection.topic("transitions")
        source = app.topic(*names, schema=hooks.Chunks(), acks=False)
        app.agent(source, name="route")(self._route)
        app.on_partitions_assigned.connect(self._assigned, weak=False)
        registry.register(Gauges(shared, self._lag, self.ready))
        app.serve_only(
            web.routes(
                self.healthy, self.ready, registry, lambda text: render(self._overview(text))
            )
        )

    def ready(self) -> bool:
        """Has this worker joined the group, and restored all that it owns?"""
        restored = all(owner.ready for owner in self._owners.values())
        return self._joined and restored and not (self._unsettled() or self._ended.done())

    def healthy(self) -> bool:
        """Even a silent partition gets empty chunks, so an owner that begins none is stuck."""
        begun = (owner.busy_since for owner in self._owners.values() if owner.busy_since)
        since = max(self._unsettled_at, min(begun, default=time.monotonic()))
        return time.monotonic() - since < self._shared.serving.stuck_after_s

    def _lag(self) -> int:
        return sum(owner.lag for owner in self._owners.values())

    def _overview(self, search: str) -> Overview:
        shared = self._shared
        actors = {
            place.partition: owner.role.actor
            for place, owner in self._owners.items()
            if isinstance(owner.role, Acting)
        }
        return Overview(
            self._connection.prefix,
            self.ready(),
            shared.serving.shadow,
            sorted(actors),
            self._lag(),
            shared.service.tiers,
            shared.versions(),
            shared.paused(),
            shared.orders.controls.active(time.time()),
            shared.recent,
            list(shared.policies.updates),
            search,
            *zone_rows(actors.values(), search),
        )

    def _unsettled(self) -> bool:
        return bool(self._app.rebalancing or self.contact.lost)

    async def serve(self, *services: Coroutine[Any, Any, None]) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._end, None)
        tasks = [self._spawn(part) for part in (*services, self._run_app(), self._watch())]
        try:
            await self._ended
        finally:
            await self._stop()
            for task in tasks:
                task.cancel()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def check(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and task.exception():
                self._end(task.exception())

        task = asyncio.create_task(work)
        task.add_done_callback(check)
        return task

    def _end(self, error: BaseException | None) -> None:
        if self._ended.done():
            return
        if error:
            self._ended.set_exception(error)
        else:
            self._ended.set_result(None)

    async def _run_app(self) -> None:
        await self._app.start()
        await self._app.wait_until_stopped()
        if isinstance(self._app.crash_reason, security.DENIALS):
            raise security.denied(self._app.crash_reason)
        raise ServiceError(f"the consumer stopped: {self._app.crash_reason!r}")

    async def _watch(self) -> None:
        """Log each time that this worker becomes ready, and raise if the group refuses it."""
        was_ready = False
        while True:
            if error := self._app.group_error():
                raise error
            if self.ready() and not was_ready:
                learns = TopicPartition(self._connection.topic("transitions"), 0) in self._owners
                log.info(
                    "ready: %d partitions%s, on %s",
                    len(self._owners) - learns,
                    " and the learner" if learns else "",
                    self._address,
                )
            was_ready = self.ready()
            if self._unsettled():
                self._unsettled_at = time.monotonic()
            await asyncio.sleep(0.05)

    async def _route(self, stream: AsyncIterable[list[Chunk]]) -> None:
        async for chunks in stream:
            for chunk in chunks:
                if owner := self._owners.get(chunk.partition):
                    owner.offer(chunk)

    async def _assigned(self, _: Any, assigned: set[Any], **__: Any) -> None:
        """Owners restore in their own tasks, because heartbeats stop until this returns.

        A partition that comes straight back keeps its owner. Had another worker owned it since,
        the owner's next transaction would be fenced, and it would restore.
        """
        partitions = {TopicPartition(*partition) for partition in assigned}
        for partition in self._owners.keys() - partitions:
            del self._owners[partition]
            self._tasks.pop(partition).cancel()
        for partition in partitions - self._owners.keys():
            self._owners[partition] = Owner(
                self._connection, partition, self._feed, self._role(partition)
            )
            self._tasks[partition] = self._spawn(self._owners[partition].run(self._unsettled))
        self._joined = True

    def _role(self, partition: TopicPartition) -> Role:
        if partition.topic == self._connection.topic("transitions"):
            return self._learning
        return Acting(self._shared, partition.partition)

    async def _stop(self) -> None:
        """Commit what is under way, then leave the group so that others take over at once."""
        patience_s = 0.1 if self.contact.lost else _STOP_S
        for partition, owner in self._owners.items():
            owner.finish()
            if not owner.ready:
                self._tasks[partition].cancel()
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=patience_s)
        await asyncio.wait([self._spawn(self._app.stop())], timeout=patience_s)
