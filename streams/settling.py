"""Turns outcomes that have met their prices into transitions."""

from itertools import compress, repeat

import numpy as np

from agent.arrays import Floats, table
from agent.batch import SurchargeBatch
from streams.answers import Output, Settled
from streams.events import Outcome
from streams.rewards import surcharge_reward
from streams.settings import Service
from streams.zone import PROBABILITIES, SHADOW, SURCHARGE, Awaited

# The zone's key, its price or None if the outcome is too late, the window, and when it came.
Answered = tuple[int, Awaited | None, int, float, Outcome]


def settle(
    answered: list[Answered], service: Service, output: Output
) -> tuple[SurchargeBatch, Floats] | None:
    """Return the transitions, and the time at which each became final."""
    keys, prices, windows, moments, events = zip(*answered, strict=True)
    revenue, cost, minutes, charged = (
        list(map(dict.get, events, repeat(name)))
        for name in ("gross_revenue", "rider_cost", "avg_delivery_min", "surcharge")
    )
    # None becomes NaN.
    amounts = np.array([revenue, cost, minutes], dtype=np.float64)
    rewards = surcharge_reward(amounts[0], amounts[1], np.fmax(amounts[2], 0), service)
    unused = list(map(_unusable, prices, charged, repeat(output)))
    output.settled = Settled(windows, moments, events, rewards.tolist(), unused)
    if any(unused):
        output.skipped.update(filter(None, unused))
        if all(unused):
            return None
        usable = [reason is None for reason in unused]
        keys, prices, moments = (tuple(compress(own, usable)) for own in (keys, prices, moments))
        rewards = rewards[usable]
    slots, _, fees, probabilities = zip(*prices, strict=True)
    slot = table(slots)
    batch = SurchargeBatch(
        zone=np.array(keys, dtype=np.uint64),
        time=slot[:, 0],
        reward=rewards,
        conditions=slot[:, 1:],
        tier=np.searchsorted(service.tiers, fees),
        probabilities=table(probabilities),
    )
    return batch, np.maximum(moments, batch.time)


def _unusable(price: Awaited | None, charged: float | None, output: Output) -> str | None:
    """Why an outcome may not be credited to its price, if it may not."""
    if price is None:
        return "late outcome"
    agrees = charged is None or abs(charged - price[SURCHARGE]) <= 1e-6
    if price[SHADOW]:
        output.agreement["unknown" if charged is None else "same" if agrees else "other"] += 1
        if charged is None:
            return "outcome of an unknown price"
    if not agrees:
        return "outcome of another price"
    return None if price[PROBABILITIES] else "price set by a rule or a control"
