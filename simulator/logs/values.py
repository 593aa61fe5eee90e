"""Turn cells into values that make valid events, or say why they do not.

Each function returns a frame of `value` and `why`, row for row. `why` is null for a good value.
"""

from datetime import datetime

import polars as pl

from simulator.logs.columns import Column
from simulator.logs.table import UNUSABLE
from streams import limits

_VALUE = pl.col("value")
_YES = ("1", "true", "t", "yes", "y")
_NO = ("0", "false", "f", "no", "n")


def _judge(values: pl.Series, *faults: tuple[pl.Expr, str]) -> pl.DataFrame:
    why = pl.coalesce(pl.when(fault).then(pl.lit(text)) for fault, text in faults)
    return values.to_frame("value").with_columns(why=why)


def ids(cells: pl.Series) -> pl.DataFrame:
    """Read ids as text."""
    text = cells.cast(pl.String)
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFC")
    # One blank makes a dataframe hold whole ids as floats, and write 74 as 74.0.
    if cells.dtype.is_float() or text.str.contains(r"^\d+\.0$").all():
        text = text.str.strip_suffix(".0")
    rounded = _VALUE.str.contains(r"^\d\.\d+[eE]\+\d+$")
    if cells.dtype.is_float():
        rounded = pl.lit(cells.abs() >= 2**53)
    return _judge(
        text,
        (_VALUE.is_null() | _VALUE.str.starts_with(UNUSABLE), "is not text or a number"),
        (_VALUE.str.len_chars() > limits.ID_CHARS, f"is over {limits.ID_CHARS} characters"),
        (~_VALUE.str.contains(limits.ID_PATTERN), "holds a control character"),
        (rounded, "has lost digits as a number; save the column as text"),
    )


def flags(cells: pl.Series) -> pl.DataFrame:
    """Read yes or no."""
    text = cells.cast(pl.String)
    distinct = text.drop_nulls().unique()
    meanings = (
        distinct.str.to_lowercase()
        .str.replace(r"^([01])[.,]0+$", "$1")
        .replace_strict(dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False), default=None)
    )
    values = text.replace_strict(distinct, meanings, default=None, return_dtype=pl.Boolean)
    return _judge(values, (_VALUE.is_null(), "is not yes, no, true, false, 1 or 0"))


def quantities(numbers: pl.Series, column: Column) -> pl.DataFrame:
    """Hold numbers to a column's range and kind."""
    whole = column.kind == "whole"
    low, high = column.low, column.high
    judged = _judge(
        numbers,
        (_VALUE.is_null(), "is not a number"),
        (~_VALUE.is_between(low, high), f"is not between {low:,.0f} and {high:,.0f}"),
        ((_VALUE.floor() != _VALUE) & whole, "is not a whole number"),
    )
    good = pl.when(pl.col("why").is_null()).then(_VALUE)
    return judged.with_columns(value=good.cast(pl.Int64 if whole else pl.Float64))


def moments(times: pl.DataFrame, horizon: datetime | None = None) -> pl.DataFrame:
    """Hold the result of `clocks` to the years that events may have, and to `horizon`."""
    faults = [
        (_VALUE < limits.EARLIEST, f"is before {limits.EARLIEST.year}"),
        (_VALUE >= limits.LATEST, f"is after {limits.LATEST.year - 1}"),
    ]
    if horizon:
        hours = limits.FUTURE_S / 3600
        faults.append((_VALUE.gt(horizon), f"is more than {hours:g} hours in the future"))
    return _judge(times["value"], *faults).with_columns(why=pl.coalesce(times["why"], "why"))
