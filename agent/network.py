"""A two-hidden-layer perceptron over one flat vector of weights.

The same code runs on numpy arrays, to decide, and on torch tensors, to learn, so a process that
only decides never imports torch.
"""

from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Tensor = TypeVar("Tensor", bound=Any)


class Mlp(NamedTuple):
    inputs: int
    hidden: int
    outputs: int

    def _layers(self) -> list[tuple[int, int]]:
        return list(pairwise((self.inputs, self.hidden, self.hidden, self.outputs)))

    @property
    def size(self) -> int:
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in self._layers())

    @property
    def last_layer(self) -> slice:
        return slice(-(self.hidden + 1) * self.outputs, None)

    def initial(self, seed: int) -> NDArray[np.float32]:
        """Random hidden layers and a last layer of zeros, so that every output starts at zero."""
        rng = np.random.default_rng([seed, *self])
        layers = [rng.uniform(-1, 1, (i + 1) * o) / np.sqrt(i) for i, o in self._layers()]
        layers[-1][:] = 0
        return np.concatenate(layers).astype(np.float32)

    def __call__(self, weights: Tensor, inputs: Tensor) -> Tensor:
        values = inputs.reshape(-1, self.inputs)
        start = 0
        for fan_in, fan_out in self._layers():
            if start:
                values = np.maximum(values, 0) if isinstance(values, np.ndarray) else values.relu()
            bias = start + fan_in * fan_out
            values = values @ weights[start:bias].reshape(fan_in, fan_out)
            values += weights[bias : bias + fan_out]
            start = bias + fan_out
        outputs: Tensor = values.reshape(*inputs.shape[:-1], self.outputs)
        return outputs
