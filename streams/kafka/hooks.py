"""Every use of a private part of Faust or of aiokafka's consumer. Both libraries are pinned.

Faust keeps the group, the agent and the web server. It is made to hand over whole fetches of
committed records, from where their owners stand, and to leave offsets to the owners' transactions.
"""

import time
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from faust.transport.drivers import aiokafka as driver

from streams.kafka import clients
from streams.kafka.feed import Chunk, Feed
from streams.kafka.settings import Connection

# A silent partition gets an empty chunk this often.
_PULSE_S = 0.25
_SESSION_S = 6


class _ConsumerThread(driver.AIOKafkaConsumerThread):  # type: ignore[misc]
    def __post_init__(self) -> None:
        super().__post_init__()
        # Where each partition was left: under which assignment, at which offset, and when.
        self._left: dict[TopicPartition, tuple[Any, int, float]] = {}

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        # Faust's own reads aborted records unless Faust also runs the transactions.
        self._assignor = self.app.assignor
        return clients.new_consumer(
            self.app.connection,
            group_id=self.app.connection.prefix,
            partition_assignment_strategy=[self._assignor],
            session_timeout_ms=_SESSION_S * 1000,
            heartbeat_interval_ms=500,
            rebalance_timeout_ms=2 * _SESSION_S * 1000,
        )

    async def on_start(self) -> None:
        await super().on_start()
        # By default, one held partition stops fetching for all the others for 100 ms.
        self._consumer._fetcher._prefetch_backoff = 0.002

    async def seek_to_committed(self) -> dict[Any, int]:
        return {}

    def highwater(self, tp: Any) -> int:
        return 0

    def verify_event_path(self, now: float, tp: Any) -> None:
        """Faust would log each silent partition as an error."""

    async def _fetch_records(
        self, consumer: AIOKafkaConsumer, active_partitions: set[Any], **_: Any
    ) -> dict[Any, list[ConsumerRecord]]:
        """Return the whole fetch as one record, because Faust spends 50 microseconds on each."""
        chunks = await self._poll(consumer, self.app.feed) if self.consumer.flow_active else []
        if not chunks:
            return {}
        topic, partition = chunks[0].partition
        record = ConsumerRecord(topic, partition, 0, 0, 0, None, chunks, None, 0, 0, ())
        return {faust.types.TP(topic, partition): [record]}

    async def _poll(self, consumer: AIOKafkaConsumer, feed: Feed) -> list[Chunk]:
        assignment = consumer._subscription.subscription.assignment
        owned = consumer.assignment()
        starts = {tp: at for tp, at in feed.cursors.copy().items() if tp in owned - feed.held}
        for tp, start in starts.items():
            if self._left.get(tp, ())[:2] != (assignment, start):
                consumer.seek(tp, start)
                self._left[tp] = (assignment, start, 0.0)
        # With nothing named, `getmany` would read every partition. It also raises the group
        # coordinator's errors, which Faust's own call to the fetcher never sees.
        named = starts or [TopicPartition("", 0)]
        wait_s = _PULSE_S if len(starts) == len(owned) else 0.01
        fetched = await consumer.getmany(*named, timeout_ms=wait_s * 1000)
        if assignment is not consumer._subscription.subscription.assignment:
            return []
        chunks, now = [], time.monotonic()
        for tp, start in starts.items():
            state = assignment.state_value(tp)
            if not state.has_valid_position or state.lso is None:
                continue
            end = state.position
            if end != start or now - self._left[tp][2] >= _PULSE_S:
                chunks.append(Chunk(tp, start, end, fetched.get(tp, []), max(0, state.lso - end)))
                self._left[tp] = (assignment, end, now)
                if feed.cursors.get(tp) == start:
                    feed.cursors[tp] = end
        return chunks


class _Consumer(driver.Consumer):  # type: ignore[misc]
    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)


class _Transport(driver.Transport):  # type: ignore[misc]
    Consumer = _Consumer


class _Boot(faust.App.BootStrategy):  # type: ignore[misc]
    enable_kafka_producer = False


class Chunks(faust.Schema):  # type: ignore[misc]
    """Passes a fetch through undecoded."""

    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class App(faust.App):  # type: ignore[misc]
    BootStrategy = _Boot

    def __init__(self, connection: Connection, feed: Feed, **settings: Any) -> None:
        super().__init__(
            connection.prefix,
            broker=[f"kafka://{address}" for address in connection.broker.split(",")],
            broker_session_timeout=_SESSION_S,
            stream_wait_empty=False,
            stream_recovery_delay=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            **settings,
        )
        self.connection, self.feed = connection, feed

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """A worker needs no disk."""

    def group_error(self) -> BaseException | None:
        """What the group refused. Until it has had an assignment, Faust would never look."""
        coordinator = getattr(self.consumer._thread._consumer, "_coordinator", None)
        task = getattr(coordinator, "_coordination_task", None)
        if task and task.done() and not task.cancelled():
            return task.exception()  # type: ignore[no-any-return]
        return getattr(coordinator, "_pending_exception", None)

    def serve_only(self, routes: dict[str, Any]) -> None:
        """Replace Faust's pages, which show its tables and always say that all is well."""
        self.web.blueprints._enabled.clear()
        for path, handler in routes.items():
            self.web.web_app.router.add_get(path, handler)
