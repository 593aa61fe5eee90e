"""Runs a world against workers, over Kafka."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from simulator.backtest import Progress
from simulator.scenario import Scenario
from simulator.settings import Pace
from simulator.world import Step, World
from streams.errors import InputError, ServiceError
from streams.kafka import link as kafka
from streams.kafka.link import Link
from streams.kafka.settings import Connection
from streams.outputs import rfc3339

# Live, the learner has a whole window for each update. A replay stays as close to it, in windows
# that call for actions, or it would be judging a policy that no live worker would be using.
_MOST_LEAD = 2

# A zone, a time, and the truck's id or None for a price.
_Question = tuple[str, str, str | None]


async def adopt(scenario: Scenario, connection: Connection, pace: Pace) -> Scenario:
    """Wait for workers, and return `scenario` with their tiers and window."""
    if await kafka.holds_events(connection) and not pace.append:
        raise InputError(
            f"{connection.topic('events')} already holds events, and simulated outcomes would train"
            " its policy: use a new --prefix, or --append if that is meant"
        )
    policy = await kafka.await_workers(connection, pace.timeout)
    theirs = {"tiers": policy.tiers, "window_minutes": policy.window_minutes}
    return replace(scenario, service=scenario.service.model_copy(update=theirs))


async def run(
    world: World, connection: Connection, pace: Pace, progress: Progress | None = None
) -> None:
    """Return once every action is answered and every window is learned.

    Answers that the topics already hold are used, so an interrupted replay can go on.
    """
    async with kafka.connect(connection) as link:
        await _Replay(world, link, pace).run(progress)


class _Replay:
    def __init__(self, world: World, link: Link, pace: Pace) -> None:
        self._world, self._link, self._pace = world, link, pace
        self._from, self._until = (
            rfc3339(world.windows[0]),
            rfc3339(world.windows[-1] + world.window_s),
        )
        self._answers: dict[_Question, Any] = {}
        self._unanswered: set[_Question] = set()

    async def run(self, progress: Progress | None) -> None:
        world, speed = self._world, self._pace.speed
        await self._link.drain(self._file)
        began = time.monotonic()
        leading: deque[int] = deque(maxlen=_MOST_LEAD)
        for step in world.steps(paced=bool(speed)):
            if speed:
                await asyncio.sleep(
                    began + (step.window - world.windows[0]) / speed - time.monotonic()
                )
            if step.prices or step.selections:
                if len(leading) == _MOST_LEAD:
                    await self._learned(leading[0])
                leading.append(step.window + world.window_s)
            await self._exchange(step)
            if progress:
                progress(step.windows_covered)
        await self._learned(step.window + world.window_s)
        # The learner's last transaction becomes visible one topic at a time.
        await self._link.drain(self._file)

    async def _exchange(self, step: Step) -> None:
        start = rfc3339(step.window)
        prices = [(e["zone_id"], start, None) for e in step.events if e["type"] == "slot"]
        trucks = [
            (e["zone_id"], rfc3339(e["timestamp"].timestamp()), e["truck_id"])
            for e in step.events
            if e["type"] == "truck"
        ]
        self._unanswered = {
            question for question in (*prices, *trucks) if question not in self._answers
        }
        played = (
            (prices or trucks)
            and not self._unanswered
            and (self._link.watermark or 0) > step.window
        )
        if not played:
            await self._link.send(step.events)
        await self._wait(
            lambda: not self._unanswered, f"the workers did not answer the window of {start}"
        )
        fees = {question[0]: self._answers.pop(question)["surcharge"] for question in prices}
        self._world.answer(step, fees, [self._answers.pop(question) for question in trucks])

    async def _learned(self, moment: int) -> None:
        await self._wait(
            lambda: (self._link.watermark or 0) >= moment,
            f"the learner did not reach {rfc3339(moment)}",
        )

    async def _wait(self, done: Callable[[], bool], failure: str) -> None:
        deadline = time.monotonic() + self._pace.timeout
        while not done():
            if time.monotonic() > deadline:
                raise ServiceError(f"{failure} within {self._pace.timeout:g} s")
            await self._link.receive(self._file)

    def _file(self, topic: str, record: Any) -> None:
        """Keep what concerns the log's own time: others may be using the prefix too."""
        if topic == "updates":
            if record["window_start"] >= self._from:
                self._world.updates.append(record)
        elif topic == "dead-letters":
            if any(zone_id == record["key"] for zone_id, *_ in self._unanswered):
                raise ServiceError(f"a worker refused an event: {record['reason']}")
        else:
            moment = record.get("valid_from") or record["timestamp"]
            if self._from <= moment < self._until and "supersedes" not in record:
                if topic == "proposals" and not self._pace.as_logged:
                    raise InputError(
                        "the workers are in shadow mode, where nothing that they propose is charged"
                        " or loaded: add --as-logged"
                    )
                question = (record["zone_id"], moment, record.get("truck_id"))
                self._answers[question] = record
                self._unanswered.discard(question)
