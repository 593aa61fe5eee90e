"""What every peer does with an event, so that peers differ only in their framework.

It is less than zonetide does: nothing is validated, journalled or learned. The networks are of
zonetide's sizes, and run in numpy, which for one event at a time is faster than torch.
"""

import random
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np

from benchmarks.speed import WINDOW_S

TIERS = (0.0, 2.0, 4.0, 6.0)

# A zone's state: `priced`, its latest window; `awaited`, by window; and `reward`, its total.
Zone = dict[str, Any]

_rng = np.random.default_rng(0)
_PRICING, _LOADING = (
    [(_rng.normal(0, 0.1, shape), np.zeros(shape[1])) for shape in pairwise(sizes)]
    for sizes in ((4, 64, 64, len(TIERS)), (4, 32, 32, 1))
)


def _run(layers: list[Any], values: Any) -> Any:
    for weights, bias in layers[:-1]:
        values = np.maximum(values @ weights + bias, 0)
    return values @ layers[-1][0] + layers[-1][1]


def new_zone() -> Zone:
    return {"priced": 0, "awaited": {}, "reward": 0.0}


def price(zone: Zone, slot: dict[str, Any]) -> dict[str, Any] | None:
    """Return the slot's price, unless its window has one."""
    window = _window_of(slot["timestamp"])
    if window <= zone["priced"]:
        return None
    features = [
        slot["pending_orders"] / 30,
        slot["online_riders"] / 30,
        slot["rain_mm"] / 5,
        float(slot["is_peak"]),
    ]
    odds = np.exp(_run(_PRICING, np.array(features)))
    probabilities = (odds / odds.sum()).tolist()
    (surcharge,) = random.choices(TIERS, probabilities)
    zone["priced"] = window
    zone["awaited"][str(window)] = surcharge
    return {
        "decision_id": f"s-{window}-{slot['zone_id']}",
        "zone_id": slot["zone_id"],
        "valid_from": slot["timestamp"],
        "surcharge": surcharge,
        "probabilities": probabilities,
    }


def settle(zone: Zone, outcome: dict[str, Any]) -> None:
    if zone["awaited"].pop(str(_window_of(outcome["slot"])), None) is not None:
        lateness = max(0.0, outcome["avg_delivery_min"] - 30)
        zone["reward"] += outcome["gross_revenue"] - outcome["rider_cost"] - 0.5 * lateness


def arrive(state: Any, package: dict[str, Any]) -> None:
    """Arrivals are stored apart, so that only a truck reads and writes the whole backlog."""
    name = package["package_id"]
    if not state.exists(f"seen/{name}"):
        state.set(f"seen/{name}", True)
        row = [name, package["priority"], _seconds(package["deadline"]), package["distance_km"]]
        state.set("arrived", [*state.get("arrived", ()), row])


def load(state: Any, truck: dict[str, Any]) -> dict[str, Any] | None:
    """Return the truck's selection, unless it has had one."""
    now, capacity = _seconds(truck["timestamp"]), truck["capacity"]
    if now <= state.get("left", 0):
        return None
    rows = [*state.get("backlog", ()), *state.get("arrived", ())]
    waiting, taken = [row for row in rows if row[2] >= now], []
    if waiting and capacity:
        _, priority, deadline, distance = zip(*waiting, strict=True)
        columns = np.array([priority, deadline, distance, [capacity] * len(waiting)]).T
        scores = _run(_LOADING, (columns - (0, now, 0, 0)) / (10, 86_400, 50, 10)).ravel()
        best = np.argsort(-scores - _rng.gumbel(size=len(scores)))[:capacity]
        taken = [waiting.pop(place)[0] for place in sorted(best.tolist(), reverse=True)]
    state.set("backlog", waiting)
    state.set("arrived", [])
    state.set("left", now)
    return {
        "decision_id": f"d-{now}-{truck['zone_id']}",
        "zone_id": truck["zone_id"],
        "truck_id": truck["truck_id"],
        "timestamp": truck["timestamp"],
        "package_ids": taken,
        "expired_ids": [row[0] for row in rows if row[2] < now],
    }


def _seconds(moment: str) -> int:
    return int(datetime.fromisoformat(moment).timestamp())


def _window_of(moment: str) -> int:
    return _seconds(moment) // WINDOW_S * WINDOW_S
