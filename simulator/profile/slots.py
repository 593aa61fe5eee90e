"""The profile of a slot log."""

from dataclasses import dataclass

import polars as pl

from simulator.logs.columns import SLOTS
from simulator.logs.read import Log
from simulator.profile.extent import FEW, Extent, extent_of
from simulator.profile.prices import Prices, profile_prices, tier_of
from simulator.profile.rewards import LoggedRewards, profile_rewards, reward_columns
from streams.settings import Service

_OPTIONAL = [column.name for column in SLOTS if not column.required]


@dataclass(frozen=True)
class Gap:
    """Of the `windows` from a zone's first slot to its last, `missing` have none."""

    zone_id: str
    missing: int
    windows: int


@dataclass(frozen=True)
class Filling:
    """An optional column over the accepted rows, repeats included. An absent one is all missing."""

    known: int
    missing: int
    unreadable: int


@dataclass(frozen=True)
class SlotProfile:
    extent: Extent
    window_minutes: int
    tiers: tuple[float, ...]
    missing_windows: int
    zones_with_gaps: int
    worst_gaps: list[Gap]
    columns: dict[str, Filling]
    no_orders_share: float
    # None if no slot has a surcharge.
    prices: Prices | None
    # None if no slot has all that a reward takes. `reward_needs` names the wholly empty columns.
    rewards: LoggedRewards | None
    reward_needs: list[str]


def profile_slots(log: Log, service: Service) -> SlotProfile:
    frame = log.frame.with_columns(
        pl.lit(None, pl.Float64).alias(name) for name in _OPTIONAL if name not in log.frame.columns
    )
    # As in the service, only a zone's first slot in a window counts.
    slots = (
        frame.with_columns(window=pl.col("timestamp").dt.epoch("s") // service.window_s)
        .unique(["zone_id", "window"], keep="first", maintain_order=True)
        .with_columns(tier=tier_of(service.tiers), rain=pl.col("rain_mm") > 0)
    )
    gaps = (
        slots.group_by("zone_id")
        .agg(windows=pl.col("window").max() - pl.col("window").min() + 1, held=pl.len())
        .select("zone_id", missing=pl.col("windows") - pl.col("held"), windows="windows")
        .filter(pl.col("missing") > 0)
    )
    worst = gaps.sort("missing", "zone_id", descending=[True, False]).head(FEW)
    columns = {name: _filling(frame[name], log.unreadable.get(name, 0)) for name in _OPTIONAL}
    needs = [name for name in reward_columns(service) if not columns[name].known]
    return SlotProfile(
        extent=extent_of(log, slots),
        window_minutes=service.window_minutes,
        tiers=service.tiers,
        missing_windows=int(gaps["missing"].sum()),
        zones_with_gaps=len(gaps),
        worst_gaps=[Gap(*row) for row in worst.iter_rows()],
        columns=columns,
        no_orders_share=int((slots["pending_orders"] == 0).sum()) / len(slots),
        prices=profile_prices(slots, service.tiers),
        rewards=None if needs else profile_rewards(slots, service),
        reward_needs=needs,
    )


def _filling(column: pl.Series, unreadable: int) -> Filling:
    return Filling(column.count(), column.null_count() - unreadable, unreadable)
