"""A network's weights with their Adam moments, held as arrays so that a checkpoint is a copy."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agent.arrays import Arrays

_BETAS = (0.9, 0.99)


def tensor(array: NDArray[Any]) -> Tensor:
    return torch.from_numpy(np.asarray(array, dtype=np.float32))


class Trainable:
    """`state` is only ever changed in place: `weights` shares its memory."""

    def __init__(self, initial: NDArray[np.float32]) -> None:
        self.state: Arrays = {
            "weights": initial,
            "mean": np.zeros_like(initial),
            "square": np.zeros_like(initial),
            "steps": np.zeros(1),
        }
        self.weights = torch.from_numpy(initial).requires_grad_()

    def loosen(self, part: slice) -> None:
        """Shrink some of the weights to a tenth, and start Adam over."""
        self.state["weights"][part] *= 0.1
        for name in ("mean", "square", "steps"):
            self.state[name][:] = 0

    def descend(self, loss: Tensor, step_size: float) -> None:
        """Take one Adam step (Kingma and Ba 2015) down `loss`."""
        gradient = torch.autograd.grad(loss, self.weights)[0].numpy()
        weights, mean, square, steps = self.state.values()
        steps[0] = step = steps.item() + 1
        mean += (1 - _BETAS[0]) * (gradient - mean)
        square += (1 - _BETAS[1]) * (gradient * gradient - square)
        spread = np.sqrt(square / (1 - _BETAS[1] ** step)) + 1e-8
        weights -= step_size / (1 - _BETAS[0] ** step) * mean / spread
