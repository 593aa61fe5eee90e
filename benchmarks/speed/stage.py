"""One private Kafka, on which each contender runs in a new process and on new topics."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil
from aiokafka import AIOKafkaProducer

from benchmarks.speed import PARTITIONS
from benchmarks.speed.answers import BenchmarkError
from benchmarks.speed.workload import Record
from streams.kafka import clients, topics
from streams.kafka.records import Packed, pack
from streams.kafka.settings import Connection
from zonetide import local_kafka, processes

_BATCH_BYTES = 256 * 1024
_LOG_LINES = 20
_runs = count()


class Contender(NamedTuple):
    name: str
    # Python's arguments, with {broker}, {prefix} and {data} to fill in.
    arguments: str
    learns: bool = False


ZONETIDE = Contender(
    "zonetide", "-m zonetide worker --broker {broker} --prefix {prefix} --web-port 0", learns=True
)
FAUST = Contender("plain Faust", "-m benchmarks.peers.plain_faust {broker} {prefix} {data}")
ECHO = Contender("an echo in a transaction", "-m benchmarks.peers.echo {broker} {prefix}")


def quix(interval_s: float) -> Contender:
    arguments = f"-m benchmarks.peers.quix {{broker}} {{prefix}} {{data}} {interval_s}"
    return Contender(f"Quix Streams, commits every {interval_s:g} s", arguments)


@contextmanager
def broker() -> Iterator[str]:
    port = processes.free_port()
    with (
        TemporaryDirectory() as folder,
        local_kafka.running(port, Path(folder), {"log.segment.delete.delay.ms": 0}, patience_s=0),
    ):
        yield f"127.0.0.1:{port}"


class Run(ExitStack):
    """A prefix with its topics. A `BenchmarkError` inside it gains the end of the log."""

    def __init__(self, address: str, contender: Contender) -> None:
        super().__init__()
        self.connection = Connection(broker=address, prefix=f"run{next(_runs)}-of")
        self.contender, self.workers = contender, list[Any]()
        self._folder = Path(self.enter_context(TemporaryDirectory()))
        self.log = self._folder / "log"
        self._loop = self.enter_context(asyncio.Runner())
        self._loop.run(topics.create(self.connection, PARTITIONS))
        self._producer = self._loop.run(self._new_producer())
        self.callback(lambda: self._loop.run(self._clear()))
        self.push(self._explain)

    async def _new_producer(self, transactional_id: str | None = None) -> AIOKafkaProducer:
        producer = AIOKafkaProducer(
            bootstrap_servers=self.connection.broker,
            max_batch_size=_BATCH_BYTES,
            transactional_id=transactional_id,
        )
        await producer.start()
        return producer

    async def _clear(self) -> None:
        """Otherwise the broker would compact one contender's state on the next one's time."""
        await self._producer.stop()
        async with clients.admin(self.connection) as admin:
            own = [name for name in await admin.list_topics() if self.connection.prefix in name]
            await admin.delete_topics(own)
        await asyncio.sleep(1)

    def _explain(self, _: Any, error: BaseException | None, __: Any) -> None:
        if isinstance(error, BenchmarkError):
            lines = self.log.read_text(errors="replace").splitlines()[-_LOG_LINES:]
            raise BenchmarkError("\n".join([f"{self.contender.name}: {error}", *lines]))

    def start(self) -> None:
        broker, prefix = self.connection.broker, self.connection.prefix
        words = [
            word.format(broker=broker, prefix=prefix, data=self._folder)
            for word in self.contender.arguments.split()
        ]
        env = {name: it for name, it in os.environ.items() if not name.startswith("ZONETIDE_")}
        child = processes.child([sys.executable, *words], self.log, 10, env)
        self.workers.append(self.enter_context(child))

    def ready_s(self) -> float:
        """Start a zonetide worker, and return how long it took to be ready."""
        began, seen = time.perf_counter(), self.log.stat().st_size if self.workers else 0
        self.start()
        if not processes.await_text(self.workers[-1], self.log, b'"ready: ', seen):
            raise BenchmarkError("was never ready")
        return time.perf_counter() - began

    def stop(self) -> None:
        self.workers[-1].terminate()
        self.workers[-1].wait()

    def alive(self) -> bool:
        return self.workers[-1].poll() is None

    def processes(self) -> list[psutil.Process]:
        """Each running worker, followed by its learner."""
        running = [psutil.Process(worker.pid) for worker in self.workers if worker.poll() is None]
        return [own for worker in running for own in (worker, *worker.children())]

    def cpu_s(self) -> list[float]:
        """Of the workers, of their learners, and of the broker."""
        spent, pids = [0.0, 0.0, 0.0], {worker.pid for worker in self.workers}
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                kind = 0 if process.pid in pids else 1 if process.ppid() in pids else 2
                spent[kind] += sum(process.cpu_times()[:2])
        return spent

    def pack(self, records: Iterable[Record], producer: AIOKafkaProducer | None = None) -> Packed:
        """Sending the result takes almost no CPU."""
        placed: list[list[Any]] = [[] for _ in range(PARTITIONS)]
        for partition, *record in records:
            placed[partition].append(record)
        topic = self.connection.topic("events")
        return pack(producer or self._producer, [(topic, *own) for own in enumerate(placed)])

    def send(self, packed: Packed) -> None:
        self._loop.run(clients.send(self._producer, packed))

    def withhold(self, records: Iterable[Record]) -> Callable[[], None]:
        """Write in an open transaction, which no contender reads. Return what commits it."""
        producer = self._loop.run(self._new_producer(f"{self.connection.prefix}-backlog"))
        self.callback(lambda: self._loop.run(producer.stop()))
        packed = self.pack(records, producer)
        self._loop.run(producer.begin_transaction())
        self._loop.run(clients.send(producer, packed))
        return lambda: self._loop.run(producer.commit_transaction())
