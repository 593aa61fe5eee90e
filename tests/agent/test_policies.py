from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from agent import dispatch, draws, surcharge
from agent.arrays import FormatError, pack
from agent.checkpoint import Checkpoint, Policy
from tests.helpers import warm

WARM = warm()


def keys(count):
    return draws.mix(np.arange(count, dtype=np.uint64), 7)


def test_a_zones_probabilities_do_not_depend_on_the_batch():
    conditions = np.random.default_rng(0).integers(0, 60, (500, 4)) % [60, 60, 5, 2] * 1.0
    weights = WARM.policy("surcharge").weights
    together = surcharge.rounded(surcharge.shares(weights, conditions, 4, 0.001))
    alone = np.vstack(
        [surcharge.rounded(surcharge.shares(weights, row[None], 4, 0.001)) for row in conditions]
    )
    assert (together == alone).all()
    assert together.sum(axis=1) == pytest.approx(1, abs=1e-9)
    assert together.min() >= 0.00025


def test_tiers_are_drawn_as_often_as_their_probabilities_say():
    drawn = surcharge.draw(np.tile([0.1, 0.0, 0.6, 0.3], (40_000, 1)), keys(40_000))
    assert np.bincount(drawn) / 40_000 == pytest.approx([0.1, 0, 0.6, 0.3], abs=0.01)
    assert 1 not in drawn


def test_numpy_and_torch_run_the_same_network():
    weights = WARM.policy("dispatch").weights
    inputs = np.random.default_rng(0).normal(size=(3, dispatch.LEVELS, dispatch.FEATURES))
    learned = dispatch.logits(torch.from_numpy(weights), torch.from_numpy(inputs))
    assert dispatch.logits(weights, inputs) == pytest.approx(learned.numpy())


def test_selections_come_as_often_as_their_log_probabilities_say():
    trucks = 30_000
    counts, scores = np.zeros((trucks, dispatch.CELLS), int), np.zeros((trucks, dispatch.CELLS))
    counts[:, [3, 40, 77]], scores[:, [3, 40, 77]] = [1, 2, 5], [1.0, 0.3, -0.5]
    cells, log_probs = dispatch.draw(scores, counts, np.full(trucks, 3), keys(trucks))
    stated = dict(zip(map(tuple, cells), np.exp(log_probs.sum(axis=1)), strict=True))
    assert sum(stated.values()) == pytest.approx(1)
    for selection, times in Counter(map(tuple, cells)).items():
        assert times / trucks == pytest.approx(stated[selection], abs=0.01)


@given(st.integers(0, 2**32), st.lists(st.integers(0, 12), min_size=1, max_size=5))
def test_a_draw_fills_the_truck_without_replacement_at_the_softmaxs_odds(seed, capacities):
    rng, capacity = np.random.default_rng(seed), np.array(capacities)
    counts = rng.poisson(rng.uniform(0, 0.2), (len(capacity), dispatch.CELLS))
    scores = rng.normal(0, 5, counts.shape)
    together = dispatch.draw(scores, counts, capacity, keys(len(capacity)))
    for row, left in enumerate(counts.copy()):
        cells = together.cells[row][together.cells[row] != dispatch.NONE]
        assert len(cells) == min(capacity[row], left.sum())
        own = slice(row, row + 1)
        alone = dispatch.draw(scores[own], counts[own], capacity[own], keys(len(capacity))[own])
        assert alone.cells[0].tolist() == cells.tolist()
        for cell, log_prob in zip(cells, together.log_probs[row], strict=False):
            assert left[cell] > 0
            assert log_prob == pytest.approx(
                scores[row, cell] - np.log(np.exp(scores[row]) @ (left > 0))
            )
            left[cell] -= 1


@given(st.integers(0, 2**32), st.sampled_from([1, 30, 5000]))
def test_a_dearer_package_that_is_due_as_soon_always_scores_higher(seed, flood):
    rng, shape = np.random.default_rng(seed), (1, dispatch.LEVELS, dispatch.SLACKS)
    counts = (rng.random(shape) < 0.1) * rng.integers(1, flood + 1, shape)
    rates = rng.exponential(flood, (1, dispatch.LEVELS, 2))
    weights = WARM.policy("dispatch").weights
    scores = dispatch.scores(weights, counts, rates, np.array([2])).reshape(shape[1:])
    for level, slack in np.argwhere(counts[0]):
        assert (scores[level + 1 :, : slack + 1] > scores[level, slack] + 2.99).all()


def test_a_checkpoint_and_a_policy_come_back_whole():
    again = Checkpoint.from_bytes(WARM.to_bytes())
    assert again.to_bytes() == WARM.to_bytes()
    policy = Policy.from_bytes(WARM.policy("dispatch").to_bytes())
    assert (policy.task, policy.tiers, policy.window_minutes) == ("dispatch", (0, 2, 4, 6), 15)
    assert (policy.weights == WARM.policy("dispatch").weights).all()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda raw: b"",
        lambda raw: raw[:-9],
        lambda raw: raw[:9000] + bytes([raw[9000] ^ 1]) + raw[9001:],
        lambda raw: WARM.policy("dispatch").to_bytes(),
    ],
)
def test_a_damaged_checkpoint_is_refused(spoil):
    with pytest.raises(FormatError, match="damaged"):
        Checkpoint.from_bytes(spoil(WARM.to_bytes()))


def test_a_checkpoint_from_a_newer_release_says_so():
    with pytest.raises(FormatError, match=r"format 2.*upgrade"):
        Checkpoint.from_bytes(pack("checkpoint", {"format": 2}, {}))
