"""The events that every contender is given, as records ready to send.

A step is one window's events, and it ends with those that call for an answer. So the last answer
to any run of steps shows that all of it has been read.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from aiokafka.partitioner import murmur2

from benchmarks.speed import PARTITIONS, WINDOW_S
from simulator import generate
from simulator.market import Market
from simulator.settings import MarketOptions, SampleOptions
from streams.outputs import rfc3339
from streams.settings import Service
from streams.state import encode

_FEE = 2.0
_FIRST_TRUCK = 1_740_960_000
_CAPACITY = 5
# While a backlog is built up, this many packages come between two trucks.
_PILE = 100

# A partition, a key and a value.
Record = tuple[int, bytes | None, bytes]


class Step(NamedTuple):
    window: int
    records: list[Record]
    # The transitions that it finishes, and the window that they belong to.
    transitions: int
    learned_in: int


class Workload(NamedTuple):
    """Each zone gets one answer in each step, on `topic`, with the step's time in `field`."""

    zone_ids: list[str]
    steps: list[Step]
    # How many of the steps are played before the clock starts.
    untimed: int
    topic: str
    field: str

    def shortened(self, timed: int) -> "Workload":
        return self._replace(steps=self.steps[: self.untimed + timed])

    def questions(self) -> set[tuple[str, str]]:
        starts = [rfc3339(step.window) for step in self.steps]
        return {(zone_id, start) for start in starts for zone_id in self.zone_ids}

    def learned_windows(self) -> list[str]:
        return [rfc3339(step.learned_in) for step in self.steps if step.transitions]

    def closing_ticks(self) -> list[Record]:
        tick = encode({"type": "tick", "timestamp": _at(self.steps[-1].window + WINDOW_S)})
        return [(partition, None, tick) for partition in range(PARTITIONS)]


def records_of(steps: Iterable[Step]) -> list[Record]:
    return [record for step in steps for record in step.records]


def _at(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


class _Keyed:
    def __init__(self, zone_ids: list[str]) -> None:
        self._places = {
            zone_id: ((murmur2(zone_id.encode()) & 0x7FFFFFFF) % PARTITIONS, zone_id.encode())
            for zone_id in zone_ids
        }

    def __call__(self, events: Iterable[Any]) -> list[Record]:
        return [(*self._places[event["zone_id"]], encode(event)) for event in events]


def prices(zones: int, timed: int, seed: int) -> Workload:
    """A generated city. Each step has the outcomes reported since the last, and then the slots."""
    untimed = 4
    sample = SampleOptions(zones=zones, days=ceil((untimed + timed) * WINDOW_S / 86_400))
    market = Market(generate.slot_log(sample, seed), MarketOptions(), Service(seed=seed))
    keyed, steps = _Keyed(market.zone_ids), []
    for window in list(market.windows)[: untimed + timed]:
        outcomes = market.due.pop(window - WINDOW_S, [])
        for outcome in outcomes:
            # These are made before any price is. zonetide would not learn from an outcome
            # that names another price than its own, and takes one that names none as its own.
            del outcome["surcharge"]
        records = keyed([*outcomes, *market.slot_events(window)])
        steps.append(Step(window, records, len(outcomes), window - WINDOW_S))
        market.answer(window, dict.fromkeys(market.zone_ids, _FEE))
    return Workload(market.zone_ids, steps, untimed, "surcharges", "valid_from")


def trucks(zones: int, backlog: int, timed: int, seed: int) -> Workload:
    """In each window, each zone gets five packages and a truck for five, which finds `backlog`.

    No deadline falls inside the run, so the backlog is the same whatever a contender loads.
    """
    rng, zone_ids = np.random.default_rng(seed), [f"Z{number:05}" for number in range(zones)]
    kept = backlog - _CAPACITY
    piles = [(min(_PILE, kept - start), 0) for start in range(0, kept, _PILE)]
    plan = piles + [(_CAPACITY, _CAPACITY)] * (3 + timed)
    end = _FIRST_TRUCK + len(plan) * WINDOW_S
    keyed, steps = _Keyed(zone_ids), []
    for number, (arrivals, capacity) in enumerate(plan):
        window, count = _FIRST_TRUCK + number * WINDOW_S, zones * arrivals
        packages = [
            {
                "type": "package",
                "timestamp": _at(window - early),
                "zone_id": zone_ids[place % zones],
                "package_id": f"P{number}-{place}",
                "priority": priority,
                "deadline": _at(end + late),
                "distance_km": distance,
            }
            for place, early, priority, late, distance in zip(
                range(count),
                np.sort(rng.integers(WINDOW_S, size=count))[::-1].tolist(),
                rng.integers(1, 11, count).tolist(),
                rng.integers(86_400, size=count).tolist(),
                rng.uniform(1, 60, count).round(1).tolist(),
                strict=True,
            )
        ]
        truck = {
            "type": "truck",
            "timestamp": _at(window),
            "truck_id": f"T{number}",
            "capacity": capacity,
            "next_departure": _at(window + WINDOW_S),
        }
        records = keyed([*packages, *(truck | {"zone_id": zone_id} for zone_id in zone_ids)])
        steps.append(Step(window, records, zones if number else 0, window))
    return Workload(zone_ids, steps, len(piles) + 3, "dispatches", "timestamp")
