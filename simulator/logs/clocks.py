"""Local times to UTC, across the hours that a clock change skips or repeats."""

from datetime import datetime, timedelta
from typing import Literal

import polars as pl

_SECOND = timedelta(seconds=1)
_DAY = timedelta(days=1)


def timestamps(
    times: pl.DataFrame, zones: pl.Series, timezone: str, *, one_per_time: bool
) -> pl.DataFrame:
    """Return `value` in UTC and `why` it is null, settling a repeated hour by row order.

    `one_per_time` says that a zone has one row for each time, so that an equal pair is both passes.
    """
    both = _both_readings(times, timezone)
    second_pass = pl.lit(None, pl.Boolean)
    if (both["early"] != both["late"]).any():
        by_zone = _second_pass(both.with_columns(group=zones), one_per_time)
        # A quiet zone may show no turn of its own, in a log that is in time order as a whole.
        by_log = _second_pass(both.with_columns(group=0), False)
        second_pass = pl.coalesce(by_zone, by_log)
    why = f"happens twice in {timezone}, and the row order does not say which; add its offset"
    return _pick(both, second_pass, timezone, why)


def deadlines(times: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """Return `value` in UTC and `why` it is null. A bare date is its day's last second."""
    both = _both_readings(times, timezone)
    if both["day_only"].any():
        midnight = pl.col("wall") + _DAY
        end = pl.coalesce(
            _utc(midnight, timezone, "earliest") - _SECOND,
            _utc(midnight - _SECOND, timezone, "latest"),
        )
        both = both.with_columns(
            pl.when("day_only").then(end).otherwise(name).alias(name) for name in ("early", "late")
        )
    why = f"happens twice in {timezone}; add its offset"
    return _pick(both, pl.lit(None, pl.Boolean), timezone, why)


def _utc(wall: pl.Expr, timezone: str, which: Literal["earliest", "latest"]) -> pl.Expr:
    local = wall.dt.replace_time_zone(timezone, ambiguous=which, non_existent="null")
    return local.dt.convert_time_zone("UTC")


def _both_readings(times: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """Add `early` and `late`, which differ in a repeated hour and are null in a skipped one."""
    # Far outside the limits either way, but safe for calendar arithmetic.
    times = times.with_columns(pl.col("wall").clip(datetime(1000, 1, 1), datetime(9000, 1, 1)))
    wall = pl.col("wall")
    fixed = pl.when("fixed").then(wall.dt.replace_time_zone("UTC"))
    return times.with_columns(
        early=fixed.otherwise(_utc(wall, timezone, "earliest")),
        late=fixed.otherwise(_utc(wall, timezone, "latest")),
    )


def _second_pass(both: pl.DataFrame, one_per_time: bool) -> pl.Series:
    """Say of each row in a repeated hour whether it is after the change; null where unknown.

    A group's rows in that hour must be next to each other, and turn back exactly once.
    """
    repeated = pl.col("early") != pl.col("late")
    known = (
        both.with_row_index()
        .drop_nulls("early")
        .with_columns(place=pl.int_range(pl.len()).over("group"))
    )
    trend = pl.col("early").to_physical().diff().sign().over("group").sum()
    newest_first = known.filter(~repeated).select(trend).item() < 0
    rows = known.filter(repeated)

    step = pl.col("wall").to_physical().diff()
    turn = ((step < 0) | ((step == 0) & (pl.len() == 2) & one_per_time)).fill_null(False)
    adjacent = pl.col("place").max() - pl.col("place").min() + 1 == pl.len()
    after = pl.when(adjacent & (turn.sum() == 1)).then(turn.cum_sum() > 0)
    settled = (rows.reverse() if newest_first else rows).select(
        "index", after=after.over("group", pl.col("wall").dt.date())
    )
    everyone = both.with_row_index().select("index")
    return everyone.join(settled, on="index", how="left", maintain_order="left")["after"]


def _pick(both: pl.DataFrame, second_pass: pl.Expr, timezone: str, twice: str) -> pl.DataFrame:
    early, late = pl.col("early"), pl.col("late")
    value = pl.when((early == late) | ~second_pass).then(early).when(second_pass).then(late)
    return both.select(
        value=value,
        why=pl.when(pl.col("wall").is_null())
        .then(pl.lit("is not a time such as 2025-03-03 18:00"))
        .when(early.is_null())
        .then(pl.lit(f"does not exist in {timezone}, where the clocks went forward"))
        .when(value.is_null())
        .then(pl.lit(twice)),
    )
