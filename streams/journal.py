"""The journal: every decision with all that it was made from, and what came of it.

It is committed with the decisions, a record to a chunk. A record's key says how many rows it holds
and which periods of event time they concern. An index record marks where a run of records about one
period begins, and a run ends after `GAP` rows without it. So a reader finds any decision by reading
the index and a few runs, however long the journal is.

A row is a plain tuple: a zone, the event time that it is filed under or None, its kind, and then
the kind's own fields, which `streams.evidence.tables` names.
"""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import orjson

from agent.batch import Task
from streams import state
from streams.settings import Service

PERIOD_S = 3 * 3600
GAP = 500
_RECORD_BYTES = 900_000
_TIME = itemgetter(1)
# The settings that a decision can depend on, besides the rules and the controls.
_SETTINGS: dict[Task, set[str]] = {
    "surcharge": {"tiers", "window_minutes", "seed", "explore", "max_explore", "max_step"},
    "dispatch": {"seed", "delivered_weight", "missed_weight", "km_cost", "urgent_priority"},
}

Row = tuple[Any, ...]


class Key(NamedTuple):
    # The worker's clock, in milliseconds. Kafka stamps the record no earlier.
    written_ms: int
    rows: int
    periods: list[int]


class Page(NamedTuple):
    """One record as it is read back. `version` is that of the policy in force."""

    partition: int
    offset: int
    written_ms: int
    settings: dict[str, Any]
    shadow: bool
    version: int
    rows: list[list[Any]]


def period_of(moment: float) -> int:
    return int(moment // PERIOD_S)


def index_key(task: Task, period: int) -> bytes:
    return f"{task}/{period}".encode()


class Writer:
    """Turns one task's rows on one partition into records."""

    def __init__(self, task: Task, service: Service, shadow: bool) -> None:
        self._task = task
        self._terms = {"settings": service.model_dump(include=_SETTINGS[task]), "shadow": shadow}
        self._rows = 0
        # How many rows had been written when each period was last seen.
        self._seen: dict[int, int] = {}

    def write(
        self, rows: Sequence[Row], version: int, now: float
    ) -> tuple[list[state.Change], list[state.Change]]:
        """Return the journal's records, and the index's."""
        records: list[state.Change] = []
        index: list[state.Change] = []
        written_ms = int(now * 1000)
        for part, raw in self._parts(rows, self._terms | {"version": version}):
            periods = {period_of(time) for time in set(map(_TIME, part)) if time is not None}
            self._seen = {p: at for p, at in self._seen.items() if self._rows - at <= GAP}
            index += [
                (index_key(self._task, period), state.stored(written_ms))
                for period in periods - self._seen.keys()
            ]
            self._rows += len(part)
            self._seen |= dict.fromkeys(periods, self._rows)
            records.append((orjson.dumps((written_ms, len(part), sorted(periods))), raw))
        return records, index

    def _parts(
        self, rows: Sequence[Row], header: dict[str, Any]
    ) -> Iterator[tuple[Sequence[Row], bytes]]:
        for start in range(0, len(rows), 4 * GAP):
            pending = [rows[start : start + 4 * GAP]]
            while pending:
                part = pending.pop()
                raw = state.stored(header | {"rows": part})
                if len(raw) <= _RECORD_BYTES or len(part) == 1:
                    yield part, raw
                else:
                    pending += [part[len(part) // 2 :], part[: len(part) // 2]]
