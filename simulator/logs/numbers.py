"""Numbers as people write them, with either decimal mark."""

from collections.abc import Sequence

import polars as pl

from simulator.logs.columns import Column
from simulator.logs.options import LogOptions
from simulator.logs.table import Table

_UNITS = {"$": r"\p{Sc}", "min": "min(?:ute)?s?"}


def read_numbers(
    table: Table, columns: Sequence[Column], options: LogOptions
) -> dict[str, pl.Series]:
    """Return each column as Float64, null where a cell is no number."""
    cells = table.cells
    texts = [column for column in columns if cells[column.name].dtype == pl.String]
    decimal = options.decimal
    if not decimal and table.separator != ";":
        commas = (cells[column.name].str.contains(",", literal=True).any() for column in texts)
        decimal = None if any(commas) else "point"
    if decimal == "point":
        return {column.name: _with_point(cells[column.name], column.unit) for column in columns}

    readings = {column: _readings(cells[column.name], column.unit) for column in texts}
    marks = {column: _marks(frame) for column, frame in readings.items()}
    everywhere = set[str]().union(*marks.values())
    in_required = set[str]().union(*(marks[column] for column in texts if column.required))

    numbers = {column.name: cells[column.name] for column in columns}
    for column, frame in readings.items():
        if decimal:
            value = pl.col(decimal)
        else:
            # An optional column may settle a required one's doubt, but never adds to it.
            nearest = in_required if column.required else marks[column] or everywhere
            value = pl.coalesce(_choose(shown, table.separator) for shown in (nearest, everywhere))
            doubtful = frame.filter(value.is_null(), pl.col("point") != pl.col("comma"))["text"]
            if column.required and len(doubtful):
                raise table.ambiguity(
                    column.name,
                    doubtful,
                    "could hold a decimal mark or a thousands mark; "
                    "give --decimal point or --decimal comma",
                )
        numbers[column.name] = cells[column.name].replace_strict(
            frame["text"], frame.select(value).to_series(), default=None, return_dtype=pl.Float64
        )
    return {name: values.cast(pl.Float64, strict=False) for name, values in numbers.items()}


def _with_point(cells: pl.Series, unit: str) -> pl.Series:
    """Read the usual log quickly: a cast takes most cells, and only the rest are examined."""
    numbers = cells.cast(pl.Float64, strict=False).fill_nan(None)
    rest = cells.filter(numbers.is_null()).drop_nulls()
    if cells.dtype != pl.String or rest.is_empty():
        return numbers
    frame = _readings(rest, unit)
    return numbers.fill_null(cells.replace_strict(frame["text"], frame["point"], default=None))


def _readings(cells: pl.Series, unit: str) -> pl.DataFrame:
    """Read each distinct cell both ways: with a decimal `point`, and with a decimal `comma`."""
    bare = pl.col("text").str.replace("\u2212", "-")
    if unit:
        bare = bare.str.replace(rf"(?i)\s*{_UNITS.get(unit, unit)}\s*(\)?)$", "$1")
    if unit == "$":
        bare = bare.str.replace(r"^([-+(]?)\p{Sc}\s*", "$1")
    bare = bare.str.replace(r"^\((.*)\)$|^(.*)-$", "-$1$2")
    return (
        cells.drop_nulls()
        .unique()
        .to_frame("text")
        .with_columns(bare=bare)
        .with_columns(point=_reading(".", ","), comma=_reading(",", "."))
    )


def _reading(decimal: str, thousands: str) -> pl.Expr:
    gap = rf"[{thousands}\s'\u2019]"
    grouped = rf"[1-9][0-9]{{0,2}}({gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}"
    shape = rf"^[-+]?({grouped}|[0-9]*)([{decimal}][0-9]*)?([eE][-+]?[0-9]+)?$"
    bare = pl.col("bare")
    plain = bare.str.replace_all(gap, "").str.replace(decimal, ".", literal=True)
    return pl.when(bare.str.contains(shape)).then(plain.cast(pl.Float64, strict=False))


def _marks(readings: pl.DataFrame) -> set[str]:
    """Return the decimal marks that some cell cannot be read without."""
    point, comma = readings["point"].is_not_null(), readings["comma"].is_not_null()
    shown = {"point": point & ~comma, "comma": comma & ~point}
    return {mark for mark, only in shown.items() if only.any()}


def _choose(shown: set[str], separator: str) -> pl.Expr:
    """Pick a reading, given the marks that other cells show. Null where it would be a guess."""
    point, comma = pl.col("point"), pl.col("comma")
    has_comma = pl.col("bare").str.contains(",", literal=True)
    choice = pl.when(point.is_null()).then(comma).when(comma.is_null() | (point == comma))
    if shown == {"point"}:
        return pl.coalesce(point, comma)
    if shown == {"comma"}:
        # 1.234 stays in doubt: a spreadsheet leaves a pasted decimal point as it is.
        return choice.then(point).when(has_comma).then(comma)
    if not shown and separator != ";":
        return choice.then(point).when(~has_comma).then(point)
    return choice.then(point)
