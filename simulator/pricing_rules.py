"""Simple pricing rules, played straight against a market."""

from collections.abc import Callable

import numpy as np

from agent.arrays import Floats, Ints
from simulator import economy
from simulator.market import Market

# Given a window and its zones' conditions, returns the index of each zone's tier.
PricingRule = Callable[[int, Floats], Ints]

# Where a threshold on orders per rider may lie.
_STEPS = np.exp(np.linspace(-1.5, 1.5, 121))
_MOST_TUNING_ROWS = 20_000


def fixed(tier: int) -> PricingRule:
    return lambda _, conditions: np.full(len(conditions), tier)


def oracle(market: Market) -> PricingRule:
    """The tier with the best expected reward in this window, by the market's true figures."""
    fees = np.array(market.service.tiers)

    def rule(window: int, conditions: Floats) -> Ints:
        pending, online = conditions[:, :2].T
        options = market.options_at(window)
        expected = economy.expected_rewards(options, market.service, pending, online, fees)
        best: Ints = expected.argmax(axis=1)
        return best

    return rule


def tuned_threshold(market: Market) -> PricingRule:
    """The best ladder of tiers against orders per rider, for the conditions that `market` has met.

    It is tuned with the market's true figures, which no user has, so it flatters the rule.
    """
    sample = np.random.default_rng(0).permutation(len(market.window))[:_MOST_TUNING_ROWS]
    sample.sort()
    conditions, fees = market.conditions[sample], np.array(market.service.tiers)
    earned = np.zeros((len(_STEPS) + 1, len(fees)))
    expected = market.expected_rewards(sample)
    np.add.at(earned, _step(conditions), expected)
    # The most that the steps so far can earn, if the last of them charges this tier.
    for step in range(1, len(earned)):
        earned[step] += np.maximum.accumulate(earned[step - 1])
    ladder, highest = np.zeros(len(earned), dtype=np.int64), len(fees) - 1
    for step in reversed(range(len(earned))):
        ladder[step] = highest = int(earned[step, : highest + 1].argmax())
    return lambda _, conditions: ladder[_step(conditions)]


def _step(conditions: Floats) -> Ints:
    return np.searchsorted(_STEPS, (conditions[:, 0] + 0.5) / (conditions[:, 1] + 0.5))


def simple_rules(tuned_on: Market) -> dict[str, PricingRule]:
    rules = {f"always {fee:g}": fixed(tier) for tier, fee in enumerate(tuned_on.service.tiers)}
    return rules | {"tuned threshold": tuned_threshold(tuned_on)}


def play(market: Market, rule: PricingRule) -> Market:
    fees = np.array(market.service.tiers)
    for window in market.windows:
        market.settle(window, fees[rule(window, market.open(window))])
    return market
