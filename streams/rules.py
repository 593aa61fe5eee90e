"""Simple rules for loading a truck: what the learned policy has to beat."""

from collections.abc import Callable
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from streams.backlog import Parcel

_PATIENCE = 0.8
_MOST_AHEAD = 20
_MOST_PLACES = 400


class Departure(NamedTuple):
    """A truck as a rule sees it. Later ones are assumed to follow at the same interval."""

    time: float
    interval_s: float
    capacity: int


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
