"""Guardrails on prices, as masks over the tiers.

In a conflict the cap wins, then the floor, then the step. One that would leave no tier leaves the
tier that comes nearest to meeting it.
"""

from collections.abc import Sequence

import numpy as np

from agent.arrays import Bools, Floats
from streams.controls import Guard

_SLACK = 1e-9


def masks(
    tiers: Sequence[float],
    guards: Sequence[Guard],
    previous: Sequence[float | None],
    step: float | None,
) -> dict[str, Bools]:
    """What is left, as [rows, tiers], after each guardrail in turn."""
    fees = np.array(tiers)
    # None becomes NaN, which breaks no bound.
    cap, floor, last = np.array(
        [[g.cap for g in guards], [g.floor for g in guards], previous], dtype=np.float64
    )[:, :, None]
    breaches = {
        "cap": fees - cap,
        "floor": floor - fees,
        "step": np.abs(fees - last) - (np.inf if step is None else step + _SLACK),
    }
    allowed, left = np.ones((len(guards), len(fees)), dtype=bool), {}
    for name, breach in breaches.items():
        breach = np.where(allowed, np.fmax(breach, 0), np.inf)
        left[name] = allowed = breach == breach.min(axis=1, keepdims=True)
    return left


def held(
    price: float, tiers: Sequence[float], guard: Guard, previous: float | None, step: float | None
) -> float:
    """`price` if it breaks no guardrail, or else the nearest tier that is allowed."""
    cap = np.inf if guard.cap is None else guard.cap
    near = previous is None or step is None or abs(price - previous) <= step + _SLACK
    if near and (guard.floor or 0) <= price <= cap:
        return price
    allowed = masks(tiers, [guard], [previous], step)["step"][0]
    return min(
        cap, tiers[int(np.where(allowed, np.abs(np.subtract(tiers, price)), np.inf).argmin())]
    )


def limit_exploring(shares: Floats, most: float) -> Floats:
    """Leave at most `most` of each row's probability on the tiers besides its likeliest."""
    row, best = np.arange(len(shares)), shares.argmax(axis=1)
    others = 1 - shares[row, best]
    kept = np.minimum(1, most / np.maximum(others, _SLACK))
    limited: Floats = shares * kept[:, None]
    limited[row, best] = 1 - others * kept
    return limited
