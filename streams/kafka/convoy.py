"""Keeps a worker's partitions together while they catch up.

The learner holds every window between the slowest partition and the fastest, so its memory would
otherwise grow with the backlog. The slowest never waits, and nor does one that is nearly current.
"""

import asyncio
import time

_LEAD_S = 6 * 3600
_FAR_BEHIND_RECORDS = 10_000
# A partition that has not reported for this long has moved away, or is failing.
_STALE_S = 2.0


class Convoy:
    def __init__(self) -> None:
        self._places: dict[int, tuple[float, float]] = {}

    async def keep_place(self, partition: int, event_time: float, lag: int) -> None:
        """Return when the partition may take its next chunk."""
        self._places.pop(partition, None)
        while lag >= _FAR_BEHIND_RECORDS and event_time:
            now = time.monotonic()
            self._places[partition] = (event_time, now)
            slowest = min(place for place, seen in self._places.values() if now - seen < _STALE_S)
            if event_time <= slowest + _LEAD_S:
                return
            await asyncio.sleep(0.01)
