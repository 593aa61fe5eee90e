"""The closed loop: a market and a fleet that send events, and answer the actions that come back.

A backtest and a replay drive the same `World`. They differ only in what carries the records.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from heapq import heappop, heappush
from typing import NamedTuple

from simulator.fleet import Fleet
from simulator.market import Market
from streams.events import Event
from streams.outputs import Dispatch, Update


class Step(NamedTuple):
    """One window's events, ending with a tick, and how many actions they call for."""

    window: int
    events: list[Event]
    prices: int
    selections: int
    windows_covered: int


class World:
    def __init__(
        self, market: Market | None, fleet: Fleet | None, window_s: int, books: bool = True
    ) -> None:
        """Without `books` the selections are only counted, since proposals load nothing."""
        self._books = books
        self.market, self.fleet, self.window_s = market, fleet, window_s
        self._parts = [part for part in (market, fleet) if part]
        self.windows = sorted({window for part in self._parts for window in part.windows})
        self.prices = 0
        self.updates: list[Update] = []

    def steps(self, paced: bool = False) -> Iterator[Step]:
        """Each window in which anything happens. Call `answer` before taking the next.

        Unless `paced`, a window with only arrivals is sent along with the next.
        """
        market, fleet = self.market, self.fleet
        coming = list(self.windows)
        known, reached, covered = set(coming), None, 0
        events: list[Event] = []
        while coming:
            window = heappop(coming)
            covered += 1
            slots = market.slot_events(window) if market and window in market.windows else []
            reports = [event for part in self._parts for event in part.due.pop(window, ())]
            trucks = fleet.trucks_in(window) if fleet else 0
            now = [*slots, *reports, *(fleet.events(window) if fleet else ())]
            if not (paced or slots or reports or trucks):
                events += now
                continue
            events += [] if window == reached else [_tick(window)]
            reached = window + self.window_s
            yield Step(window, [*events, *now, _tick(reached)], len(slots), trucks, covered)
            events, covered = [], 0
            for part in self._parts:
                for later in part.due.keys() - known:
                    known.add(later)
                    heappush(coming, later)

    def answer(self, step: Step, prices: dict[str, float], selections: Sequence[Dispatch]) -> None:
        if self.market and step.prices:
            self.market.answer(step.window, prices)
            self.prices += len(prices)
        if self.fleet and self._books:
            self.fleet.answer(step.window, selections)
        elif self.fleet:
            self.fleet.selections += len(selections)


def _tick(moment: int) -> Event:
    return {"type": "tick", "timestamp": datetime.fromtimestamp(moment, UTC)}
