"""The surcharge critic: what each tier would earn, and how sure that is.

A window holds few rows and is seen once, so the value loss is minimised exactly, by Bayesian linear
regression on smooth functions of the conditions and the fee. Only sums of products are kept, never
a row. The policy explores in proportion to the doubt that is left. Nothing here has a unit, so
dollars and cents give the same advice.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.polynomial.legendre import legvander
from torch import Tensor

from agent import surcharge
from agent.arrays import Arrays, Floats
from agent.batch import SurchargeBatch
from agent.choices import Choices
from agent.critics.advice import Advice, all_actions

# Prior spreads, in units of the noise: of a level, a slope, a bend and a twist across the fees.
_FEE_PRIOR = np.array([2.0, 0.6, 0.08, 0.02])
_HALF_LIFE_WINDOWS = 2000
_TEMPERATURE = 0.15
_LEAST_TEMPERATURE = 0.005
_FLOOR = 8.0
_OUTLIER = 8.0
# A run of errors this many spreads to one side is a change; this share of the evidence outlives it.
_ALARM = 4.5
_KEPT_AFTER_CHANGE = 0.05


def _bumps(x: Floats, low: float, high: float, count: int, width: float) -> Floats:
    return np.exp(-0.5 * ((x[:, None] - np.linspace(low, high, count)) / width) ** 2)


def _basis(features: Floats) -> Floats:
    """Fine steps in orders per rider, and coarser ones for how size, rain and peak alter that."""
    pressure = np.tanh(features[:, 0] / 1.2)
    coarse = _bumps(pressure, -1, 1, 4, 0.6)
    return np.column_stack(
        [
            np.full(len(pressure), 3.0),
            2 * pressure,
            coarse,
            0.5 * _bumps(pressure, -0.6, 0.9, 11, 0.15),
            0.5 * _bumps(pressure, -0.6, 0.9, 5, 0.35) * features[:, 3:4],
            0.15 * coarse * features[:, 4:5],
            0.15 * coarse * features[:, 5:6],
        ]
    )


class TierCritic:
    def __init__(self, tiers: Sequence[float]) -> None:
        fees = np.interp(tiers, (tiers[0], tiers[-1]), (-1, 1))
        terms = min(len(tiers), len(_FEE_PRIOR))
        self._fees = legvander(fees, terms - 1) * _FEE_PRIOR[:terms]
        width = _basis(np.zeros((1, surcharge.FEATURES))).shape[1]
        self._evidence: Arrays = {
            "gram": np.zeros((len(tiers), width, width)),
            "moment": np.zeros((len(tiers), width)),
        }
        self._errors: Arrays = {
            "windows": np.zeros(1),
            "variance": np.zeros(1),
            "last_median": np.zeros(1),
            "drift": np.zeros(4),
            "drift_variance": np.zeros(4),
        }
        self.state = {"evidence": self._evidence, "errors": self._errors}
        self._fee_pairs = np.kron(self._fees, self._fees).T
        self._solve()

    def advise(
        self, batch: SurchargeBatch, choices: Choices, log_probs: Tensor, step_size: float
    ) -> Advice:
        features = choices.inputs.numpy().astype(np.float64)
        basis, size = _basis(features), surcharge.zone_size(batch.conditions)
        row, tier, precision = choices.row, batch.tier, size / 20

        means, covariances = self._predict(basis)
        expected = means[row, tier]
        spread = np.sqrt(covariances[row, tier, tier] + 1 / precision)
        errors = self._tame((batch.reward / size - expected) / spread)
        changed = self._has_drifted(errors, spread, features[:, 0], self._fees[tier, 1])
        kept = _KEPT_AFTER_CHANGE if changed else 0.5 ** (1 / _HALF_LIFE_WINDOWS)
        for sums in self._evidence.values():
            sums *= kept
        targets = expected + errors * spread
        for charged in np.unique(tier):
            rows = tier == charged
            weighted = basis[rows].T * precision[rows]
            self._evidence["gram"][charged] += weighted @ basis[rows]
            self._evidence["moment"][charged] += weighted @ targets[rows]

        means, covariances = self._predict(basis)
        best = np.where(choices.allowed, means, -np.inf).argmax(axis=1)
        own = covariances.diagonal(axis1=1, axis2=2)
        joint = np.maximum(own + own[row, best, None] - 2 * covariances[row, best], 0)
        doubt = np.sqrt(joint + self._unfamiliarity(basis))
        temperature = self._noise() * (_TEMPERATURE * doubt + _LEAST_TEMPERATURE)
        shortfall = (means[row, best, None] - means) / temperature
        loss = 0.5 * float(np.mean((errors * spread) ** 2))
        # The first windows teach the critic far more than small steps could pass on.
        haste = 1 + 6 * float(np.exp((1 - self._errors["windows"].item()) / 4))
        advice = all_actions(shortfall, choices, log_probs, loss, _FLOOR, tethered=True)
        return advice._replace(changed=changed, haste=haste)

    def _unfamiliarity(self, basis: Floats) -> Floats:
        """Each tier's variance on its own evidence alone, as [rows, tiers].

        The regression judges a tier by its neighbours too. Where it does so wrongly and is sure of
        itself, only this term would ever have the tier tried.
        """
        alone = np.linalg.inv(self._evidence["gram"] + np.eye(basis.shape[1]))
        variances: Floats = np.einsum("trw,rw->rt", basis @ alone, basis)
        return variances

    def _noise(self) -> float:
        return float(np.sqrt(self._errors["variance"].item())) + 1e-12

    def _predict(self, basis: Floats) -> tuple[Floats, Floats]:
        """Posterior means, [rows, tiers], and covariances in noise units, [rows, tiers, tiers]."""
        (rows, width), tiers = basis.shape, len(self._fees)
        # One window's second solution is the next one's first.
        if not all(
            np.array_equal(self._solved_for[name], sums) for name, sums in self._evidence.items()
        ):
            self._solve()
        by_term = np.einsum(
            "rpw,rw->rp", (basis @ self._covariance).reshape(rows, -1, width), basis
        )
        return basis @ self._means, (by_term @ self._fee_pairs).reshape(rows, tiers, tiers)

    def _solve(self) -> None:
        fees, gram = self._fees, self._evidence["gram"]
        (tiers, terms), width = fees.shape, gram.shape[1]
        pairs = (fees[:, :, None] * fees[:, None, :]).reshape(tiers, -1)
        blocks = (pairs.T @ gram.reshape(tiers, -1)).reshape(terms, terms, width, width)
        information = blocks.transpose(0, 2, 1, 3).reshape(terms * width, -1) + np.eye(
            terms * width
        )
        factor = torch.linalg.cholesky_ex(torch.from_numpy(information)).L
        covariance = torch.cholesky_inverse(factor).numpy()
        solution = covariance @ (fees.T @ self._evidence["moment"]).ravel()
        self._means = solution.reshape(terms, width).T @ fees.T
        self._covariance = (
            covariance.reshape(terms, width, -1).transpose(1, 0, 2).reshape(width, -1)
        )
        self._solved_for = {name: sums.copy() for name, sums in self._evidence.items()}

    def _tame(self, errors: Floats) -> Floats:
        """Cut wild errors short, and track the noise. Two wild windows in a row are believed."""
        seen = self._errors
        median = float(np.median(np.abs(errors)))
        if seen["variance"].item() == 0:
            usual = 4 * median or float(np.abs(errors).mean())
        else:
            usual = max(self._noise(), min(median, seen["last_median"].item()))
        errors = errors.clip(-_OUTLIER * usual, _OUTLIER * usual)
        seen["last_median"][:] = median
        seen["windows"] += 1
        seen["variance"] += (np.mean(errors**2) - seen["variance"]) / min(
            seen["windows"].item(), 50
        )
        return errors

    def _has_drifted(self, errors: Floats, spread: Floats, pressure: Floats, fee: Floats) -> bool:
        """Do recent errors lean one way, overall or along the fee, the pressure, or both?"""
        tilt, fee = np.tanh(2 * pressure), fee / _FEE_PRIOR[1]
        directions = np.stack([np.ones_like(fee), fee, tilt, fee * tilt]) / spread
        drift, variance = self._errors["drift"], self._errors["drift_variance"]
        drift[:] = 0.8 * drift + directions @ errors / self._noise()
        variance[:] = 0.64 * variance + (directions**2).sum(axis=1)
        if not (drift**2 > _ALARM**2 * variance).any():
            return False
        drift[:] = variance[:] = 0
        return True
