"""Returns and losses. Tensors are [choices, actions] unless a docstring says otherwise."""

import numpy as np
import torch
from torch import Tensor

from agent.arrays import Floats, Ints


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


def clipped_surrogate(ratio: Tensor, advantages: Tensor, weights: Tensor, clip: float) -> Tensor:
    """PPO's objective (Schulman et al. 2017), summed over each choice's weighted actions."""
    gains = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    return (weights * gains).sum() / len(gains)


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """Half the mean squared error, over any shape."""
    return 0.5 * (values - targets).square().mean()


def entropy(log_probs: Tensor) -> Tensor:
    return -(log_probs.exp() * log_probs).sum() / len(log_probs)


def kl_divergence(old_log_probs: Tensor, log_probs: Tensor) -> Tensor:
    """The mean of KL(old || new)."""
    return (old_log_probs.exp() * (old_log_probs - log_probs)).sum() / len(log_probs)
