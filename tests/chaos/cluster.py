"""Kafka nodes that can be crashed and started again."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.running import Deployment
from zonetide import local_kafka, processes


class Cluster(ExitStack):
    def __init__(self, folder, size):
        super().__init__()
        self.folder, self.nodes, self._stacks = folder, {}, {}
        self.ports = {
            node: (processes.free_port(), processes.free_port()) for node in range(1, size + 1)
        }
        self.address = ",".join(f"127.0.0.1:{port}" for port, _ in self.ports.values())
        # A quorum's nodes only start together. A child dies with its thread, so these threads stay.
        self._threads = self.enter_context(ThreadPoolExecutor(size))
        self.callback(lambda: [stack.close() for stack in self._stacks.values()])

    def start(self):
        list(self._threads.map(self._start, self.ports.keys() - self.nodes.keys()))

    def crash(self, *nodes):
        for node in nodes:
            self.nodes.pop(node).kill()
            self._stacks.pop(node).close()

    def _start(self, node):
        (port, controller), size = self.ports[node], len(self.ports)
        settings = {
            "cluster.id": "chaoschaoschaoschaosAA",
            "node.id": node,
            "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
            "controller.quorum.voters": ",".join(
                f"{n}@127.0.0.1:{p}" for n, (_, p) in self.ports.items()
            ),
            "offsets.topic.replication.factor": size,
            "transaction.state.log.replication.factor": size,
            "transaction.state.log.min.isr": max(1, size - 1),
            "log.cleaner.backoff.ms": 1000,
        }
        self._stacks[node] = stack = ExitStack()
        self.nodes[node] = stack.enter_context(
            local_kafka.running(port, self.folder / f"kafka{node}", settings, 0)
        )


@contextmanager
def private_deployment(partitions):
    with TemporaryDirectory() as scratch, Cluster(Path(scratch), 1) as cluster:
        cluster.start()
        with Deployment(cluster.address, Path(scratch), partitions) as service:
            yield service
