"""The journal as tables: each decision in one row, with its inputs and what came of it.

`prices` and `packages` are also a slot log and a package log.
"""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import orjson
import polars as pl

from streams.controls import OPEN
from streams.journal import Page

_TEXT, _REAL, _WHOLE, _FLAG = pl.String, pl.Float64, pl.Int64, pl.Boolean
_DECIDED = {"policy_version": _WHOLE, "shadow": _FLAG, "settings": _TEXT, "decided_ms": _WHOLE}
# Each kind of row's own fields, in order. Times are in epoch seconds.
_FIELDS: dict[str, dict[str, Any]] = {
    "price": {
        **dict.fromkeys(["pending_orders", "online_riders"], _WHOLE),
        "rain_mm": _REAL,
        "is_peak": _FLAG,
        "decision_id": _TEXT,
        "decided_surcharge": _REAL,
        "probabilities": pl.List(_REAL),
        **dict.fromkeys(["source", "cause", "rule"], _TEXT),
        **dict.fromkeys(["proposal", "previous", "cap", "floor", "fixed"], _REAL),
        **dict.fromkeys(["fallback", "trial"], _TEXT),
        "held_out": _FLAG,
        "controls": pl.List(_TEXT),
    },
    "outcome": {
        **dict.fromkeys(["reported", "gross_revenue", "rider_cost", "avg_delivery_min"], _REAL),
        **dict.fromkeys(["orders_completed", "orders_cancelled"], _WHOLE),
        **dict.fromkeys(["reported_surcharge", "reward"], _REAL),
        "not_learned": _TEXT,
    },
    "truck": {
        **dict.fromkeys(["decision_id", "truck_id"], _TEXT),
        "interval_s": _REAL,
        **dict.fromkeys(["capacity", "backlog"], _WHOLE),
        "rates": pl.List(_REAL),
        "package_ids": pl.List(_TEXT),
        **dict.fromkeys(["cause", "rule", "control"], _TEXT),
    },
    "result": {"decision_id": _TEXT, "reward": _REAL},
    "package": {
        "moved": _REAL,
        **dict.fromkeys(["fate", "package_id"], _TEXT),
        **dict.fromkeys(["due", "distance_km", "arrival"], _REAL),
        "priority": _WHOLE,
    },
}
KINDS = tuple(_FIELDS)
# These kinds also take `_DECIDED` from their page.
_DECISIONS = ("price", "truck")
CONDITIONS = ("pending_orders", "online_riders", "rain_mm", "is_peak")
OUTCOME = tuple(_FIELDS["outcome"])
# A page holds fewer rows than this, so a row's place on its partition is one number.
_PAGE_ROWS = 10_000


def zone_of(decision_id: str, page: Page) -> str | None:
    """The zone of a decision, if the page holds it."""
    places = {kind: 3 + list(_FIELDS[kind]).index("decision_id") for kind in _DECISIONS}
    own = (row[0] for row in page.rows if row[2] in places and row[places[row[2]]] == decision_id)
    return next(own, None)


def frames(pages: Sequence[Page], only_zone: str | None = None) -> dict[str, pl.DataFrame]:
    """The rows of each kind, as they were written."""
    found: dict[str, list[Any]] = {kind: [] for kind in KINDS}
    for number, page in enumerate(pages):
        for place, row in enumerate(page.rows, number * _PAGE_ROWS):
            if only_zone is None or only_zone == row[0]:
                found[row[2]].append((place, *row))
    headers = pl.DataFrame(
        [
            (p.partition, p.offset, p.version, p.shadow, orjson.dumps(p.settings), p.written_ms)
            for p in pages
        ],
        {"partition": _WHOLE, "offset": _WHOLE, **_DECIDED, "settings": pl.Binary},
        orient="row",
    ).cast({"settings": _TEXT})
    return {kind: _frame(kind, rows, headers) for kind, rows in found.items()}


def _frame(kind: str, rows: list[Any], headers: pl.DataFrame) -> pl.DataFrame:
    fields = _FIELDS[kind]
    places, zone_ids, times, _, *own = zip_longest(*rows) if rows else [()] * (5 + len(fields))
    if kind == "price" and rows:
        own[-1:] = zip(*(guard or OPEN for guard in own[-1]), strict=True)
    # A package that leaves has fewer fields than one that comes.
    own += [(None,) * len(rows)] * (len(fields) - len(own))
    number, place = np.divmod(np.array(places, dtype=np.int64), _PAGE_ROWS)
    header = headers[number]
    return pl.DataFrame(
        [
            pl.Series("zone_id", zone_ids, _TEXT),
            pl.Series("time", times, _REAL),
            header["partition"],
            (header["offset"] * _PAGE_ROWS + place).alias("place"),
            *map(_series, fields, own, fields.values()),
            *(header[name] for name in _DECIDED if kind in _DECISIONS),
        ]
    )


def _series(name: str, values: Sequence[Any], dtype: Any) -> pl.Series:
    """polars reads lists from JSON ten times as fast as from Python."""
    if isinstance(dtype, pl.List):
        whole = pl.Series(name, [orjson.dumps(values).decode()]).str.json_decode(pl.List(dtype))
        return whole[0].alias(name) if values else pl.Series(name, [], dtype)
    return pl.Series(name, values, dtype)


def _when(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC"))


def _decided(rows: pl.LazyFrame) -> pl.LazyFrame:
    at = _when(pl.col("decided_ms") / 1000).alias("decided_at")
    return rows.select(_when(pl.col("time")).alias("timestamp"), pl.exclude("decided_ms"), at)


def prices(rows: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
    """A window's outcome is on its last price. `surcharge_$` is what all of it was charged."""
    slot, own = ["partition", "zone_id", "time"], pl.col("decision_id")
    outcomes = rows["outcome"].sort("place").unique(slot, keep="first").drop("place")
    last = pl.col("superseded_by").is_null()
    whole = last & (
        pl.col("supersedes").is_null() | (pl.col("decided_ms") <= 1000 * pl.col("time"))
    )
    charged = pl.coalesce(
        "reported_surcharge", pl.when(~pl.col("shadow")).then("decided_surcharge")
    )
    return _decided(
        rows["price"]
        .sort("time", "zone_id", "place")
        .with_columns(
            pl.col(CONDITIONS).first().over(slot),
            supersedes=own.shift(1).over(slot),
            superseded_by=own.shift(-1).over(slot),
        )
        .join(outcomes, slot, "left", maintain_order="left")
        .with_columns(pl.when(last).then(name).alias(name) for name in OUTCOME)
        .with_columns(_when(pl.col("reported")), pl.when(whole).then(charged).alias("surcharge_$"))
        .drop("partition", "place")
    )


def trucks(rows: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
    """`reward` is what the load earned, less what failed or expired up to the zone's next truck."""
    decision = ["partition", "decision_id"]
    results = rows["result"].select(*decision, "reward")
    return _decided(rows["truck"].join(results, decision, "left").sort("time", "zone_id", "place"))


def packages(rows: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
    """One row for each stay in a backlog, from `place` to `left_place` on its partition."""
    package = ["partition", "zone_id", "package_id"]
    return (
        rows["package"]
        .sort("place")
        .with_columns(
            arrived=pl.col("fate") == "waiting",
            fate=pl.col("fate").shift(-1).over(package).fill_null("waiting"),
            left_at=_when(pl.col("moved").shift(-1).over(package)),
            left_place=pl.col("place").shift(-1).over(package),
        )
        .filter("arrived")
        .select(
            _when(pl.col("arrival")).alias("timestamp"),
            _when(pl.col("due")).alias("deadline"),
            pl.exclude("arrived", "time", "moved"),
        )
    )
