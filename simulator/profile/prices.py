"""Which prices a slot log charged, and in what conditions. A price between tiers is no tier."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from simulator.profile.extent import FEW

_EDGES = (0.75, 1.0, 1.5)
BANDS = (
    f"under {_EDGES[0]:g}",
    *(f"{low:g} to {high:g}" for low, high in pairwise(_EDGES)),
    f"{_EDGES[-1]:g} or more",
)
# Forgives the error of a 32-bit float, and no real difference in price.
_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Condition:
    """A band of orders per rider, in one weather and time of day, that the log met."""

    band: str
    rain: bool
    peak: bool
    slots: int
    slots_by_tier: list[int]
    untried: list[float]


@dataclass(frozen=True)
class Prices:
    priced: int
    slots_by_tier: list[int]
    # Slots whose price is not a configured tier, and the commonest of those prices.
    off_tier: int
    off_tier_prices: list[float]
    # Of `pairs` consecutive windows of a zone, both at a tier, the share two tiers or more apart.
    pairs: int
    jump_share: float | None
    conditions: list[Condition]


def tier_of(tiers: tuple[float, ...]) -> pl.Expr:
    """The index of the tier that a slot's surcharge equals, or null."""
    return pl.coalesce(
        pl.when((pl.col("surcharge") - fee).abs() <= _TOLERANCE * fee).then(tier)
        for tier, fee in enumerate(tiers)
    )


def profile_prices(slots: pl.DataFrame, tiers: tuple[float, ...]) -> Prices | None:
    """`slots` is in time order, with the columns `window`, `tier` and `rain`."""
    if not slots["surcharge"].count():
        return None
    others = slots.filter(pl.col("tier").is_null())["surcharge"].drop_nulls()
    commonest = others.value_counts().sort("count", "surcharge", descending=[True, False])
    steps = (
        slots.select(pl.col("window", "tier").diff().over("zone_id"))
        .filter(pl.col("window") == 1)["tier"]
        .drop_nulls()
    )
    return Prices(
        priced=slots["surcharge"].count(),
        slots_by_tier=[int((slots["tier"] == tier).sum()) for tier in range(len(tiers))],
        off_tier=len(others),
        off_tier_prices=commonest["surcharge"].head(FEW).to_list(),
        pairs=len(steps),
        jump_share=int((steps.abs() >= 2).sum()) / len(steps) if len(steps) else None,
        conditions=_conditions(slots, tiers),
    )


def _conditions(slots: pl.DataFrame, tiers: tuple[float, ...]) -> list[Condition]:
    orders, riders = pl.col("pending_orders"), pl.col("online_riders")
    # Orders without riders fall in the top band, and no orders in the bottom one.
    band = pl.sum_horizontal((orders > 0) & (orders >= edge * riders) for edge in _EDGES)
    charged = ((pl.col("tier") == tier).sum().alias(f"at {tier}") for tier in range(len(tiers)))
    met = slots.group_by(band.alias("band"), "rain", "is_peak").agg(pl.len(), *charged)
    return [
        Condition(
            band=BANDS[index],
            rain=rain,
            peak=peak,
            slots=count,
            slots_by_tier=counts,
            untried=[fee for fee, tried in zip(tiers, counts, strict=True) if not tried],
        )
        for index, rain, peak, count, *counts in sorted(met.iter_rows())
    ]
