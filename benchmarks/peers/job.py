"""What every peer does with an event, so that peers differ only in their framework.

It is less than zonetide does: nothing is validated and nothing is learned.
"""

import random
from datetime import datetime
from typing import Any

import torch

from benchmarks.shape import WINDOW_S

TIERS = (0.0, 2.0, 4.0, 6.0)

# A zone's state: `priced`, its latest window; `awaited`, by window; and `reward`, its total.
Zone = dict[str, Any]

torch.set_num_threads(1)
_POLICY = torch.nn.Sequential(
    torch.nn.Linear(4, 64),
    torch.nn.Tanh(),
    torch.nn.Linear(64, 64),
    torch.nn.Tanh(),
    torch.nn.Linear(64, len(TIERS)),
    torch.nn.Softmax(dim=-1),
).eval()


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
    with torch.inference_mode():
        probabilities = _POLICY(torch.tensor(features)).tolist()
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


def _window_of(moment: str) -> int:
    return int(datetime.fromisoformat(moment).timestamp()) // WINDOW_S * WINDOW_S
