"""Progress and logs, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from tqdm import tqdm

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


def start_logging() -> None:
    """Show only our own messages. What Kafka's clients cannot retry, they raise, and we report."""
    handler = logging.StreamHandler()
    handler.addFilter(_Quieter())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    logging.getLogger().setLevel(logging.CRITICAL)
    logging.getLogger("zonetide").setLevel(logging.INFO)
