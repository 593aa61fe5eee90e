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
    """Return once every action is answered and every window is learned."""
    async with kafka.connect(connection) as link:
        await _Replay(world, link, pace).run(progress)


class _Replay:
    def __init__(self, world: World, link: Link, pace: Pace) -> None:
        self._world, self._link, self._speed, self._patience_s = (
            world,
            link,
            pace.speed,
            pace.timeout,
        )
        self._received: dict[str, dict[tuple[str, str], Any]] = {"surcharges": {}, "dispatches": {}}
        self._asked: set[tuple[str, str]] = set()

    async def run(self, progress: Progress | None) -> None:
        world, began = self._world, time.monotonic()
        leading: deque[int] = deque(maxlen=_MOST_LEAD)
        for step in world.steps(paced=bool(self._speed)):
            if self._speed:
                await asyncio.sleep(
                    began + (step.window - world.windows[0]) / self._speed - time.monotonic()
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
        self._file(await self._link.drain())

    async def _exchange(self, step: Step) -> None:
        start = rfc3339(step.window)
        self._asked = {(e["zone_id"], start) for e in step.events if e["type"] == "slot"}
        self._asked |= {
            (e["zone_id"], f"{e['truck_id']} {rfc3339(e['timestamp'].timestamp())}")
            for e in step.events
            if e["type"] == "truck"
        }
        prices, selections = self._received["surcharges"], self._received["dispatches"]
        await self._link.send(step.events)
        await self._until(
            lambda: len(prices) + len(selections) == len(self._asked),
            f"the workers did not answer the window of {start} (a repeat is never answered)",
        )
        self._world.answer(step, list(prices.values()), list(selections.values()))
        self._asked = set()
        prices.clear()
        selections.clear()

    async def _learned(self, moment: int) -> None:
        await self._until(
            lambda: (self._link.watermark or 0) >= moment,
            f"the learner did not reach {rfc3339(moment)}",
        )

    async def _until(self, done: Callable[[], bool], failure: str) -> None:
        deadline = time.monotonic() + self._patience_s
        while not done():
            if time.monotonic() > deadline:
                raise ServiceError(f"{failure} within {self._patience_s:g} s")
            self._file(await self._link.receive())

    def _file(self, records: list[tuple[str, Any]]) -> None:
        """Keep the answers to this replay's own events: others may be using the prefix too."""
        for topic, record in records:
            if topic == "updates":
                self._world.updates.append(record)
            elif topic == "dead-letters":
                if any(zone_id == record["key"] for zone_id, _ in self._asked):
                    raise ServiceError(f"a worker refused an event: {record['reason']}")
            else:
                name = record.get("valid_from") or f"{record['truck_id']} {record['timestamp']}"
                if (record["zone_id"], name) in self._asked:
                    self._received[topic][record["zone_id"], name] = record
