"""Turns pairs of consecutive trucks into transitions."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agent.arrays import Arrays, table
from agent.batch import DispatchBatch, pad
from agent.dispatch import LEVELS, NONE
from streams.backlog import grids


class Trip(NamedTuple):
    """The last truck's decision, which becomes a transition when the next truck comes."""

    time: float
    counts: "array[int]"
    rates: list[float]
    capacity: int
    cells: list[int]
    log_probs: list[float]
    baseline: list[int]
    urgent_level: int = 0
    # Did the policy draw it, and did it leave? A proposal has no decision id.
    drawn: bool = False
    decision_id: str | None = None


# A zone's key, the reward between two of its trips, and those trips.
Finished = tuple[int, float, Trip, Trip]


def batch_of(finished: Sequence[Finished]) -> DispatchBatch:
    zones, rewards, trips, next_trips = zip(*finished, strict=True)
    return DispatchBatch(
        zone=np.array(zones, dtype=np.uint64),
        reward=np.array(rewards),
        log_probs=pad([trip.log_probs for trip in trips], 0.0),
        baseline=pad([trip.baseline for trip in trips], NONE),
        urgent_level=np.array([trip.urgent_level for trip in trips]),
        **_columns(trips),
        **{f"next_{name}": column for name, column in _columns(next_trips).items()},
    )


def _columns(trips: Sequence[Trip]) -> Arrays:
    """What a transition holds of both its ends."""
    time, counts, rates, capacity, cells, *_ = zip(*trips, strict=True)
    return {
        "time": np.array(time),
        "counts": grids(counts),
        "rates": table(rates).reshape(len(trips), LEVELS, -1),
        "capacity": np.array(capacity),
        "cells": pad(cells, NONE),
    }
