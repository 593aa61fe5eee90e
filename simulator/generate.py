"""Seeded slot and package logs, in the shape that the log readers return."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from agent.arrays import Floats, Ints
from simulator.settings import SampleOptions
from streams.errors import InputError

START = datetime(2016, 1, 4, tzinfo=UTC)
MOST_ROWS = 200_000_000
_DAY_S = 86_400
_PRIORITY_SHARES = [0.4 / 3] * 3 + [0.2 / 4] * 4 + [0.4 / 3] * 3


def slot_log(sample: SampleOptions, seed: int, window_s: int = 900) -> pl.DataFrame:
    """A city with a lunch and a dinner peak, and showers that add orders and remove riders."""
    rng = np.random.default_rng([seed, 1])
    windows = sample.days * _DAY_S // window_s
    _check_size(windows * sample.zones)
    seconds = np.arange(windows) * window_s
    hour = (seconds % _DAY_S / 3600)[:, None]
    rush = _bump(hour, 12.5, 1.3) + 1.2 * _bump(hour, 19, 1.6)
    awake = 0.45 + 0.55 * _bump(hour, 15, 5.5)
    size = rng.uniform(12, 32, sample.zones)
    staffing = rng.uniform(0.85, 1.1, sample.zones)
    rain = _showers(rng, windows, window_s)[:, None] * rng.gamma(4, 0.25, (windows, sample.zones))
    wet = np.minimum(rain / 2, 1)
    orders = rng.poisson(size * (awake + 0.7 * rush) * (1 + 0.2 * wet))
    riders = rng.poisson(size * staffing * (awake + 0.3 * rush) * (1 - 0.07 * wet))
    return pl.DataFrame(
        {
            "timestamp": _times(np.repeat(seconds, sample.zones)),
            "zone_id": _zone_ids(sample.zones).gather(np.tile(np.arange(sample.zones), windows)),
            "pending_orders": orders.ravel(),
            "online_riders": riders.ravel(),
            "rain_mm": rain.round(1).ravel(),
            "is_peak": np.repeat(rush[:, 0] > 0.55, sample.zones),
        }
    )


def package_log(sample: SampleOptions, seed: int, steady: bool = True) -> pl.DataFrame:
    """The dispatch article's arrivals: mostly low or high priority, due in one to seven days.

    Every package arrives before 20:00 UTC, so the default truck of that day can take it. Each day
    has the same number in all, unless `steady` is off.
    """
    rng = np.random.default_rng([seed, 2])
    mean = sample.packages_per_day * sample.zones
    _check_size(round(mean * sample.days))
    daily = max(1, round(mean)) if steady else rng.poisson(mean, sample.days)
    day = np.repeat(np.arange(sample.days), daily)
    count = len(day)
    arrival = np.sort(day * _DAY_S + rng.integers(6 * 3600, 20 * 3600, count))
    zone = rng.integers(sample.zones, size=count)
    address_km = rng.uniform(10, 56, (sample.zones, 4)).round(1)
    return pl.DataFrame(
        {
            "timestamp": _times(arrival),
            "zone_id": _zone_ids(sample.zones).gather(zone),
            "package_id": "P" + pl.Series(np.arange(1, count + 1)).cast(pl.String),
            "priority": rng.choice(np.arange(1, 11), count, p=_PRIORITY_SHARES),
            "deadline": _times((day + rng.integers(1, 8, count)) * _DAY_S - 1),
            "distance_km": address_km[zone, rng.integers(4, size=count)],
        }
    ).sort(pl.all())


def _check_size(rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"--zones and --days: {rows:,} rows is over the limit of {MOST_ROWS:,}")


def _bump(hour: Floats, centre: float, width: float) -> Floats:
    away = (hour - centre + 12) % 24 - 12
    return np.exp(-0.5 * (away / width) ** 2)


def _showers(rng: np.random.Generator, windows: int, window_s: int) -> Floats:
    """Citywide rain in mm: spells of about two hours, about fourteen dry hours apart."""
    rain = np.zeros(windows)
    at = 0
    while at < windows:
        at += int(rng.exponential(14 * 3600 / window_s))
        length = 1 + int(rng.exponential(2 * 3600 / window_s))
        rain[at : at + length] = rng.gamma(2, 1.2)
        at += length
    return rain


def _times(seconds: Ints) -> pl.Series:
    micros = (seconds + int(START.timestamp())) * 1_000_000
    return pl.Series(micros).cast(pl.Datetime("us", "UTC"))


def _zone_ids(zones: int) -> pl.Series:
    width = max(2, len(str(zones)))
    return pl.Series([f"Z{number:0{width}}" for number in range(1, zones + 1)])
