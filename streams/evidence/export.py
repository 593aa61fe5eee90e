"""An export: a folder of Parquet files that holds all that `explain` and `evaluate` need."""

from collections.abc import Callable
from datetime import datetime
from itertools import count, pairwise
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from agent.arrays import FORMAT, FormatError, check_format
from agent.batch import TASKS, Task
from agent.checkpoint import Policy
from streams.controls import Control
from streams.errors import InputError
from streams.evidence import cases, tables
from streams.evidence.cases import Case
from streams.journal import Page
from streams.kafka import archive, orders
from streams.kafka.archive import Archive
from streams.kafka.settings import Connection

NAMES = ("prices", "trucks", "packages", "policies", "controls")
_FORMAT_KEY = "zonetide.format"
_PART_ROWS = 200_000

Span = tuple[datetime | None, datetime | None]


async def write_tables(
    connection: Connection, folder: Path, span: Span, tasks: tuple[Task, ...] = TASKS
) -> None:
    """Write the decisions in `span`, and the packages that their trucks could have taken."""
    with TemporaryDirectory(dir=folder) as scratch:
        async with archive.opened(connection) as stored:
            rows = await _spilled(stored, Path(scratch), tasks, span)
        stays = between("left_at", (span[0], None)).fill_null(True)
        for name, kind, table in (
            ("prices", "price", tables.prices),
            ("trucks", "truck", tables.trucks),
        ):
            parts: list[Path] = []
            for stretch in _stretches(rows[kind]):
                parts.append(Path(scratch, f"{name}.{len(parts)}"))
                table({k: own.filter(stretch) for k, own in rows.items()}).sink_parquet(parts[-1])
            _save(pl.scan_parquet(parts, glob=False), folder, name)
        _save(tables.packages(rows).filter(stays), folder, "packages")


async def write(connection: Connection, folder: Path, span: Span) -> dict[str, int]:
    """Write a whole export into an empty folder. Return the rows of each table."""
    await write_tables(connection, folder, span)
    used = pl.concat([scan(folder, name).select("policy_version") for name in NAMES[:2]])
    async with archive.opened(connection) as stored:
        policies = await stored.policies(used.unique().collect().to_series())
        if latest := await stored.checkpoint():
            (folder / "policy.safetensors").write_bytes(latest)
    kept = [(policy.task, policy.version, policy.to_bytes()) for policy in policies]
    columns = {"task": pl.String, "version": pl.Int64, "policy": pl.Binary}
    _save(pl.LazyFrame(kept, columns, orient="row"), folder, "policies", 64)
    given = [control.model_dump_json() for control in (await orders.read(connection)).log]
    _save(pl.LazyFrame({"control": given}, {"control": pl.String}), folder, "controls")
    return {name: scan(folder, name).select(pl.len()).collect().item() for name in NAMES}


def between(column: str, span: Span) -> pl.Expr:
    return pl.col(column).dt.epoch("us").truediv(1e6).is_between(*_seconds(span), "left")


def _seconds(span: Span) -> tuple[float, float]:
    start, until = span
    return start.timestamp() if start else 0.0, until.timestamp() if until else inf


async def _spilled(
    stored: Archive, scratch: Path, tasks: tuple[Task, ...], span: Span
) -> dict[str, pl.LazyFrame]:
    """The journal's rows by kind, on disk."""
    pages: list[Page] = []
    numbers, held = count(), 0
    filed = pl.col("time").is_between(*_seconds(span), "left").fill_null(True)

    def spill() -> None:
        part = next(numbers)
        for kind, rows in tables.frames(pages).items():
            rows.filter(filed).write_parquet(scratch / f"{kind}-{part}", row_group_size=20_000)
        pages.clear()

    for task in tasks:
        async for page in stored.pages(task):
            pages.append(page)
            if (held := held + len(page.rows)) >= _PART_ROWS:
                spill()
                held = 0
    spill()
    return {
        kind: pl.scan_parquet(sorted(scratch.glob(f"{kind}-*")), glob=False)
        for kind in tables.KINDS
    }


def _stretches(decisions: pl.LazyFrame) -> list[pl.Expr]:
    """Filters that cut time into parts, in order, so that each is joined and sorted in memory.

    What came of a decision is filed under the decision's own time, so no join crosses a cut.
    """
    times = decisions.select("time").collect().to_series().sort()
    cuts = times.gather_every(_PART_ROWS, _PART_ROWS).unique(maintain_order=True)
    return [pl.col("time").is_between(*ends, "left") for ends in pairwise([-inf, *cuts, inf])]


def _save(table: pl.LazyFrame, folder: Path, name: str, group_rows: int = 100_000) -> None:
    stamp = {_FORMAT_KEY: str(FORMAT)}
    table.sink_parquet(folder / f"{name}.parquet", metadata=stamp, row_group_size=group_rows)


def scan(folder: Path, name: str) -> pl.LazyFrame:
    """`folder` may also be one of its files."""
    path = (folder.parent if folder.is_file() else folder) / f"{name}.parquet"
    try:
        with path.open("rb") as file:
            check_format(int(pl.read_parquet_metadata(file)[_FORMAT_KEY]))
    except FormatError as error:
        raise InputError(f"{path} {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; `zonetide export` writes it") from None
    except (KeyError, pl.exceptions.PolarsError):
        raise InputError(f"{path} is damaged, or was not written by `zonetide export`") from None
    return pl.scan_parquet(path, glob=False)


def case(table: Callable[[str], pl.LazyFrame], decision_id: str) -> Case:
    """`table` gives each of an export's tables by name."""
    task, moment = cases.parse(decision_id)
    decisions = table("prices" if task == "surcharge" else "trucks")
    near = decisions.filter(pl.col("time").is_between(moment, moment + 1))
    decision = cases.pick(near, decision_id, "the export")
    stored = table("policies").filter(version=decision["policy_version"]).collect()["policy"]
    controls = map(Control.model_validate_json, table("controls").collect()["control"])
    backlog = cases.backlog_of(decision, table("packages")) if task == "dispatch" else []
    return Case(task, decision, map(Policy.from_bytes, stored), controls, backlog)
