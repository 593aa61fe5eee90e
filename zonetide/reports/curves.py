"""Charts over time: lines and columns."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import NamedTuple

from markupsafe import Markup

from zonetide.reports import axes
from zonetide.reports.axes import AXIS, GRID, HALF, Scale, rect, rule, text
from zonetide.reports.markup import join, legend, tag

_MOST_POINTS = 120
_DAY_S = 86_400


class Series(NamedTuple):
    name: str
    colour: str
    times: Sequence[float]
    values: Sequence[float]


def lines(
    series: Sequence[Series],
    unit: str,
    width: int = HALF,
    *,
    reach: Sequence[float] = (),
    shaded_from: float | None = None,
) -> Markup:
    """The first series lies on top. Panels share an axis by passing the same `reach`."""
    series = [thinned(own) for own in series]
    height = 170 if width < HALF else 220
    x, y, marks = _frame(series, unit, width, height, reach)
    if shaded_from is not None:
        marks.insert(0, rect(x(shaded_from), y.start, x.end, y.end, "#f0f3f7"))
    for depth, own in reversed(list(enumerate(series))):
        points = [(x(time), y(value)) for time, value in zip(own.times, own.values, strict=True)]
        path = " ".join(f"{across:.1f},{down:.1f}" for across, down in points)
        pen = {"fill": "none", "stroke": own.colour, "stroke_linejoin": "round"}
        # The second is a pale band, so that it still shows where the first runs over it.
        broad = depth == 1 and own.colour != series[0].colour
        pen |= {"stroke_width": "5", "opacity": "0.45"} if broad else {"stroke_width": "1.8"}
        marks.append(tag("polyline", points=path, **pen))
        if len(points) == 1:
            marks.append(tag("circle", cx=points[0][0], cy=points[0][1], r=4, fill=own.colour))
    key = legend({own.name: own.colour for own in series}) if width >= HALF else ""
    return join([key, axes.svg(width, height, unit, *marks)])


def columns(series: Series, unit: str, below: str) -> Markup:
    """A column a day. Those under zero take the colour `below`."""
    series = thinned(series)
    times = series.times
    step = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else _DAY_S
    x, y, marks = _frame([series], unit, HALF, 220, (), step / 2)
    half = min(0.4 * (x(step) - x(0)), 24)
    for time, value in zip(times, series.values, strict=True):
        colour = series.colour if value >= 0 else below
        marks.append(rect(x(time) - half, y(0), x(time) + half, y(value), colour, f"{value:,.1f}"))
    return axes.svg(HALF, 220, unit, *marks)


def averaged(count: int) -> str:
    """What to add to the caption of a chart of `count` days."""
    return f" Shown as means of {ceil(count / _MOST_POINTS)} days." if count > _MOST_POINTS else ""


def thinned(series: Series, step: int | None = None) -> Series:
    """The means of each `step` points. By default, of as few as leave the chart readable."""
    step = step or ceil(len(series.times) / _MOST_POINTS)
    if step == 1:
        return series
    times, values = (
        [fmean(whole[at : at + step]) for at in range(0, len(whole), step)]
        for whole in (series.times, series.values)
    )
    return series._replace(times=times, values=values)


def _frame(
    series: Sequence[Series],
    unit: str,
    width: int,
    height: int,
    reach: Sequence[float],
    margin_s: float = 0,
) -> tuple[Scale, Scale, list[Markup]]:
    values = [*reach, *(value for own in series for value in own.values)]
    levels = axes.ticks(values, 5, from_zero=not reach)
    times = sorted({time for own in series for time in own.times})
    left = 12 + axes.CHAR * max(2, *map(len, levels.values()))
    x = Scale(times[0] - margin_s, times[-1] + margin_s, left, width - 26)
    y = Scale(min(levels), max(levels), height - 24, 26)
    marks = [text(0, 7, unit, "start", font_style="italic")]
    for level, label in levels.items():
        marks.append(rule(x.start, y(level), x.end, y(level), GRID if level else AXIS))
        marks.append(text(left - 7, y(level), label, "end"))
    daily = len(times) > 1 and times[1] - times[0] >= _DAY_S
    finest = _DAY_S if daily or margin_s else 60
    for time, label in axes.time_ticks(x.low, x.high, width // 75, finest).items():
        marks.append(rule(x(time), y.start, x(time), y.start + 4, AXIS))
        marks.append(text(x(time), y.start + 14, label))
    return x, y, marks
