"""When trucks leave."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from simulator.settings import FleetOptions


def departures(start: datetime, fleet: FleetOptions, timezone: str) -> Iterator[datetime]:
    """Every departure at or after `start`, in UTC.

    Daily trucks keep their local hour when the clocks change. Others keep their interval.
    """
    midnight = start.astimezone(ZoneInfo(timezone)).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    anchor = midnight + timedelta(seconds=round(fleet.departure_hour * 3600))
    interval = timedelta(seconds=round(fleet.truck_every_hours * 3600))
    if interval % timedelta(days=1):
        anchor = anchor.astimezone(UTC)
    for turn in count(-(timedelta(days=1) // interval) - 1):
        departure = (anchor + turn * interval).astimezone(UTC)
        if departure >= start:
            yield departure
