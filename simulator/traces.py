"""A played market or fleet, reduced to what a chart needs. The size does not grow with the log."""

from dataclasses import dataclass

import numpy as np

from agent.arrays import Floats
from simulator.economy import Trade
from simulator.fleet import Fleet
from simulator.market import Market
from simulator.scores import PricingScore, regrets, score_market

_MOST_PERIODS = 120
_MAP_STEPS = 24
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class PricingTrace:
    tiers: tuple[float, ...]
    # The start of each period in epoch seconds, and its mean reward and regret for a slot.
    times: list[int]
    rewards: list[float]
    regrets: list[float]
    # Of single slots' rewards, at QUANTILES.
    reward_quantiles: list[float]
    tier_shares: list[float]
    # Of a zone's consecutive windows, the share whose prices are two tiers or more apart.
    jump_share: float
    orders_completed: float
    short_of_riders_share: float
    customers_lost_to_price: float
    # The mean surcharge, or None, as [step of orders][step of riders]. A step is `map_step` wide.
    map_step: int
    tier_map: list[list[float | None]]


@dataclass(frozen=True)
class DispatchTrace:
    # Each day on which a truck left, in epoch seconds, with its reward and its on-time counts.
    days: list[int]
    rewards: list[float]
    loaded: list[int]
    expired: list[int]


def _means(firsts: list[int], values: Floats) -> list[float]:
    sizes = np.diff(firsts, append=len(values))
    means: list[float] = (np.add.reduceat(values, firsts) / sizes).round(4).tolist()
    return means


def judge_market(market: Market) -> tuple[PricingScore, float, PricingTrace]:
    """Its score, its mean regret for a slot, and its trace."""
    history, lost = market.history(), regrets(market)
    return score_market(market, history), float(lost.mean()), _trace(market, history, lost)


def _trace(market: Market, history: Trade, lost: Floats) -> PricingTrace:
    service = market.service
    rewards, tier = history.reward(service), market.tier
    spans, each = list(market.windows.values()), -(-len(market.windows) // _MOST_PERIODS)
    firsts = [span.start for span in spans[::each]]

    # Each zone's last window and tier.
    last_window, last_tier = np.zeros((2, len(market.zone_ids)), dtype=np.int64)
    neighbours = jumps = 0
    for window, rows in market.windows.items():
        zones = market.zone[rows]
        next_door = last_window[zones] == window - service.window_s
        neighbours += int(next_door.sum())
        jumps += int((np.abs(tier[rows] - last_tier[zones])[next_door] >= 2).sum())
        last_window[zones], last_tier[zones] = window, tier[rows]

    amounts = market.conditions[:, :2].astype(np.int32)
    step = int(np.quantile(amounts, 0.995)) // _MAP_STEPS + 1
    orders, riders = np.minimum(amounts // step, _MAP_STEPS - 1).T
    cell = orders * _MAP_STEPS + riders
    slots = np.bincount(cell, minlength=_MAP_STEPS**2)
    fees = np.bincount(cell, market.fee, _MAP_STEPS**2) / np.maximum(slots, 1)
    tier_map = np.where(slots, fees.round(2).astype(object), np.array(None)).reshape(_MAP_STEPS, -1)
    return PricingTrace(
        tiers=service.tiers,
        times=market.window[firsts].tolist(),
        rewards=_means(firsts, rewards),
        regrets=_means(firsts, lost),
        reward_quantiles=np.quantile(rewards, QUANTILES).round(2).tolist(),
        tier_shares=(np.bincount(tier, minlength=len(service.tiers)) / len(tier)).tolist(),
        jump_share=float(jumps / max(1, neighbours)),
        orders_completed=float(history.completed.sum()),
        short_of_riders_share=float((history.unserved >= 0.5).mean()),
        customers_lost_to_price=float(history.priced_out.sum()),
        map_step=step,
        tier_map=tier_map.tolist(),
    )


def trace_fleet(fleet: Fleet) -> DispatchTrace:
    times, loaded, expired, rewards = zip(*fleet.legs(), strict=True)
    # Days run from the first departure, so that a daily truck has one each whatever the time zone.
    elapsed = np.array([(time - times[0]).total_seconds() for time in times])
    days, day = np.unique(
        (elapsed + 3600 * (fleet.options.truck_every_hours >= 24)) // 86_400, return_inverse=True
    )
    return DispatchTrace(
        days=(times[0].timestamp() + days * 86_400).astype(int).tolist(),
        rewards=np.bincount(day, rewards).round(2).tolist(),
        loaded=np.bincount(day, loaded).astype(int).tolist(),
        expired=np.bincount(day, expired).astype(int).tolist(),
    )
