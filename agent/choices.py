"""A batch of either task as what a learner needs: single draws from a masked softmax."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agent import dispatch, draws, surcharge
from agent.arrays import Bools, Floats, Ints
from agent.batch import Batch, DispatchBatch, SurchargeBatch
from agent.trainable import tensor

# A truck is learned from at its last draw and at this many others, so cost ignores capacity.
_EARLIER_DRAWS = 3


@dataclass(frozen=True)
class Choices:
    # The network's inputs, one for each row of the batch.
    inputs: Tensor
    # The rest have one entry for each choice, which belongs to the batch's row `row`.
    row: Ints
    # The tier or the cell that each column stands for. Of 100 cells, most are empty and have none.
    actions: Ints
    allowed: Bools
    # A column.
    taken: Ints
    acting_log_prob: Floats
    logits: Callable[[Tensor], Tensor]

    @cached_property
    def _barred(self) -> Tensor | None:
        return None if self.allowed.all() else tensor(np.where(self.allowed, 0, -1e9))

    def log_probs(self, weights: Tensor) -> Tensor:
        logits = self.logits(weights)
        return (logits if self._barred is None else logits + self._barred).log_softmax(dim=1)


def choices_of(batch: Batch) -> Choices:
    return _tiers(batch) if isinstance(batch, SurchargeBatch) else _packages(batch)


def _tiers(batch: SurchargeBatch) -> Choices:
    inputs = tensor(surcharge.features(batch.conditions))
    network = surcharge.network(batch.probabilities.shape[1])
    row = np.arange(len(inputs))
    return Choices(
        inputs=inputs,
        row=row,
        actions=np.broadcast_to(np.arange(network.outputs), batch.probabilities.shape),
        allowed=batch.probabilities > 0,
        taken=batch.tier,
        acting_log_prob=np.log(batch.probabilities[row, batch.tier]),
        logits=lambda weights: network(weights, inputs),
    )


def _packages(batch: DispatchBatch) -> Choices:
    inputs = tensor(dispatch.inputs(batch.counts, batch.rates, batch.capacity, np.float32))
    loads = (batch.cells != dispatch.NONE).sum(axis=1)
    loaded = np.flatnonzero(loads)
    keys = draws.mix(batch.zone[loaded], batch.time[loaded].astype(np.uint64))
    shares = [draws.uniform(keys, salt) for salt in range(_EARLIER_DRAWS)]
    turn = np.concatenate(
        [loads[loaded] - 1, *((share * loads[loaded]).astype(np.int64) for share in shares)]
    )
    row = np.tile(loaded, _EARLIER_DRAWS + 1)
    counts = batch.counts.reshape(-1, dispatch.CELLS)
    width = max(1, np.count_nonzero(counts, axis=1).max())
    actions = np.argsort(counts == 0, axis=1, kind="stable")[row, :width]
    earlier = np.arange(batch.cells.shape[1]) < turn[:, None]
    gone = dispatch.tally(np.where(earlier, batch.cells[row], dispatch.NONE))
    places = row[:, None] * dispatch.CELLS + actions
    waiting = counts.take(places) > of_actions(gone, actions)
    urgent = waiting & (actions >= batch.urgent_level[row, None] * dispatch.SLACKS)
    index = torch.from_numpy(places)
    return Choices(
        inputs=inputs,
        row=row,
        actions=actions,
        allowed=np.where(urgent.any(axis=1, keepdims=True), urgent, waiting),
        taken=(actions == batch.cells[row, turn, None]).argmax(axis=1),
        acting_log_prob=batch.log_probs[row, turn],
        logits=lambda weights: dispatch.logits(weights, inputs).take(index),
    )


def of_actions(grids: NDArray[Any], actions: Ints) -> NDArray[Any]:
    """Each choice's own columns, from a grid for each choice."""
    return np.take_along_axis(grids.reshape(-1, dispatch.CELLS), actions, axis=1)
