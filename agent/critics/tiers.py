"""The surcharge critic: what each tier would earn, and how sure that is.

A window holds few rows and is seen once, so the value loss is minimised exactly, by Bayesian linear
regression on smooth functions of the conditions and the fee. Only sums of products are kept, never
a row. The policy explores in proportion to the doubt that is left. Nothing here has a unit, so
dollars and cents give the same advice.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.polynomial.legendre import legvander
from torch import Tensor

from agent import surcharge
from agent.arrays import Arrays, Bools, Floats, Ints
from agent.batch import SurchargeBatch
from agent.choices import Choices
from agent.critics import curves
from agent.critics.advice import Advice, all_actions
from agent.critics.noise import Noise, nearness

_HALF_LIFE_WINDOWS = 2000
_TEMPERATURE = 0.15
_LEAST_TEMPERATURE = 0.005
_FLOOR = 9.0
_KEPT_AFTER_CHANGE = 0.01
_ALONE = np.diag(curves.PRIOR_ALONE**-2.0)


class TierCritic:
    def __init__(self, tiers: Sequence[float]) -> None:
        terms, width = curves.PRIOR[: len(tiers)].shape
        self._fees = legvander(np.interp(tiers, (tiers[0], tiers[-1]), (-1, 1)), terms - 1)
        self._fee_pairs = (self._fees[:, :, None] * self._fees[:, None, :]).reshape(len(tiers), -1)
        # Takes the regression's terms to each tier's own curve.
        self._to_tiers = torch.from_numpy(np.kron(self._fees.T, np.eye(width)))
        self._prior_precision = curves.PRIOR[:terms].ravel() ** -2.0
        self._evidence: Arrays = {
            "gram": np.zeros((len(tiers), width, width)),
            "moment": np.zeros((len(tiers), width)),
            # The prior's mean: what was believed when the market last changed.
            "centre": np.zeros(terms * width),
        }
        self._noise = Noise(len(tiers))
        self.state = {"evidence": self._evidence, "errors": self._noise.state}
        self._solve()

    def advise(
        self, batch: SurchargeBatch, choices: Choices, log_probs: Tensor, step_size: float
    ) -> Advice:
        features = choices.inputs.numpy().T.astype(np.float64, "C")
        basis = curves.basis(features)
        loss, changed = self._learn(batch, features, basis)
        shortfall = self._shortfall(basis, choices.allowed)
        # The first windows teach the critic far more than small steps could pass on.
        haste = 1 + 6 * float(np.exp((1 - self._noise.state["windows"].item()) / 4))

        def judge(log_probs: Tensor) -> Advice:
            advice = all_actions(shortfall, choices, log_probs, loss, _FLOOR, tethered=True)
            return advice._replace(haste=haste)

        return judge(log_probs)._replace(anew=judge if changed else None)

    def _learn(self, batch: SurchargeBatch, features: Floats, basis: Floats) -> tuple[float, bool]:
        """Add the batch to the evidence. Return the value loss, and whether the market changed."""
        noise, evidence = self._noise, self._evidence
        tier, size, near = batch.tier, surcharge.zone_size(batch.conditions), nearness(features)
        local = noise.local(near, tier)
        precision = size / 20 / local

        # The last window's solution still holds, unless a stored state has been loaded since.
        if not all(np.array_equal(self._solved_for[name], own) for name, own in evidence.items()):
            self._solve()
        groups = list(_groups(tier, basis))
        expected, variance = np.empty((2, len(tier)))
        for charged, rows, own in groups:
            expected[rows] = self._means[charged] @ own
            variance[rows] = np.einsum("wr,wr->r", self._covariance[charged, charged] @ own, own)
        spread = np.sqrt(variance + 1 / precision)
        errors = noise.tame((batch.reward / size - expected) / spread)
        changed = noise.has_drifted(errors, spread, features[0], self._fees[tier, 1])
        squares = (errors / noise.usual) ** 2 * local
        noise.note_local(near, tier, squares, kept=0.2 if changed else 0.995)

        if changed:
            evidence["centre"][:] = self._solution
        for name in ("gram", "moment"):
            evidence[name] *= _KEPT_AFTER_CHANGE if changed else 0.5 ** (1 / _HALF_LIFE_WINDOWS)
        errors *= spread
        for charged, rows, own in groups:
            weighted = own * precision[rows]
            evidence["gram"][charged] += weighted @ own.T
            evidence["moment"][charged] += weighted @ (expected + errors)[rows]
        self._solve()
        return 0.5 * float(errors @ errors) / len(errors), changed

    def _shortfall(self, basis: Floats, allowed: Bools) -> Floats:
        """How rare each tier should be, as minus the log of its odds against the best."""
        means, covariance = self._means @ basis, self._covariance
        best = np.where(allowed.T, means, -np.inf).argmax(axis=0)
        # The regression judges a tier by its neighbours too. Where it does so wrongly and is sure
        # of itself, only the tier's variance on its own evidence would ever have it tried.
        alone = np.linalg.inv(self._evidence["gram"] + _ALONE)
        each = np.einsum("ttvw->tvw", covariance) + alone
        variance = np.empty_like(means)
        for leader, rows, own in _groups(best, basis):
            of_gap = each + covariance[leader, leader] - 2 * covariance[leader]
            variance[:, rows] = np.einsum("twr,wr->tr", of_gap @ own, own)
        gap = (means[best, np.arange(len(best))] - means) / self._noise.usual
        # A tier that might be the best is tried in proportion to what one trial would tell.
        curious = 0.5 * gap**2 / variance - np.log(np.minimum(variance / 4, 0.3))
        cautious = gap / (_TEMPERATURE * np.sqrt(variance) + _LEAST_TEMPERATURE)
        shortfall: Floats = np.minimum(cautious, curious).T
        return shortfall

    def _solve(self) -> None:
        """Find each tier's mean curve, and the covariances, [tiers, tiers, width, width]."""
        fees, evidence, prior = self._fees, self._evidence, self._prior_precision
        (tiers, terms), width = fees.shape, evidence["gram"].shape[1]
        blocks = self._fee_pairs.T @ evidence["gram"].reshape(tiers, -1)
        blocks = blocks.reshape(terms, terms, width, width).transpose(0, 2, 1, 3)
        information = blocks.reshape(terms * width, -1)
        information.flat[:: len(prior) + 1] += prior
        factor = torch.linalg.cholesky_ex(torch.from_numpy(information)).L
        pull = (fees.T @ evidence["moment"]).ravel() + prior * evidence["centre"]
        self._solution = torch.cholesky_solve(torch.from_numpy(pull[:, None]), factor).numpy()[:, 0]
        self._means = fees @ self._solution.reshape(terms, width)
        root = torch.linalg.solve_triangular(factor, self._to_tiers, upper=False).numpy()
        self._covariance = (root.T @ root).reshape(tiers, width, tiers, width).swapaxes(1, 2)
        self._solved_for = {name: sums.copy() for name, sums in evidence.items()}


def _groups(tier: Ints, basis: Floats) -> Iterator[tuple[int, Ints, Floats]]:
    """Each tier that occurs, with its rows and their part of `basis`."""
    for own in np.flatnonzero(np.bincount(tier)).tolist():
        rows = np.flatnonzero(tier == own)
        yield own, rows, basis.take(rows, axis=1)
