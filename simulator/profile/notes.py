"""What a profile shows that its log cannot answer, in sentences for the user."""

from simulator.profile.packages import PackageProfile
from simulator.profile.prices import Prices
from simulator.profile.slots import SlotProfile

_MOSTLY_IDLE = 0.25


def of_slots(slots: SlotProfile) -> list[str]:
    count, notes = slots.extent.distinct, []
    if slots.prices:
        notes += _of_prices(slots.prices, slots.tiers, count)
    else:
        notes.append(
            "Tier jumps, reward by tier and untried tiers need the column surcharge, which is"
            " absent or empty."
        )
    if slots.reward_needs:
        notes.append(
            "Logged reward and its volatility need what is absent or empty here:"
            f" {', '.join(slots.reward_needs)}."
        )
    elif unknown := count - (slots.rewards.overall.count if slots.rewards else 0):
        notes.append(
            f"{unknown:,} of {count:,} slots lack gross_revenue, rider_cost or avg_delivery_min,"
            " and are left out of the logged reward."
        )
    if slots.rewards and slots.rewards.by_tier:
        notes.append(
            "Reward by tier is not the effect of a price: the tiers may have been charged in"
            " different conditions."
        )
    elif slots.rewards and slots.prices:
        notes.append("Reward by tier needs slots that have both a surcharge and an outcome.")
    if slots.missing_windows > count:
        notes.append(
            f"Most {slots.window_minutes}-minute windows have no slot. Check --window-minutes,"
            " unless the zones close for most of the day."
        )
    if slots.no_orders_share > _MOSTLY_IDLE:
        notes.append(
            f"{slots.no_orders_share:.0%} of the slots have no orders, and say nothing about how"
            " customers answer a price."
        )
    return notes


def _of_prices(prices: Prices, tiers: tuple[float, ...], count: int) -> list[str]:
    notes = []
    if prices.priced < count:
        notes.append(f"{count - prices.priced:,} of {count:,} slots have no surcharge.")
    if prices.off_tier:
        listed, others = (
            ", ".join(f"{fee:.12g}" for fee in fees) for fees in (tiers, prices.off_tier_prices)
        )
        notes.append(
            f"{prices.off_tier:,} of {prices.priced:,} logged prices are not among the tiers"
            f" ({listed}); the commonest: {others}. They are not rounded: they count as no tier,"
            " and in no jump. Set --tiers to the log's own."
        )
    if not prices.pairs:
        notes.append("Tier jumps need consecutive windows of one zone with a tier in each.")
    if lacking := sum(bool(condition.untried) for condition in prices.conditions):
        notes.append(
            f"In {lacking} of the {len(prices.conditions)} conditions that the log met, some tier"
            " was never tried, so the log cannot say what it would have earned there."
        )
    return notes


def of_packages(packages: PackageProfile) -> list[str]:
    notes = ["A package log holds no loads or deliveries, so it cannot show your own on-time rate."]
    if packages.late_on_arrival:
        notes.append(
            f"{packages.late_on_arrival:,} of {packages.extent.distinct:,} packages were past their"
            " deadline on arrival, and no way of loading can save them."
        )
    if packages.capacity.zones_over:
        notes.append(
            f"In {packages.capacity.zones_over:,} of {packages.extent.zones:,} zones more packages"
            " arrive than the assumed trucks hold, so some must wait or expire under any rule."
        )
    return notes
