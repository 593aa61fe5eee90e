"""The textbook critic, for both tasks: a value for each state, and GAE for the action taken."""

import numpy as np
import torch
from torch import Tensor

from agent import dispatch, losses, surcharge
from agent.arrays import Arrays, Floats
from agent.batch import Batch, SurchargeBatch, Task
from agent.choices import Choices
from agent.critics.advice import Advice
from agent.network import Mlp
from agent.settings import Learning
from agent.trainable import Trainable, tensor

_NETWORKS = {"surcharge": Mlp(surcharge.FEATURES, 64, 1), "dispatch": Mlp(dispatch.FEATURES, 32, 1)}
_MEMORY_ROWS = 10_000
_MOST_IMPORTANCE = 2.0


class Standardiser:
    """A running mean and spread: a live window holds too few rows to have its own."""

    def __init__(self) -> None:
        self.state: Arrays = {"rows": np.zeros(1), "mean": np.zeros(1), "square": np.zeros(1)}

    def __call__(self, values: Floats) -> Floats:
        state = self.state
        if state["rows"].item() >= 100 and self._spread() > 0:
            reach = 20 * self._spread()
            values = values.clip(state["mean"] - reach, state["mean"] + reach)
        state["rows"][:] = min(state["rows"].item(), _MEMORY_ROWS) + len(values)
        share = len(values) / state["rows"].item()
        state["mean"] += share * (values.mean() - state["mean"])
        state["square"] += share * ((values**2).mean() - state["square"])
        standard: Floats = (values - state["mean"]) / (self._spread() + 1e-9)
        return standard

    def _spread(self) -> float:
        return float(np.sqrt(max((self.state["square"] - self.state["mean"] ** 2).item(), 0)))


class StateCritic:
    def __init__(self, task: Task, learning: Learning) -> None:
        self._learning = learning
        self._mlp = _NETWORKS[task]
        self._network = Trainable(self._mlp.initial(learning.seed))
        self._rewards, self._advantages = Standardiser(), Standardiser()
        self.state = {
            "value": self._network.state,
            "rewards": self._rewards.state,
            "advantages": self._advantages.state,
        }

    def advise(self, batch: Batch, choices: Choices, log_probs: Tensor, step_size: float) -> Advice:
        with torch.no_grad():
            values = self._values(choices.inputs).double().numpy()
            advantages = self._gae(batch, values)
        targets = tensor(values + advantages)
        for _ in range(self._learning.epochs):
            loss = losses.value_loss(self._values(choices.inputs), targets)
            self._network.descend(loss, step_size)
        judged = self._advantages(advantages)[choices.row]
        return taken_action(judged, choices, log_probs, self._learning.entropy, loss.item())

    def _values(self, inputs: Tensor) -> Tensor:
        """A backlog's value is the sum of its levels'."""
        return self._mlp(self._network.weights, inputs).flatten(1).sum(dim=1)

    def _gae(self, batch: Batch, values: Floats) -> Floats:
        rewards = self._rewards(unit_rewards(batch))
        follows = np.full(len(rewards), -1)
        if isinstance(batch, SurchargeBatch):
            # A price is judged on its own window: the next one's luck would drown its effect.
            return losses.gae(rewards, values, np.zeros_like(values), follows, 0, 0)
        inputs = dispatch.inputs(
            batch.next_counts, batch.next_rates, batch.next_capacity, np.float32
        )
        next_values = self._values(tensor(inputs)).double().numpy()
        linked = (batch.zone[1:] == batch.zone[:-1]) & (batch.time[1:] == batch.next_time[:-1])
        follows[:-1][linked] = np.flatnonzero(linked) + 1
        learning = self._learning
        return losses.gae(
            rewards, values, next_values, follows, learning.gamma, learning.gae_lambda
        )


class MeanReturn:
    """No critic at all, for the vanilla policy gradient: a reward against the running mean."""

    def __init__(self, learning: Learning) -> None:
        self._entropy_bonus = learning.entropy
        self._rewards = Standardiser()
        self.state = {"rewards": self._rewards.state}

    def advise(self, batch: Batch, choices: Choices, log_probs: Tensor, step_size: float) -> Advice:
        judged = self._rewards(unit_rewards(batch))[choices.row]
        return taken_action(judged, choices, log_probs, self._entropy_bonus, 0.0)


def unit_rewards(batch: Batch) -> Floats:
    """Rewards on one scale for large and small zones."""
    if isinstance(batch, SurchargeBatch):
        return batch.reward / surcharge.zone_size(batch.conditions)
    return batch.reward / np.maximum(batch.capacity, 1)


def taken_action(
    advantages: Floats, choices: Choices, log_probs: Tensor, entropy_bonus: float, loss: float
) -> Advice:
    """Advise on the drawn action alone, weighted for the updates made since it was drawn."""
    taken = torch.nn.functional.one_hot(torch.from_numpy(choices.taken), log_probs.shape[1])
    lag = (log_probs * taken).sum(dim=1) - tensor(choices.acting_log_prob)
    weights = taken * lag.exp().clamp(max=_MOST_IMPORTANCE)[:, None]
    return Advice(taken * tensor(advantages)[:, None], weights, entropy_bonus, loss)
