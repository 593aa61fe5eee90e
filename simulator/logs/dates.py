"""Dates and times as people write them. Time zones are applied in `clocks`."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from simulator.logs.options import LogOptions
from simulator.logs.table import Table

_NAIVE = pl.Datetime("us")
_YEAR_LAST = r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b"
_DAYS = ("%Y-%m-%d", "%d %B %Y", "%B %d %Y")
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p")
# Applied in order to upper-case text, these leave one of _DAYS, one of _CLOCKS and an offset.
_REWRITES = (
    (r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,?\s+", ""),
    (r"^(\d{4})(\d\d)(\d\d)[T ]?(\d\d)(\d\d)(\d\d)", "$1-$2-$3 $4:$5:$6"),
    (r"^(\d{4})(\d\d)(\d\d)(T| |$)", "$1-$2-$3$4"),
    (r"^(\d{4})[/.](\d\d?)[/.]", "$1-$2-"),
    (r"^(\d\d?)[ -]([A-Z]{3,})[ -]", "$1 $2 "),
    (r"^(\d\d? [A-Z]+ )(\d\d)\b", "${1}20$2"),
    (r"(:\d\d),(\d)", "$1.$2"),
    (r"(\d)T(\d)|,\s*|\s+", "$1 $2"),
    (r" ?(UTC|GMT) ?([+-])", "$2"),
    (r"([+-]\d\d:?\d\d) UTC$", "$1"),
    (r" ?(Z|UTC|GMT)$", "+00:00"),
    (r"(:\d\d ?[+-])(\d)(:\d\d)?$", "${1}0$2$3"),
)
_SERIAL = r"^\d{5}([.,]\d+)?$"
_SERIAL_ZERO = datetime(1899, 12, 30)


def read_dates(table: Table, names: Sequence[str], options: LogOptions) -> dict[str, pl.DataFrame]:
    """Return a frame for each column, row for row.

    `wall` is the time, or null where the cell holds none. It is in UTC where `fixed`, and
    otherwise local. `day_only` says that the cell had a date and no time of day.
    """
    times, texts = {}, {}
    for name in names:
        cells = table.cells[name]
        if isinstance(cells.dtype, pl.Datetime):
            fixed = cells.dtype.time_zone is not None
            wall = (cells.dt.convert_time_zone("UTC") if fixed else cells).dt.replace_time_zone(
                None
            )
            times[name] = (
                wall.cast(_NAIVE).to_frame("wall").with_columns(fixed=fixed, day_only=False)
            )
        else:
            texts[name] = cells.cast(pl.String)

    distinct = {name: text.drop_nulls().unique().rename("text") for name, text in texts.items()}
    order = options.date_order or _date_order(table, distinct)
    for name, text in texts.items():
        times[name] = (
            text.to_frame("text")
            .join(_parse(distinct[name], order), on="text", how="left", maintain_order="left")
            .drop("text")
        )
    return times


def _date_order(table: Table, distinct: dict[str, pl.Series]) -> str:
    """Tell day-first from month-first by the dates that can only be one, or raise."""
    shown, doubtful = set(), {}
    for name, text in distinct.items():
        text = text.filter(text.str.contains(_YEAR_LAST))
        first, second = (
            text.str.extract(_YEAR_LAST, n).cast(pl.Int8, strict=False) for n in (1, 2)
        )
        if ((first > 12) & (first <= 31) & (second <= 12)).any():
            shown.add("dmy")
        if ((second > 12) & (second <= 31) & (first <= 12)).any():
            shown.add("mdy")
        if len(dashed := text.filter(text.str.contains(r"^\d\d-\d\d-\d\d\b"))):
            advice = "could have its year first; if it is last, give --date-order dmy or mdy"
            raise table.ambiguity(name, dashed, advice)
        if len(differing := text.filter((first != second) & (first <= 31) & (second <= 31))):
            doubtful[name] = differing
    if len(shown) != 1 and doubtful:
        name, values = next(iter(doubtful.items()))
        advice = "is in a log that could be day first or month first; give --date-order dmy or mdy"
        raise table.ambiguity(name, values, advice)
    return shown.pop() if shown else "dmy"


def _parse(distinct: pl.Series, order: str) -> pl.DataFrame:
    """Return `text`, `wall`, `fixed` and `day_only` for the cells that hold a time."""
    spelled = pl.col("spelled")
    parsed: list[pl.DataFrame] = []

    def attempt(left: pl.DataFrame, wall: pl.Expr, fixed: bool, day_only: bool) -> pl.DataFrame:
        tried = left.with_columns(wall=wall.cast(_NAIVE), fixed=fixed, day_only=day_only)
        parsed.append(tried.drop("spelled").drop_nulls("wall"))
        return left.filter(tried["wall"].is_null())

    def spelling(left: pl.DataFrame, form: str) -> pl.DataFrame:
        wall = spelled.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        return attempt(left, wall.dt.replace_time_zone(None), "z" in form, "%M" not in form)

    left = distinct.to_frame().with_columns(spelled=_rewrite_year_last(pl.col("text"), order))
    # Most logs are in ISO 8601, and need none of the rewriting below.
    for form in ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f%#z"):
        left = spelling(left, form)

    number = spelled.str.replace(",", ".").cast(pl.Float64, strict=False)
    left = attempt(left, _epoch(spelled, number), True, False)
    serial = pl.when(spelled.str.contains(_SERIAL)).then(number)
    whole_days = left.select((serial % 1 == 0).all()).item()
    seconds = pl.duration(seconds=(serial * 86_400).round().cast(pl.Int64))
    left = attempt(left, pl.lit(_SERIAL_ZERO) + seconds, False, whole_days)

    rewritten = spelled.str.to_uppercase()
    for pattern, replacement in _REWRITES:
        rewritten = rewritten.str.replace_all(pattern, replacement)
    left = left.with_columns(rewritten).filter(spelled.str.contains(r"\d{4}"))
    for day in _DAYS:
        for form in (day, *(f"{day} {clock}{end}" for clock in _CLOCKS for end in ("", " %#z"))):
            if len(left):
                left = spelling(left, form)
    return pl.concat(parsed)


def _rewrite_year_last(text: pl.Expr, order: str) -> pl.Expr:
    text = text.str.replace(r"^(\d\d?[/.-]\d\d?[/.-])(\d\d)\b", "${1}20$2")
    return text.str.replace(_YEAR_LAST, "$3-$2-$1" if order == "dmy" else "$3-$1-$2")


def _epoch(text: pl.Expr, number: pl.Expr) -> pl.Expr:
    """Read Unix time. Each unit has its own range of magnitudes between 2000 and 2100."""
    whole = text.cast(pl.Int64, strict=False)
    scaled = (
        pl.when(number.is_between(9e8, 4.2e9))
        .then((number * 1e6).round().cast(pl.Int64, strict=False))
        .when(number.is_between(9e11, 4.2e12))
        .then((number * 1e3).round().cast(pl.Int64, strict=False))
        .when(number.is_between(9e14, 4.2e15))
        .then(number.cast(pl.Int64, strict=False))
        .when(number.is_between(9e17, 4.2e18))
        .then(whole // 1000)
    )
    return scaled.cast(_NAIVE)
