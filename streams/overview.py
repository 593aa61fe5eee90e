"""What a worker shows of itself: its zones, and tallies of the latest windows that it has seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from agent.batch import Task
from streams.actor import Actor
from streams.answers import Output
from streams.controls import Control
from streams.outputs import Update

_WINDOWS = 192
_STRAY_S = 7 * 86_400
MOST_ZONES = 500


@dataclass
class Tally:
    prices: Counter[float] = field(default_factory=Counter)
    outcomes: int = 0
    reward: float = 0.0


class Recent:
    def __init__(self) -> None:
        self.windows: defaultdict[int, Tally] = defaultdict(Tally)
        self.agreement: Counter[str] = Counter()

    def add(self, output: Output) -> None:
        for priced in output.priced:
            made = Counter(zip(priced.windows, priced.quotes.surcharge, strict=True))
            for (window, fee), count in made.items():
                self.windows[window].prices[fee] += count
        if output.settled:
            windows, which = np.unique(output.settled.told.window, return_inverse=True)
            sums = np.bincount(which).tolist(), np.bincount(which, output.settled.rewards).tolist()
            for window, outcomes, reward in zip(windows.tolist(), *sums, strict=True):
                self.windows[window].outcomes += outcomes
                self.windows[window].reward += reward
        self.agreement += output.agreement
        # In the order first seen, so that a wrong clock's windows do not crowd the others out.
        while len(self.windows) > _WINDOWS:
            del self.windows[next(iter(self.windows))]

    def in_order(self) -> list[tuple[int, Tally]]:
        """All but strays, which would stretch a chart's axis."""
        windows = sorted(self.windows.items())
        middle = windows[len(windows) // 2][0] if windows else 0
        return [own for own in windows if abs(own[0] - middle) <= _STRAY_S]


class ZoneRow(NamedTuple):
    zone_id: str
    window: int | None
    surcharge: float | None
    waiting: int | None


class Overview(NamedTuple):
    prefix: str
    ready: bool
    shadow: bool
    partitions: list[int]
    lag: int
    tiers: tuple[float, ...]
    versions: dict[Task, int]
    paused: list[Task]
    controls: list[Control]
    recent: Recent
    updates: list[Update]
    search: str
    zone_count: int
    zones: list[ZoneRow]


def zone_rows(actors: Iterable[Actor], search: str) -> tuple[int, list[ZoneRow]]:
    """How many zones have `search` in their id, and the first of them."""
    homes = {
        zone_id: actor
        for actor in actors
        for zone_id in (*actor.pricing.zones, *actor.dispatching.depots)
        if search in zone_id
    }
    rows = []
    for zone_id in nsmallest(MOST_ZONES, homes):
        zone = homes[zone_id].pricing.zones.get(zone_id)
        depot = homes[zone_id].dispatching.depots.get(zone_id)
        window, surcharge, *_ = zone.standing[-1] if zone else (None, None)
        rows.append(ZoneRow(zone_id, window, surcharge, len(depot.backlog) if depot else None))
    return len(homes), rows
