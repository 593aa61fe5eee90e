"""One decision with all that it was made from, found in Kafka or in an export."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

import polars as pl

from agent.batch import Task
from agent.checkpoint import Policy
from streams.backlog import Parcel
from streams.controls import Control
from streams.errors import InputError
from streams.evidence import tables
from streams.journal import Page
from streams.kafka import archive, orders
from streams.kafka.archive import Archive
from streams.kafka.settings import Connection

_ID = re.compile(r"([sd])-(\d{8}T\d{6})Z-[0-9a-f]{16}(-r\d+)?")


class Case(NamedTuple):
    """`decision` is a row of `tables.prices` or `tables.trucks`."""

    task: Task
    decision: dict[str, Any]
    policies: Iterable[Policy]
    controls: Iterable[Control]
    backlog: list[Parcel]


def parse(decision_id: str) -> tuple[Task, float]:
    """The task and the time that an id names."""
    try:
        kind, time, _ = _ID.fullmatch(decision_id).groups()  # type: ignore[union-attr]
        moment = datetime.strptime(time, "%Y%m%dT%H%M%S").replace(tzinfo=UTC)
    except (AttributeError, ValueError):
        raise InputError(
            f"{decision_id!r} is not a decision id, such as s-20250303T180000Z-0123456789abcdef"
        ) from None
    return "surcharge" if kind == "s" else "dispatch", moment.timestamp()


def pick(decisions: pl.LazyFrame, decision_id: str, place: str) -> dict[str, Any]:
    found = decisions.filter(decision_id=decision_id).collect()
    if found.is_empty():
        raise InputError(f"{place} holds no decision {decision_id}")
    return found.row(0, named=True)


def backlog_of(truck: dict[str, Any], packages: pl.LazyFrame) -> list[Parcel]:
    waiting = packages.filter(
        pl.col("place") < truck["place"],
        (pl.col("left_place") > truck["place"]).fill_null(True),
        partition=truck["partition"],
        zone_id=truck["zone_id"],
    )
    fields = waiting.select("due", "distance_km", "arrival", "package_id", "priority")
    return [Parcel(*row) for row in fields.collect().iter_rows()]


async def from_kafka(connection: Connection, decision_id: str) -> Case:
    task, moment = parse(decision_id)
    async with archive.opened(connection) as stored:
        pages = [page async for page in stored.pages_about(task, moment)]
        named = ((page, zone) for page in pages if (zone := tables.zone_of(decision_id, page)))
        own, zone_id = next(named, (None, ""))
        rows = _rows([page for page in pages if own and page.partition == own.partition], zone_id)
        table = tables.prices(rows) if task == "surcharge" else tables.trucks(rows)
        decision = pick(table, decision_id, f"the journal of {connection.prefix}")
        backlog = await _backlog(stored, decision, own) if own and task == "dispatch" else []
        policies = await stored.policies([decision["policy_version"]])
    return Case(task, decision, policies, (await orders.read(connection)).log, backlog)


def _rows(pages: list[Page], zone_id: str) -> dict[str, pl.LazyFrame]:
    return {kind: rows.lazy() for kind, rows in tables.frames(pages, zone_id).items()}


async def _backlog(stored: Archive, truck: dict[str, Any], page: Page) -> list[Parcel]:
    """Read back from the truck until every package that was waiting has been seen to arrive."""
    moves, earlier = (
        _rows([page], truck["zone_id"])["package"],
        stored.pages_before("dispatch", page),
    )
    while True:
        backlog = backlog_of(truck, tables.packages({"package": moves}))
        if len(backlog) >= truck["backlog"] or (pages := await anext(earlier, None)) is None:
            return backlog
        moves = pl.concat([_rows(pages, truck["zone_id"])["package"], moves])
