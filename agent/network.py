"""A two-hidden-layer perceptron over one flat vector of weights.

The same code runs on numpy arrays, to decide, and on torch tensors, to learn, so a process that
only decides never imports torch.
"""

from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Tensor = TypeVar("Tensor", bound=Any)


class Mlp(NamedTuple):
    inputs: int
    hidden: int
    outputs: int

    def layers(self) -> list[tuple[int, int]]:
        return list(pairwise((self.inputs, self.hidden, self.hidden, self.outputs)))

    @property
    def size(self) -> int:
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in self.layers())

    @property
    def last_layer(self) -> slice:
        return slice(-(self.hidden + 1) * self.outputs, None)

    def initial(self, seed: int) -> NDArray[np.float32]:
        """Random hidden layers and a last layer of zeros, so that every output starts at zero."""
        rng = np.random.default_rng([seed, *self])
        layers = [rng.uniform(-1, 1, (i + 1) * o) / np.sqrt(i) for i, o in self.layers()]
        layers[-1][:] = 0
        return np.concatenate(layers).astype(np.float32)

    def __call__(self, weights: Tensor, inputs: Tensor) -> Tensor:
        """Each layer is as few operations as can be, as autograd's cost is mostly by the count."""
        deciding, (shapes, sizes, spans) = isinstance(weights, np.ndarray), _layout(self)
        parts = [weights[span] for span in spans] if deciding else weights.split_with_sizes(sizes)
        values = inputs.reshape(-1, self.inputs)
        for layer, shape in enumerate(shapes):
            matrix, bias = parts[2 * layer].reshape(shape), parts[2 * layer + 1]
            if deciding:
                values = (np.maximum(values, 0, out=values) if layer else values) @ matrix
                values += bias
            else:
                values = bias.addmm(values.relu_() if layer else values, matrix)
        if inputs.ndim > 2:
            values = values.reshape(*inputs.shape[:-1], self.outputs)
        outputs: Tensor = values
        return outputs


@cache
def _layout(mlp: Mlp) -> tuple[list[tuple[int, int]], list[int], list[slice]]:
    """The matrices' shapes, and then the size and place of each matrix and bias in turn."""
    shapes = mlp.layers()
    sizes = [size for fan_in, fan_out in shapes for size in (fan_in * fan_out, fan_out)]
    return shapes, sizes, [slice(*span) for span in pairwise(accumulate(sizes, initial=0))]
