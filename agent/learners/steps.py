"""Three ways to follow a critic's advice."""

from collections.abc import Callable
from math import log1p

import torch
from torch import Tensor

from agent import losses
from agent.learners.on_policy import Objective
from agent.learners.protocol import Statistics, describe
from agent.settings import Learning
from agent.trainable import Trainable

_MOST_KL = 0.01
_DAMPING = 0.1
_SOLVER_STEPS = 10
_BACKTRACKS = 10


def ppo(actor: Trainable, objective: Objective, learning: Learning, size: float) -> Statistics:
    """K epochs on the clipped surrogate (Schulman et al. 2017)."""
    log_probs, gain = objective.log_probs, objective.gain(learning.clip)
    for epoch in range(learning.epochs):
        if epoch:
            log_probs = objective.choices.log_probs(actor.weights)
        actor.descend(-gain(log_probs), size)
    advice = objective.advice
    moves = log_probs.detach().numpy() - objective.log_probs.detach().numpy()
    outside = (moves > log1p(learning.clip)) | (moves < log1p(-learning.clip))
    clipped = float((outside * advice.weights.numpy()).sum()) / len(log_probs)
    return describe(learning.epochs, advice.value_loss, objective.log_probs, log_probs, clipped)


def gradient(actor: Trainable, objective: Objective, learning: Learning, size: float) -> Statistics:
    """One unclipped step: A2C (Mnih et al. 2016) with a critic, the vanilla gradient without."""
    actor.descend(-objective.gain()(objective.log_probs), size)
    log_probs = objective.choices.log_probs(actor.weights)
    return describe(1, objective.advice.value_loss, objective.log_probs, log_probs)


def trpo(actor: Trainable, objective: Objective, learning: Learning, size: float) -> Statistics:
    """The natural gradient, shortened until it gains within a bound on KL (Schulman et al. 2015).

    The bound shrinks as the other learners' step size does.
    """
    weights, old = actor.weights, objective.log_probs.detach()
    most_kl = _MOST_KL * min(1, size / learning.learning_rate) ** 2
    gain_of = objective.gain()
    gain = gain_of(objective.log_probs)
    (slope,) = torch.autograd.grad(gain, weights, retain_graph=True)
    kl = losses.kl_divergence(old, objective.log_probs)
    (kl_slope,) = torch.autograd.grad(kl, weights, create_graph=True)

    def fisher(vector: Tensor) -> Tensor:
        (product,) = torch.autograd.grad(kl_slope, weights, vector, retain_graph=True)
        return product + _DAMPING * vector

    direction = conjugate_gradient(fisher, slope, _SOLVER_STEPS)
    full = direction * (2 * most_kl / (direction @ fisher(direction) + 1e-12)).sqrt()
    with torch.no_grad():
        for halvings in range(_BACKTRACKS):
            trial = weights + full / 2**halvings
            log_probs = objective.choices.log_probs(trial)
            if losses.kl_divergence(old, log_probs) <= most_kl and gain_of(log_probs) > gain:
                weights.copy_(trial)
                return describe(1, objective.advice.value_loss, old, log_probs)
    return describe(1, objective.advice.value_loss, old, old)


def conjugate_gradient(multiply: Callable[[Tensor], Tensor], target: Tensor, steps: int) -> Tensor:
    """Solve A x = target, given only products with the positive definite A."""
    solution, residual, direction = torch.zeros_like(target), target, target
    error = residual @ residual
    for _ in range(steps):
        if error < 1e-12:
            break
        product = multiply(direction)
        length = error / (direction @ product)
        solution, residual = solution + length * direction, residual - length * product
        previous, error = error, residual @ residual
        direction = residual + error / previous * direction
    return solution
