"""SAC's surcharge critic: the lesser of two networks' estimates of each tier's reward."""

import torch

from agent import losses, surcharge
from agent.arrays import Floats
from agent.batch import SurchargeBatch
from agent.choices import Choices
from agent.critics.states import Standardiser, unit_rewards
from agent.settings import Learning
from agent.trainable import Trainable, tensor


class TwinCritic:
    def __init__(self, tiers: int, learning: Learning) -> None:
        self._mlp = surcharge.network(tiers)
        self._twins = [Trainable(self._mlp.initial(learning.seed + twin)) for twin in (1, 2)]
        self._rewards = Standardiser()
        first, second = self._twins
        self.state = {"first": first.state, "second": second.state, "rewards": self._rewards.state}

    def learn(self, batch: SurchargeBatch, choices: Choices, size: float, epochs: int) -> float:
        targets = tensor(self._rewards(unit_rewards(batch)))
        for twin in self._twins * epochs:
            values = self._mlp(twin.weights, choices.inputs)[choices.row, choices.taken]
            loss = losses.value_loss(values, targets)
            twin.descend(loss, size)
        return loss.item()

    @torch.no_grad()
    def values(self, batch: SurchargeBatch, choices: Choices) -> Floats:
        first, second = (self._mlp(twin.weights, choices.inputs) for twin in self._twins)
        return torch.minimum(first, second).double().numpy()
