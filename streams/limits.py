"""What one event may hold. The decoder and the log readers refuse anything beyond."""

from datetime import UTC, datetime

RECORD_BYTES = 65_536
ID_CHARS = 128
ID_PATTERN = r"^[^\x00-\x1f]+$"

COUNT = 1_000_000
RAIN_MM = 1_000.0
MONEY = 1e10
DELIVERY_MIN = 100_000.0
DISTANCE_KM = 40_000.0
CAPACITY = 5_000
BACKLOG = 500_000
# On one partition.
ZONES = 200_000

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)
# How far an event's own time may lie ahead of the wall clock.
FUTURE_S = 86_400.0
