"""The Faust app: gives each assigned partition an owner, and ends when any part fails."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import AsyncIterable, Callable, Coroutine
from typing import Any

from aiokafka import TopicPartition

from agent.batch import TASKS
from agent.checkpoint import Checkpoint
from streams.errors import InputError, ServiceError
from streams.kafka import clients, hooks, topics, web
from streams.kafka.acting import Acting
from streams.kafka.contact import Contact
from streams.kafka.convoy import Convoy
from streams.kafka.feed import Chunk, Feed
from streams.kafka.learner_host import Start
from streams.kafka.learning import Learning
from streams.kafka.metrics import Metrics
from streams.kafka.owner import Owner, Role
from streams.kafka.policies import Policies
from streams.kafka.settings import Connection, Web
from streams.settings import Service

log = logging.getLogger("zonetide")

_STOP_S = 10.0


async def run(
    connection: Connection,
    service: Service,
    address: Web,
    given: Checkpoint | None,
    packaged: Callable[[], Checkpoint],
) -> None:
    """Serve until SIGTERM or SIGINT.

    The published policy is resumed. Only `given` can replace it, and only where it was made for
    other tiers or windows.
    """
    address = _bindable(address)
    partitions = await topics.check(connection)
    policies, metrics = Policies(connection, service), Metrics()
    async with clients.started(clients.new_consumer(connection)) as consumer:
        await policies.catch_up(consumer)
        checkpoint = None
        if policies.known.is_set():
            log.info("resuming the published policy, version %d", _version(policies))
        elif policies.latest and not given:
            raise InputError(service.misfit("the published policy", policies.latest["surcharge"]))
        else:
            checkpoint = given or packaged()
        start = Start(connection, service, partitions, checkpoint)
        async with Learning.running(start, metrics) as learning:
            worker = Worker(start, address, policies, learning, metrics)
            await worker.serve(
                policies.follow(consumer, worker.convoy),
                worker.convoy.tell(connection),
                learning.watch(),
                worker.contact.watch(consumer),
            )


def _version(policies: Policies) -> int:
    return max(policy.version for policy in policies.latest.values())


def _bindable(address: Web) -> Web:
    family = socket.AF_INET6 if ":" in address.web_host else socket.AF_INET
    try:
        with socket.create_server((address.web_host, address.web_port), family=family) as probe:
            return Web(web_host=address.web_host, web_port=probe.getsockname()[1])
    except OSError as error:
        raise InputError(
            f"--web-port: cannot listen on {address.web_host}:{address.web_port}: {error.strerror}"
        ) from error


class Worker:
    def __init__(
        self, start: Start, address: Web, policies: Policies, learning: Learning, metrics: Metrics
    ) -> None:
        self._connection, self._service, self._address = start.connection, start.service, address
        self._policies, self._learning, self._metrics = policies, learning, metrics
        self._feed, self.contact = Feed(), Contact(self._connection.broker)
        self._owners: dict[TopicPartition, Owner] = {}
        self._tasks: dict[TopicPartition, asyncio.Task[None]] = {}
        self.convoy, self._joined = Convoy(), False
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        self._app = app = hooks.App(
            self._connection, self._feed, web_bind=address.web_host, web_port=address.web_port
        )
        names = self._connection.topic("events"), self._connection.topic("transitions")
        source = app.topic(*names, schema=hooks.Chunks(), acks=False)
        app.agent(source, name="route")(self._route)
        app.on_partitions_assigned.connect(self._assigned, weak=False)
        app.serve_only(web.routes(self.ready, metrics.registry))
        metrics.lag.set_function(lambda: sum(owner.lag for owner in self._owners.values()))
        for task in TASKS:
            metrics.policy_version.labels(task).set_function(
                lambda task=task: policies.latest[task].version if task in policies.latest else -1  # type: ignore[misc]
            )

    def ready(self) -> bool:
        """Has this worker joined the group, and restored all that it owns?"""
        restored = all(owner.ready for owner in self._owners.values())
        return self._joined and restored and not (self._unsettled() or self._ended.done())

    def _unsettled(self) -> bool:
        return bool(self._app.rebalancing or self.contact.lost)

    async def serve(self, *services: Coroutine[Any, Any, None]) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._end, None)
        # State is many small objects that live long, and scanning them again finds no garbage.
        gc.freeze()
        gc.set_threshold(200_000, 50, 100)
        tasks = [self._spawn(part) for part in (*services, self._run_app(), self._announce())]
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
        raise ServiceError(f"the consumer stopped: {self._app.crash_reason!r}")

    async def _announce(self) -> None:
        """Log each time that this worker becomes ready."""
        was_ready = False
        while True:
            if self.ready() and not was_ready:
                learns = TopicPartition(self._connection.topic("transitions"), 0) in self._owners
                log.info(
                    "ready: %d partitions%s, on http://%s:%d/readyz",
                    len(self._owners) - learns,
                    " and the learner" if learns else "",
                    self._address.web_host,
                    self._address.web_port,
                )
            was_ready = self.ready()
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
        return Acting(
            self._connection,
            self._service,
            partition.partition,
            self._policies,
            self._metrics,
            self.convoy,
        )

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
