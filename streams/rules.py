"""The built-in rules for pricing a slot and loading a truck, and what any rule is given."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from heapq import nsmallest
from math import ceil
from typing import NamedTuple

import numpy as np

from streams.backlog import Parcel

_PATIENCE = 0.8
_MOST_AHEAD = 20
_MOST_PLACES = 400


class Conditions(NamedTuple):
    """A slot as a rule sees it. `time` is the start of its window."""

    zone_id: str
    time: datetime
    pending_orders: int
    online_riders: int
    rain_mm: float
    is_peak: bool
    tiers: tuple[float, ...]

    @classmethod
    def of(cls, zone_id: str, slot: Sequence[float], tiers: tuple[float, ...]) -> "Conditions":
        window, orders, riders, rain_mm, peak = slot
        time = datetime.fromtimestamp(window, UTC)
        return cls(zone_id, time, int(orders), int(riders), rain_mm, bool(peak), tiers)


def threshold(slot: Conditions) -> float:
    """The lowest tier up to one order a rider, then even steps up to the highest past 1.5."""
    excess = (slot.pending_orders + 0.5) / (slot.online_riders + 0.5) - 1
    steps = max(1, len(slot.tiers) - 2)
    return slot.tiers[min(max(ceil(2 * excess * steps), 0), len(slot.tiers) - 1)]


PRICING_RULES: dict[str, Callable[[Conditions], float]] = {
    "threshold": threshold,
    "lowest": lambda slot: slot.tiers[0],
}


class Departure(NamedTuple):
    """A truck as a rule sees it. Later ones are assumed to follow at the same interval."""

    time: float
    interval_s: float
    capacity: int
    zone_id: str = ""


LoadingRule = Callable[[list[Parcel], Departure], list[Parcel]]


def first_in_first_out(parcels: list[Parcel], truck: Departure) -> list[Parcel]:
    return nsmallest(truck.capacity, parcels, key=lambda parcel: (parcel.arrival, parcel.id))


def earliest_deadline(parcels: list[Parcel], truck: Departure) -> list[Parcel]:
    return nsmallest(truck.capacity, parcels, key=lambda p: (p.deadline, -p.priority, p))


def priority(parcels: list[Parcel], truck: Departure) -> list[Parcel]:
    """The highest priority first, and among equals the earliest deadline."""
    return nsmallest(truck.capacity, parcels, key=lambda parcel: (-parcel.priority, parcel))


def planner(parcels: list[Parcel], truck: Departure) -> list[Parcel]:
    """Assign the backlog to the coming trucks, at priority x 0.8 a wait, and send this one's."""
    # scipy takes a second to import, and most commands never plan.
    from scipy.optimize import linear_sum_assignment

    if len(parcels) <= truck.capacity or not truck.capacity:
        return parcels[: truck.capacity]
    parcels = sorted(parcels, key=lambda parcel: (-parcel.priority, parcel))
    deadlines = np.array([parcel.deadline for parcel in parcels])
    slack = (deadlines - truck.time) // max(truck.interval_s, 1e-3)
    # The plan looks less far ahead for a large truck, so that its size stays bounded.
    ahead = int(min(slack.max() + 1, _MOST_AHEAD, max(2, _MOST_PLACES // truck.capacity)))
    slack = np.minimum(slack, ahead - 1)
    # Of the packages with one slack, no more than fill the trucks up to it can be in any plan.
    rows = np.concatenate(
        [np.flatnonzero(slack == s)[: (s + 1) * truck.capacity] for s in range(ahead)]
    )
    waits = np.repeat(np.arange(ahead), truck.capacity)
    worth = np.array([parcels[row].priority for row in rows])[:, None] * _PATIENCE**waits
    chosen, places = linear_sum_assignment(worth * (waits <= slack[rows, None]), maximize=True)
    return [parcels[row] for row in rows[chosen[waits[places] == 0]]]


LOADING_RULES: dict[str, LoadingRule] = {
    "first-in-first-out": first_in_first_out,
    "earliest-deadline": earliest_deadline,
    "priority": priority,
    "planner": planner,
}
