"""The profile of a package log."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np
import polars as pl

from simulator.logs.read import Log
from simulator.profile.extent import FEW, Extent, extent_of
from simulator.scenario import Scenario
from simulator.timetable import departures
from simulator.traces import QUANTILES

_MOST_PERIODS = 120
_NOTICE_HOURS = (0, 2, 6, 24, 48, 96)
_NOTICE_BANDS = (
    "already late",
    *(f"{low} to {high} hours" for low, high in pairwise(_NOTICE_HOURS)),
    f"{_NOTICE_HOURS[-1]} hours or more",
)


@dataclass(frozen=True)
class ZoneLoad:
    zone_id: str
    arrivals: int
    places: int


@dataclass(frozen=True)
class Capacity:
    """Room on the assumed trucks, up to the first departure that follows the last arrival."""

    departures: int
    places: int
    places_per_day: float
    # None if the trucks have no room.
    arrivals_per_place: float | None
    zones_over: int
    busiest: list[ZoneLoad]


@dataclass(frozen=True)
class PackageProfile:
    extent: Extent
    # Local calendar days from the first arrival to the last, empty ones included.
    days: int
    arrivals_per_zone_day: float
    most_in_a_zone_day: int
    # The first date of each period, as epoch seconds of its UTC midnight, and its arrivals a day.
    times: list[int]
    arrivals_per_day: list[float]
    # Packages of priority 1 to 10.
    priorities: list[int]
    # From arrival to deadline: at QUANTILES, and counted in bands.
    hours_to_deadline: list[float]
    deadline_bands: dict[str, int]
    late_on_arrival: int
    capacity: Capacity


def profile_packages(log: Log, scenario: Scenario) -> PackageProfile:
    packages = log.frame.unique(["zone_id", "package_id"], keep="first", maintain_order=True)
    extent = extent_of(log, packages)
    local = pl.col("timestamp").dt.convert_time_zone(scenario.timezone)
    packages = packages.with_columns(
        day=local.dt.date().cast(pl.Int64),
        hours=(pl.col("deadline") - pl.col("timestamp")).dt.total_microseconds() / 3.6e9,
    )
    day, hours = packages["day"].to_numpy(), packages["hours"].to_numpy()
    daily = np.bincount(day - day.min())
    starts = range(0, len(daily), step := ceil(len(daily) / _MOST_PERIODS))
    band = np.searchsorted(_NOTICE_HOURS, hours, side="right")
    bands = np.bincount(band, minlength=len(_NOTICE_BANDS)).tolist()
    return PackageProfile(
        extent=extent,
        days=len(daily),
        arrivals_per_zone_day=len(packages) / extent.zones / len(daily),
        most_in_a_zone_day=packages.group_by("zone_id", "day").len().select(pl.max("len")).item(),
        times=[(int(day.min()) + start) * 86_400 for start in starts],
        arrivals_per_day=[float(daily[start : start + step].mean()) for start in starts],
        priorities=np.bincount(packages["priority"].to_numpy(), minlength=11)[1:].tolist(),
        hours_to_deadline=np.quantile(hours, QUANTILES).tolist(),
        deadline_bands=dict(zip(_NOTICE_BANDS, bands, strict=True)),
        late_on_arrival=bands[0],
        capacity=_capacity(packages, extent, scenario),
    )


def _capacity(packages: pl.DataFrame, extent: Extent, scenario: Scenario) -> Capacity:
    fleet, count = scenario.fleet, 0
    for leaves in departures(extent.first, fleet, scenario.timezone):
        count += 1
        if leaves >= extent.last:
            break
    room = pl.lit(fleet.capacity, pl.Int64)
    if scenario.capacities:
        room = pl.col("zone_id").replace_strict(
            dict(scenario.capacities), default=0, return_dtype=pl.Int64
        )
    zones = packages.group_by("zone_id").len("arrivals").with_columns(places=room * count)
    places = int(zones["places"].sum())
    busiest = zones.sort("arrivals", "zone_id", descending=[True, False]).head(FEW)
    return Capacity(
        departures=count,
        places=places,
        places_per_day=places / count * 24 / fleet.truck_every_hours,
        arrivals_per_place=len(packages) / places if places else None,
        zones_over=int((zones["arrivals"] > zones["places"]).sum()),
        busiest=[ZoneLoad(*row) for row in busiest.iter_rows()],
    )
