"""Simple rules for loading a truck: what the learned policy has to beat."""

from collections.abc import Callable
from heapq import nsmallest
from typing import NamedTuple

from streams.backlog import Parcel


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


LOADING_RULES: dict[str, LoadingRule] = {
    "first-in-first-out": first_in_first_out,
    "earliest-deadline": earliest_deadline,
    "priority": priority,
}
