"""A run's scores as the cells of a table, for the terminal and the page alike."""

from simulator.scores import DispatchScore, PricingScore

PRICING = ["reward a slot", "profit", "lateness, min", "late slots"]
DISPATCH = ["reward a day", "on-time rate", "loaded", "expired", "waiting"]


def pricing(score: PricingScore) -> list[str]:
    return [
        f"{score.reward:,.2f}",
        f"{score.profit:,.0f}",
        f"{score.late_minutes:,.2f}",
        f"{score.late_share:.1%}",
    ]


def dispatch(score: DispatchScore) -> list[str]:
    counts = (f"{count:,}" for count in (score.loaded, score.expired, score.waiting))
    return [f"{score.reward_per_day:,.2f}", f"{score.on_time_rate:.1%}", *counts]
