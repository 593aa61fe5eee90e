"""The deciding half of the engine, for the zones of one partition. It does no I/O.

A decision depends only on its own zone's events, the policy and the controls. After any call to
`process`, the records from `changes` rebuild an actor that goes on exactly as this one would.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import orjson

from agent.arrays import Floats, FormatError
from agent.batch import Batch, Task
from agent.checkpoint import Policy
from streams import limits, state, transitions
from streams.answers import Output
from streams.clock import SKEW_S, PartitionClock
from streams.controls import Controls
from streams.dispatching import Dispatching
from streams.events import Event, Refused
from streams.pricing import Pricing
from streams.settings import Service

_DAY_S = 86_400
# A zone with nothing waiting is dropped after this long without an event.
_SILENCE_S = 90 * _DAY_S


class Actor:
    def __init__(self, service: Service, partition: int, shadow: bool = False) -> None:
        self._service = service
        self.clock = PartitionClock(partition, service.window_s)
        self.pricing = Pricing(service, shadow)
        self.dispatching = Dispatching(service, shadow)
        self._configured = Controls((), service)
        self._enforced: Controls | None = None
        self.next_offset = 0
        self._partition, self._swept_day = partition, 0.0

    def process(
        self,
        events: Iterable[tuple[int, Event]],
        policies: Mapping[Task, Policy],
        now: float,
        caught_up: bool = True,
        controls: Controls | None = None,
    ) -> Output:
        """Answer a chunk of (offset, event). An empty chunk lets an idle partition's time pass."""
        output = Output()
        pricing, dispatching, votes = self.pricing, self.dispatching, self.clock.votes.recent
        dispatching.controls = controls = controls or self._configured
        policies = controls.deciding(policies)
        if controls is not self._enforced:
            self._enforced = controls
            pricing.enforce(controls, policies["surcharge"], self.clock.present(now), output)
        latest, heard, queued = now + limits.FUTURE_S, False, dispatching.queued
        for offset, event in events:
            moment = event["timestamp"].timestamp()
            try:
                if moment > latest:
                    raise Refused("timestamp: is more than a day in the future")
                if event["type"] == "slot":
                    pricing.slot(offset, event, moment, controls, output)
                elif event["type"] == "outcome":
                    pricing.outcome(event, moment, output)
                elif event["type"] == "tick":
                    self.clock.tick(moment, now)
                    heard = True
                    continue
                else:
                    queued[event["zone_id"]].append((offset, event, moment))
            except Refused as refusal:
                output.refused.append((offset, str(refusal)))
                continue
            heard = True
            # A repeat or a straggler does not pull its zone's clock back. A corrected clock does.
            zone_id = event["zone_id"]
            if not 0 < votes.get(zone_id, 0.0) - moment < limits.FUTURE_S:
                votes[zone_id] = moment
        if heard:
            self.clock.heard(now)
        pricing.decide(policies["surcharge"], now, output)
        dispatching.decide(policies["dispatch"], output)
        if self.clock.time // _DAY_S != self._swept_day:
            self._swept_day = self.clock.time // _DAY_S
            pricing.drop_silent(self.clock.time - _SILENCE_S)
            dispatching.drop_silent(self.clock.time - _SILENCE_S)
        for task in (pricing, dispatching):
            output.entries += task.roster.news(self._partition)
        if priced := pricing.finish(output):
            output.entries += self._parts("surcharge", *priced)
        if loaded := dispatching.finish():
            output.entries += self._parts("dispatch", *loaded)
        if mark := self.clock.mark(now, caught_up):
            output.entries.append(mark)
        return output

    def _parts(self, task: Task, batch: Batch, final: Floats) -> Iterator[transitions.Part]:
        # What a zone with a wrong clock teaches belongs to the window that the others are in.
        final = np.where(final > self.clock.time + SKEW_S, self.clock.time, final)
        window_s = self._service.window_s
        return transitions.split(task, self._service.tiers, batch, final // window_s * window_s)

    def changes(self) -> Iterator[state.Change]:
        """The state records that have changed since the last call."""
        yield from self.pricing.changes()
        yield from self.dispatching.changes()
        progress = {
            "next_offset": self.next_offset,
            "clock": self.clock.state(),
            "forgotten": [task.roster.forgotten_until for task in (self.pricing, self.dispatching)],
            "tiers": self._service.tiers,
            "window_minutes": self._service.window_minutes,
        }
        yield state.change(("progress",), progress)

    def restore(self, records: Mapping[bytes, bytes]) -> None:
        """Rebuild a new actor from the latest value of each key, or raise `FormatError`."""
        depots: defaultdict[str, list[tuple[list[Any], Any]]] = defaultdict(list)
        progress = None
        try:
            for raw_key, raw in records.items():
                key, value = orjson.loads(raw_key), state.read(raw)
                if key[0] == "progress":
                    progress = value
                elif key[0] == "prices":
                    self.pricing.restore(key[1], value)
                else:
                    depots[key[1]].append((key, value))
            for zone_id, own in depots.items():
                self.dispatching.restore(zone_id, own)
            if records:
                self._resume(progress)
        except FormatError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise FormatError("is damaged") from error

    def _resume(self, progress: Any) -> None:
        self.next_offset = progress["next_offset"]
        self.clock.restore(progress["clock"])
        self.pricing.roster.forgotten_until = progress["forgotten"][0]
        self.dispatching.roster.forgotten_until = progress["forgotten"][1]
        if not self._service.fits(progress["tiers"], progress["window_minutes"]):
            self.pricing.abandon_joins()
