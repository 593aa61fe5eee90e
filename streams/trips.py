"""Turns pairs of consecutive trucks into transitions."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agent.arrays import table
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
    time, counts, rates, capacity, cells, log_probs, baseline, urgent_level, *_ = zip(
        *trips, strict=True
    )
    next_time, next_counts, next_rates, next_capacity, next_cells, *_ = zip(
        *next_trips, strict=True
    )
    return DispatchBatch(
        zone=np.array(zones, dtype=np.uint64),
        time=np.array(time),
        reward=np.array(rewards),
        counts=grids(counts),
        rates=table(rates).reshape(len(zones), LEVELS, -1),
        capacity=np.array(capacity),
        cells=pad(cells, NONE),
        log_probs=pad(log_probs, 0.0),
        baseline=pad(baseline, NONE),
        urgent_level=np.array(urgent_level),
        next_time=np.array(next_time),
        next_counts=grids(next_counts),
        next_rates=table(next_rates).reshape(len(zones), LEVELS, -1),
        next_capacity=np.array(next_capacity),
        next_cells=pad(next_cells, NONE),
    )
