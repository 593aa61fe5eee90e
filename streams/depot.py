"""One zone's packages and trucks: what waits, what is finished, and the open transition.

Every package that arrived is in exactly one of four states: waiting, loaded, expired or cancelled.
Only a truck's time expires a package, or lets a finished one be forgotten.
"""

from array import array
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import chain
from math import inf
from typing import Any, Literal

from orjson import dumps

from agent import draws
from agent.dispatch import LEVELS
from streams import limits
from streams.backlog import Backlog, Parcel
from streams.events import Package, PackageStatus, Refused, Truck
from streams.journal import Row
from streams.rewards import expiry_cost, load_reward
from streams.settings import Service
from streams.state import Change, stored
from streams.trips import Trip

# How long after its deadline a finished package, or after leaving a truck, is known as a repeat.
MEMORY_S = 7 * 86_400
# One record names no more expired packages than fill this. The next trucks name the rest.
_EXPIRED_CHARS = 200_000

# `unreported` has expired, and no record has said so yet. `taken` was loaded by someone else.
Fate = Literal["waiting", "loaded", "taken", "cancelled", "unreported", "expired"]
_UNFINISHED = ("waiting", "unreported")
_LEFT = stored(True)


class Tracked:
    __slots__ = ("fate", "level", "parcel", "since")

    def __init__(self, parcel: Parcel, level: int, fate: Fate, since: float) -> None:
        self.parcel, self.level, self.fate, self.since = parcel, level, fate, since


class Depot:
    def __init__(
        self, zone_id: str, service: Service, journal: list[Row], unknown_until: float = 0.0
    ) -> None:
        """Each move of a package is added to `journal`.

        An event up to `unknown_until` may be a repeat from before this zone was last dropped.
        """
        self.id = zone_id
        self.key = draws.key_of(zone_id)
        self.backlog = Backlog(service)
        self.trip: Trip | None = None
        # Since the last truck: the reward so far, and the arrivals at each level.
        self.reward = 0.0
        self.arrivals = [0] * LEVELS
        self.departures = 0
        self._rewards, self._journal = service, journal
        self._packages: dict[str, Tracked] = {}
        self._trucks: set[tuple[float, str]] = set()
        self._unreported: list[Parcel] = []
        # Heaps of (time, id), and the latest time that each has dropped.
        self._finished: list[tuple[float, str]] = []
        self._left: list[tuple[float, str]] = []
        self._forgotten_deadline = 0.0
        self._forgotten_truck = self._unknown_until = unknown_until
        self._changed_packages: set[str] = set()
        self._changed_trucks: set[tuple[float, str]] = set()

    def arrive(self, event: Package, moment: float) -> bool:
        """Add a package to the backlog. Return False for a repeat."""
        package_id, deadline = event["package_id"], event["deadline"].timestamp()
        if package_id in self._packages:
            return False
        if deadline <= self._forgotten_deadline:
            raise Refused("deadline: too long ago to tell whether this package was already handled")
        if moment <= self._unknown_until:
            raise Refused("timestamp: too long ago to tell whether this package was handled")
        if len(self.backlog) >= limits.BACKLOG:
            raise Refused(f"zone_id: its backlog is at the limit of {limits.BACKLOG:,} packages")
        parcel = Parcel(deadline, event["distance_km"], moment, package_id, event["priority"])
        self._packages[package_id] = Tracked(parcel, self._queue(parcel, moment), "waiting", moment)
        return True

    def _queue(self, parcel: Parcel, moment: float) -> int:
        due, km, arrival, package_id, priority = parcel
        level = self.backlog.add(parcel)
        self.arrivals[level] += 1
        self._changed_packages.add(package_id)
        self._journal.append(
            (self.id, None, "package", moment, "waiting", package_id, due, km, arrival, priority)
        )
        return level

    def set_status(self, event: PackageStatus, moment: float) -> bool:
        """Apply news of a package. Return False where it changes nothing."""
        tracked = self._packages.get(event["package_id"])
        if tracked is None:
            raise Refused("package_id: this zone knows no such package")
        parcel, status = tracked.parcel, event["status"]
        if status == "failed":
            # A failure from before the latest loading is an earlier one, sent again.
            if tracked.fate not in ("loaded", "taken") or moment < tracked.since:
                return False
            if tracked.fate == "loaded":
                self.reward -= load_reward(parcel.priority, parcel.distance_km, self._rewards)
            self._queue(parcel, moment)
            tracked.fate, tracked.since = "waiting", moment
        elif tracked.fate == "waiting":
            # So is a loading from before the failure that brought the package back.
            if status == "loaded" and tracked.since != parcel.arrival and moment <= tracked.since:
                return False
            self.backlog.remove(parcel, tracked.level)
            self._settle(tracked, "taken" if status == "loaded" else "cancelled", moment)
        elif status == "cancelled" and tracked.fate in ("loaded", "taken"):
            # It is on a truck. Should that delivery fail, it must not come back.
            self._settle(tracked, "cancelled", moment)
        else:
            return False
        return True

    def admit(self, event: Truck, moment: float) -> bool:
        """Note a truck, and expire what it is too late for. Return False for a repeat."""
        truck = (moment, event["truck_id"])
        if truck in self._trucks:
            return False
        if moment <= self._forgotten_truck:
            raise Refused("timestamp: too long ago to tell whether this truck was already answered")
        self._trucks.add(truck)
        heappush(self._left, truck)
        self._changed_trucks.add(truck)
        for parcel in self.backlog.expire(moment):
            self.reward -= expiry_cost(parcel.priority, self._rewards)
            heappush(self._unreported, parcel)
            self._settle(self._packages[parcel.id], "unreported", moment)
        # By the truck before, so that one stray time does not wipe the zone's memory.
        if self.trip:
            self._forget(min(moment, self.trip.time) - MEMORY_S)
        return True

    def load(self, parcels: list[Parcel], trip: Trip) -> None:
        """Put packages on the truck, which opens the next transition."""
        self.trip, self.arrivals = trip, [0] * LEVELS
        self.departures += 1
        priority = distance_km = 0.0
        for parcel in parcels:
            tracked = self._packages[parcel.id]
            self.backlog.remove(parcel, tracked.level)
            priority, distance_km = priority + parcel.priority, distance_km + parcel.distance_km
            # A failure must come after the one that last returned this package.
            since = tracked.since + 1e-6
            self._settle(tracked, "loaded", trip.time if trip.time > since else since)
        self.reward = load_reward(priority, distance_km, self._rewards)

    def report_expired(self) -> tuple[list[str], int]:
        """Return the expired ids for one record, and how many are left for the next."""
        reported, room = [], _EXPIRED_CHARS
        while self._unreported and room > 0:
            tracked = self._packages[heappop(self._unreported).id]
            self._settle(tracked, "expired", tracked.since)
            reported.append(tracked.parcel.id)
            room -= len(tracked.parcel.id) + 1
        return reported, len(self._unreported)

    def _settle(self, tracked: Tracked, fate: Fate, moment: float) -> None:
        """Give a package any fate but waiting."""
        deadline, _, _, package_id, _ = tracked.parcel
        if tracked.fate == "waiting":
            told = "expired" if fate == "unreported" else fate
            self._journal.append((self.id, None, "package", moment, told, package_id))
        tracked.fate, tracked.since = fate, moment
        self._changed_packages.add(package_id)
        if fate != "unreported":
            heappush(self._finished, (deadline, package_id))

    def _forget(self, before: float) -> None:
        while self._left and self._left[0][0] < before:
            truck = heappop(self._left)
            self._forgotten_truck = max(self._forgotten_truck, truck[0])
            self._trucks.remove(truck)
            self._changed_trucks.add(truck)
        while self._finished and self._finished[0][0] < before:
            deadline, package_id = heappop(self._finished)
            tracked = self._packages.get(package_id)
            if tracked and tracked.fate not in _UNFINISHED and tracked.parcel.deadline == deadline:
                self._forgotten_deadline = max(self._forgotten_deadline, deadline)
                del self._packages[package_id]
                self._changed_packages.add(package_id)

    def finished_at(self) -> float:
        """The time of the last event that changed anything, or infinity while packages remain."""
        if self.backlog or self._unreported:
            return inf
        times = (tracked.since for tracked in self._packages.values())
        return max(chain(times, (time for time, _ in self._trucks)), default=0.0)

    def erasure(self) -> Iterator[Change]:
        """Delete every record that `changes` wrote."""
        self._changed_packages.update(self._packages)
        self._changed_trucks.update(self._trucks)
        yield from ((key, None) for key, _ in self.changes())

    def changes(self) -> Iterator[Change]:
        """A record for the zone, and one for each package and truck, so that none grows large."""
        forgotten = (self._forgotten_deadline, self._forgotten_truck, self._unknown_until)
        trip = self.trip and (self.trip.time, self.trip.counts.tolist(), *self.trip[2:])
        own = (trip, self.reward, self.arrivals, self.departures, forgotten)
        yield dumps(("depot", self.id)), stored(own)
        for package_id in self._changed_packages:
            tracked = self._packages.get(package_id)
            value = stored((tracked.fate, tracked.since, *tracked.parcel)) if tracked else None
            yield dumps(("package", self.id, package_id)), value
        for truck in self._changed_trucks:
            yield dumps(("truck", self.id, *truck)), _LEFT if truck in self._trucks else None
        self._changed_packages.clear()
        self._changed_trucks.clear()

    def restore(self, records: list[tuple[list[Any], Any]]) -> None:
        """Rebuild from the latest value of each key that `changes` wrote."""
        for (kind, _, *name), value in records:
            if kind == "depot":
                trip, self.reward, self.arrivals, self.departures, forgotten = value
                self._forgotten_deadline, self._forgotten_truck, self._unknown_until = forgotten
                self.trip = Trip(trip[0], array("i", trip[1]), *trip[2:]) if trip else None
            elif kind == "truck":
                self._trucks.add((name[0], name[1]))
            else:
                parcel = Parcel(*value[2:])
                self._packages[name[0]] = Tracked(parcel, self.backlog.level(parcel), *value[:2])
        self._left = sorted(self._trucks)
        for tracked in sorted(self._packages.values(), key=lambda tracked: tracked.parcel):
            if tracked.fate == "waiting":
                self.backlog.add(tracked.parcel)
            elif tracked.fate == "unreported":
                heappush(self._unreported, tracked.parcel)
            else:
                heappush(self._finished, (tracked.parcel.deadline, tracked.parcel.id))
