"""The dispatch policy: a backlog in, an ordered selection out.

A backlog of any size is a grid of counts, [LEVELS, SLACKS]: by what a package is worth, and by how
many later departures it could still take. The policy scores each cell. A selection is drawn one
package at a time, each from the softmax of the scores over the cells that are not yet empty.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent import draws
from agent.arrays import Floats, Ints, Keys
from agent.network import Mlp, Tensor

LEVELS = 10
# Column j holds slacks from SLACK_EDGES[j] up to the next edge. The last column is open-ended.
SLACK_EDGES = np.array([0, 1, 2, 3, 4, 5, 6, 8, 16, 48, 96])
SLACKS = len(SLACK_EDGES) - 1
CELLS = LEVELS * SLACKS
# Arrivals per departure are averaged at a fast and a slow pace.
RATE_PACES = np.array([0.3, 0.03])
FEATURES = SLACKS + 11
NETWORK = Mlp(FEATURES, 32, SLACKS)
NONE = -1

_LATER_TRUCKS = SLACK_EDGES[1:, None] - 1
_SOONER, _DEARER = np.tri(SLACKS), np.tri(LEVELS).T.copy()
_SCORE_SCALE = 10.0
# By how much: 3 for each level more, and 1 for each column sooner.
_MARGINS = 3.0 * np.arange(LEVELS)[:, None] - np.arange(SLACKS)


class Selection(NamedTuple):
    """Both are [trucks, draws], padded with `NONE` and zero."""

    cells: Ints
    log_probs: Floats


def at_least(by_level: NDArray[Any]) -> NDArray[Any]:
    """Turn [trucks, LEVELS, n] into totals over each level and those above it."""
    totals: NDArray[Any] = _DEARER @ by_level.astype(np.float64)
    return totals


def features(
    queues: NDArray[Any], rates: Floats, capacity: Ints, dtype: type = np.float64
) -> NDArray[Any]:
    """Describe queues, [rows, SLACKS], in truckloads, as [rows, FEATURES].

    `queues` and `rates` come from `at_least`: a package competes only with those worth as much.
    Inside, rows are the last axis, because numpy is slow along a short one.
    """
    places: NDArray[Any] = np.maximum(capacity, 1).astype(dtype)
    later: NDArray[Any] = _LATER_TRUCKS.astype(dtype)
    due = _SOONER.astype(dtype) @ queues.T.astype(dtype) / places
    overflow = (due - later)[1:]
    worst = overflow.max(axis=0)
    out: NDArray[Any] = np.empty((FEATURES, len(places)), dtype)
    out[:SLACKS] = np.log(1 + np.minimum(due / np.maximum(later, 1), 20)) * 2 - 1
    out[SLACKS : SLACKS + 6] = np.tanh(overflow[:6] / 2)
    out[-5] = np.tanh(worst / 2)
    out[-4] = np.log(1 + worst.clip(0, 50))
    out[-3:-1] = np.log(1 + np.minimum(rates.T.astype(dtype, "C") / places, 20)) * 2 - 1
    out[-1] = 1 / np.sqrt(places)
    return out.T


def inputs(counts: Ints, rates: Floats, capacity: Ints, dtype: type = np.float64) -> NDArray[Any]:
    """`features` of whole backlogs, as [trucks, LEVELS, FEATURES]."""
    queues, paces = (at_least(own).reshape(len(own) * LEVELS, -1) for own in (counts, rates))
    return features(queues, paces, capacity.repeat(LEVELS), dtype).reshape(-1, LEVELS, FEATURES)


def logits(weights: Tensor, described: Tensor) -> Tensor:
    """Score the cells, as [trucks, CELLS]. Each level adds its term to those below it."""
    scores: Tensor = NETWORK(weights, described).cumsum(1).reshape(-1, CELLS) * _SCORE_SCALE
    return scores


def scores(weights: Floats, counts: Ints, rates: Floats, capacity: Ints) -> Floats:
    """`logits` for backlogs, less the last bits, which vary with the size of the batch.

    A package that is worth as much as another and due as soon is never the worse one to load. So
    whatever the network makes of an unfamiliar backlog, its cell is lifted above the other's.
    """
    learned = logits(weights, inputs(counts, rates, capacity)).reshape(counts.shape)
    bars = np.maximum.accumulate(np.where(counts > 0, learned - _MARGINS, -1e6), axis=1)
    bars = np.maximum.accumulate(bars[..., ::-1], axis=2)[..., ::-1]
    lifted: Floats = (bars + _MARGINS).reshape(-1, CELLS).round(4)
    return lifted


def put_first(cell_scores: Floats, counts: Ints, level: int) -> Floats:
    """Lower the cells below `level` so far that none is drawn while a higher one is left."""
    if not level:
        return cell_scores
    urgent, waiting = np.arange(CELLS) // SLACKS >= level, counts.reshape(-1, CELLS) > 0
    first, later = (
        (cell_scores - np.where(waiting & side, cell_scores, -1e9).max(axis=1, keepdims=True)).clip(
            -250, 0
        )
        for side in (urgent, ~urgent)
    )
    ordered: Floats = np.where(urgent, first, later - 320)
    return ordered


def draw(cell_scores: Floats, counts: Ints, capacity: Ints, keys: Keys) -> Selection:
    """Fill each truck without replacement, and return each draw's exact log-probability.

    Each cell releases its packages as a Poisson process at the rate exp(score), and the truck takes
    the first to come. That is the same distribution as drawing in turn, at the cost of one sort.
    """
    counts = counts.reshape(-1, CELLS)
    top = np.where(counts > 0, cell_scores, -1e9).max(axis=1, keepdims=True)
    cell_scores = (cell_scores - top).clip(-600, 0)

    # One entrant for each package that could be among the first.
    truck, cell = np.nonzero(counts)
    entered = np.minimum(counts[truck, cell], capacity[truck])
    first = np.repeat(entered.cumsum() - entered, entered)
    truck, cell = np.repeat(truck, entered), np.repeat(cell, entered)
    place = np.arange(len(cell)) - first
    luck = draws.uniform(keys[truck], (place * CELLS + cell + 1).astype(np.uint64))
    # Whole numbers, so that a running sum does not depend on the other trucks in the batch.
    gaps = (-np.log(luck) * 2.0**32).astype(np.int64) + 1
    elapsed = gaps.cumsum()
    arrival = np.log(elapsed - (elapsed - gaps)[first]) - cell_scores[truck, cell]

    order = np.lexsort((arrival, truck))
    turn = np.arange(len(order)) - np.searchsorted(truck, truck)
    fits = turn < capacity[truck]
    truck, turn, cell, place = truck[fits], turn[fits], cell[order[fits]], place[order[fits]]

    shape = (len(counts), int(turn.max(initial=-1)) + 1)
    cells, log_probs, emptied = np.full(shape, NONE), np.zeros(shape), np.zeros(shape)
    cells[truck, turn] = cell
    # A draw competes with the cells that outlast the truck, and with those that it empties later.
    odds = np.exp(cell_scores) * (counts > 0)
    last = place == counts[truck, cell] - 1
    emptied[truck[last], turn[last]] = odds[truck[last], cell[last]]
    odds[truck[last], cell[last]] = 0
    rivals = odds.sum(axis=1, keepdims=True) + emptied[:, ::-1].cumsum(axis=1)[:, ::-1]
    log_probs[truck, turn] = cell_scores[truck, cell] - np.log(rivals[truck, turn])
    return Selection(cells, log_probs)


def tally(cells: Ints) -> Ints:
    """Count padded rows of cells into grids, as [trucks, LEVELS, SLACKS]."""
    truck, turn = np.nonzero(cells != NONE)
    flat = np.bincount(truck * CELLS + cells[truck, turn], minlength=len(cells) * CELLS)
    return flat.reshape(-1, LEVELS, SLACKS)
