"""Charts with a row for each name: bars, stacked shares, boxes and intervals."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from markupsafe import Markup

from zonetide.reports import axes
from zonetide.reports.axes import AXIS, CHAR, GRID, HALF, Scale, rect, rule, text
from zonetide.reports.markup import join, legend, tag
from zonetide.reports.style import colour_of, ink_on

_ROW = 24
_INTERVAL_WIDTH = 360
Painter = Callable[[str], str]


def bars(values: Mapping[str, float], form: str, paint: Painter = colour_of) -> Markup:
    """Bars from zero, each with its value written in `form`."""
    labels = {name: format(value, form) for name, value in values.items()}
    left, marks = _names(values)
    right = HALF - 10 - CHAR * max(map(len, labels.values()))
    low, high = min(0, *values.values()), max(0, *values.values())
    x = Scale(low, high if high > low else 1, left, right)
    for row, (name, value) in enumerate(values.items()):
        y = _middle(row)
        marks.append(rect(x(0), y - 8, x(value), y + 8, paint(name)))
        marks.append(text(x(max(value, 0)) + 6, y, labels[name], "start"))
    height = _ROW * len(values)
    about = ", ".join(f"{name}: {label}" for name, label in labels.items())
    return axes.svg(HALF, height, about, *marks, rule(x(0), 0, x(0), height, AXIS))


def shares(parts: Mapping[str, Sequence[float]], colours: Mapping[str, str]) -> Markup:
    """Each row is split in proportion to its parts, which are in the order of `colours`."""
    left, marks = _names(parts)
    x = Scale(0, 1, left, HALF)
    for row, own in enumerate(parts.values()):
        y, reached = _middle(row), 0.0
        for (name, colour), part in zip(colours.items(), own, strict=True):
            if not part:
                continue
            share = part / sum(own)
            start, end = x(reached), x(reached := reached + share)
            marks.append(rect(start, y - 10, end, y + 10, colour, f"{name}: {share:.1%}"))
            if end - start > 32:
                marks.append(text((start + end) / 2, y, f"{share:.0%}", fill=ink_on(colour)))
    about = f"Shares of {', '.join(colours)}"
    return join([legend(colours), axes.svg(HALF, _ROW * len(parts), about, *marks)])


def boxes(quantiles: Mapping[str, Sequence[float]], paint: Painter = colour_of) -> Markup:
    """Each row has five quantiles: the whiskers' ends, the box's ends and the median."""
    left, marks = _names(quantiles)
    levels = axes.ticks((value for own in quantiles.values() for value in own), 6)
    x, bottom = Scale(min(levels), max(levels), left + 8, HALF - 22), _ROW * len(quantiles)
    for level, label in levels.items():
        marks.append(rule(x(level), 0, x(level), bottom, GRID if level else AXIS))
        marks.append(text(x(level), bottom + 10, label))
    for row, (name, own) in enumerate(quantiles.items()):
        y, (least, lower, median, upper, most) = _middle(row), (x(value) for value in own)
        tip = ", ".join(f"{value:,.2f}" for value in own)
        marks.append(rule(least, y, most, y, paint(name), 1.5))
        marks.append(rect(lower - 2, y - 8, upper + 2, y + 8, paint(name), tip))
        marks.append(rule(median, y - 8, median, y + 8, ink_on(paint(name)), 2))
    return axes.svg(HALF, bottom + 20, "Box plot", *marks)


def interval_axis(levels: Mapping[float, str]) -> Markup:
    """The heading of a table's column of `interval`s."""
    x = _interval_scale(levels)
    labels = (text(x(level), 10, label) for level, label in levels.items())
    return axes.svg(_INTERVAL_WIDTH, 18, "Scale of the intervals", *labels)


def interval(
    value: float,
    ends: tuple[float, float] | None,
    levels: Mapping[float, str],
    colour: str,
    hollow: bool,
) -> Markup:
    """One table cell: a dot on a line between `ends`, or an arrow if it lies below `levels`."""
    x, y = _interval_scale(levels), 15
    marks = [rule(x(level), 0, x(level), 2 * y, GRID if level else AXIS) for level in levels]
    if value < x.low:
        marks.append(tag("polygon", points=f"4,{y} 14,{y - 5} 14,{y + 5}", fill=colour))
        return axes.svg(_INTERVAL_WIDTH, 2 * y, f"{value:+,.2f}", *marks)
    if ends:
        marks.append(rule(max(x(ends[0]), 0), y, x(ends[1]), y, colour, 2))
        marks += [rule(x(end), y - 5, x(end), y + 5, colour, 1.5) for end in ends]
    fill = "#ffffff" if hollow else colour
    marks.append(
        tag("circle", cx=x(value), cy=y, r=3.5, fill=fill, stroke=colour, stroke_width=1.5)
    )
    return axes.svg(_INTERVAL_WIDTH, 2 * y, f"{value:+,.2f}", *marks)


def _interval_scale(levels: Mapping[float, str]) -> Scale:
    return Scale(min(levels), max(levels), 22, _INTERVAL_WIDTH - 22)


def _middle(row: int) -> float:
    return _ROW * (row + 0.5)


def _names(names: Iterable[str]) -> tuple[float, list[Markup]]:
    """Where the marks may start, and the labels to the left of that."""
    shown = [name if len(name) <= 28 else f"{name[:27]}…" for name in names]
    left = 12 + CHAR * max(map(len, shown))
    return left, [text(left - 8, _middle(row), name, "end") for row, name in enumerate(shown)]
