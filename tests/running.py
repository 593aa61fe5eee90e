"""Runs the product as a user does, and watches Kafka with a client that shares no code with it."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from itertools import count

import orjson
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from streams.kafka import topics
from streams.kafka.settings import Connection
from zonetide import loop, processes

COMMAND = [sys.executable, "-m", "zonetide"]
_numbers = count()


def zonetide(*arguments, status=0, env=None, cwd=None):
    command, env = [*COMMAND, *map(str, arguments)], os.environ | (env or {})
    done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=cwd, timeout=240)
    assert done.returncode == status, done.stderr
    return done


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


class Deployment(ExitStack):
    """A prefix of its own on a broker, and the workers that a test starts for it."""

    def __init__(self, broker, folder, partitions=4, prefix=None):
        super().__init__()
        self.broker, self.folder, self.partitions = broker, folder, partitions
        self.prefix = prefix or f"test{next(_numbers)}"
        self.connection = Connection(broker=broker, prefix=self.prefix)
        self.options = ["--broker", broker, "--prefix", self.prefix]
        loop.run(topics.create(self.connection, partitions))

    def worker(self, *options, wait=True, program=COMMAND):
        port, log = processes.free_port(), self.folder / f"worker{next(_numbers)}.log"
        command = [*program, "worker", *self.options, "--web-port", str(port), *map(str, options)]
        process = self.enter_context(processes.child(command, log, 0))
        process.port, process.log = port, log
        if wait:
            assert processes.await_text(process, log, b'"ready: '), log.read_text()
        return process

    def send(self, *events):
        producer = Producer({"bootstrap.servers": self.broker, "message.max.bytes": 2**22})
        for event in events:
            if not isinstance(event, dict):
                producer.produce(f"{self.prefix}.events", event, key="Z")
            elif event["type"] == "tick":
                for partition in range(self.partitions):
                    producer.produce(
                        f"{self.prefix}.events", orjson.dumps(event), partition=partition
                    )
            else:
                producer.produce(f"{self.prefix}.events", orjson.dumps(event), key=event["zone_id"])
        assert producer.flush(30) == 0

    def configure(self, name, settings):
        entries = [
            ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
            for key, value in settings.items()
        ]
        topic = ConfigResource("topic", f"{self.prefix}.{name}", incremental_configs=entries)
        admin = AdminClient({"bootstrap.servers": self.broker})
        admin.incremental_alter_configs([topic])[topic].result(30)

    @contextmanager
    def consumer(self):
        config = {
            "bootstrap.servers": self.broker,
            "group.id": "reader",
            "enable.auto.commit": False,
        }
        consumer = Consumer(
            config
            | {
                "isolation.level": "read_committed",
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 10,
            }
        )
        try:
            yield consumer
        finally:
            consumer.close()

    def messages(self, name):
        """Every committed record of a topic."""
        topic, found = f"{self.prefix}.{name}", []
        with self.consumer() as consumer:
            unread = set(consumer.list_topics(topic, 30).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, partition, -2) for partition in unread])
            while unread:
                for message in consumer.consume(10_000, 0.05):
                    if not message.error():
                        found.append(message)
                    elif message.error().code() == KafkaError._PARTITION_EOF:
                        unread.discard(message.partition())
        return found

    def read(self, name, at_least=0):
        def enough():
            self.last = [json.loads(message.value()) for message in self.messages(name)]
            return len(self.last) >= at_least

        eventually(enough)
        return self.last


def get(worker, path):
    with urllib.request.urlopen(f"http://127.0.0.1:{worker.port}{path}", timeout=5) as answer:
        return answer.read().decode()
