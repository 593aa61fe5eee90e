"""The dispatch critic: what it costs to leave one more package of each kind behind.

A package with no slack costs its whole worth. Any other costs nothing if the next truck has room;
otherwise the less of leaving it once more, and of bumping the cheapest package off that truck. The
critic learns this recursion from what each next truck really found and took. One transition so
trains every cell on the same arrivals, and their luck cancels out of the comparison.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from agent import dispatch, losses
from agent.arrays import Floats, Ints
from agent.batch import DispatchBatch
from agent.choices import Choices, of_actions
from agent.critics.advice import Advice, all_actions
from agent.dispatch import LEVELS, SLACKS
from agent.network import Mlp
from agent.settings import Learning
from agent.trainable import Trainable, tensor

_NETWORK = Mlp(dispatch.FEATURES, 32, SLACKS - 1)
# The chance that a package moves down one column between two trucks.
_AGEING = (1 / np.diff(dispatch.SLACK_EDGES)[1:]).astype(np.float32)
_CHEAPER = np.tri(LEVELS, dtype=np.float32)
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
        inputs = tensor(dispatch.inputs(left, batch.rates, batch.capacity, np.float32))
        targets = self._targets(batch)
        for _ in range(epochs):
            risks = _NETWORK(self._network.weights, inputs).sigmoid()
            loss = losses.value_loss(risks.cumsum(dim=1), targets)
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
        instead = of_actions(
            (dispatch.tally(batch.baseline) > loaded)[choices.row], choices.actions
        )
        theirs = np.where(instead, gains, -np.inf).max(axis=1, keepdims=True)
        lead = gains - np.where(instead.any(axis=1, keepdims=True), theirs, 0)
        signs: Floats = np.sign(lead) * (np.abs(lead) > _TIE)
        return signs

    def _risks(self, inputs: NDArray[Any]) -> NDArray[np.float32]:
        """For each level and slack, the chance that one more package means one more is lost.

        Summed over a package's level and those below, this is the cost of leaving it.
        """
        odds = _NETWORK(self._network.state["weights"], inputs)
        risks = np.ones((*odds.shape[:-1], SLACKS), np.float32)
        risks[..., 1:] = 0.5 + 0.5 * np.tanh(odds / 2)
        return risks

    def _targets(self, batch: DispatchBatch) -> Tensor:
        loaded = dispatch.tally(batch.next_cells)
        left, capacity = batch.next_counts - loaded, batch.next_capacity
        costs = _CHEAPER @ self._risks(
            dispatch.inputs(left, batch.next_rates, capacity, np.float32)
        )
        waits = _AGEING * costs[..., :-1] + (1 - _AGEING) * costs[..., 1:]
        bumps = np.where(loaded == 0, LEVELS, costs).min(axis=(1, 2))
        full = loaded.sum(axis=(1, 2)) >= capacity
        return tensor(np.minimum(waits, (bumps * full)[:, None, None]))

    def _swap_gains(self, batch: DispatchBatch, left: Ints, choices: Choices) -> Floats:
        """The gain from loading each action's package in place of the one drawn."""
        risks = self._risks(dispatch.inputs(left, batch.rates, batch.capacity, np.float32))
        # Only a queue that holds a package of some slack can be one shorter there.
        queues = dispatch.at_least(left)
        truck, level, slack = np.nonzero(queues)
        shorter = queues[truck, level] - np.eye(SLACKS)[slack]
        rates = dispatch.at_least(batch.rates)[truck, level]
        lighter = self._risks(dispatch.features(shorter, rates, batch.capacity[truck], np.float32))
        # Totals up to each level, as [trucks, level, slack taken out, slack judged].
        eased = np.zeros((len(left), LEVELS, SLACKS, SLACKS), np.float32)
        eased[truck, level, slack] = lighter - risks[truck, level]
        eased = (_CHEAPER @ eased.reshape(len(left), LEVELS, -1)).reshape(eased.shape)
        costs = _CHEAPER @ risks

        row, choice = choices.row[:, None], np.arange(len(choices.row))
        level, slack = np.divmod(choices.actions, SLACKS)
        own_level, own_slack = (own[choice, choices.taken, None] for own in (level, slack))
        saved = costs[row, level, slack] + eased[row, level, slack, slack]
        # The drawn package goes back. Only the levels up to the swapped one's see a shorter queue.
        back = costs[row, own_level, own_slack]
        back = back + eased[row, np.minimum(level, own_level), slack, own_slack]
        gains: Floats = (
            saved - back + np.interp(batch.capacity[row], *_IMPATIENCE) * (level - own_level)
        )
        # Drawing early a package that is loaded anyway changes nothing.
        gains[left[row, level, slack] == 0] = 0
        gains[choice, choices.taken] = 0
        return gains
