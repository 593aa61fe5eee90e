"""What a played market or fleet comes to. Every figure here is simulated."""

from dataclasses import dataclass

import numpy as np

from agent.arrays import Floats
from simulator.economy import Trade
from simulator.fleet import Fleet
from simulator.market import Market


@dataclass(frozen=True)
class PricingScore:
    """`profit` is revenue less rider cost, in all. The others are means over slots."""

    profit: float
    reward: float
    late_minutes: float
    late_share: float


@dataclass(frozen=True)
class DispatchScore:
    """`on_time_rate` is the share that was loaded of the packages that were loaded or expired."""

    arrived: int
    loaded: int
    expired: int
    cancelled: int
    waiting: int
    on_time_rate: float
    reward: float
    reward_per_day: float


def score_market(market: Market, history: Trade) -> PricingScore:
    late = np.maximum(history.minutes - market.service.late_after_min, 0)
    return PricingScore(
        profit=round(float((history.revenue - history.rider_cost).sum()), 2),
        reward=round(float(history.reward(market.service).mean()), 4),
        late_minutes=round(float(late.mean()), 4),
        late_share=round(float((late > 0).mean()), 4),
    )


def regrets(market: Market) -> Floats:
    """For each slot, the expected reward given up against the best tier in the same conditions."""
    rows = np.arange(len(market.fee))
    expected = market.expected_rewards(rows)
    lost: Floats = expected.max(axis=1) - expected[rows, market.tier]
    # A rule or a control may charge any amount.
    others = np.flatnonzero(~np.isin(market.fee, market.service.tiers))
    for fee in np.unique(market.fee[others]):
        own = others[market.fee[others] == fee]
        lost[own] = expected[own].max(axis=1) - market.expected_rewards(own, [fee])[:, 0]
    return lost


def score_fleet(fleet: Fleet) -> DispatchScore:
    _, loaded, expired, rewards = zip(*fleet.legs(), strict=True)
    return DispatchScore(
        arrived=len(fleet.packages),
        loaded=sum(loaded),
        expired=sum(expired),
        # Nobody cancels a package in the simulator.
        cancelled=0,
        waiting=len(fleet.waiting),
        on_time_rate=round(sum(loaded) / max(1, sum(loaded) + sum(expired)), 4),
        reward=round(sum(rewards), 2),
        reward_per_day=round(sum(rewards) / fleet.days, 2),
    )
