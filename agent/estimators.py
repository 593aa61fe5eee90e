"""What another surcharge policy would have earned on logged slots, and what a trial measured.

Dudik, Langford and Li (2011) give the doubly robust estimator, and Swaminathan and Joachims (2015)
the self-normalised one. Intervals are 95%, for the mean reward on the very slots that were logged.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from agent import surcharge
from agent.arrays import Bools, Floats, Ints
from agent.batch import SurchargeBatch
from agent.critics import curves

_BLOCK = 100_000


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def verdict(self, above_zero: str, below_zero: str) -> str:
        return above_zero if self.low > 0 else below_zero if self.high < 0 else "inconclusive"


class Estimates(NamedTuple):
    inverse_propensity: Interval
    self_normalised: Interval
    doubly_robust: Interval
    # The doubly robust estimate, less what the logged prices earned.
    lead: Interval
    effective_size: float
    # The share of the policy's choices that the log makes never, or too seldom to weigh.
    uncovered: float


def modelled_rewards(log: SurchargeBatch) -> Floats:
    """Every tier's reward, as [rows, tiers]. Each half of the windows predicts the other."""
    tiers, size = log.probabilities.shape[1], surcharge.zone_size(log.conditions)
    half = np.unique(log.time, return_inverse=True)[1] % 2
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(size), _BLOCK)]
    prior = np.diag(curves.PRIOR_ALONE**-2.0)
    gram, moment = np.zeros((2, tiers, *prior.shape)), np.zeros((2, tiers, len(prior), 1))
    for block in blocks:
        basis = curves.basis(surcharge.features(log.conditions[block]).T).T
        for side, tier in np.ndindex(2, tiers):
            rows = (half[block] == side) & (log.tier[block] == tier)
            gram[side, tier] += basis[rows].T @ basis[rows]
            moment[side, tier, :, 0] += (log.reward[block] / size[block])[rows] @ basis[rows]
    # A tier that was seldom charged is taken to be like the others.
    pooled = np.linalg.solve(gram.sum(axis=1) + prior, moment.sum(axis=1))[:, None]
    weights = np.linalg.solve(gram + prior, moment + prior @ pooled)[..., 0]
    modelled = np.empty((len(size), tiers), order="F")
    for block in blocks:
        even, odd = weights @ curves.basis(surcharge.features(log.conditions[block]).T)
        modelled[block] = np.where(half[block], even, odd).T * size[block, None]
    return modelled


def estimate(log: SurchargeBatch, modelled: Floats, shares: Floats) -> Estimates:
    """`shares` is the policy's [rows, tiers]. What a row lacks of one is a price that is no tier.

    A choice whose weight would pass the root of the log's length is not weighted (Ionides 2008).
    It counts at its modelled reward, and the intervals widen to take in any usual reward for it.
    """
    rows, reward = np.arange(len(shares)), log.reward
    covered = shares * (shares <= log.probabilities * np.sqrt(len(rows)))
    weight = covered[rows, log.tier] / log.probabilities[rows, log.tier]
    mass, expected = covered.sum(axis=1), (covered * modelled).sum(axis=1)
    as_logged = (log.probabilities * modelled).sum(axis=1)
    guess = ((shares - covered) * modelled).sum(axis=1) + (1 - shares.sum(axis=1)) * as_logged
    size = surcharge.zone_size(log.conditions)
    least, most = np.quantile(reward / size, [0.01, 0.99]) * np.mean((1 - mass) * size)
    window = np.unique(log.time, return_inverse=True)[1]

    def interval(value: float, luck: Floats) -> Interval:
        """`luck` is each row's part of the error. Rows of one window may share theirs."""
        by_window = np.bincount(window, luck - luck.mean())
        margin = _margin(by_window / len(rows), len(by_window) - 1)
        return Interval(
            float(value + guess.mean()), float(value + least - margin), float(value + most + margin)
        )

    correction = weight * (reward - modelled[rows, log.tier])
    robust = float(np.mean(expected + correction))
    mean = weight @ reward / max(weight.sum(), 1e-12)
    return Estimates(
        interval(np.mean(weight * reward).item(), weight * reward - expected),
        interval(mean * mass.mean(), weight * (reward - mean) - (expected - mass * mean)),
        interval(robust, correction),
        interval(robust - reward.mean(), correction - (reward - as_logged)),
        float(weight.sum() ** 2 / max(weight @ weight, 1e-12)),
        float(1 - mass.mean()),
    )


def difference(means: Floats, slots: Floats, treated: Bools, zone: Ints) -> Interval | None:
    """The gain in reward a slot on treated zone-days, given each one's mean and number of slots.

    Zones are compared with themselves where they have days enough. The interval is clustered by
    zone-day, and None where there are too few for one.
    """
    if len(means) < 4 * (zone.max() + 1):
        zone = np.zeros_like(zone)

    def centred(values: Floats) -> Floats:
        rest: Floats = values - (np.bincount(zone, values * slots) / np.bincount(zone, slots))[zone]
        return rest

    lot, outcome = centred(treated.astype(np.float64)), centred(means)
    freedom = min(len(means) - int(zone.max()) - 2, int(min(treated.sum(), (~treated).sum())) - 1)
    spread = float(slots @ lot**2)
    if freedom < 4 or spread < 1e-9:
        return None
    gain = float(slots @ (lot * outcome)) / spread
    parts = slots * lot * (outcome - gain * lot) / spread
    margin = _margin(parts * np.sqrt(len(means) / (len(means) - zone.max() - 2)), freedom)
    return Interval(gain, gain - margin, gain + margin)


def _margin(parts: Floats, freedom: int) -> float:
    return float(stdtrit(max(freedom, 1), 0.975) * np.sqrt(parts @ parts))
