"""Finished transitions, as columns with one row each."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from agent.arrays import Floats, Ints, Keys
from agent.dispatch import NONE

Task = Literal["surcharge", "dispatch"]
TASKS: tuple[Task, ...] = ("surcharge", "dispatch")


class SurchargeBatch(NamedTuple):
    zone: Keys
    time: Floats
    reward: Floats
    conditions: Floats
    tier: Ints
    # As acted on. A tier with no probability was not allowed.
    probabilities: Floats


class DispatchBatch(NamedTuple):
    """From one truck to the zone's next. Grids are [rows, LEVELS, SLACKS], before loading."""

    zone: Keys
    time: Floats
    reward: Floats
    counts: Ints
    rates: Floats
    capacity: Ints
    cells: Ints
    log_probs: Floats
    # What the baseline rule would have loaded, where the reward is sparse.
    baseline: Ints
    # Nothing below this level was allowed while anything from it up was waiting.
    urgent_level: Ints
    next_time: Floats
    next_counts: Ints
    next_rates: Floats
    next_capacity: Ints
    next_cells: Ints


Batch = SurchargeBatch | DispatchBatch
B = TypeVar("B", bound=Batch)
BATCH_OF: dict[Task, type[Batch]] = {"surcharge": SurchargeBatch, "dispatch": DispatchBatch}

# Columns that are as wide as the longest selection, with their padding.
_PADDED = {"cells": NONE, "baseline": NONE, "next_cells": NONE, "log_probs": 0.0}


def _like(batch: B, columns: list[Any]) -> B:
    return type(batch)(*columns)


def take(batch: B, rows: NDArray[Any] | slice) -> B:
    return _like(batch, [column[rows] for column in batch])


def join(batches: Sequence[B]) -> B:
    """Concatenate batches, in an order that does not depend on how the rows were split."""
    columns = []
    for name, pieces in zip(batches[0]._fields, zip(*batches, strict=True), strict=True):
        if name in _PADDED:
            width = max(piece.shape[1] for piece in pieces)
            pieces = tuple(_widen(piece, width, _PADDED[name]) for piece in pieces)
        columns.append(np.concatenate(pieces))
    whole = _like(batches[0], columns)
    return take(whole, np.lexsort((whole.time, whole.zone)))


def _widen(column: NDArray[Any], width: int, fill: float) -> NDArray[Any]:
    missing = width - column.shape[1]
    return np.pad(column, ((0, 0), (0, missing)), constant_values=fill) if missing else column


def pad(rows: Sequence[Any], fill: float) -> NDArray[Any]:
    """Stack rows of unequal length."""
    lengths = np.array([len(row) for row in rows])
    out = np.full((len(rows), max(1, lengths.max())), fill)
    out[np.arange(out.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return out
