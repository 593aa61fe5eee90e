"""The dispatch critic: what it costs to leave one more package of each kind behind.

A package with no slack costs its whole worth. Any other costs nothing if the next truck has room;
otherwise the less of leaving it once more, and of bumping the cheapest package off that truck. The
critic learns this recursion from what each next truck really found and took. One transition so
trains every cell on the same arrivals, and their luck cancels out of the comparison.
"""

import numpy as np
import torch
from torch import Tensor

from agent import dispatch, losses
from agent.arrays import Floats, Ints
from agent.batch import DispatchBatch
from agent.choices import Choices
from agent.critics.advice import Advice, all_actions
from agent.dispatch import CELLS, LEVELS, SLACKS
from agent.network import Mlp
from agent.settings import Learning
from agent.trainable import Trainable, tensor

_NETWORK = Mlp(dispatch.FEATURES, 32, SLACKS - 1)
# The chance that a package moves down one column between two trucks.
_AGEING = tensor(1 / np.diff(dispatch.SLACK_EDGES)[1:])
# In levels of worth.
_TEMPERATURE = 0.005
_TIE = 0.01
_HOT_STEPS = 120
# Where it costs little, the more valuable package goes first. The larger the truck, the less there
# is to gain from any other order, until the critic's own error is the greater. By capacity:
_IMPATIENCE = ((2, 20), (0.02, 0.35))
# A backlog offers dozens of poor choices at every draw, so each has to become very rare.
_FLOOR = 30.0


class PackageCritic:
    def __init__(self, learning: Learning) -> None:
        self._learning = learning
        self._network = Trainable(_NETWORK.initial(learning.seed))
        self.state = {"leaving": self._network.state}

    def advise(
        self, batch: DispatchBatch, choices: Choices, log_probs: Tensor, step_size: float
    ) -> Advice:
        loss = self.learn(batch, choices, step_size, self._learning.epochs)
        values = np.where(choices.allowed, self.values(batch, choices), -1e9)
        heat = 1 + 10 / (1 + self._network.state["steps"].item() / _HOT_STEPS)
        shortfall = (values.max(axis=1, keepdims=True) - values) / (_TEMPERATURE * heat)
        return all_actions(shortfall, choices, log_probs, loss, _FLOOR)

    def learn(self, batch: DispatchBatch, choices: Choices, size: float, epochs: int) -> float:
        left = batch.counts - dispatch.tally(batch.cells)
        inputs = tensor(dispatch.inputs(left, batch.rates, batch.capacity))
        targets = self._targets(batch)
        for _ in range(epochs):
            loss = losses.value_loss(self._risks(inputs)[..., 1:].cumsum(dim=1), targets)
            self._network.descend(loss, size)
        return loss.item()

    def values(self, batch: DispatchBatch, choices: Choices) -> Floats:
        """The gain from each swap or, for a sparse reward, only its sign against the baseline's.

        That sign takes in all that the swap leads to at later trucks, not only this load's reward.
        """
        loaded = dispatch.tally(batch.cells)
        gains = self._swap_gains(batch, batch.counts - loaded, choices)
        if self._learning.dispatch_reward == "dense":
            return gains
        # The baseline's choice is the best of the packages that it would have taken and we left.
        instead = (dispatch.tally(batch.baseline) > loaded).reshape(-1, CELLS)[choices.row]
        theirs = np.where(instead, gains, -np.inf).max(axis=1, keepdims=True)
        lead = gains - np.where(instead.any(axis=1, keepdims=True), theirs, 0)
        signs: Floats = np.sign(lead) * (np.abs(lead) > _TIE)
        return signs

    def _risks(self, inputs: Tensor) -> Tensor:
        """For each level and slack, the chance that one more package means one more is lost.

        Summed over a package's level and those below, this is the cost of leaving it.
        """
        risks = _NETWORK(self._network.weights, inputs).sigmoid()
        return torch.nn.functional.pad(risks, (1, 0), value=1.0)

    @torch.no_grad()
    def _targets(self, batch: DispatchBatch) -> Tensor:
        loaded = dispatch.tally(batch.next_cells)
        inputs = dispatch.inputs(batch.next_counts - loaded, batch.next_rates, batch.next_capacity)
        costs = self._risks(tensor(inputs)).cumsum(dim=1)
        waits = _AGEING * costs[..., :-1] + (1 - _AGEING) * costs[..., 1:]
        bumps = costs.masked_fill(torch.from_numpy(loaded == 0), LEVELS).amin(dim=(1, 2))
        full = tensor(loaded.sum(axis=(1, 2)) >= batch.next_capacity)
        return torch.minimum(waits, (bumps * full)[:, None, None])

    @torch.no_grad()
    def _swap_gains(self, batch: DispatchBatch, left: Ints, choices: Choices) -> Floats:
        """The gain from loading each cell's package in place of the one drawn: [choices, CELLS]."""
        # Variant 0 is what was left. Variant 1 + j lacks one package of slack j at every level.
        removed = np.eye(SLACKS + 1, SLACKS, -1, dtype=np.int64)[:, None, :]
        queues = np.maximum(dispatch.at_least(left)[:, None] - removed, 0)
        rates = dispatch.at_least(batch.rates)[:, None]
        risks = self._risks(
            tensor(dispatch.features(queues, rates, batch.capacity[:, None]))
        ).numpy()

        row, (level, slack) = choices.row, np.divmod(choices.taken, SLACKS)
        saved = np.einsum("tjlj->tlj", risks[:, 1:]).cumsum(axis=1)[row]
        # The drawn package goes back. Only the levels up to the swapped one's see a shorter queue.
        back = risks[row, :, :, slack] * (np.arange(LEVELS) <= level[:, None])[:, None, :]
        relief = (back[:, 1:] - back[:, :1]).cumsum(axis=2).transpose(0, 2, 1)
        gains = (saved - back[:, 0].sum(axis=1)[:, None, None] - relief).reshape(-1, CELLS)
        impatience = np.interp(batch.capacity[row], *_IMPATIENCE)[:, None]
        gains += impatience * (np.arange(CELLS) // SLACKS - level[:, None])
        # Drawing early a package that is loaded anyway changes nothing.
        gains[left[row].reshape(-1, CELLS) == 0] = 0
        gains[np.arange(len(row)), choices.taken] = 0
        result: Floats = gains.astype(np.float64)
        return result
