"""Soft actor-critic for discrete actions (Haarnoja et al. 2018; Christodoulou 2019).

It is the one learner that keeps transitions: each epoch draws from a buffer of the latest. The
entropy term is in the policy's objective only, as neither critic's target depends on the policy's
spread.
"""

from typing import Any, Protocol

import numpy as np
import torch

from agent import losses
from agent.arrays import Arrays, Floats, group, nest
from agent.batch import BATCH_OF, Batch, Task, join, take
from agent.choices import Choices, choices_of
from agent.learners.protocol import Statistics, describe, overwrite, step_size
from agent.settings import Learning
from agent.trainable import Trainable, tensor

_BUFFER_ROWS = {"surcharge": 20_000, "dispatch": 1_000}
_SAMPLE_ROWS = {"surcharge": 256, "dispatch": 32}
_TARGET_ENTROPY = {"surcharge": 0.15, "dispatch": 0.4}
_TEMPERATURE_PACE = 0.02


class ActionValues(Protocol):
    state: dict[str, Arrays]

    def learn(self, batch: Any, choices: Choices, size: float, epochs: int) -> float:
        """Descend the value loss, and return it."""

    def values(self, batch: Any, choices: Choices) -> Floats:
        """[choices, actions], up to a constant in each row."""


class Sac:
    def __init__(
        self, task: Task, actor: Trainable, critic: ActionValues, learning: Learning
    ) -> None:
        self._task, self._actor, self._critic, self._learning = task, actor, critic, learning
        self._age, self._log_temperature = np.zeros(1), np.full(1, -2.0)
        self._fixed = {"age": self._age, "log_temperature": self._log_temperature}
        self._fixed |= nest({"actor": actor.state, **critic.state})
        self._buffer: Batch | None = None

    def state(self) -> Arrays:
        return self._fixed | nest({"buffer": self._buffer._asdict() if self._buffer else {}})

    def load(self, state: Arrays) -> None:
        overwrite(self._fixed, state)
        columns = group(state, "buffer")
        self._buffer = BATCH_OF[self._task](**columns) if columns else None

    def update(self, batch: Batch) -> Statistics:
        learning, task = self._learning, self._task
        kept = join([self._buffer, batch]) if self._buffer else batch
        self._buffer = kept = take(
            kept, np.argsort(kept.time, kind="stable")[-_BUFFER_ROWS[task] :]
        )
        rng = np.random.default_rng([learning.seed, int(self._age.item())])
        size = step_size(learning.learning_rate, self._age, _SAMPLE_ROWS[task])
        statistics = Statistics(learning.epochs)
        for _ in range(learning.epochs):
            sample = take(kept, rng.integers(len(kept.time), size=_SAMPLE_ROWS[task]))
            choices = choices_of(sample)
            loss = self._critic.learn(sample, choices, size, 1)
            if not len(choices.row):
                continue
            values = tensor(np.where(choices.allowed, self._critic.values(sample, choices), 0))
            log_probs = choices.log_probs(self._actor.weights)
            entropy = losses.entropy(log_probs)
            expected = (log_probs.exp() * values).sum(dim=1).mean()
            self._actor.descend(-expected - np.exp(self._log_temperature.item()) * entropy, size)
            self._log_temperature += _TEMPERATURE_PACE * (_TARGET_ENTROPY[task] - entropy.item())
            self._log_temperature.clip(-6, 2, out=self._log_temperature)
            with torch.no_grad():
                statistics = describe(
                    learning.epochs, loss, log_probs, choices.log_probs(self._actor.weights)
                )
        return statistics
