"""How much a log of either kind holds."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from simulator.logs.read import Log

# How many zones or prices a profile names.
FEW = 5


@dataclass(frozen=True)
class Extent:
    """`rows` is `rejected` + `repeats` + `distinct`. Other figures are of the distinct rows."""

    rows: int
    rejected: int
    repeats: int
    distinct: int
    zones: int
    first: datetime
    last: datetime


def extent_of(log: Log, distinct: pl.DataFrame) -> Extent:
    return Extent(
        rows=log.rows,
        rejected=len(log.rejections),
        repeats=len(log.frame) - len(distinct),
        distinct=len(distinct),
        zones=distinct["zone_id"].n_unique(),
        first=distinct["timestamp"][0],
        last=distinct["timestamp"][-1],
    )
