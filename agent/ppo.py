"""Proximal policy optimisation on one window's batch, for either task."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from agent import losses
from agent.arrays import Arrays, nest
from agent.batch import Batch, Task
from agent.checkpoint import initial_weights
from agent.choices import choices_of
from agent.critics.advice import Critic
from agent.critics.packages import PackageCritic
from agent.critics.states import StateCritic
from agent.critics.tiers import TierCritic
from agent.settings import Learning
from agent.trainable import Trainable

# The step size halves after this many updates, and is set back this far when the market changes.
_HALVING_AGE = 200
_AGE_AFTER_CHANGE = 20


class Statistics(NamedTuple):
    epochs: int
    value_loss: float = 0.0
    entropy: float = 0.0
    kl: float = 0.0
    clip_fraction: float = 0.0


class Ppo:
    """`state` holds everything that an update reads or writes, and is changed only in place."""

    def __init__(self, task: Task, tiers: Sequence[float], learning: Learning) -> None:
        self._learning = learning
        self._actor = Trainable(initial_weights(task, len(tiers), learning.seed))
        self._critic: Critic
        if learning.advantage == "gae":
            self._critic = StateCritic(task, learning)
        else:
            self._critic = TierCritic(tiers) if task == "surcharge" else PackageCritic(learning)
        self._age = np.zeros(1)
        self.state = {"age": self._age} | nest({"actor": self._actor.state, **self._critic.state})

    def load(self, state: Arrays) -> None:
        """Take over a stored state. A critic that it does not hold starts fresh."""
        for name in self.state.keys() & state.keys():
            self.state[name][...] = state[name]

    def update(self, batch: Batch) -> Statistics:
        """Run K epochs. An update that leaves anything non-finite is undone, and reports none."""
        before = {name: array.copy() for name, array in self.state.items()}
        with np.errstate(all="ignore"):
            statistics = self._optimise(batch)
        if all(np.isfinite(array).all() for array in self.state.values()):
            return statistics
        self.load(before)
        return Statistics(epochs=0)

    def _optimise(self, batch: Batch) -> Statistics:
        learning, actor = self._learning, self._actor
        step_size = learning.learning_rate * max(0.1, 1 / (1 + self._age.item() / _HALVING_AGE))
        choices = choices_of(batch)
        log_probs = choices.log_probs(actor.weights)
        # The ratio is taken against the learner's own policy, which may be ahead of the one that
        # acted. The critic accounts for that lag.
        old = log_probs.detach()
        advice = self._critic.advise(batch, choices, old, step_size)
        self._age[:] = min(self._age.item(), _AGE_AFTER_CHANGE) if advice.changed else self._age + 1
        if not len(old):
            # Only empty trucks: the critic had its epochs, and the policy had no choice to make.
            return Statistics(learning.epochs, advice.value_loss)

        for epoch in range(learning.epochs):
            if epoch:
                log_probs = choices.log_probs(actor.weights)
            ratio = (log_probs - old).clamp(max=10).exp()
            gain = losses.clipped_surrogate(ratio, advice.advantages, advice.weights, learning.clip)
            if advice.entropy_bonus:
                gain = gain + advice.entropy_bonus * losses.entropy(log_probs)
            actor.descend(-gain, step_size)

        with torch.no_grad():
            clipped = ((ratio - 1).abs() > learning.clip) * advice.weights
            return Statistics(
                epochs=learning.epochs,
                value_loss=advice.value_loss,
                entropy=losses.entropy(log_probs).item(),
                kl=losses.kl_divergence(old, log_probs).item(),
                clip_fraction=clipped.sum().item() / len(old),
            )
