"""Returns and losses. Tensors are [choices, actions] unless a docstring says otherwise."""

import math

import numpy as np
import torch
from torch import Tensor

from agent.arrays import Floats, Ints
from agent.trainable import tensor

# A log-probability this low is as good as none, and `exp` is many times slower below it.
_FAR = 60.0
# No ratio is followed past the exponential of this.
_WILD = 10.0


def gae(
    rewards: Floats, values: Floats, next_values: Floats, follows: Ints, gamma: float, lam: float
) -> Floats:
    """Generalised advantage estimation (Schulman et al. 2016), over rows.

    `follows[i]` is the later row that continues row i, or -1. A row that nothing continues was cut
    off by the window's edge and has not ended, so it bootstraps on `next_values` like any other.
    """
    advantages = rewards + gamma * next_values - values
    for row in np.flatnonzero(follows >= 0)[::-1]:
        advantages[row] += gamma * lam * advantages[follows[row]]
    return advantages


class Surrogate:
    """PPO's objective (Schulman et al. 2017), summed over each choice's weighted actions.

    The lesser of the clipped and the plain term is the ratio held on one side only: below 1 + clip
    where the advantage is positive, and above 1 - clip where it is not.
    """

    def __init__(self, old: Tensor, advantages: Tensor, weights: Tensor, clip: float) -> None:
        self._old, self._worth = old, weights * advantages / len(old)
        gaining = advantages.numpy() > 0
        least, most = (math.log1p(-clip), math.log1p(clip)) if clip < 1 else (-_FAR, _WILD)
        self._least = tensor(np.where(gaining, -_FAR, least))
        self._most = tensor(np.where(gaining, most, _WILD))

    def __call__(self, log_probs: Tensor) -> Tensor:
        ratio = (log_probs - self._old).clamp(self._least, self._most).exp()
        return (self._worth * ratio).sum()


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """Half the mean squared error, over any shape."""
    return 0.5 * torch.nn.functional.mse_loss(values, targets)


def shares(log_probs: Tensor) -> Tensor:
    return log_probs.clamp(min=-_FAR).exp()


def entropy(log_probs: Tensor) -> Tensor:
    return -(shares(log_probs) * log_probs).sum() / len(log_probs)


def kl_divergence(old_log_probs: Tensor, log_probs: Tensor) -> Tensor:
    """The mean of KL(old || new)."""
    return (shares(old_log_probs) * (old_log_probs - log_probs)).sum() / len(log_probs)
