"""What one window in one zone yields at a given surcharge. Pure functions over arrays."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from agent.arrays import Floats
from simulator.settings import MarketOptions
from streams.rewards import surcharge_reward
from streams.settings import Rewards

# Luck takes one of these equally likely values, so that an expectation is an exact, short sum.
_QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 7) for step in range(7)])
LUCK: Floats = _QUANTILES / _QUANTILES.std()
_BLOCK = 256
_APART = 2.0**24


class Trade(NamedTuple):
    """Orders and riders are amounts, not whole numbers."""

    completed: Floats
    unserved: Floats
    priced_out: Floats
    revenue: Floats
    rider_cost: Floats
    minutes: Floats

    def reward(self, rewards: Rewards) -> Floats:
        return surcharge_reward(self.revenue, self.rider_cost, self.minutes, rewards)


def extra_riders(market: MarketOptions, fee: Floats) -> Floats:
    """The share by which `fee` raises rider supply, now and in the next window together."""
    return (1 + market.rider_share * fee / market.rider_pay) ** market.supply_elasticity - 1


def trade(
    market: MarketOptions,
    pending: Floats,
    online: Floats,
    fee: Floats,
    order_luck: Floats,
    rider_luck: Floats,
) -> Trade:
    """Play one window. The arguments broadcast."""
    willing = pending * np.exp(-market.price_response * fee)
    drawn = online * (1 + (1 - market.supply_lag) * extra_riders(market, fee))
    orders = np.maximum(willing + market.noise * np.sqrt(willing) * order_luck, 0)
    riders = np.maximum(drawn + market.noise * np.sqrt(drawn) * rider_luck, 0)
    completed = np.minimum(orders, riders)
    return Trade(
        completed=completed,
        unserved=orders - completed,
        priced_out=pending - willing,
        revenue=completed * (market.order_value + fee),
        rider_cost=riders * market.rider_pay + completed * fee * market.rider_share,
        minutes=np.maximum(10, 30 + 0.8 * (orders - riders) - 1.2 * fee),
    )


def expected_rewards(
    market: MarketOptions, rewards: Rewards, pending: Floats, online: Floats, fees: Floats
) -> Floats:
    """The exact mean reward of each fee in each zone, as [zones, fees]."""
    # Orders and riders are whole numbers, so a long log holds few distinct pairs of them.
    keys = pending * _APART + online
    pairs = np.unique(keys)
    orders, riders = np.divmod(pairs[:, None, None, None], _APART)
    # Zones are the inner axis, because numpy is slow along a short one.
    means = np.empty((len(fees), len(pairs)))
    for start in range(0, len(pairs), _BLOCK):
        rows = slice(start, start + _BLOCK)
        own = orders[rows], riders[rows]
        outcomes = trade(market, *own, fees[:, None, None], LUCK[:, None], LUCK)
        means[:, rows] = outcomes.reward(rewards).mean(axis=(2, 3)).T
    return means.take(np.searchsorted(pairs, keys), axis=1).T
