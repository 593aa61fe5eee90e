"""Scales, ticks and the marks that every chart is drawn with."""

from collections.abc import Iterable
from datetime import UTC, datetime
from math import ceil, floor, log10
from typing import NamedTuple

from markupsafe import Markup

from zonetide.reports.markup import tag

# The widths at which a chart's text is shown at its own size.
PANEL, HALF = 260, 510
# A generous width for one character.
CHAR = 6.8
GRID, AXIS = "#e9edf2", "#9aa5b1"
_DAY_S = 86_400
_TIME_STEPS = [60 * minutes for minutes in (1, 5, 15, 30, 60, 180, 360, 720)] + [
    _DAY_S * days for days in (1, 2, 4, 7, 14, 28, 56, 91, 182, 365)
]


class Scale(NamedTuple):
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        if self.high == self.low:
            return (self.start + self.end) / 2
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


def ticks(values: Iterable[float], most: int = 5, from_zero: bool = True) -> dict[float, str]:
    """At least two round values, with labels, that enclose `values`."""
    spanned = [0.0, *values] if from_zero else list(values)
    low, high = min(spanned), max(spanned)
    if high - low < 1e-9 * max(1, abs(high)):
        high = low + max(1, abs(low))
    power = 10.0 ** floor(log10((high - low) / most))
    step = next(n * power for n in (1, 2, 5, 10, 20) if n * power * most >= high - low)
    unit, suffix = next(
        (unit, suffix)
        for unit, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k"), (1, ""))
        if unit == 1 or step >= 2 * unit
    )
    turns = range(floor(low / step + 1e-9), ceil(high / step - 1e-9) + 1)
    return {n * step: f"{n * step / unit:,.10g}{suffix}" if n else "0" for n in turns}


def time_ticks(first: float, last: float, most: int, finest_s: int = 60) -> dict[float, str]:
    """Round moments in UTC, from `first` to `last` in epoch seconds."""
    least = max((last - first) / most, finest_s)
    step = next((step for step in _TIME_STEPS if step >= least), ceil(least))
    moments = list(range(ceil(first / step) * step, floor(last) + 1, step)) or [int(first)]

    def label(moment: int) -> str:
        time = datetime.fromtimestamp(moment, UTC)
        if step >= 56 * _DAY_S:
            return f"{time:%b %Y}"
        return f"{time:%H:%M}" if step < _DAY_S and moment % _DAY_S else f"{time.day} {time:%b}"

    return {moment: label(moment) for moment in moments}


def svg(width: float, height: float, about: str, *marks: str) -> Markup:
    box = f"0 0 {width:g} {height:g}"
    limit = f"max-width:{width * 1.2:g}px"
    return tag("svg", *marks, viewBox=box, role="img", aria_label=about, style=limit)


def text(x: float, y: float, words: str, anchor: str = "middle", **more: str) -> Markup:
    """`y` is the middle of the line."""
    return tag("text", words, x=x, y=y + 4, text_anchor=anchor, **more)


def rule(x1: float, y1: float, x2: float, y2: float, colour: str, width: float = 1) -> Markup:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width)


def rect(x1: float, y1: float, x2: float, y2: float, colour: str, tip: str = "") -> Markup:
    """Between any two opposite corners. A browser shows `tip` under the pointer."""
    title = tag("title", tip) if tip else ""
    width, height = abs(x2 - x1), abs(y2 - y1)
    return tag("rect", title, x=min(x1, x2), y=min(y1, y2), width=width, height=height, fill=colour)
