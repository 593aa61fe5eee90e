import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from pydantic import Field

from agent.settings import Options
from simulator.settings import MarketOptions, Pace, SampleOptions
from streams.errors import ServiceError
from streams.kafka.settings import Connection
from streams.settings import Service
from zonetide import local_kafka, processes
from zonetide.options import Command

_PARTITIONS = 2
# Long enough that what still waits at the end hardly matters.
_PACKAGE_DAYS = 100


class Demo(Options):
    zones: int = Field(16, ge=1, le=10_000, description="Zones in the generated logs.")
    days: int = Field(4, ge=1, le=365, description="Days of slots. Packages always get 100.")
    seed: int = Field(1, ge=0, lt=2**63, description="Seeds the logs and the luck.")


@Command
def command(demo: Demo, market: MarketOptions) -> None:
    """It ends with the agent's results beside the simple rules', and leaves nothing behind."""
    from simulator import generate
    from simulator.scenario import Scenario
    from streams.kafka import topics
    from zonetide import loop, playing, terminal

    processes.treat_termination_as_interrupt()
    scenario = Scenario(
        generate.slot_log(SampleOptions(zones=demo.zones, days=demo.days), demo.seed),
        generate.package_log(SampleOptions(zones=demo.zones, days=_PACKAGE_DAYS), demo.seed),
        Service(seed=demo.seed),
        market,
    )
    port = processes.free_port()
    connection = Connection(broker=f"127.0.0.1:{port}")
    worker = [sys.executable, "-P", "-m", "zonetide", "worker", "--broker", connection.broker]
    worker += ["--web-port", "0", "--seed", str(demo.seed)]
    # The user's own settings are for their own service.
    env = {name: value for name, value in os.environ.items() if not name.startswith("ZONETIDE_")}

    click.echo("Starting a private Apache Kafka (the first run downloads 45 MB)", err=True)
    with TemporaryDirectory() as folder, local_kafka.running(port, Path(folder), patience_s=0):
        loop.run(topics.create(connection, _PARTITIONS))
        click.echo(
            f"Starting a worker on {connection.broker}, and replaying generated logs", err=True
        )
        log = Path(folder, "worker.log")
        with processes.child(worker, log, 0, env) as process:
            if not processes.await_text(process, log, b" ready: "):
                raise ServiceError(f"the worker did not start: {processes.last_line(log)}")
            summary = playing.over_kafka(scenario, connection, Pace())
    terminal.show(summary)
