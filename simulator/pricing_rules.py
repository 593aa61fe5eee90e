"""Simple pricing rules, played straight against a market."""

from collections.abc import Callable

import numpy as np

from agent.arrays import Floats, Ints
from simulator.market import Market

# Given a window and its zones' conditions, returns the index of each zone's tier.
PricingRule = Callable[[int, Floats], Ints]


def fixed(tier: int) -> PricingRule:
    return lambda _, conditions: np.full(len(conditions), tier)


def play(market: Market, rule: PricingRule) -> Market:
    fees = np.array(market.service.tiers)
    for window in market.windows:
        market.settle(window, fees[rule(window, market.open(window))])
    return market
