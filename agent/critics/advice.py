"""What every critic returns."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor

from agent.arrays import Arrays, Floats
from agent.choices import Choices
from agent.trainable import tensor

# This share of a choice's weight is spread evenly, so that rare actions keep a gradient.
_EVEN_SHARE = 0.1
_TETHER = 1.25


class Advice(NamedTuple):
    """Each is [choices, actions]. A learner ascends the sum of weights x ratio x advantages."""

    advantages: Tensor
    weights: Tensor
    entropy_bonus: float
    value_loss: float
    # Where the world no longer matches what was learned: the same advice, for another policy.
    anew: Callable[[Tensor], "Advice"] | None = None
    # Multiplies the policy's step size.
    haste: float = 1.0


class Critic(Protocol):
    state: dict[str, Arrays]

    def advise(self, batch: Any, choices: Choices, log_probs: Tensor, step_size: float) -> Advice:
        """Learn from `batch`, then judge its choices for the policy that gave `log_probs`."""


def all_actions(
    shortfall: Floats,
    choices: Choices,
    log_probs: Tensor,
    loss: float,
    floor: float,
    tethered: bool = False,
) -> Advice:
    """Advise on every allowed action, given how far each is behind the best, in temperatures.

    The entropy bonus is the `-log_probs` inside the advantage, so the policy comes to rest at
    softmax(-shortfall). An action below exp(-floor) is pushed no further. If `tethered`, one that
    sinks well below is pulled back: the clip would make its return take days.

    No term depends on the action that was drawn, so the lag between the policy that acted and the
    one that learns needs no correction.
    """
    # Actions are the first axis here, because numpy is slow along a short last one.
    logs, behind, allowed = (
        own.T.astype(np.float32, "C") for own in (log_probs.numpy(), shortfall, choices.allowed)
    )
    shares = np.exp(np.maximum(logs, -60))
    soft = -np.minimum(behind, floor) - np.maximum(logs, -floor)
    if tethered:
        soft += (-_TETHER * floor - logs).clip(0, floor)
    advantages = (soft - (shares * soft).sum(axis=0)) * allowed
    weights = (1 - _EVEN_SHARE) * shares + allowed * (_EVEN_SHARE / allowed.sum(axis=0))
    return Advice(tensor(advantages.T.copy()), tensor(weights.T.copy()), 0.0, loss)
