"""Plays a scenario to workers, with a progress bar."""

from simulator import replay
from simulator.scenario import Scenario
from simulator.settings import Pace
from simulator.summary import Summary, summarise
from streams.kafka.settings import Connection
from zonetide import loop, terminal


def over_kafka(
    scenario: Scenario, connection: Connection, pace: Pace, rejected: int = 0
) -> Summary:
    scenario = loop.run(replay.adopt(scenario, connection, pace))
    world = scenario.new_world()
    with terminal.progress("replay", len(world.windows)) as step:
        loop.run(replay.run(world, connection, pace, step))
    return summarise(scenario, world, rejected)
