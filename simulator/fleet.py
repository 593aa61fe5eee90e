"""Plays a package log against a timetable, and keeps its own books on what the service does."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from agent import draws
from simulator.settings import FleetOptions
from simulator.timetable import departures
from streams.errors import InputError, ServiceError
from streams.events import Event, Package, PackageStatus, Truck
from streams.outputs import Dispatch
from streams.rewards import expiry_cost, load_reward
from streams.settings import Service

MOST_TRUCKS = 200_000_000


class Leg(NamedTuple):
    """What happened at one departure, over all zones."""

    time: datetime
    loaded: int
    expired: int
    reward: float


class Fleet:
    """Each zone has a truck at every departure, up to the first that follows the last arrival."""

    def __init__(
        self,
        packages: pl.DataFrame,
        options: FleetOptions,
        service: Service,
        timezone: str = "UTC",
        capacities: Mapping[str, int] | None = None,
    ) -> None:
        self.options, self.service = options, service
        self.packages = packages.unique(
            ["zone_id", "package_id"], keep="first", maintain_order=True
        )
        zone_ids = self.packages["zone_id"].unique().sort().to_list()
        self.capacities = capacities or dict.fromkeys(zone_ids, options.capacity)
        first, last = self.packages["timestamp"][0], self.packages["timestamp"][-1]
        trucks = (last - first).total_seconds() / 3600 / options.truck_every_hours * len(zone_ids)
        if trucks > MOST_TRUCKS:
            raise InputError(
                f"--truck-every-hours: {trucks:,.0f} trucks from {first:%Y-%m-%d}"
                f" to {last:%Y-%m-%d} is over the limit of {MOST_TRUCKS:,}"
            )
        # Each departure with the one after it, by window.
        self.timetable: list[tuple[datetime, datetime]] = []
        self._departures: defaultdict[int, list[int]] = defaultdict(list)
        for leaves, following in pairwise(departures(first, options, timezone)):
            self._departures[self._window_of(leaves)].append(len(self.timetable))
            self.timetable.append((leaves, following))
            if leaves >= last:
                break
        arrivals = self.packages["timestamp"].dt.epoch("s").to_numpy()
        starts, sizes = np.unique(
            arrivals // service.window_s * service.window_s, return_counts=True
        )
        self._arrivals = dict(zip(starts.tolist(), sizes.tolist(), strict=True))
        self._rows = self.packages.iter_rows()
        self.windows = self._arrivals.keys() | self._departures.keys()
        self.due: defaultdict[int, list[PackageStatus]] = defaultdict(list)

        self.waiting: dict[tuple[str, str], tuple[int, float]] = {}
        self._legs = np.zeros((len(self.timetable), 3))
        self.selections = 0

    def _window_of(self, moment: datetime) -> int:
        return int(moment.timestamp() // self.service.window_s) * self.service.window_s

    @property
    def days(self) -> float:
        return len(self.timetable) * self.options.truck_every_hours / 24

    def trucks_in(self, window: int) -> int:
        return len(self._departures.get(window, ())) * len(self.capacities)

    def events(self, window: int) -> list[Event]:
        """The arrivals and departures of `window`. At one time, packages go before trucks."""
        events: list[Event] = []
        for _ in range(self._arrivals.get(window, 0)):
            moment, zone_id, package_id, priority, deadline, distance_km = next(self._rows)
            self.waiting[zone_id, package_id] = (priority, distance_km)
            package: Package = {
                "type": "package",
                "timestamp": moment,
                "zone_id": zone_id,
                "package_id": package_id,
                "priority": priority,
                "deadline": deadline,
                "distance_km": distance_km,
            }
            events.append(package)
        for leg in self._departures.get(window, ()):
            leaves, following = self.timetable[leg]
            for zone_id, capacity in self.capacities.items():
                truck: Truck = {
                    "type": "truck",
                    "timestamp": leaves,
                    "zone_id": zone_id,
                    "truck_id": f"T{leg + 1}",
                    "capacity": capacity,
                    "next_departure": following,
                }
                events.append(truck)
        if window in self._departures:
            events.sort(key=lambda event: event["timestamp"])
        return events

    def answer(self, window: int, selections: Iterable[Dispatch]) -> None:
        """Book each selection, and put the deliveries that fail in `due`."""
        for selection in sorted(selections, key=lambda s: (s["zone_id"], s["timestamp"])):
            zone_id, leg = selection["zone_id"], int(selection["truck_id"][1:]) - 1
            loaded, reward = 0, 0.0
            for package_id in selection["package_ids"]:
                package = self._take(zone_id, package_id)
                if self._fails(selection, package_id):
                    self.waiting[zone_id, package_id] = package
                    self._report_failure(window + self.service.window_s, zone_id, package_id)
                else:
                    loaded += 1
                    reward += load_reward(package[0], package[1], self.service)
            for package_id in selection["expired_ids"]:
                reward -= expiry_cost(self._take(zone_id, package_id)[0], self.service)
            self._legs[leg] += (loaded, len(selection["expired_ids"]), reward)
            self.selections += 1

    def _take(self, zone_id: str, package_id: str) -> tuple[int, float]:
        if (zone_id, package_id) not in self.waiting:
            raise ServiceError(
                f"zone {zone_id!r} named package {package_id!r}, which is not waiting"
            )
        return self.waiting.pop((zone_id, package_id))

    def _fails(self, selection: Dispatch, package_id: str) -> bool:
        if not self.options.failure_rate:
            return False
        key = draws.key_of(f"{self.service.seed} {selection['decision_id']} {package_id}")
        return key / 2**64 < self.options.failure_rate

    def _report_failure(self, window: int, zone_id: str, package_id: str) -> None:
        moment = datetime.fromtimestamp(window, self.timetable[0][0].tzinfo)
        self.due[window].append(
            {
                "type": "package_status",
                "timestamp": moment,
                "zone_id": zone_id,
                "package_id": package_id,
                "status": "failed",
            }
        )

    def legs(self) -> list[Leg]:
        return [
            Leg(leaves, int(loaded), int(expired), reward)
            for (leaves, _), (loaded, expired, reward) in zip(
                self.timetable, self._legs.tolist(), strict=True
            )
        ]
