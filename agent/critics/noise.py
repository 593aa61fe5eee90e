"""What the surcharge critic's errors say: how noisy rewards are, where, and whether they changed.

Errors come divided by their predicted spread.
"""

import numpy as np

from agent.arrays import Arrays, Floats, Ints
from agent.critics import curves

_OUTLIER = 8.0
_STEPS = np.linspace(-0.4, 0.8, 7)
# A run of errors this many spreads to one side is a change.
_ALARM = 4.5


class Noise:
    def __init__(self, tiers: int) -> None:
        self.state: Arrays = {
            "windows": np.zeros(1),
            "variance": np.zeros(1),
            "last_median": np.zeros(1),
            "drift": np.zeros(4),
            "drift_variance": np.zeros(4),
            # By tier and orders per rider: the weight of the errors seen, and their squares.
            "local": np.zeros((2, tiers, len(_STEPS))),
        }

    @property
    def usual(self) -> float:
        return float(np.sqrt(self.state["variance"].item())) + 1e-12

    def local(self, near: Floats, tier: Ints) -> Floats:
        """Each row's variance, as a share of the usual. It is far lower where riders are short."""
        seen = self.state["local"]
        pooled = seen + 0.1 * seen.sum(axis=1, keepdims=True)
        weight, squares = (pooled @ near)[:, tier, np.arange(len(tier))]
        overall = (seen[1].sum() + 1e-9) / (seen[0].sum() + 1e-9)
        shares: Floats = ((squares / overall + 5) / (weight + 5)).clip(0.05, 4)
        return shares

    def note_local(self, near: Floats, tier: Ints, squares: Floats, kept: float) -> None:
        seen = self.state["local"]
        charged = (np.arange(seen.shape[1])[:, None] == tier).astype(np.float64)
        seen *= kept
        seen[0] += charged @ near.T
        seen[1] += (charged * squares) @ near.T

    def tame(self, errors: Floats) -> Floats:
        """Cut wild errors short, and track the noise. Two wild windows in a row are believed."""
        seen = self.state
        sizes = np.sort(np.abs(errors))
        median = float(sizes[len(sizes) // 2] + sizes[(len(sizes) - 1) // 2]) / 2
        if seen["variance"].item() == 0:
            usual = 4 * median or float(sizes.mean())
        else:
            usual = max(self.usual, min(median, seen["last_median"].item()))
        errors = errors.clip(-_OUTLIER * usual, _OUTLIER * usual)
        seen["last_median"][:] = median
        seen["windows"] += 1
        seen["variance"] += (np.mean(errors**2) - seen["variance"]) / min(
            seen["windows"].item(), 50
        )
        return errors

    def has_drifted(self, errors: Floats, spread: Floats, pressure: Floats, fee: Floats) -> bool:
        """Do recent errors lean one way, overall or along the fee, the pressure, or both?"""
        tilt = np.tanh(2 * pressure)
        directions = np.array([np.ones_like(fee), fee, tilt, fee * tilt]) / spread
        drift, variance = self.state["drift"], self.state["drift_variance"]
        drift[:] = 0.8 * drift + directions @ errors / self.usual
        variance[:] = 0.64 * variance + (directions**2).sum(axis=1)
        if not (drift**2 > _ALARM**2 * variance).any():
            return False
        drift[:] = variance[:] = 0
        return True


def nearness(features: Floats) -> Floats:
    """To each step at which noise is tracked, as [steps, rows]."""
    return curves.bumps(features, _STEPS, 0.15) + 1e-9
