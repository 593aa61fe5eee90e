"""Loads trucks, many zones at a time.

Each zone's events are applied in order, as far as its next truck. The policy then runs once for all
the trucks that wait, and the zones go on.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from agent.arrays import Floats, table
from agent.batch import DispatchBatch
from agent.checkpoint import Policy
from agent.dispatch import LEVELS, RATE_PACES
from streams import own_rules
from streams.answers import Output
from streams.controls import Controls
from streams.depot import Depot
from streams.events import Package, PackageStatus, Refused, Truck
from streams.journal import Row
from streams.loading import Load, Request, choose
from streams.outputs import Dispatch, id_time, rfc3339
from streams.roster import Roster
from streams.rules import Departure
from streams.settings import Service
from streams.state import Change
from streams.trips import Finished, Trip, batch_of

_DEFAULT_INTERVAL_S = 86_400.0
_NO_RATES = [0.0] * (LEVELS * len(RATE_PACES))

# An offset, the event and its time.
Queued = tuple[int, Package | PackageStatus | Truck, float]


class _Loading(NamedTuple):
    depot: Depot
    truck_id: str
    request: Request
    later: Iterator[Queued]


class Dispatching:
    def __init__(self, service: Service, shadow: bool = False) -> None:
        self._service, self._shadow = service, shadow
        self._sparse = service.dispatch_reward == "sparse" and service.learn
        self._urgent_level = service.urgent_level
        self.controls = Controls()
        self.depots: dict[str, Depot] = {}
        self._changed: set[Depot] = set()
        self._erased: list[Depot] = []
        self.roster = Roster("dispatch")
        # By zone. The caller adds to these, and `decide` empties them.
        self.queued: defaultdict[str, list[Queued]] = defaultdict(list)
        self._journal: list[Row] = []
        self._finished: list[Finished] = []

    def decide(self, policy: Policy, output: Output) -> None:
        """Apply all that is queued."""
        zones = [(zone_id, iter(events)) for zone_id, events in self.queued.items()]
        self.queued.clear()
        while wave := [own for zone in zones if (own := self._advance(*zone, output))]:
            self._load(wave, policy, output)
            zones = [(loading.depot.id, loading.later) for loading in wave]
        output.moves += self._journal
        self._journal.clear()

    def _advance(self, zone_id: str, events: Iterator[Queued], output: Output) -> _Loading | None:
        """Apply a zone's events up to its next truck."""
        known = self.depots.get(zone_id)
        depot = known or Depot(zone_id, self._service, self._journal, self.roster.forgotten_until)
        loading, changed = None, False
        for offset, event, moment in events:
            try:
                if not known:
                    self.roster.check(len(self.depots), moment)
                if event["type"] == "package":
                    applied = depot.arrive(event, moment)
                elif event["type"] == "truck":
                    loading = self._admit(depot, event, moment, events)
                    applied = loading is not None
                else:
                    applied = depot.set_status(event, moment)
            except Refused as refusal:
                output.refused.append((offset, str(refusal)))
                continue
            if not known:
                known = self.depots[zone_id] = depot
                self.roster.add(zone_id, offset)
            if applied:
                changed = True
            else:
                output.skipped[f"repeated {event['type']}"] += 1
            if loading:
                break
        if changed:
            self._changed.add(depot)
        return loading

    def _admit(
        self, depot: Depot, event: Truck, moment: float, later: Iterator[Queued]
    ) -> _Loading | None:
        following = event.get("next_departure")
        interval_s = following.timestamp() - moment if following else _DEFAULT_INTERVAL_S
        if interval_s < 0:
            raise Refused("next_departure: is before the truck's own timestamp")
        if not depot.admit(event, moment):
            return None
        departure = Departure(moment, interval_s, event["capacity"], depot.id)
        control = self.controls.loading_fallback(depot.id, moment)
        request = Request.of(depot.backlog, event["truck_id"], departure, control)
        return _Loading(depot, event["truck_id"], request, later)

    def _load(self, wave: list[_Loading], policy: Policy, output: Output) -> None:
        rates = arrival_rates([loading.depot for loading in wave])
        requests = [loading.request for loading in wave]
        loads = choose(self._service, requests, rates, policy, output.failures)
        for (depot, truck_id, request, _), load, own_rates in zip(
            wave, loads, rates.reshape(len(wave), -1).tolist(), strict=True
        ):
            truck, ids = request.truck, [parcel.id for parcel in load.parcels]
            decision_id = f"d-{id_time(truck.time)}-{request.key:016x}"
            seen = (truck.interval_s, truck.capacity, len(depot.backlog), own_rates)
            chosen = (ids, load.cause, load.rule, request.control)
            self._journal.append(
                (depot.id, truck.time, "truck", decision_id, truck_id, *seen, *chosen)
            )
            self._send_off(depot, request, load, own_rates, decision_id, output)
            expired_ids, unreported = depot.report_expired()
            record: Dispatch = {
                "decision_id": decision_id,
                "zone_id": depot.id,
                "truck_id": truck_id,
                "timestamp": rfc3339(truck.time),
                "package_ids": ids,
                "expired_ids": expired_ids,
                "expired_unreported": unreported,
                "waiting": len(depot.backlog),
                "log_probability": round(sum(load.log_probs, 0.0), 6),
                "policy_version": policy.version,
                "source": "fallback" if load.cause else "policy",
            }
            if load.cause:
                record["cause"] = load.cause
            output.dispatches.append(record)

    def _send_off(
        self,
        depot: Depot,
        request: Request,
        load: Load,
        rates: list[float],
        decision_id: str,
        output: Output,
    ) -> None:
        """End the zone's last transition and open the next. A proposal takes no package."""
        backlog, truck, grid, _, _ = request
        drawn, cells = not (load.rule or self._shadow), []
        if self._sparse and drawn:
            baseline = [self._service.baseline]
            _, theirs = own_rules.load(baseline, backlog.by_urgency(), truck, output.failures)
            cells = [backlog.cell_of(grid, parcel) for parcel in theirs]
        trip = Trip(
            truck.time,
            grid.counts,
            rates,
            truck.capacity,
            load.cells,
            load.log_probs,
            cells,
            self._urgent_level,
            drawn,
            None if self._shadow else decision_id,
        )
        if (last := depot.trip) and last.decision_id:
            self._journal.append((depot.id, last.time, "result", last.decision_id, depot.reward))
            if last.drawn and drawn:
                self._finished.append((depot.key, depot.reward, last, trip))
        depot.load([] if self._shadow else load.parcels, trip)

    def finish(self) -> tuple[DispatchBatch, Floats] | None:
        """Return the finished transitions, and the time at which each became final."""
        if not self._finished:
            return None
        batch, self._finished = batch_of(self._finished), []
        return batch, batch.next_time

    def drop_silent(self, since: float) -> None:
        """Forget the zones that have nothing left to do, and have had no event from `since` on."""
        for depot in list(self.depots.values()):
            if (last := depot.finished_at()) < since:
                self.roster.drop(depot.id, last)
                self._changed.discard(self.depots.pop(depot.id))
                self._erased.append(depot)

    def changes(self) -> Iterator[Change]:
        erased, self._erased = self._erased, []
        for depot in erased:
            yield from depot.erasure()
        changed, self._changed = self._changed, set()
        for depot in changed:
            yield from depot.changes()

    def restore(self, zone_id: str, records: list[tuple[list[Any], Any]]) -> None:
        self.depots[zone_id] = Depot(zone_id, self._service, self._journal)
        self.depots[zone_id].restore(records)


def arrival_rates(depots: list[Depot]) -> Floats:
    """Each depot's mean arrivals per departure, this one included, as [depots, LEVELS, paces]."""
    earlier = [depot.trip.rates if depot.trip else _NO_RATES for depot in depots]
    rates = table(earlier).reshape(len(depots), LEVELS, -1)
    arrivals = table([depot.arrivals for depot in depots])[:, :, None]
    departures = np.array([depot.departures + 1 for depot in depots])[:, None, None]
    updated: Floats = rates + (arrivals - rates) * np.maximum(RATE_PACES, 1 / departures)
    return updated.round(5)
