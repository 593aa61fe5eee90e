"""What the engine asks of a learner, and the parts that every learner has."""

from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agent import losses
from agent.arrays import Arrays
from agent.batch import Batch

# The step size halves after this many updates.
_HALVING_AGE = 200
_FULL_BATCH = 32


class Statistics(NamedTuple):
    epochs: int
    value_loss: float = 0.0
    entropy: float = 0.0
    kl: float = 0.0
    clip_fraction: float = 0.0


class Learner(Protocol):
    def update(self, batch: Batch) -> Statistics: ...

    def state(self) -> Arrays:
        """Everything that an update reads or writes. The next update may change it in place."""

    def load(self, state: Arrays) -> None:
        """Take over a stored state. A part that it does not hold stays as it is."""


class Undoing:
    """Wraps a learner. An update that leaves anything non-finite is undone, and has no epochs."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    def state(self) -> Arrays:
        return self._learner.state()

    def load(self, state: Arrays) -> None:
        self._learner.load(state)

    def update(self, batch: Batch) -> Statistics:
        before = {name: array.copy() for name, array in self.state().items()}
        with np.errstate(all="ignore"):
            statistics = self._learner.update(batch)
        results = [*self.state().values(), np.array(statistics)]
        if all(np.isfinite(array).all() for array in results):
            return statistics
        self.load(before)
        return Statistics(epochs=0)


def overwrite(own: Arrays, state: Arrays) -> None:
    for name in own.keys() & state.keys():
        own[name][...] = state[name]


def step_size(learning_rate: float, age: NDArray[np.float64], rows: int) -> float:
    """Return the step for a batch, and add the batch to `age`, which counts full batches.

    The step follows the batch's share of all that was seen, so that a few noisy rows do not undo
    long training. It never falls to nothing.
    """
    weight = min(1, rows / _FULL_BATCH)
    size = max(0.1 * weight**2, weight / (weight + float(age.item()) / _HALVING_AGE))
    age += weight
    return learning_rate * size


@torch.no_grad()
def describe(
    epochs: int, value_loss: float, old: Tensor, new: Tensor, clipped: float = 0.0
) -> Statistics:
    entropy, kl = losses.entropy(new).item(), losses.kl_divergence(old, new).item()
    return Statistics(epochs, value_loss, entropy, kl, clipped)
