"""Tables, notes and JSON on standard output, and progress and logs on standard error."""

import logging
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import click
import orjson
from tqdm import tqdm

_REPEAT_AFTER_S = 10.0


def as_json(result: Any) -> bytes:
    return orjson.dumps(result, option=orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS)


def show_notes(notes: Sequence[str]) -> None:
    click.echo()
    for note in notes:
        click.echo(
            textwrap.fill(
                note, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False
            )
        )


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> None:
    """The first `left` columns are aligned left. A user's text cannot steer the terminal."""
    if not rows:
        return
    lines = [[c if c.isprintable() else repr(c) for c in line] for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo()
    for line in lines:
        cells = (f"{cell:{'<' if n < left else '>'}{widths[n]}}" for n, cell in enumerate(line))
        click.echo("  ".join(cells).rstrip())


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
    """Passes a message that can come in floods only once in a while."""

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


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return as_json(line).decode()


def start_logging() -> None:
    """Show only our own messages. What Kafka's clients cannot retry, they raise, and we report."""
    handler = logging.StreamHandler()
    handler.addFilter(_Quieter())
    if not sys.stderr.isatty():
        handler.setFormatter(_JsonLines())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    logging.getLogger().setLevel(logging.CRITICAL)
    logging.getLogger("zonetide").setLevel(logging.INFO)
