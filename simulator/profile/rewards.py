"""The service's reward, worked out from a slot log's own outcomes."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from simulator.traces import QUANTILES
from streams.rewards import surcharge_reward
from streams.settings import Service


@dataclass(frozen=True)
class Spread:
    """`deviation` is the sample standard deviation, which takes two slots."""

    count: int
    mean: float | None
    deviation: float | None
    # At QUANTILES.
    quantiles: list[float] | None


@dataclass(frozen=True)
class TierReward:
    """A `tier` of None gathers the prices that are not configured tiers."""

    tier: float | None
    reward: Spread


@dataclass(frozen=True)
class Volatility:
    rain: bool
    peak: bool
    reward: Spread


@dataclass(frozen=True)
class LoggedRewards:
    overall: Spread
    # None if no slot has both a reward and a surcharge.
    by_tier: list[TierReward] | None
    volatility: list[Volatility]


def reward_columns(service: Service) -> list[str]:
    return ["gross_revenue", "rider_cost", *(["avg_delivery_min"] if service.late_penalty else [])]


def profile_rewards(slots: pl.DataFrame, service: Service) -> LoggedRewards | None:
    """`slots` has the columns `tier` and `rain`. One with a blank outcome is left out."""
    minutes = pl.col("avg_delivery_min")
    # Without orders nothing can be late, so blank minutes hide nothing.
    idle = pl.when(pl.col("pending_orders") == 0).then(0.0)
    known = slots.with_columns(minutes.fill_null(idle)).drop_nulls(reward_columns(service))
    if known.is_empty():
        return None
    revenue, cost, taken = (
        known.select("gross_revenue", "rider_cost", minutes.fill_null(0.0)).to_numpy().T
    )
    reward = pl.Series("reward", surcharge_reward(revenue, cost, taken, service))
    known = known.select("surcharge", "tier", "rain", "is_peak").with_columns(reward)

    by_tier = [
        TierReward(fee, _spread(known.filter(tier=tier))) for tier, fee in enumerate(service.tiers)
    ]
    others = known.filter(pl.col("tier").is_null(), pl.col("surcharge").is_not_null())
    if len(others):
        by_tier.append(TierReward(None, _spread(others)))
    return LoggedRewards(
        overall=_spread(known),
        by_tier=by_tier if known["surcharge"].count() else None,
        volatility=[
            Volatility(rain, peak, _spread(known.filter(rain=rain, is_peak=peak)))
            for rain, peak in product((False, True), repeat=2)
        ],
    )


def _spread(slots: pl.DataFrame) -> Spread:
    rewards = slots["reward"].to_numpy()
    if not len(rewards):
        return Spread(0, None, None, None)
    return Spread(
        count=len(rewards),
        mean=float(rewards.mean()),
        deviation=float(rewards.std(ddof=1)) if len(rewards) > 1 else None,
        quantiles=np.quantile(rewards, QUANTILES).tolist(),
    )
