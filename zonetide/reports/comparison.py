"""The page for a comparison."""

from collections.abc import Mapping
from typing import TypeVar

from markupsafe import Markup

from simulator.ranking import Comparison, Standing, Table
from simulator.summary import AGENT
from simulator.traces import DispatchTrace, PricingTrace
from zonetide.reports import axes, curves, dispatch, markup, rows, surcharge, words
from zonetide.reports.style import colour_of
from zonetide.reports.words import counted, known

Trace = TypeVar("Trace", PricingTrace, DispatchTrace)
_DAY_POINTS = 32
_UNITS = {"surcharge": "a slot", "dispatch": "a day"}


def comparison_page(comparison: Comparison) -> str:
    answers, sections = [], []
    terms: dict[str, str] = {}
    if comparison.pricing:
        answers.append(_answer(*comparison.pricing))
        sections += _surcharge(comparison.pricing)
        terms |= words.SURCHARGE_TERMS
    if comparison.dispatch:
        answers.append(_answer(comparison.dispatch))
        sections.append(_dispatch(comparison.dispatch))
        terms |= words.DISPATCH_TERMS
    tables = [*comparison.pricing, *filter(None, [comparison.dispatch])]
    subtitle = (
        f"Learners train on the earlier days, and all are scored on the rest, with"
        f" {counted(comparison.seeds, 'seed')} ({counted(comparison.rejected, 'row')} rejected)."
        " Every result is simulated."
    )
    return markup.page(
        "Learners against simple rules",
        subtitle,
        markup.grid(*answers),
        markup.notes(comparison.notes),
        markup.section(
            "Rankings",
            "A hollow dot is a bound, which knows what no real contender can. An arrow is a rule"
            " too far behind for the scale. Terms are defined at the end.",
            *map(_ranking, tables),
        ),
        *sections,
        words.glossary(terms | words.COMPARISON_TERMS),
    )


def _agent(table: Table) -> str | None:
    """The worker's own learner, or else the best that took part."""
    learners = [standing.name for standing in table.standings if standing.kind == "learner"]
    return AGENT if AGENT in learners else next(iter(learners), None)


def _answer(table: Table, *others: Table) -> Markup:
    topic, unit = table.task.capitalize(), _UNITS[table.task]
    name, best = _agent(table), table[table.reference]
    if name is None:
        headline, detail = f"The best rule is {best.name}", f"Reward {unit}: {best.reward:,.2f}."
        return markup.answer(topic, headline, detail, "No learner took part.", "simulated")
    own = table[name]
    headline = words.verdict(name, own.reward, best.reward, unit)
    detail = f"Reward {unit}: {own.reward:,.2f}, against {best.reward:,.2f} for {best.name}."
    if own.interval is None:
        caution = "One seed gives no interval, so the gap may be luck."
    else:
        caution = f"The 95% interval of the lead is {_ends(own)}."
        if own.interval[0] < 0 < own.interval[1]:
            headline = f"{name} is within noise of the best rule"
    for other in others:
        lead = other[_agent(other) or other.reference].lead
        caution += f" At price response {other.price_response:g} the lead is {lead:+,.2f}."
    return markup.answer(topic, headline, detail, caution, "simulated")


def _ends(standing: Standing) -> str:
    return "{:+,.2f} to {:+,.2f}".format(*standing.interval) if standing.interval else "n/a"


def _ranking(table: Table) -> Markup:
    pricing = table.task == "surcharge"
    # The weak rules lie so far back that a scale with room for them would hide every interval.
    near = [s for s in table.standings if s.kind != "rule" or not _agent(table)]
    levels = axes.ticks(v for s in near for v in (s.lead, *(s.interval or ())))
    header = ["Contender", "Kind", f"Reward {_UNITS[table.task]}"]
    header += ["Regret" if pricing else "On time", "Lead", "95% interval"]
    body = (
        [
            words.contender(s.name),
            "best rule" if s.name == table.reference else s.kind,
            f"{s.reward:,.2f}",
            known(s.regret, ",.2f") if pricing else known(s.on_time_rate, ".1%"),
            *(("", "") if s.name == table.reference else (f"{s.lead:+,.2f}", _ends(s))),
            rows.interval(s.lead, s.interval, levels, colour_of(s.name), s.kind == "bound"),
        ]
        for s in table.standings
    )
    return markup.figure(
        f"Surcharge, at price response {table.price_response:g}" if pricing else "Dispatch",
        f"The lead is over {table.reference}. Where its interval covers zero, it may be luck.",
        markup.table([*header, rows.interval_axis(levels)], body),
        wide=True,
    )


def _traces(table: Table, kind: type[Trace]) -> tuple[dict[str, Trace], dict[str, Trace]]:
    """Those of the held-out days, and those of the learners' earlier days."""
    return (
        {s.name: s.trace for s in table.standings if isinstance(s.trace, kind)},
        {s.name: s.training for s in table.standings if isinstance(s.training, kind)},
    )


def _training(title: str, unit: str, pairs: Mapping[str, list[curves.Series]]) -> Markup:
    """A panel for each learner, from its series of the earlier days and of the held-out ones."""
    if not pairs:
        return Markup()
    reach = [value for pair in pairs.values() for own in pair for value in own.values]
    charts = {
        name: curves.lines(pair, unit, axes.PANEL, reach=reach, shaded_from=pair[1].times[0])
        for name, pair in pairs.items()
    }
    about = "The first pass over the earlier days, then the held-out days, shaded. One scale."
    return markup.figure(title, about, markup.panels(charts), wide=True)


def _surcharge(tables: list[Table]) -> list[Markup]:
    table = tables[0]
    traces, training = _traces(table, PricingTrace)
    if table.reference not in traces:
        return []
    featured = [name for name in (_agent(table), table.reference) if name]
    learning = [
        _training(
            f"Learning curves: {word}",
            f"{word} a slot",
            {
                name: [surcharge.curve(name, trace, of) for trace in (earlier, traces[name])]
                for name, earlier in training.items()
            },
        )
        for word, of in surcharge.CURVES.items()
    ]
    bounds = [s.name for s in table.standings if s.kind == "bound" and s.name in traces]
    return [
        markup.section(
            "Surcharge",
            f"The first seed, at price response {table.price_response:g}. All but the learning"
            " curves show the held-out days.",
            *surcharge.over_time(traces, featured),
            *learning,
            *surcharge.behaviour(traces, featured + bounds),
        )
    ]


def _dispatch(table: Table) -> Markup:
    traces, training = _traces(table, DispatchTrace)
    if table.reference not in traces:
        return Markup()
    step = max((len(trace.days) for trace in training.values()), default=0) // _DAY_POINTS + 1
    pairs = {
        name: [
            curves.thinned(curves.Series(name, colour_of(name), trace.days, trace.rewards), step)
            for trace in (earlier, traces[name])
        ]
        for name, earlier in training.items()
    }
    return markup.section(
        "Dispatch",
        f"The first seed. The baseline is the best rule, {table.reference}. All but the learning"
        " curves show the held-out days.",
        _training("Learning curves: reward", f"reward a day, over {counted(step, 'day')}", pairs),
        *dispatch.figures(traces, _agent(table), table.reference),
    )
