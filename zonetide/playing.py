"""Plays a scenario to workers: the user's, or a private one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator import replay
from simulator.logged import LoggedMarket
from simulator.scenario import Scenario
from simulator.settings import Pace
from simulator.summary import Summary, summarise
from simulator.world import World
from streams.errors import ServiceError
from streams.kafka import topics
from streams.kafka.settings import Connection
from zonetide import local_kafka, loop, processes, terminal


def over_kafka(
    scenario: Scenario, connection: Connection, pace: Pace, rejected: int = 0
) -> Summary:
    scenario = loop.run(replay.adopt(scenario, connection, pace))
    return summarise(scenario, _played(scenario.new_world(), connection, pace), rejected)


def as_logged(scenario: Scenario, connection: Connection, pace: Pace) -> dict[str, int]:
    """Return how many answers came, and how the prices stand to the log's."""
    scenario = loop.run(replay.adopt(scenario, connection, pace))
    market = None if scenario.slots is None else LoggedMarket(scenario.slots, scenario)
    world = World(market, scenario.new_fleet(), scenario.service.window_s, books=False)
    _played(world, connection, pace)
    return {
        "surcharges": world.prices,
        "dispatches": world.fleet.selections if world.fleet else 0,
        "updates": len(world.updates),
        **{name: market.agreement[name] if market else 0 for name in ("same", "higher", "lower")},
    }


def _played(world: World, connection: Connection, pace: Pace) -> World:
    with terminal.progress("replay", len(world.windows)) as step:
        loop.run(replay.run(world, connection, pace, step))
    return world


@contextmanager
def private_service(
    partitions: int, *worker_options: str, web_port: int = 0
) -> Iterator[Connection]:
    """A broker, its topics and one worker, all gone when the block ends."""
    port = processes.free_port()
    connection = Connection(broker=f"127.0.0.1:{port}")
    worker = [sys.executable, "-P", "-m", "zonetide", "worker", "--broker", connection.broker]
    # The user's own settings are for their own service.
    env = {name: value for name, value in os.environ.items() if not name.startswith("ZONETIDE_")}
    with TemporaryDirectory() as folder, local_kafka.running(port, Path(folder), patience_s=0):
        loop.run(topics.create(connection, partitions))
        log = Path(folder, "worker.log")
        with processes.child(
            [*worker, "--web-port", str(web_port), *worker_options], log, 0, env
        ) as process:
            if not processes.await_text(process, log, b'"ready: '):
                raise ServiceError(f"the worker did not start: {processes.last_line(log)}")
            yield connection
