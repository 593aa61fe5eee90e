"""Loads trucks, many zones at a time.

A truck waits until the chunk has been read, so that the policy runs once for all zones. Until then
its zone's later events queue behind it: each zone sees its own events in order.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from agent import dispatch, draws
from agent.arrays import Floats, Ints
from agent.batch import DispatchBatch, pad
from agent.checkpoint import Policy
from agent.dispatch import LEVELS, NONE, RATE_PACES, SLACKS
from streams.backlog import Grid, Parcel
from streams.depot import Depot, Trip
from streams.events import Package, PackageStatus, Refused, Truck
from streams.outputs import Output, id_time, rfc3339
from streams.roster import Roster
from streams.rules import LOADING_RULES, Departure, LoadingRule
from streams.settings import Service
from streams.state import Change

_DEFAULT_INTERVAL_S = 86_400.0
_NO_RATES = [0.0] * (LEVELS * len(RATE_PACES))

_Queued = tuple[int, Package | PackageStatus | Truck, float]


class _Loading(NamedTuple):
    depot: Depot
    truck_id: str
    departure: Departure
    grid: Grid
    queued: deque[_Queued]


class Dispatching:
    def __init__(self, service: Service, rule: LoadingRule | None = None) -> None:
        self._service = service
        self._rule = rule
        sparse = service.dispatch_reward == "sparse" and service.learn
        self._baseline = LOADING_RULES[service.baseline] if sparse else None
        self.depots: dict[str, Depot] = {}
        self._changed: set[Depot] = set()
        self._erased: list[Change] = []
        self.roster = Roster("dispatch")
        self._loading: dict[str, _Loading] = {}
        self._finished: list[tuple[int, float, Trip, Trip]] = []

    def receive(
        self, offset: int, event: Package | PackageStatus | Truck, moment: float, output: Output
    ) -> None:
        zone_id = event["zone_id"]
        if zone_id in self._loading:
            self._loading[zone_id].queued.append((offset, event, moment))
            return
        known = self.depots.get(zone_id)
        depot = known or Depot(zone_id, self._service, self.roster.forgotten_until)
        try:
            if not known:
                self.roster.check(len(self.depots), moment)
            if event["type"] == "package":
                applied = depot.arrive(event, moment)
            elif event["type"] == "truck":
                applied = self._admit(depot, event, moment)
            else:
                applied = depot.set_status(event, moment)
        except Refused as refusal:
            output.refused.append((offset, str(refusal)))
            return
        if not known:
            self.depots[zone_id] = depot
            self.roster.add(zone_id, offset)
        if applied:
            self._changed.add(depot)
        else:
            output.skipped[f"repeated {event['type']}"] += 1

    def _admit(self, depot: Depot, event: Truck, moment: float) -> bool:
        following = event.get("next_departure")
        interval_s = following.timestamp() - moment if following else _DEFAULT_INTERVAL_S
        if interval_s < 0:
            raise Refused("next_departure: is before the truck's own timestamp")
        if not depot.admit(event, moment):
            return False
        departure = Departure(moment, interval_s, event["capacity"])
        grid = depot.backlog.grid(moment, interval_s)
        self._loading[depot.id] = _Loading(depot, event["truck_id"], departure, grid, deque())
        return True

    def decide(self, policy: Policy, output: Output) -> None:
        """Answer every waiting truck, and those that queue behind them."""
        while self._loading:
            wave, self._loading = list(self._loading.values()), {}
            self._load(wave, policy, output)
            for loading in wave:
                zone_id, queued = loading.depot.id, loading.queued
                while queued and zone_id not in self._loading:
                    self.receive(*queued.popleft(), output)
                if queued:
                    self._loading[zone_id] = self._loading[zone_id]._replace(queued=queued)

    def _load(self, wave: list[_Loading], policy: Policy, output: Output) -> None:
        counts = _grids([loading.grid.counts for loading in wave])
        capacity = np.array([loading.departure.capacity for loading in wave])
        rates = arrival_rates([loading.depot for loading in wave])
        keys = [
            draws.key_of(f"{depot.id}\0{truck_id}\0{departure.time!r}")
            for depot, truck_id, departure, *_ in wave
        ]
        if self._rule is None:
            scores = dispatch.scores(policy.weights, counts, rates, capacity)
            seeded = draws.mix(np.array(keys, dtype=np.uint64), self._service.seed)
            selection = dispatch.draw(scores, counts, capacity, seeded)
            drawn, log_probs = selection.cells.tolist(), selection.log_probs.round(6).tolist()
        flat_rates = rates.reshape(len(wave), -1).tolist()

        for row, (depot, truck_id, departure, grid, _) in enumerate(wave):
            parcels: list[Parcel]
            if self._rule is None:
                loads = min(departure.capacity, len(depot.backlog))
                cells, acting = drawn[row][:loads], log_probs[row][:loads]
                parcels = depot.backlog.parcels_at(grid, cells)
            else:
                cells, acting = [], []
                parcels = self._rule(list(depot.backlog), departure)
            theirs = self._baseline(list(depot.backlog), departure) if self._baseline else []
            baseline = [depot.backlog.cell_of(grid, parcel) for parcel in theirs]
            trip = Trip(
                departure.time,
                grid.counts,
                flat_rates[row],
                departure.capacity,
                cells,
                acting,
                baseline,
            )
            if depot.trip and self._rule is None:
                self._finished.append((depot.key, depot.reward, depot.trip, trip))
            depot.load(parcels, trip)
            expired_ids, unreported = depot.report_expired()
            output.dispatches.append(
                {
                    "decision_id": f"d-{id_time(departure.time)}-{keys[row]:016x}",
                    "zone_id": depot.id,
                    "truck_id": truck_id,
                    "timestamp": rfc3339(departure.time),
                    "package_ids": [parcel.id for parcel in parcels],
                    "expired_ids": expired_ids,
                    "expired_unreported": unreported,
                    "waiting": len(depot.backlog),
                    "log_probability": round(sum(acting, 0.0), 6),
                    "policy_version": policy.version,
                }
            )

    def finish(self) -> tuple[DispatchBatch, Floats] | None:
        """Return the finished transitions, and the time at which each became final."""
        if not self._finished:
            return None
        zones, rewards, trips, next_trips = zip(*self._finished, strict=True)
        self._finished = []
        time, counts, rates, capacity, cells, log_probs, baseline = zip(*trips, strict=True)
        next_time, next_counts, next_rates, next_capacity, next_cells, *_ = zip(
            *next_trips, strict=True
        )
        batch = DispatchBatch(
            zone=np.array(zones, dtype=np.uint64),
            time=np.array(time),
            reward=np.array(rewards),
            counts=_grids(counts),
            rates=np.reshape(rates, (len(zones), LEVELS, -1)),
            capacity=np.array(capacity),
            cells=pad(cells, NONE),
            log_probs=pad(log_probs, 0.0),
            baseline=pad(baseline, NONE),
            next_time=np.array(next_time),
            next_counts=_grids(next_counts),
            next_rates=np.reshape(next_rates, (len(zones), LEVELS, -1)),
            next_capacity=np.array(next_capacity),
            next_cells=pad(next_cells, NONE),
        )
        return batch, batch.next_time

    def drop_silent(self, since: float) -> None:
        """Forget the zones that have nothing left to do, and have had no event from `since` on."""
        for depot in list(self.depots.values()):
            if (last := depot.finished_at()) < since:
                self.roster.drop(depot.id, last)
                self._changed.discard(self.depots.pop(depot.id))
                self._erased += depot.erasure()

    def changes(self) -> Iterator[Change]:
        erased, self._erased = self._erased, []
        yield from erased
        changed, self._changed = self._changed, set()
        for depot in changed:
            yield from depot.changes()

    def restore(self, zone_id: str, records: list[tuple[list[Any], Any]]) -> None:
        self.depots[zone_id] = Depot(zone_id, self._service)
        self.depots[zone_id].restore(records)


def _grids(counts: Any) -> Ints:
    return np.array(counts, dtype=np.int64).reshape(-1, LEVELS, SLACKS)


def arrival_rates(depots: list[Depot]) -> Floats:
    """Each depot's mean arrivals per departure, this one included, as [depots, LEVELS, paces]."""
    earlier = [depot.trip.rates if depot.trip else _NO_RATES for depot in depots]
    rates = np.reshape(earlier, (len(depots), LEVELS, -1))
    arrivals = np.array([depot.arrivals for depot in depots])[:, :, None]
    departures = np.array([depot.departures + 1 for depot in depots])[:, None, None]
    updated: Floats = rates + (arrivals - rates) * np.maximum(RATE_PACES, 1 / departures)
    return updated.round(5)
