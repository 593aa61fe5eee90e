"""Runs a world against the engine in one process."""

import time
from collections.abc import Callable

from simulator.world import Step, World
from streams import own_rules
from streams.engine import Engine
from streams.errors import InputError
from streams.garbage import seldom_collected

# Told how many more windows have been played.
Progress = Callable[[int], None]


@seldom_collected()
def run(world: World, engine: Engine, progress: Progress | None = None) -> None:
    now = time.time()
    for step in world.steps():
        play(world, step, engine, now)
        if progress:
            progress(step.windows_covered)


def play(world: World, step: Step, engine: Engine, now: float) -> None:
    output, updates = engine.process(step.events, now)
    for index, reason in output.refused:
        raise InputError(f"the engine refused a {step.events[index]['type']} event: {reason}")
    own_rules.raise_first(output.failures)
    world.answer(step, output.fees(), output.dispatches)
    world.updates += updates
