"""A log's cells before they are understood, and how many there may be."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from streams.errors import InputError

# 90 days of 20,000 zones are 173 million rows, and about 12 GiB as CSV.
MAX_ROWS = 250_000_000
MAX_BYTES = 32 * 2**30
# Starts the text of a cell whose type no column takes.
UNUSABLE = "a value of type "


@dataclass(frozen=True)
class Table:
    """The non-empty rows of a source.

    `cells` has `row`, `spill` (the row has more cells than the header) and the log's columns
    that were found, under our names. Text is stripped, and a blank is null.
    """

    cells: pl.DataFrame
    row_word: Literal["line", "row"]
    separator: str = ""

    def ambiguity(self, name: str, values: pl.Series, advice: str) -> InputError:
        """Return the error that names the first cell of a column to hold one of `values`."""
        first = self.cells.filter(pl.col(name).is_in(values.implode())).row(0, named=True)
        return InputError(f"{self.row_word} {first['row']}: {name} {first[name]!r} {advice}")


def tidy(text: pl.Expr) -> pl.Expr:
    """Strip a cell's padding, and make a blank null."""
    stripped = text.str.strip_chars()
    return pl.when(stripped != "").then(stripped)


def check_size(*, rows: int = 0, size: int = 0) -> None:
    """Refuse a log that is past the limits."""
    if rows > MAX_ROWS:
        raise InputError(f"is over the limit of {MAX_ROWS:,} rows; split it by date")
    if size > MAX_BYTES:
        raise InputError(f"is over the limit of {MAX_BYTES / 2**30:g} GiB; split it by date")
