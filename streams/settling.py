"""Turns outcomes that have met their prices into transitions."""

from collections.abc import Sequence
from itertools import compress, repeat

import numpy as np

from agent.arrays import Floats, table
from agent.batch import SurchargeBatch
from streams.answers import Output, Settled, Told
from streams.rewards import surcharge_reward
from streams.settings import Service
from streams.zone import PROBABILITIES, SHADOW, SURCHARGE, Awaited, Zone


def settle(
    zones: Sequence[Zone],
    prices: Sequence[Awaited | None],
    told: Told,
    service: Service,
    output: Output,
) -> tuple[SurchargeBatch, Floats] | None:
    """Return the transitions, and the time at which each became final."""
    # None becomes NaN.
    moments, revenue, cost, minutes = np.array(told[1:5], dtype=np.float64)
    rewards = surcharge_reward(revenue, cost, np.fmax(minutes, 0), service)
    unused = list(map(_unusable, prices, told.surcharge, repeat(output)))
    output.settled = Settled([zone.id for zone in zones], told, rewards.tolist(), unused)
    keys = np.array([zone.key for zone in zones], dtype=np.uint64)
    if any(unused):
        output.skipped.update(filter(None, unused))
        if all(unused):
            return None
        usable = [reason is None for reason in unused]
        prices = list(compress(prices, usable))
        keys, moments, rewards = keys[usable], moments[usable], rewards[usable]
    slots, _, fees, probabilities = zip(*prices, strict=True)
    slot = table(slots)
    batch = SurchargeBatch(
        zone=keys,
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
