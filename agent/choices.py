"""A batch of either task as what a learner needs: single draws from a masked softmax."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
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
    allowed: Bools
    taken: Ints
    acting_log_prob: Floats
    logits: Callable[[Tensor], Tensor]

    def log_probs(self, weights: Tensor) -> Tensor:
        barred = torch.from_numpy(~self.allowed)
        return self.logits(weights).masked_fill(barred, -1e9).log_softmax(dim=1)


def choices_of(batch: Batch) -> Choices:
    return _tiers(batch) if isinstance(batch, SurchargeBatch) else _packages(batch)


def _tiers(batch: SurchargeBatch) -> Choices:
    inputs = tensor(surcharge.features(batch.conditions))
    network = surcharge.network(batch.probabilities.shape[1])
    row = np.arange(len(inputs))
    return Choices(
        inputs=inputs,
        row=row,
        allowed=batch.probabilities > 0,
        taken=batch.tier,
        acting_log_prob=np.log(batch.probabilities[row, batch.tier]),
        logits=lambda weights: network(weights, inputs),
    )


def _packages(batch: DispatchBatch) -> Choices:
    inputs = tensor(dispatch.inputs(batch.counts, batch.rates, batch.capacity))
    loads = (batch.cells != dispatch.NONE).sum(axis=1)
    loaded = np.flatnonzero(loads)
    keys = draws.mix(batch.zone[loaded], batch.time[loaded].astype(np.uint64))
    shares = [draws.uniform(keys, salt) for salt in range(_EARLIER_DRAWS)]
    turn = np.concatenate(
        [loads[loaded] - 1, *((share * loads[loaded]).astype(np.int64) for share in shares)]
    )
    row = np.tile(loaded, _EARLIER_DRAWS + 1)
    earlier = np.arange(batch.cells.shape[1]) < turn[:, None]
    left = batch.counts[row] - dispatch.tally(np.where(earlier, batch.cells[row], dispatch.NONE))
    waiting = left.reshape(-1, dispatch.CELLS) > 0
    urgent = waiting & (
        np.arange(dispatch.CELLS) // dispatch.SLACKS >= batch.urgent_level[row, None]
    )
    index = torch.from_numpy(row)
    return Choices(
        inputs=inputs,
        row=row,
        allowed=np.where(urgent.any(axis=1, keepdims=True), urgent, waiting),
        taken=batch.cells[row, turn],
        acting_log_prob=batch.log_probs[row, turn],
        logits=lambda weights: dispatch.logits(weights, inputs).index_select(0, index),
    )
