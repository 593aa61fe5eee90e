"""The figures that a run and a comparison both show for the surcharge."""

from collections.abc import Mapping, Sequence
from typing import Literal

from markupsafe import Markup

from simulator.traces import PricingTrace
from zonetide.reports import curves, heat, rows
from zonetide.reports.markup import figure, legend, panels
from zonetide.reports.style import colour_of, tier_colours

Traces = Mapping[str, PricingTrace]
Curve = Literal["rewards", "regrets"]
CURVES: dict[str, Curve] = {"regret": "regrets", "reward": "rewards"}


def curve(name: str, trace: PricingTrace, of: Curve) -> curves.Series:
    return curves.Series(name, colour_of(name), trace.times, getattr(trace, of))


def over_time(traces: Traces, featured: Sequence[str]) -> list[Markup]:
    """Lines for `featured` and the best fixed tier. More would hide each other."""
    fixed = [name for name in traces if name.startswith("always ")][:1]
    shown = list(dict.fromkeys([*featured, *fixed]))
    return [
        figure(
            "Reward over time",
            "Higher is better. It rises and falls with demand. Times are UTC.",
            curves.lines([curve(name, traces[name], "rewards") for name in shown], "reward a slot"),
        ),
        figure(
            "Regret over time",
            "Lower is better: reward given up against the best tier in the same conditions.",
            curves.lines([curve(name, traces[name], "regrets") for name in shown], "regret a slot"),
        ),
    ]


def behaviour(traces: Traces, featured: Sequence[str]) -> list[Markup]:
    """`traces` is in rank order."""
    colours = tier_colours(next(iter(traces.values())).tiers)
    key = {f"surcharge {fee}": colour for fee, colour in colours.items()}

    def bars(title: str, about: str, field: str, form: str) -> Markup:
        values = {name: getattr(trace, field) for name, trace in traces.items()}
        return figure(title, about, rows.bars(values, form))

    return [
        figure(
            "Spread of reward",
            "Of single slots: the median, the middle half, and the 5th to 95th percentile.",
            rows.boxes({name: trace.reward_quantiles for name, trace in traces.items()}),
        ),
        figure(
            "Share of each tier",
            "How often each surcharge was charged.",
            rows.shares({name: trace.tier_shares for name, trace in traces.items()}, key),
        ),
        bars(
            "Jumps of two tiers or more",
            "As a share of a zone's consecutive windows.",
            "jump_share",
            ".1%",
        ),
        bars("Orders completed", "In all zones.", "orders_completed", ",.0f"),
        bars(
            "Slots short of riders",
            "The share in which an order went unserved.",
            "short_of_riders_share",
            ".1%",
        ),
        bars(
            "Customers lost to price",
            "Orders that were not placed because of the surcharge.",
            "customers_lost_to_price",
            ",.0f",
        ),
        figure(
            "Surcharge against orders and riders",
            "The mean in each cell. Above the line, orders outnumber riders. Blank cells were never"
            " met, and the last row and column take in all beyond them.",
            legend(key),
            panels({name: heat.tier_map(traces[name]) for name in featured}),
            wide=True,
        ),
    ]
