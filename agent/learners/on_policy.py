"""A learner that sees each batch once: a critic advises, and a step follows the advice."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import Tensor

from agent import surcharge
from agent.arrays import Arrays, nest
from agent.batch import Batch
from agent.choices import Choices, choices_of
from agent.critics.advice import Advice, Critic
from agent.learners.protocol import Statistics, overwrite, step_size
from agent.losses import Surrogate, entropy
from agent.settings import Learning
from agent.trainable import Trainable

# When the market changes, the step size is set back to this age.
_AGE_AFTER_CHANGE = 20


class Objective(NamedTuple):
    """`log_probs` is the learner's own policy before the step, which may be ahead of the one that
    acted. Ratios are taken against it, and the advice accounts for the lag.
    """

    choices: Choices
    advice: Advice
    log_probs: Tensor

    def gain(self, clip: float = np.inf) -> Callable[[Tensor], Tensor]:
        """What to ascend, as a function of the new log-probabilities."""
        advice = self.advice
        surrogate = Surrogate(self.log_probs.detach(), advice.advantages, advice.weights, clip)
        if not advice.entropy_bonus:
            return surrogate
        return lambda log_probs: surrogate(log_probs) + advice.entropy_bonus * entropy(log_probs)


Step = Callable[[Trainable, Objective, Learning, float], Statistics]


class OnPolicy:
    def __init__(self, actor: Trainable, critic: Critic, step: Step, learning: Learning) -> None:
        self._actor, self._critic, self._step, self._learning = actor, critic, step, learning
        self._age = np.zeros(1)
        self._state = {"age": self._age} | nest({"actor": actor.state, **critic.state})

    def state(self) -> Arrays:
        return self._state

    def load(self, state: Arrays) -> None:
        overwrite(self._state, state)

    def update(self, batch: Batch) -> Statistics:
        size = step_size(self._learning.learning_rate, self._age, len(batch.reward))
        choices = choices_of(batch)
        log_probs = choices.log_probs(self._actor.weights)
        advice = self._critic.advise(batch, choices, log_probs.detach(), size)
        if advice.anew:
            # A policy that is sure of the wrong tier would take many clipped steps to let go of it.
            self._age[:] = min(self._age.item(), _AGE_AFTER_CHANGE)
            self._actor.loosen(surcharge.network(log_probs.shape[1]).last_layer)
            log_probs = choices.log_probs(self._actor.weights)
            advice = advice.anew(log_probs.detach())
        if not len(log_probs):
            # Only empty trucks: the critic had its epochs, and the policy had no choice to make.
            return Statistics(self._learning.epochs, advice.value_loss)
        return self._step(
            self._actor, Objective(choices, advice, log_probs), self._learning, size * advice.haste
        )
