"""The figures that a run and a comparison both show for dispatch."""

from collections.abc import Mapping
from itertools import accumulate
from statistics import fmean

from markupsafe import Markup

from simulator.traces import DispatchTrace
from zonetide.reports import curves, rows
from zonetide.reports.markup import figure, legend
from zonetide.reports.style import RESULTS, colour_of
from zonetide.reports.words import counted

FIFO = "first-in-first-out"
Traces = Mapping[str, DispatchTrace]


def advantages(own: DispatchTrace, other: DispatchTrace) -> list[float]:
    """Day by day. Both met the same timetable."""
    return [round(a - b, 2) for a, b in zip(own.rewards, other.rewards, strict=True)]


def record(own: DispatchTrace, other: DispatchTrace) -> tuple[int, int, int]:
    """Days won, tied and lost."""
    leads = advantages(own, other)
    return sum(lead > 0 for lead in leads), leads.count(0), sum(lead < 0 for lead in leads)


def figures(traces: Traces, agent: str | None, best: str) -> list[Markup]:
    """`traces` is in rank order, and `best` names the best rule."""
    baselines = [name for name in dict.fromkeys([best, FIFO]) if name in traces]
    days = traces[best].days
    daily = [
        curves.Series(name, colour_of(name), days, traces[name].rewards)
        for name in ([agent] if agent else []) + baselines
    ]
    on_time = {
        name: round(sum(trace.loaded) / max(1, sum(trace.loaded) + sum(trace.expired)), 4)
        for name, trace in traces.items()
    }
    cards = [
        figure(
            "Reward by day",
            f"Over all zones.{curves.averaged(len(days))}",
            curves.lines(daily, "reward a day"),
        ),
        figure(
            "On-time rate",
            "It counts every package alike, while the reward weighs each by priority.",
            rows.bars(on_time, ".1%"),
        ),
    ]
    for baseline in baselines:
        cards += _against(traces, baseline)
    if agent:
        cards += [_by_day(traces, agent, baseline) for baseline in baselines]
        cards += [_running(traces, agent, baseline) for baseline in baselines]
    return cards


def _against(traces: Traces, baseline: str) -> list[Markup]:
    base = traces[baseline]
    others = {name: trace for name, trace in traces.items() if name != baseline}
    if not others:
        return []
    leads = {name: fmean(advantages(trace, base)) for name, trace in others.items()}
    records = {name: record(trace, base) for name, trace in others.items()}
    return [
        figure(
            f"Advantage over {baseline}",
            "Mean reward above it, on a day when trucks left.",
            rows.bars(leads, "+,.1f"),
        ),
        figure(
            f"Win rate against {baseline}",
            f"By each day's reward, over {counted(len(base.days), 'day')}.",
            rows.shares(records, RESULTS),
        ),
    ]


def _by_day(traces: Traces, agent: str, baseline: str) -> Markup:
    days, leads = traces[agent].days, advantages(traces[agent], traces[baseline])
    own, other = colour_of(agent), colour_of(baseline)
    return figure(
        f"Advantage over {baseline}, by day",
        f"The reward of {agent} less the rule's.{curves.averaged(len(days))}",
        legend({f"{agent} ahead": own, f"{baseline} ahead": other}),
        curves.columns(curves.Series(agent, own, days, leads), "reward a day", other),
    )


def _running(traces: Traces, agent: str, baseline: str) -> Markup:
    total = list(accumulate(advantages(traces[agent], traces[baseline])))
    series = curves.Series(agent, colour_of(agent), traces[agent].days, total)
    return figure(
        f"Advantage over {baseline}, added up",
        "Holding a package back shifts reward between days, so read the slope.",
        curves.lines([series], "reward so far"),
    )
