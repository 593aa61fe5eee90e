"""The surcharge policy: a zone's conditions in, a probability for each tier out.

Conditions are rows of (pending orders, online riders, rain in mm, peak).
"""

import numpy as np

from agent import draws
from agent.arrays import Bools, Floats, Ints, Keys
from agent.network import Mlp

FEATURES = 6
_DECIMALS = 6


def network(tiers: int) -> Mlp:
    return Mlp(FEATURES, 64, tiers)


def zone_size(conditions: Floats) -> Floats:
    """Rewards grow in step with this, so dividing by it lets all zones teach one policy."""
    return (conditions[:, 0] + conditions[:, 1]) / 2 + 1


def features(conditions: Floats) -> Floats:
    """Bounded inputs that need no running statistics. The first is the log of orders a rider."""
    orders, riders, rain, peak = conditions.T
    pressure = np.log((orders + 0.5) / (riders + 0.5)).clip(-3, 3)
    return np.column_stack(
        [
            pressure,
            np.tanh(4 * pressure),
            np.tanh(2 * pressure - 1),
            4 / np.sqrt(zone_size(conditions)) - 1,
            np.log1p(np.minimum(rain, 30)),
            peak,
        ]
    )


def shares(
    weights: Floats, conditions: Floats, tiers: int, explore: float, allowed: Bools | None = None
) -> Floats:
    """Return [zones, tiers], with the share `explore` spread evenly over those allowed."""
    logits = network(tiers)(weights, features(conditions))
    even: Floats | float = 1 / tiers
    if allowed is not None:
        logits, even = (
            np.where(allowed, logits, -np.inf),
            allowed / allowed.sum(axis=1, keepdims=True),
        )
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    mixed: Floats = (1 - explore) * odds / odds.sum(axis=1, keepdims=True) + explore * even
    return mixed


def rounded(exact: Floats) -> Floats:
    """Remove the last bits, which vary with the size of the batch."""
    near = exact.round(_DECIMALS)
    # The likeliest tier absorbs the rounding, so that each row sums to one.
    near[np.arange(len(near)), near.argmax(axis=1)] += 1 - near.sum(axis=1)
    return near.round(_DECIMALS)


def draw(shares: Floats, keys: Keys) -> Ints:
    """Pick a tier for each row. One with no probability is never picked."""
    bounds = shares.cumsum(axis=1)
    point = draws.uniform(keys, 1) * bounds[:, -1]
    tiers: Ints = (bounds < point[:, None]).sum(axis=1)
    return tiers
