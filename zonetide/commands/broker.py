from pathlib import Path

import click
from pydantic import Field

from agent.settings import Options
from streams.errors import ServiceError
from zonetide import local_kafka, processes
from zonetide.options import Command


class Node(Options):
    port: int = Field(9092, ge=1, le=65535, description="The port to listen on.")
    data: Path = Field(Path("zonetide-kafka"), description="The folder that keeps the topics.")


@Command
def command(node: Node) -> None:
    """It stays in the foreground until Ctrl-C or SIGTERM. The first run downloads Kafka (45 MB)."""
    processes.treat_termination_as_interrupt()
    try:
        with local_kafka.running(node.port, node.data) as kafka:
            click.echo(f"Kafka is ready on 127.0.0.1:{node.port}")
            raise ServiceError(
                f"Kafka ended with status {kafka.wait()}: see {node.data / 'kafka.log'}"
            )
    except KeyboardInterrupt:
        pass
