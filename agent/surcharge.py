"""The surcharge policy: a zone's conditions in, a probability for each tier out.

Conditions are rows of (pending orders, online riders, rain in mm, peak).
"""

import numpy as np

from agent import draws
from agent.arrays import Floats, Ints, Keys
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


def probabilities(weights: Floats, conditions: Floats, tiers: int, explore: float) -> Floats:
    """Return [zones, tiers], with the share `explore` spread evenly.

    Rounding removes the last bits, which vary with the size of the batch.
    """
    logits = network(tiers)(weights, features(conditions))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares = (1 - explore) * odds / odds.sum(axis=1, keepdims=True) + explore / tiers
    rounded: Floats = shares.round(_DECIMALS)
    # The likeliest tier absorbs the rounding, so that each row sums to one.
    rounded[np.arange(len(rounded)), rounded.argmax(axis=1)] += 1 - rounded.sum(axis=1)
    return rounded.round(_DECIMALS)


def draw(shares: Floats, keys: Keys) -> Ints:
    """Pick a tier for each row. One with no probability is never picked."""
    bounds = shares.cumsum(axis=1)
    point = draws.uniform(keys, 1) * bounds[:, -1]
    tiers: Ints = (bounds < point[:, None]).sum(axis=1)
    return tiers
