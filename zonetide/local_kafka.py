"""One Apache Kafka node on 127.0.0.1, for demos, tests and trying things out."""

import base64
import fcntl
import socket
import subprocess
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from streams.errors import InputError, ServiceError
from zonetide import processes
from zonetide.java import find_java, kafka_classpath


def _properties(port: int, data: Path) -> dict[str, object]:
    controller = processes.free_port()
    return {
        "process.roles": "broker,controller",
        "node.id": 1,
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@127.0.0.1:{controller}",
        "log.dirs": _escaped(data.resolve() / "log"),
        "auto.create.topics.enable": "false",
        "group.initial.rebalance.delay.ms": 0,
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 2,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "transaction.state.log.num.partitions": 2,
        "share.coordinator.state.topic.replication.factor": 1,
        "share.coordinator.state.topic.min.isr": 1,
    }


@contextmanager
def running(
    port: int, data: Path, more: Mapping[str, object] | None = None, patience_s: float = 30
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a node that keeps its topics under `data`, and stop it when the block ends."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(f"--port: cannot listen on 127.0.0.1:{port}: {error.strerror}") from None
    with _locked(data):
        yield from _start(port, data, more, patience_s)


@contextmanager
def _locked(data: Path) -> Iterator[None]:
    """Kafka takes its own lock too late: a second node would already have damaged the first."""
    try:
        data.mkdir(parents=True, exist_ok=True)
        lock = (data / "zonetide.lock").open("w")
    except OSError as error:
        raise InputError(f"--data {data}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"--data {data}: another broker is using it") from None
        yield


def _start(
    port: int, data: Path, more: Mapping[str, object] | None, patience_s: float
) -> Iterator["subprocess.Popen[bytes]"]:
    java = [find_java(), "-Xmx1g", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true"]
    java += ["-cp", kafka_classpath()]
    config, log = data.resolve() / "server.properties", data / "kafka.log"
    settings = _properties(port, data) | dict(more or {})
    config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    if not (data / "log" / "meta.properties").exists():
        cluster = (
            settings.get("cluster.id") or base64.b32encode(uuid.uuid4().bytes).decode()[:21] + "A"
        )
        formatting = [
            *java,
            "kafka.tools.StorageTool",
            "format",
            "-t",
            str(cluster),
            "-c",
            str(config),
        ]
        with processes.child(formatting, log, 0) as formatter:
            if formatter.wait():
                raise ServiceError(f"Kafka could not format {data}: {processes.last_line(log)}")
    seen = log.stat().st_size if log.exists() else 0
    with processes.child([*java, "kafka.Kafka", str(config)], log, patience_s) as node:
        if not processes.await_text(node, log, b"Kafka Server started", seen):
            raise ServiceError(f"Kafka did not start: {log} ends: {processes.last_line(log)}")
        yield node


def _escaped(path: Path) -> str:
    """Java reads a properties file as Latin-1 with backslash escapes."""
    units = str(path).encode("utf-16-be")
    return "".join(f"\\u{units[at : at + 2].hex()}" for at in range(0, len(units), 2))
