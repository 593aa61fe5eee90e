"""What a played market or fleet comes to. Every figure here is simulated."""

from dataclasses import dataclass

import numpy as np

from agent.arrays import Floats
from simulator import economy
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


def score_market(market: Market) -> PricingScore:
    history = market.history()
    late = np.maximum(history.minutes - market.service.late_after_min, 0)
    return PricingScore(
        profit=round(float((history.revenue - history.rider_cost).sum()), 2),
        reward=round(float(history.reward(market.service).mean()), 4),
        late_minutes=round(float(late.mean()), 4),
        late_share=round(float((late > 0).mean()), 4),
    )


def regrets(market: Market) -> Floats:
    """For each slot, the expected reward given up against the best tier in the same conditions."""
    fees, lost = np.array(market.service.tiers), []
    for rows, options in market.regimes(512):
        pending, online = market.conditions[rows, :2].T
        expected = economy.expected_rewards(options, market.service, pending, online, fees)
        charged = np.searchsorted(fees, market.fee[rows])
        lost.append(expected.max(axis=1) - expected[np.arange(len(charged)), charged])
    return np.concatenate(lost)


def score_fleet(fleet: Fleet) -> DispatchScore:
    _, loaded, expired, rewards = zip(*fleet.legs(), strict=True)
    days = len(rewards) * fleet.options.truck_every_hours / 24
    return DispatchScore(
        arrived=len(fleet.packages),
        loaded=sum(loaded),
        expired=sum(expired),
        # Nobody cancels a package in the simulator.
        cancelled=0,
        waiting=len(fleet.waiting),
        on_time_rate=round(sum(loaded) / max(1, sum(loaded) + sum(expired)), 4),
        reward=round(sum(rewards), 2),
        reward_per_day=round(sum(rewards) / days, 2),
    )
