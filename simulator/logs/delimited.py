"""Delimited text: find the header, then cut each line into cells and keep its line number."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

import polars as pl

from simulator.logs.columns import Column, locate, match, missing
from simulator.logs.table import Table, check_size, tidy
from streams.errors import InputError

SEPARATORS = ",;\t|"
HEADER_LINES = 100
HEADER_CHARS = 100_000
BATCH_CHARS = 2**23


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    width: int
    places: dict[str, int]


def read_text(stream: TextIO, columns: Sequence[Column], mapping: Sequence[str]) -> Table:
    """Return the rows below the header of a stream opened with universal newlines."""
    header = _find_header(stream, columns, mapping)
    batches = []
    line, size = header.line + 1, 0
    while lines := stream.readlines(BATCH_CHARS):
        text = pl.Series("text", lines)
        size += int(text.str.len_bytes().cast(pl.Int64).sum())
        check_size(rows=line - header.line - 1 + len(lines), size=size)
        # Polars splits faster, but only the csv module copes with quotes as people type them.
        if text.str.contains('"', literal=True).any():
            batch = _split_quoted(lines, stream, line, header)
        else:
            batch = _split_plain(text, line, header)
        batches.append(batch.with_columns(tidy(pl.col(*header.places))))
        line += len(lines)
    return Table(pl.concat(batches) if batches else pl.DataFrame(), "line", header.separator)


def _find_header(stream: TextIO, columns: Sequence[Column], mapping: Sequence[str]) -> _Header:
    """Stop at the first line that names every required column, or explain the nearest one."""
    best: tuple[tuple[int, int], int, str, list[str]] | None = None
    for line in range(1, HEADER_LINES + 1):
        text = stream.readline(HEADER_CHARS).removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError
        for separator in SEPARATORS if text.strip() else "":
            cells = next(
                csv.reader([text.rstrip("\n")], delimiter=separator, skipinitialspace=True)
            )
            found = match(cells, columns, mapping)
            score = (-len(missing(found, columns)), len(cells))
            if best is None or score > best[0]:
                best = score, line, separator, cells
        if best and best[0][0] == 0:
            break
    if best is None:
        raise InputError("is empty")
    _, line, separator, cells = best
    return _Header(line, separator, len(cells), locate(cells, columns, mapping))


def _split_plain(text: pl.Series, first_line: int, header: _Header) -> pl.DataFrame:
    filled = rf"[^\s\x{ord(header.separator):02x}]"
    cells = pl.col("text").struct
    return (
        text.to_frame()
        .with_columns(row=pl.int_range(pl.len(), dtype=pl.Int64) + first_line)
        .filter(pl.col("text").str.contains(filled))
        .with_columns(pl.col("text").str.splitn(header.separator, header.width + 1))
        .select(
            "row",
            cells[header.width].str.contains(filled).fill_null(False).alias("spill"),
            *(cells[place].alias(name) for name, place in header.places.items()),
        )
    )


def _split_quoted(
    lines: list[str], stream: TextIO, first_line: int, header: _Header
) -> pl.DataFrame:
    """Split `lines`, adding to them from `stream` if the last record runs on."""

    def feed() -> Iterator[str]:
        yield from lines
        for more in stream:
            lines.append(more)
            yield more

    reader = csv.reader(feed(), delimiter=header.separator, skipinitialspace=True)
    rows, spills = [], []
    cells: list[str] = []
    while (start := reader.line_num) < len(lines):
        try:
            record = next(reader)
            if reader.line_num > start + 1:
                # A lenient reader lets a stray quote swallow the rows below it.
                spanned = lines[start : reader.line_num]
                next(csv.reader(spanned, reader.dialect, strict=True))
        except csv.Error:
            raise InputError(
                f"line {first_line + start}: a quote is not closed, or a cell is over "
                f"{csv.field_size_limit():,} characters"
            ) from None
        if "".join(record).strip():
            rows.append(first_line + start)
            spills.append(bool("".join(record[header.width :]).strip()))
            cells += record[: header.width] + [""] * (header.width - len(record))
    return pl.DataFrame(
        [
            pl.Series("row", rows, pl.Int64),
            pl.Series("spill", spills, pl.Boolean),
            *(
                pl.Series(name, cells[place :: header.width], pl.String)
                for name, place in header.places.items()
            ),
        ]
    )
