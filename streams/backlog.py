"""One zone's waiting packages, kept in the order that the dispatch policy reads them."""

from array import array
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent.dispatch import CELLS, LEVELS, SLACK_EDGES, SLACKS
from streams.rewards import expiry_cost, load_reward
from streams.settings import Service

_LATER_DEPARTURES: list[int] = SLACK_EDGES[1:-1].tolist()
_EMPTY = array("i", [0] * CELLS)


class Parcel(NamedTuple):
    """A waiting package. Among equals in priority, the lesser parcel is loaded first."""

    deadline: float
    distance_km: float
    arrival: float
    id: str
    priority: int


class Grid(NamedTuple):
    """For each cell, how many packages it holds and where they start in their level's queue."""

    counts: "array[int]"
    starts: dict[int, int]
    # The earliest deadline of each column after the first.
    edges: list[float]


def grids(counts: Iterable["array[int]"]) -> NDArray[Any]:
    return np.frombuffer(b"".join(counts), np.intc).reshape(-1, LEVELS, SLACKS)


@cache
def _scale(service: Service) -> tuple[list[tuple[float, int]], float]:
    """By priority, its points and its least level; and the points of one kilometre."""
    point, urgent = service.delivered_weight + service.missed_weight or 1, service.urgent_level
    worth = [load_reward(own, 0.0, service) + expiry_cost(own, service) for own in range(11)]
    by_priority = [(own / point, urgent * (place > urgent)) for place, own in enumerate(worth)]
    return by_priority, load_reward(0.0, 1.0, service) / point


class Backlog:
    def __init__(self, service: Service) -> None:
        self._urgent_level = service.urgent_level
        self._by_priority, self._per_km = _scale(service)
        self._queues: list[list[Parcel]] = [[] for _ in range(LEVELS)]
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Parcel]:
        return chain.from_iterable(self._queues)

    def level(self, parcel: Parcel) -> int:
        """What loading a package gains over losing it, in whole priority points, from zero.

        It is never above the priority's own level. An urgent package is never below the urgent one.
        """
        points, least = self._by_priority[parcel.priority]
        level = round(points + self._per_km * parcel.distance_km) - 1
        return level if level > least else least

    def by_urgency(self) -> list[list[Parcel]]:
        """The urgent packages and then the others, or all as one where none is set apart."""
        sides = self._queues[self._urgent_level :], self._queues[: self._urgent_level]
        return [list(chain.from_iterable(queues)) for queues in sides if queues]

    def add(self, parcel: Parcel) -> int:
        """Queue a package, and return its level."""
        level = self.level(parcel)
        insort(self._queues[level], parcel)
        self._size += 1
        return level

    def remove(self, parcel: Parcel, level: int) -> None:
        queue = self._queues[level]
        del queue[bisect_left(queue, parcel)]
        self._size -= 1

    def expire(self, departure: float) -> list[Parcel]:
        """Remove and return the packages that a truck leaving at `departure` is too late for."""
        expired = []
        for queue in self._queues:
            if queue and queue[0].deadline < departure:
                count = bisect_left(queue, (departure,))
                expired += queue[:count]
                del queue[:count]
        self._size -= len(expired)
        return expired

    def grid(self, departure: float, interval_s: float) -> Grid:
        """Count packages by level and slack, in time that follows the number of cells."""
        edges = [departure + later * interval_s for later in _LATER_DEPARTURES]
        counts, starts = _EMPTY[:], {}
        for level, queue in enumerate(self._queues):
            start, size = 0, len(queue)
            while start < size:
                slack = bisect_right(edges, queue[start][0])
                end = size if slack == SLACKS - 1 else bisect_left(queue, (edges[slack],), start)
                cell = level * SLACKS + slack
                counts[cell], starts[cell], start = end - start, start, end
        return Grid(counts, starts, edges)

    def cell_of(self, grid: Grid, parcel: Parcel) -> int:
        return self.level(parcel) * SLACKS + bisect_right(grid.edges, parcel.deadline)

    def parcels_at(self, grid: Grid, cells: Iterable[int]) -> list[Parcel]:
        """The packages that a sequence of draws from `grid` stands for."""
        places = grid.starts.copy()
        parcels = []
        for cell in cells:
            parcels.append(self._queues[cell // SLACKS][places[cell]])
            places[cell] += 1
        return parcels
