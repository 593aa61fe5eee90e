"""The two rewards. Each takes numbers or arrays."""

from typing import TypeVar

from agent.arrays import Floats
from streams.settings import Rewards

Amount = TypeVar("Amount", float, Floats)


def surcharge_reward(
    revenue: Amount, rider_cost: Amount, minutes: Amount, weights: Rewards
) -> Amount:
    """Revenue, less the riders' cost, less a penalty for each late minute."""
    late = minutes - weights.late_after_min
    return revenue - rider_cost - weights.late_penalty * (late + abs(late)) / 2


def load_reward(priority: Amount, distance_km: Amount, weights: Rewards) -> Amount:
    """What loading a package earns, less the drive out and back."""
    return weights.delivered_weight * priority - 2 * weights.km_cost * distance_km


def expiry_cost(priority: Amount, weights: Rewards) -> Amount:
    """What a package costs when it misses its deadline."""
    return weights.missed_weight * priority
