"""Read a slot log or a package log into rows that are all valid events."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from simulator.logs import clocks, values
from simulator.logs.columns import PACKAGES, SLOTS, Column
from simulator.logs.dates import read_dates
from simulator.logs.numbers import read_numbers
from simulator.logs.options import LogOptions
from simulator.logs.sources import Source, load
from simulator.logs.table import Table
from streams import limits
from streams.errors import InputError

_DEFAULTS = LogOptions()
_SHOWN_CHARS = 40


@dataclass(frozen=True)
class Log:
    """What a log held.

    `frame` has the accepted rows, sorted by every column in turn. `rejections` has the `row` and
    `cause` of each other one, and `rows` counts both. `unreadable` counts, for each optional
    column, the accepted rows whose cell was filled but unusable.
    """

    frame: pl.DataFrame
    rows: int
    rejections: pl.DataFrame
    unreadable: dict[str, int]


def read_slots(
    source: Source, options: LogOptions = _DEFAULTS, *, now: datetime | None = None
) -> Log:
    """Read a slot log. Raise `InputError` if it is ambiguous or has no usable row."""
    return _read(source, SLOTS, options, now)


def read_packages(
    source: Source, options: LogOptions = _DEFAULTS, *, now: datetime | None = None
) -> Log:
    """Read a package log. Raise `InputError` if it is ambiguous or has no usable row."""
    return _read(source, PACKAGES, options, now)


def _read(
    source: Source, columns: Sequence[Column], options: LogOptions, now: datetime | None
) -> Log:
    horizon = (now or datetime.now(UTC)).astimezone(UTC) + timedelta(seconds=limits.FUTURE_S)
    try:
        return _sift(load(source, columns, options), columns, options, horizon)
    except InputError as error:
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else "dataframe"
        raise InputError(f"{name}: {error}") from None


def _sift(table: Table, columns: Sequence[Column], options: LogOptions, horizon: datetime) -> Log:
    cells = table.cells
    if cells.is_empty():
        raise InputError("has a header but no rows")
    spilled = "has more cells than the header; quote any cell that holds the separator"
    # The cells of such a row may have shifted, so what else is wrong with it is noise.
    causes = [cells.filter("spill").select("row", cause=pl.lit(spilled))]
    accepted = ~cells["spill"]
    read, unusable = {}, {}
    for column, judged in _judge_columns(table, columns, options, horizon):
        read[column.name] = judged["value"]
        bad = judged["why"].is_not_null() & ~cells["spill"]
        if not column.required:
            unusable[column.name] = bad & cells[column.name].is_not_null()
        elif bad.any():
            accepted &= ~bad
            faulty = cells.select("row", column.name, why=judged["why"]).filter(bad)
            causes.append(faulty.select("row", cause=_cause(column.name)))

    rejections = pl.concat(causes).group_by("row").agg(pl.col("cause").str.join("; ")).sort("row")
    if not accepted.any():
        row, cause = rejections.row(0)
        raise InputError(f"has no acceptable row; {table.row_word} {row}: {cause}")
    names = [column.name for column in columns]
    frame = (
        pl.DataFrame(read)
        .filter(accepted)
        .with_columns(pl.lit(None, pl.Float64).alias(name) for name in names if name not in read)
        .select(names)
        .sort(names)
    )
    unreadable = {column.name: 0 for column in columns if not column.required}
    unreadable |= {name: int((bad & accepted).sum()) for name, bad in unusable.items()}
    return Log(frame, len(cells), rejections, unreadable)


def _judge_columns(
    table: Table, columns: Sequence[Column], options: LogOptions, horizon: datetime
) -> Iterator[tuple[Column, pl.DataFrame]]:
    """Yield the `value` and `why` of each column that the table has."""
    cells = table.cells
    present = [column for column in columns if column.name in cells]
    times = read_dates(table, [c.name for c in present if c.kind == "time"], options)
    numbers = read_numbers(table, [c for c in present if c.kind in ("whole", "real")], options)
    for column in present:
        name = column.name
        if name == "timestamp":
            zones, slots = cells["zone_id"], columns is SLOTS
            utc = clocks.timestamps(times[name], zones, options.timezone, one_per_time=slots)
            yield column, values.moments(utc, horizon)
        elif name == "deadline":
            yield column, values.moments(clocks.deadlines(times[name], options.timezone))
        elif column.kind == "id":
            yield column, values.ids(cells[name])
        elif column.kind == "flag":
            yield column, values.flags(cells[name])
        else:
            yield column, values.quantities(numbers[name], column)


def _cause(name: str) -> pl.Expr:
    """Name the column, the value and the fault on one printable line."""
    text = pl.col(name).cast(pl.String)
    cut = pl.when(text.str.len_chars() > _SHOWN_CHARS).then(text.str.head(_SHOWN_CHARS) + "...")
    shown = cut.otherwise(text).str.replace_all(r"[\p{Cc}\p{Zl}\p{Zp}]", "?")
    fault = pl.when(text.is_null()).then(pl.lit("is blank"))
    return f"{name}: " + fault.otherwise(pl.format("'{}' {}", shown, "why"))
