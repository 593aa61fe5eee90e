"""The events that every contender is given: a generated city's slots and their outcomes.

A step is the outcomes reported since the last window began, then the next window's slots. So any
run of steps ends with slots, and its last price shows that all of it has been read.
"""

from datetime import UTC, datetime
from math import ceil
from typing import NamedTuple

from aiokafka.partitioner import murmur2

from benchmarks.shape import PARTITIONS, WINDOW_S, ZONES
from simulator import generate
from simulator.market import Market
from simulator.settings import MarketOptions, SampleOptions
from streams.outputs import rfc3339
from streams.settings import Service
from streams.state import encode

_SEED = 1
_FEE = 2.0

# A partition, a key and a value.
Record = tuple[int, bytes | None, bytes]


class Step(NamedTuple):
    window: int
    records: list[Record]
    outcomes: int


class Workload:
    def __init__(self, windows: int) -> None:
        sample = SampleOptions(zones=ZONES, days=ceil(windows * WINDOW_S / 86_400))
        market = Market(generate.slot_log(sample, _SEED), MarketOptions(), Service(seed=_SEED))
        self.zone_ids: list[str] = market.zone_ids
        keys = {zone_id: zone_id.encode() for zone_id in self.zone_ids}
        places = {
            zone_id: (murmur2(key) & 0x7FFFFFFF) % PARTITIONS for zone_id, key in keys.items()
        }
        self.steps: list[Step] = []
        for window in list(market.windows)[:windows]:
            outcomes = market.due.pop(window - WINDOW_S, [])
            for outcome in outcomes:
                # These are made before any price is. zonetide would not learn from an outcome
                # that names another price than its own, and takes one that names none as its own.
                del outcome["surcharge"]
            records: list[Record] = [
                (places[event["zone_id"]], keys[event["zone_id"]], encode(event))
                for event in (*outcomes, *market.slot_events(window))
            ]
            self.steps.append(Step(window, records, len(outcomes)))
            market.answer(window, dict.fromkeys(self.zone_ids, _FEE))

    def slots(self, steps: list[Step]) -> set[tuple[str, str]]:
        """The `zone_id` and `valid_from` of each price that `steps` call for."""
        starts = [rfc3339(step.window) for step in steps]
        return {(zone_id, start) for start in starts for zone_id in self.zone_ids}


def learned_windows(steps: list[Step]) -> list[str]:
    """The `window_start` of each update that `steps` call for, in order."""
    return [rfc3339(step.window - WINDOW_S) for step in steps if step.outcomes]


def closing_ticks(last: Step) -> list[Record]:
    end = datetime.fromtimestamp(last.window + WINDOW_S, UTC)
    tick = encode({"type": "tick", "timestamp": end})
    return [(partition, None, tick) for partition in range(PARTITIONS)]
