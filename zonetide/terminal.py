"""Progress, logs and results as a terminal shows them. Only results go to standard output."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
import orjson
from tqdm import tqdm

if TYPE_CHECKING:
    from simulator.summary import Summary

_REPEAT_AFTER_S = 10.0


@contextmanager
def progress(label: str, total: int, unit: str = "windows") -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each advance. Off a terminal it prints a line at times."""
    if sys.stderr.isatty():
        with tqdm(desc=label, total=total, unit=f" {unit}", leave=False, delay=0.5) as bar:

            def draw(count: int) -> None:
                bar.update(min(count, total - bar.n))

            yield draw
        return
    done, said_at = 0, time.monotonic()

    def say(count: int) -> None:
        nonlocal done, said_at
        done = min(done + count, total)
        if time.monotonic() - said_at > _REPEAT_AFTER_S:
            said_at = time.monotonic()
            click.echo(f"{label}: {done:,} of {total:,} {unit}", err=True)

    yield say


class _Quieter(logging.Filter):
    """Passes each message once in a while: an outage would otherwise log a line for each retry."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == "zonetide":
            return True
        place = (record.pathname, record.lineno)
        if time.monotonic() - self._shown.get(place, -_REPEAT_AFTER_S) < _REPEAT_AFTER_S:
            return False
        self._shown[place] = time.monotonic()
        return True


def start_logging() -> None:
    """Show our own messages. Kafka's client retries what it warns of, so show only its errors."""
    handler = logging.StreamHandler()
    handler.addFilter(_Quieter())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    logging.getLogger().setLevel(logging.CRITICAL)
    logging.getLogger("zonetide").setLevel(logging.INFO)


def show(summary: "Summary", as_json: bool = False) -> None:
    if as_json:
        click.echo(orjson.dumps(summary))
        return
    click.echo(
        f"{summary.slots:,} slots and {summary.packages:,} packages"
        f" ({summary.repeats:,} repeated, {summary.rejected:,} more rejected):"
        f" {summary.surcharges:,} prices, {summary.dispatches:,} selections,"
        f" {summary.updates:,} updates."
    )
    if summary.pricing:
        table(
            ["Surcharge (simulated)", "profit", "reward a slot", "lateness, min", "late slots"],
            [
                [
                    name,
                    f"{s.profit:,.0f}",
                    f"{s.reward:,.2f}",
                    f"{s.late_minutes:.2f}",
                    f"{s.late_share:.1%}",
                ]
                for name, s in summary.pricing.items()
            ],
        )
    if summary.dispatch:
        table(
            [
                "Dispatch (simulated)",
                "reward a day",
                "on-time rate",
                "loaded",
                "expired",
                "waiting",
            ],
            [
                [
                    name,
                    f"{s.reward_per_day:,.1f}",
                    f"{s.on_time_rate:.1%}",
                    *(f"{count:,}" for count in (s.loaded, s.expired, s.waiting)),
                ]
                for name, s in summary.dispatch.items()
            ],
        )


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    click.echo()
    for name, *cells in (header, *rows):
        right = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        click.echo("  ".join([name.ljust(widths[0]), *right]))
