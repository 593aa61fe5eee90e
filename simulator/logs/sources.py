"""Open a path or a dataframe as a table of cells."""

import gzip
import io
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from simulator.logs.columns import Column, locate
from simulator.logs.delimited import read_text
from simulator.logs.options import LogOptions
from simulator.logs.table import UNUSABLE, Table, check_size, tidy
from streams.errors import InputError

_PRINTABLE_S = 10**12


class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, since pandas is not a dependency."""

    @property
    def iloc(self) -> Any: ...


Source = str | os.PathLike[str] | pl.DataFrame | PandasFrame


def load(source: Source, columns: Sequence[Column], options: LogOptions) -> Table:
    """Return the cells of `columns` that `source` holds."""
    if isinstance(source, pl.DataFrame):
        return _from_polars(source.lazy(), columns, options)
    if not isinstance(source, str | os.PathLike):
        return _from_pandas(source, columns, options)
    try:
        return _from_file(Path(os.path.expanduser(source)), columns, options)  # noqa: PTH111
    except UnicodeError:
        raise InputError(
            f"is not Parquet or {options.encoding} text; save it as CSV, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"is a damaged gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None


def _from_file(path: Path, columns: Sequence[Column], options: LogOptions) -> Table:
    check_size(size=path.stat().st_size)
    with path.open("rb") as file:
        start = file.peek(4)
        if start.startswith(b"PAR1"):
            try:
                return _from_polars(pl.scan_parquet(file), columns, options)
            except pl.exceptions.PolarsError as error:
                cause = str(error).partition("\n")[0]
                raise InputError(f"is a damaged Parquet file: {cause}") from None
        raw = gzip.GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file
        with io.TextIOWrapper(raw, options.encoding) as stream:
            return read_text(stream, columns, options.columns)


def _from_pandas(frame: Any, columns: Sequence[Column], options: LogOptions) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    picked = {}
    for name, place in locate(list(map(str, frame.columns)), columns, options.columns).items():
        values = frame.iloc[:, place]
        # An object column can mix types, which a polars column cannot.
        picked[name] = pl.from_pandas(values.astype("string") if values.dtype == object else values)
    return _from_polars(pl.LazyFrame(picked), columns, LogOptions())


def _from_polars(frame: pl.LazyFrame, columns: Sequence[Column], options: LogOptions) -> Table:
    schema = frame.collect_schema()
    places = locate(schema.names(), columns, options.columns)
    check_size(rows=frame.select(pl.len()).collect().item())
    times = {column.name for column in columns if column.kind == "time"}
    cells = (
        frame.select(
            _plain(pl.nth(place), schema.dtypes()[place], name in times).alias(name)
            for name, place in places.items()
        )
        .with_columns(row=pl.int_range(pl.len(), dtype=pl.Int64) + 1, spill=False)
        .filter(pl.any_horizontal(pl.col(*places).is_not_null()))
    )
    return Table(cells.collect(), "row")


def _plain(values: pl.Expr, dtype: pl.DataType, is_time: bool) -> pl.Expr:
    """Leave only integers, Float64, Datetime and text."""
    if isinstance(dtype, pl.Datetime) and is_time:
        # Databases export "infinity" as a number that no calendar can print.
        reach = _PRINTABLE_S * {"ms": 10**3, "us": 10**6, "ns": 10**9}[dtype.time_unit]
        reach = min(reach, 2**63 - 1)
        return values.to_physical().clip(-reach, reach).cast(dtype)
    if dtype.is_integer():
        return values
    if isinstance(dtype, pl.Decimal) and dtype.scale == 0:
        return values.cast(pl.Int128)
    if dtype.is_numeric():
        # By way of text, a Float32 2.4 stays 2.4.
        wide = values if dtype == pl.Float64 else values.cast(pl.String).cast(pl.Float64)
        return wide.fill_nan(None)
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Null):
        return tidy(values.cast(pl.String))
    # A list or a duration has no reading here. Its type stands in for it in the cause.
    return pl.when(values.is_not_null()).then(pl.lit(f"{UNUSABLE}{dtype}"))
