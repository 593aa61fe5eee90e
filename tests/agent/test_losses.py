import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from agent import losses
from agent.trainable import Trainable


def test_a_windows_edge_bootstraps_and_nothing_flows_between_zones():
    # Rows 0 and 2 are one zone, and row 1 another.
    rewards, values = np.array([1.0, 1.0, 1.0]), np.zeros(3)
    advantages = losses.gae(rewards, values, np.array([0.0, 10, 50]), np.array([2, -1, -1]), 0.9, 1)
    assert advantages == pytest.approx([1 + 0.9 * 46, 10, 46])


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(-9, 9)), min_size=2, max_size=9))
def test_gae_at_lambda_one_is_the_return_less_the_value(steps):
    rewards, values = np.array(steps).T
    rewards, count = rewards[:-1], len(steps) - 1
    follows = np.append(np.arange(1, count), -1)
    advantages = losses.gae(rewards, values[:-1], values[1:], follows, 0.9, 1.0)
    whole = rewards @ 0.9 ** np.arange(count) + 0.9**count * values[-1]
    assert advantages[0] == pytest.approx(whole - values[0], abs=1e-9)


@pytest.mark.parametrize(
    ("ratio", "advantage", "slope"),
    [(1.1, 1, 1), (1.3, 1, 0), (0.7, 1, 1), (0.7, -1, 0), (1.3, -1, -1)],
)
def test_the_clip_stops_only_moves_that_have_gone_far_enough(ratio, advantage, slope):
    ratio, one = torch.tensor([[ratio]], requires_grad=True), torch.ones(1, 1)
    losses.Surrogate(0 * one, advantage * one, one, 0.2)(ratio.log()).backward()
    assert ratio.grad.item() == pytest.approx(slope)


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(-9, 9)), min_size=1, max_size=9))
def test_the_surrogate_is_the_papers(pairs):
    moves, advantages = torch.tensor(pairs).T[:, :, None]
    ours = losses.Surrogate(0 * moves, advantages, torch.ones_like(moves), 0.2)(moves)
    ratio = moves.exp()
    theirs = torch.minimum(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
    assert ours.item() == pytest.approx(theirs.item(), abs=1e-3)


def test_entropy_and_kl_of_known_distributions():
    even, skewed = torch.tensor([[0.5, 0.5]]).log(), torch.tensor([[0.25, 0.75]]).log()
    assert losses.entropy(even).item() == pytest.approx(np.log(2))
    assert losses.kl_divergence(even, skewed).item() == pytest.approx(0.5 * np.log(4 / 3))


def test_our_adam_takes_the_steps_that_torchs_does():
    start = np.array([1, -2, 3], dtype=np.float32)
    ours, theirs = Trainable(start.copy()), torch.tensor(start, requires_grad=True)
    optimiser = torch.optim.Adam([theirs], lr=0.1, betas=(0.9, 0.99))
    for _ in range(20):
        ours.descend((ours.weights**4).sum(), 0.1)
        optimiser.zero_grad()
        (theirs**4).sum().backward()
        optimiser.step()
    assert ours.state["weights"] == pytest.approx(theirs.detach().numpy(), abs=1e-5)
