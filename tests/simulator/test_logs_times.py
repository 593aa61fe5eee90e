"""Spellings of times, and local times across clock changes."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from simulator.logs.options import LogOptions
from simulator.logs.read import read_packages, read_slots
from streams.errors import InputError

NOW = datetime(2027, 1, 1, tzinfo=UTC)
NEW_YORK = "America/New_York"


def slots(times, zones="Z", **options):
    frame = pl.DataFrame({"timestamp": times, "zone_id": zones}).with_columns(
        pending_orders=pl.int_range(pl.len()), online_riders=1, rain_mm=0.0, is_peak=False
    )
    return read_slots(frame, LogOptions(**options), now=NOW)


def packages(times, deadlines, zones="Z", **options):
    frame = pl.DataFrame({"timestamp": times, "deadline": deadlines, "zone_id": zones})
    frame = frame.with_columns(package_id=pl.int_range(pl.len()), priority=1, distance_km=1.0)
    return read_packages(frame, LogOptions(**options), now=NOW)


def local_day(month, day, minutes=15):
    """Return a New York day's moments, and their local spellings."""
    zone = ZoneInfo(NEW_YORK)
    start = datetime(2026, month, day, tzinfo=zone).astimezone(UTC)
    moments = [start + timedelta(minutes=n) for n in range(0, 26 * 60, minutes)]
    moments = [moment for moment in moments if moment.astimezone(zone).day == day]
    return moments, [f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" for moment in moments]


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-03-14T14:30:00",
        "2025-03-14 14:30",
        "2025-03-14T18:30:00.000Z",
        "2025-03-14T18:30Z",
        "2025-03-15 00:00:00+05:30",
        "2025-03-14 13:30:00 -0500",
        "2025-03-14 18:30:00+00",
        "2025-03-14 18:30:00 UTC",
        "2025-03-14 20:30 GMT+2",
        "2025-03-14 14:30:00,000",
        "2025/3/14 14:30",
        "14/03/2025 14:30",
        "14.03.2025, 14:30:00",
        "3/14/25 2:30 PM",
        "3/14/2025 2:30:00pm",
        "14 Mar 2025 14:30",
        "14-Mar-25 14:30",
        "March 14, 2025 2:30 PM",
        "Fri, 14 Mar 2025 18:30:00 GMT",
        "20250314T183000Z",
        20250314143000,
        "45730.6041667",
        1741977000,
        "1741977000000",
        1741977000000000000,
        datetime(2025, 3, 14, 14, 30),
    ],
)
def test_spellings_of_one_moment(spelling):
    log = slots([spelling], timezone=NEW_YORK)
    assert log.frame["timestamp"].to_list() == [datetime(2025, 3, 14, 18, 30, tzinfo=UTC)]


@pytest.mark.parametrize("text", ["18:30", "2025-03-14 18:30 IST", "2025-03", "2025-03-14 25:00"])
def test_half_understood_times_are_rejected(text):
    with pytest.raises(InputError, match="is not a time"):
        slots([text])


@pytest.mark.parametrize(
    "times", [["01/02/2024"], ["13/02/2024", "02/13/2024"], ["24-02-01 10:00"]]
)
def test_a_doubtful_date_order_is_named(times):
    with pytest.raises(InputError, match=f"row 1: timestamp '{times[0]}' .* --date-order"):
        slots(times)


def test_the_option_or_another_date_settles_the_order():
    assert slots(["01/02/2024"], date_order="dmy").frame["timestamp"][0].month == 2
    assert slots(["01/02/2024"], date_order="mdy").frame["timestamp"][0].month == 1
    assert packages(["01/02/2024"], ["13/02/2024"]).frame["timestamp"][0].month == 2


@pytest.mark.parametrize(("month", "day", "count"), [(3, 8, 92), (11, 1, 100)])
@pytest.mark.parametrize("layout", ["by zone", "by time", "newest first"])
def test_clock_change_days(month, day, count, layout):
    moments, spelled = local_day(month, day)
    rows = [(m, zone, text) for zone in "AB" for m, text in zip(moments, spelled, strict=True)]
    if layout != "by zone":
        rows.sort(reverse=layout == "newest first")
    expected, zones, times = map(list, zip(*rows, strict=True))
    frame = slots(times, zones, timezone=NEW_YORK).frame
    assert len(frame) == 2 * count
    assert frame.sort("pending_orders")["timestamp"].to_list() == expected


def test_an_hourly_log_has_both_passes():
    moments, spelled = local_day(11, 1, minutes=60)
    assert slots(spelled, timezone=NEW_YORK).frame["timestamp"].to_list() == moments


@pytest.mark.parametrize("reorder", [sorted, lambda times: times[::2] + times[1::2]])
def test_an_order_that_settles_nothing_is_named(reorder):
    log = slots(reorder(local_day(11, 1)[1]), timezone=NEW_YORK)
    assert (len(log.frame), len(log.rejections)) == (92, 8)
    assert "'2026-11-01 01:00' happens twice in America/New_York" in log.rejections["cause"][0]


def test_a_skipped_time_is_named():
    log = slots(["2026-03-08 01:45", "2026-03-08 02:15"], timezone=NEW_YORK)
    [(row, cause)] = log.rejections.rows()
    assert row == 2
    assert "'2026-03-08 02:15' does not exist in America/New_York" in cause


def test_quiet_zones_are_settled_by_the_whole_log():
    times = [f"2026-11-01 {clock}" for clock in ("00:50", "01:40", "01:10", "02:05")]
    log = packages(times, "2026-11-02", list("ABCD"), timezone=NEW_YORK)
    assert log.frame["timestamp"].dt.hour().to_list() == [4, 5, 6, 7]


@pytest.mark.parametrize(
    ("deadline", "timezone", "expected"),
    [
        ("2026-11-01", NEW_YORK, "2026-11-02T04:59:59Z"),
        (date(2026, 3, 8), NEW_YORK, "2026-03-09T03:59:59Z"),
        (45730, "UTC", "2025-03-14T23:59:59Z"),
        ("2026-09-05", "America/Santiago", "2026-09-06T03:59:59Z"),
        ("2026-09-06", "America/Santiago", "2026-09-07T02:59:59Z"),
        ("2030-03-08 00:00", "UTC", "2030-03-08T00:00:00Z"),
    ],
)
def test_a_bare_deadline_is_the_end_of_its_local_day(deadline, timezone, expected):
    log = packages(["2025-01-01"], [deadline], timezone=timezone)
    assert log.frame["deadline"].to_list() == [datetime.fromisoformat(expected)]


@pytest.mark.parametrize("dtype", [pl.Datetime("ms"), pl.Datetime("us", NEW_YORK)])
def test_an_infinite_deadline_rejects_only_its_row(dtype):
    usual = pl.Series([NOW]).cast(dtype).to_physical()[0]
    log = packages("2025-01-01", pl.Series([2**63 - 1, usual]).cast(dtype))
    assert len(log.frame) == 1
    assert log.rejections["cause"][0].endswith("is after 2199")
