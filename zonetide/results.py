"""Results as tables on standard output, as JSON, and as a page on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from simulator.ranking import Comparison, Table
from simulator.summary import Summary
from zonetide.files import replacing
from zonetide.reports import scores
from zonetide.settings import Printing, Reporting
from zonetide.terminal import as_json, show_notes, show_table


@contextmanager
def page(reporting: Reporting, command: str) -> Iterator[Callable[[Callable[[], str]], object]]:
    """Yield a function that writes a page. A path that cannot be written fails before any work."""
    if reporting.as_json and not reporting.report:
        yield lambda render: None
        return
    path = reporting.report or Path(f"zonetide-{command}.html")
    with replacing(path) as scratch:
        yield lambda render: scratch.write_text(render(), encoding="utf-8")
    click.echo(f"\nReport: {path}", err=reporting.as_json)


def show_summary(summary: Summary, printing: Printing) -> None:
    if printing.as_json:
        click.echo(as_json(summary.figures()))
        return
    click.echo(
        f"Read {summary.slots:,} slots and {summary.packages:,} packages, of which"
        f" {summary.repeats:,} were repeats. Rejected {summary.rejected:,} rows.\n"
        f"Made {summary.surcharges:,} prices, {summary.dispatches:,} selections"
        f" and {summary.updates:,} updates."
    )
    show_table(
        ["Surcharge (simulated)", *scores.PRICING],
        [[name, *scores.pricing(score)] for name, score in summary.pricing.items()],
    )
    show_table(
        ["Dispatch (simulated)", *scores.DISPATCH],
        [[name, *scores.dispatch(score)] for name, score in summary.dispatch.items()],
    )
    reading = "These are single runs on the same luck. `zonetide compare` tells a gap from noise."
    if summary.pricing:
        reading += " The tuned threshold is given the market's true figures, which no user has."
    show_notes([*summary.notes, reading])


def show_as_logged(counts: dict[str, int], printing: Printing) -> None:
    if printing.as_json:
        click.echo(as_json(counts))
        return
    click.echo(
        "The workers answered with {surcharges:,} prices and {dispatches:,} selections, and made"
        " {updates:,} updates. Rejected {rejected:,} rows.".format(**counts)
    )
    if compared := counts["same"] + counts["higher"] + counts["lower"]:
        rows = [
            [name, f"{counts[name]:,}", f"{counts[name] / compared:.1%}"]
            for name in ("same", "higher", "lower")
        ]
        show_table(["Beside the logged price", "slots", "share"], rows)


def show_comparison(comparison: Comparison, printing: Printing) -> None:
    if printing.as_json:
        click.echo(as_json(comparison.figures()))
        return
    click.echo(
        f"Held-out days, {comparison.seeds} seeds. A lead is over the best rule, seed by seed."
    )
    for table in comparison.pricing:
        _standings(
            f"Surcharge at response {table.price_response:g} (simulated)",
            "reward a slot",
            "regret",
            table,
        )
    if comparison.dispatch:
        _standings("Dispatch (simulated)", "reward a day", "on-time rate", comparison.dispatch)
    show_notes(comparison.notes)


def _standings(title: str, reward: str, detail: str, table: Table) -> None:
    rows = []
    for s in table.standings:
        own = (
            f"{s.regret:.2f}"
            if s.regret is not None
            else f"{s.on_time_rate:.1%}"
            if s.on_time_rate is not None
            else ""
        )
        interval = "{:+.2f} to {:+.2f}".format(*s.interval) if s.interval else ""
        lead = ["best rule", ""] if s.name == table.reference else [f"{s.lead:+.2f}", interval]
        rows.append([s.name + " (a bound)" * (s.kind == "bound"), f"{s.reward:,.2f}", own, *lead])
    show_table([title, reward, detail, "lead", "95% interval"], rows)
