"""The family of curves that the surcharge critic draws on: reward for a zone's size, by conditions.

Trade is limited by orders while riders are spare, and by riders once they are short. So a reward is
mostly two straight lines in the excess of orders, joined by a bend that the fee moves. The prior
says so, and leaves some room for any other smooth shape and for size, rain and peak.
"""

import numpy as np

from agent.arrays import Floats

_BENDS = np.linspace(-0.06, 0.42, 9)
_COARSE, _FINE = np.linspace(-1, 1, 4), np.linspace(-0.8, 0.9, 8)
# For each group of `basis`: its columns, and their prior spreads in units of the noise, as a level,
# a slope, a curve and a twist across the fees.
_GROUPS = [
    (1, (5, 1.5, 0.07, 0.01)),
    (1, (12, 1.2, 0.05, 0.01)),
    (len(_BENDS), (6, 5, 3, 2)),
    (8, (0.3, 0.05, 0.02, 0.005)),
    (4, (0.4, 0.15, 0.02, 0.005)),
    (8, (0.1, 0.04, 0.01, 0.002)),
]
_COLUMNS = [columns for columns, _ in _GROUPS]
PRIOR: Floats = np.repeat([spreads for _, spreads in _GROUPS], _COLUMNS, axis=0).T
# The spreads of one tier's curve, taken without its neighbours.
PRIOR_ALONE: Floats = np.repeat([3, 3, 2, 0.3, 0.2, 0.1], _COLUMNS)


def bumps(features: Floats, centres: Floats, width: float) -> Floats:
    """How near each row is to some steps of orders per rider, from -1 to 1: [steps, rows]."""
    near: Floats = np.exp(-0.5 / width**2 * (np.tanh(features[0] / 1.2) - centres[:, None]) ** 2)
    return near


def basis(features: Floats) -> Floats:
    """From [features, rows] to [curves, rows]: numpy is slow along a short last axis."""
    excess = np.tanh(features[:1] / 2)
    # Luck rounds the bend off, and the more so the smaller the zone.
    softness = 0.05 * (features[3] + 1) + 0.005
    past = excess - _BENDS[:, None]
    coarse = bumps(features, _COARSE, 0.6)
    return np.concatenate(
        [
            np.ones_like(excess),
            excess,
            np.maximum(past, 0) + softness * np.log(1 + np.exp(-np.abs(past) / softness)),
            bumps(features, _FINE, 0.25),
            *(coarse * features[column] for column in (3, 4, 5)),
        ]
    )
