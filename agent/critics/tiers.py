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
from agent.arrays import Arrays, Bools, Floats
from agent.batch import SurchargeBatch
from agent.choices import Choices
from agent.critics import curves
from agent.critics.advice import Advice, all_actions
from agent.critics.noise import Noise

_HALF_LIFE_WINDOWS = 2000
_TEMPERATURE = 0.15
_LEAST_TEMPERATURE = 0.005
_FLOOR = 9.0
_KEPT_AFTER_CHANGE = 0.01


class TierCritic:
    def __init__(self, tiers: Sequence[float]) -> None:
        terms, width = curves.PRIOR[: len(tiers)].shape
        self._fees = legvander(np.interp(tiers, (tiers[0], tiers[-1]), (-1, 1)), terms - 1)
        self._fee_pairs = np.kron(self._fees, self._fees).T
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
        features = choices.inputs.numpy().astype(np.float64)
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
        row, tier, size = np.arange(len(basis)), batch.tier, surcharge.zone_size(batch.conditions)
        local = noise.local(features, tier)
        precision = size / 20 / local

        means, covariances = self._predict(basis)
        expected = means[row, tier]
        spread = np.sqrt(covariances[row, tier, tier] + 1 / precision)
        errors = noise.tame((batch.reward / size - expected) / spread)
        changed = noise.has_drifted(errors, spread, features[:, 0], self._fees[tier, 1])
        squares = (errors / noise.usual) ** 2 * local
        noise.note_local(features, tier, squares, kept=0.2 if changed else 0.995)

        if changed:
            evidence["centre"][:] = self._solution
        for name in ("gram", "moment"):
            evidence[name] *= _KEPT_AFTER_CHANGE if changed else 0.5 ** (1 / _HALF_LIFE_WINDOWS)
        targets = expected + errors * spread
        for charged in np.unique(tier):
            rows = tier == charged
            weighted = basis[rows].T * precision[rows]
            evidence["gram"][charged] += weighted @ basis[rows]
            evidence["moment"][charged] += weighted @ targets[rows]
        return 0.5 * float(np.mean((errors * spread) ** 2)), changed

    def _shortfall(self, basis: Floats, allowed: Bools) -> Floats:
        """How rare each tier should be, as minus the log of its odds against the best."""
        means, covariances = self._predict(basis)
        row, best = np.arange(len(basis)), np.where(allowed, means, -np.inf).argmax(axis=1)
        own = covariances.diagonal(axis1=1, axis2=2)
        joint = np.maximum(own + own[row, best, None] - 2 * covariances[row, best], 0)
        doubt = np.sqrt(joint + self._unfamiliarity(basis))
        gap = (means[row, best, None] - means) / self._noise.usual
        # A tier that might be the best is tried in proportion to what one trial would tell.
        curious = 0.5 * (gap / doubt) ** 2 - np.log(np.minimum(doubt**2 / 4, 0.3))
        shortfall: Floats = np.minimum(gap / (_TEMPERATURE * doubt + _LEAST_TEMPERATURE), curious)
        return shortfall

    def _unfamiliarity(self, basis: Floats) -> Floats:
        """Each tier's variance on its own evidence alone, as [rows, tiers].

        The regression judges a tier by its neighbours too. Where it does so wrongly and is sure of
        itself, only this term would ever have the tier tried.
        """
        alone = np.linalg.inv(self._evidence["gram"] + np.diag(curves.PRIOR_ALONE**-2.0))
        variances: Floats = np.einsum("trw,rw->rt", basis @ alone, basis)
        return variances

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
        fees, evidence, prior = self._fees, self._evidence, self._prior_precision
        (tiers, terms), width = fees.shape, evidence["gram"].shape[1]
        pairs = (fees[:, :, None] * fees[:, None, :]).reshape(tiers, -1)
        blocks = (pairs.T @ evidence["gram"].reshape(tiers, -1)).reshape(terms, terms, width, width)
        information = blocks.transpose(0, 2, 1, 3).reshape(terms * width, -1) + np.diag(prior)
        factor = torch.linalg.cholesky_ex(torch.from_numpy(information)).L
        covariance = torch.cholesky_inverse(factor).numpy()
        pull = (fees.T @ evidence["moment"]).ravel() + prior * evidence["centre"]
        self._solution = covariance @ pull
        self._means = self._solution.reshape(terms, width).T @ fees.T
        self._covariance = (
            covariance.reshape(terms, width, -1).transpose(1, 0, 2).reshape(width, -1)
        )
        self._solved_for = {name: sums.copy() for name, sums in evidence.items()}
