"""The page for a demo, a backtest or a replay."""

from markupsafe import Markup

from simulator.summary import AGENT, Summary
from zonetide.reports import dispatch, markup, scores, surcharge, words
from zonetide.reports.words import contender, counted


def run_page(title: str, summary: Summary) -> str:
    answers, sections = [], []
    terms: dict[str, str] = {}
    if summary.pricing:
        rewards = {name: score.reward for name, score in summary.pricing.items()}
        answers.append(_answer("Surcharge", rewards, "a slot"))
        sections.append(_surcharge(summary, _ranked(rewards)))
        terms |= words.SURCHARGE_TERMS
    if summary.dispatch:
        rewards = {name: score.reward_per_day for name, score in summary.dispatch.items()}
        answers.append(_answer("Dispatch", rewards, "a day"))
        sections.append(_dispatch(summary, _ranked(rewards)))
        terms |= words.DISPATCH_TERMS
    subtitle = (
        f"{counted(summary.slots, 'slot')} and {counted(summary.packages, 'package')}"
        f" ({summary.repeats:,} repeated, {summary.rejected:,} more rejected), with"
        f" {counted(summary.updates, 'policy update')}. Every result is simulated."
    )
    top = markup.grid(*answers), markup.notes(summary.notes)
    return markup.page(title, subtitle, *top, *sections, words.glossary(terms))


def _ranked(rewards: dict[str, float]) -> list[str]:
    return sorted(rewards, key=lambda name: -rewards[name])


def _best_rule(ranked: list[str]) -> str:
    return next(name for name in ranked if name != AGENT)


def _answer(topic: str, rewards: dict[str, float], unit: str) -> Markup:
    ranked = _ranked(rewards)
    best = _best_rule(ranked)
    detail = f"Reward {unit}: {rewards[AGENT]:,.2f}, against {rewards[best]:,.2f} for {best}"
    plain = next((name for name in ranked if name.startswith(("always ", dispatch.FIFO))), best)
    if plain != best:
        detail += f" and {rewards[plain]:,.2f} for {plain}"
    headline = words.verdict(AGENT, rewards[AGENT], rewards[best], unit)
    caution = "One run, so a small gap may be luck. `zonetide compare` gives intervals."
    return markup.answer(topic, headline, f"{detail}.", caution, "simulated")


def _surcharge(summary: Summary, ranked: list[str]) -> Markup:
    traces = {name: summary.pricing_traces[name] for name in ranked}
    featured = [AGENT, _best_rule(ranked)]
    table = markup.table(
        ["Contender", *map(str.capitalize, scores.PRICING)],
        ([contender(name), *scores.pricing(summary.pricing[name])] for name in ranked),
    )
    return markup.section(
        "Surcharge",
        "All meet the same luck. Tuned threshold is a ladder of tiers against orders per rider,"
        " tuned with the simulator's true figures.",
        *surcharge.over_time(traces, featured),
        markup.figure("Ranking", "Profit is revenue less rider cost, in all.", table, wide=True),
        *surcharge.behaviour(traces, featured),
    )


def _dispatch(summary: Summary, ranked: list[str]) -> Markup:
    traces = {name: summary.dispatch_traces[name] for name in ranked}
    best = _best_rule(ranked)
    table = markup.table(
        ["Contender", *map(str.capitalize, scores.DISPATCH)],
        ([contender(name), *scores.dispatch(summary.dispatch[name])] for name in ranked),
    )
    return markup.section(
        "Dispatch",
        f"All load the same trucks from the same arrivals. The baseline is the best rule, {best}.",
        markup.figure("Ranking", "What still waits at the end is not scored.", table, wide=True),
        *dispatch.figures(traces, AGENT, best),
    )
