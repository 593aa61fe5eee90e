"""One suite for every learner, on both tasks."""

import numpy as np
import pytest
import torch

from agent import dispatch, draws, surcharge
from agent.arrays import pack, unpack
from agent.batch import DispatchBatch, SurchargeBatch, take
from agent.dispatch import CELLS, LEVELS, NONE, SLACKS
from agent.learners.build import build
from agent.learners.steps import conjugate_gradient
from agent.settings import Learning

TIERS = (0.0, 2.0, 4.0, 6.0)
CHEAP, DEAR = 0, 8 * SLACKS
VARIANTS = [(name, {}) for name in ("ppo", "a2c", "vpg", "trpo", "sac")] + [
    ("ppo", {"advantage": "gae"})
]
SPARSE = [(name, {"dispatch_reward": "sparse"}) for name in ("ppo", "sac")]
every_learner = pytest.mark.parametrize(
    ("task", "name", "options"),
    [("surcharge", *variant) for variant in VARIANTS]
    + [("dispatch", *variant) for variant in VARIANTS + SPARSE],
    ids=str,
)


def weights(learner):
    return learner.state()["actor.weights"].astype(np.float64)


def prices(learner, window, rows=32, unit=1.0, size=20):
    """The dearest tier pays when riders are short, and the cheapest when they are not."""
    short = np.arange(rows) % 2 == 0
    conditions = np.where(short[:, None], [2.0, 1, 0, 0], [1.0, 2, 0, 0]) * np.reshape(
        size, (-1, 1)
    )
    zone = np.arange(rows, dtype=np.uint64)
    shares = surcharge.rounded(surcharge.shares(weights(learner), conditions, 4, 0.001))
    tier = surcharge.draw(shares, draws.mix(draws.mix(zone, 0), window))
    luck = draws.uniform(draws.mix(zone, 1), window)
    reward = unit * size * (np.where(short, tier, 3 - tier) + luck)
    batch = SurchargeBatch(zone, np.full(rows, 900.0 * window), reward, conditions, tier, shares)
    return batch, shares[np.arange(rows), 3 * short].mean()


def loads(learner, window, rows=32):
    """Two packages are about to expire, and the truck has room for one."""
    counts, rates = np.zeros((rows, CELLS), int), np.zeros((rows, LEVELS, 2))
    counts[:, [CHEAP, DEAR]] = 1
    counts, capacity, zone = (
        counts.reshape(rows, LEVELS, SLACKS),
        np.ones(rows, int),
        np.arange(rows, dtype=np.uint64),
    )
    scores = dispatch.logits(weights(learner), dispatch.inputs(counts, rates, capacity))
    cells, log_probs = dispatch.draw(
        scores, counts, capacity, draws.mix(draws.mix(zone, 0), window)
    )
    time, dear = np.full(rows, 900.0 * window), cells[:, 0] == DEAR
    baseline = np.full((rows, 1), CHEAP)
    reward = np.where(dear, 85.0, -35.0)
    batch = DispatchBatch(
        zone,
        time,
        reward,
        counts,
        rates,
        capacity,
        cells,
        log_probs,
        baseline,
        np.zeros(rows, dtype=np.int64),
        time + 900,
        counts,
        rates,
        capacity,
        cells,
    )
    return batch, dear.mean()


PLAY = {"surcharge": prices, "dispatch": loads}


def teach(learner, task, windows, **more):
    for window in windows:
        batch, right = PLAY[task](learner, window, **more)
        assert learner.update(batch).epochs
    return right


def stored(learner):
    return pack("state", {}, learner.state())


@every_learner
def test_learns_a_trivial_task(task, name, options):
    learner = build(name, task, TIERS, Learning(**options))
    assert PLAY[task](learner, 0)[1] < 0.7
    assert teach(learner, task, range(70)) > 0.85


@every_learner
def test_repeats_under_a_seed_and_restores_whole(task, name, options):
    straight, first, second, other = (
        build(name, task, TIERS, Learning(seed=seed, **options)) for seed in (1, 1, 1, 2)
    )
    teach(straight, task, range(8))
    teach(other, task, range(8))
    teach(first, task, range(4))
    second.load(unpack("state", stored(first))[1])
    teach(second, task, range(4, 8))
    assert stored(second) == stored(straight) != stored(other)


@every_learner
def test_one_transition_or_equal_rewards_leave_finite_weights(task, name, options):
    learner = build(name, task, TIERS, Learning(**options))
    batch, _ = PLAY[task](learner, 0, rows=10)
    for odd in (
        take(batch, slice(1)),
        batch._replace(reward=np.zeros(10)),
        batch._replace(reward=np.ones(10)),
    ):
        assert learner.update(odd).epochs
        assert np.isfinite(weights(learner)).all()


@pytest.mark.parametrize(("name", "options"), VARIANTS + SPARSE, ids=str)
def test_a_window_of_empty_trucks_is_learned_from(name, options):
    learner = build(name, "dispatch", TIERS, Learning(**options))
    batch, _ = loads(learner, 0)
    empty = batch._replace(counts=0 * batch.counts, cells=np.full_like(batch.cells, NONE))
    assert learner.update(empty).epochs == 4


@pytest.mark.parametrize(("name", "options"), VARIANTS, ids=str)
def test_an_update_that_is_not_finite_is_undone(name, options):
    learner = build(name, "surcharge", TIERS, Learning(**options))
    teach(learner, "surcharge", range(3))
    before, (batch, _) = stored(learner), prices(learner, 3)
    assert learner.update(batch._replace(reward=np.full(32, np.nan))).epochs == 0
    assert stored(learner) == before
    teach(learner, "surcharge", [4])


def test_dollars_and_cents_and_zones_of_any_size_give_the_same_preferences():
    sizes = np.repeat([2, 200], 16)
    dollars, cents = (build("ppo", "surcharge", TIERS, Learning()) for _ in range(2))
    assert teach(dollars, "surcharge", range(60), size=sizes) > 0.95
    teach(cents, "surcharge", range(60), size=sizes, unit=100.0)
    in_dollars, in_cents = (
        prices(learner, 99, size=sizes)[0].probabilities for learner in (dollars, cents)
    )
    assert in_cents == pytest.approx(in_dollars, abs=0.01)


def test_one_absurd_reward_does_not_move_the_policy():
    learner = build("ppo", "surcharge", TIERS, Learning())
    teach(learner, "surcharge", range(50))
    batch, _ = prices(learner, 50)
    batch.tier[0], batch.reward[0] = 0, 1e10
    learner.update(batch)
    assert teach(learner, "surcharge", range(51, 80)) > 0.95


def test_conjugate_gradient_solves_a_linear_system():
    matrix, target = torch.tensor([[4.0, 1, 0], [1, 3, 1], [0, 1, 2]]), torch.tensor([1.0, 2, 3])
    assert torch.allclose(matrix @ conjugate_gradient(matrix.mv, target, 10), target, atol=1e-4)


def test_trpo_keeps_within_its_bound_on_kl():
    learner = build("trpo", "surcharge", TIERS, Learning())
    moves = [learner.update(prices(learner, window)[0]).kl for window in range(10)]
    assert 0.001 < max(moves) <= 0.01
