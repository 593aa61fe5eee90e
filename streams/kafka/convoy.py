"""Keeps partitions together while they catch up, on one worker or many.

The learner holds every window between the slowest partition and the fastest, so its memory would
otherwise grow with the backlog. The slowest never waits, and nor does one that is nearly current.
Workers tell each other their places on the policies topic, which all of them follow.
"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress

from streams import state
from streams.kafka import clients
from streams.kafka.records import pack
from streams.kafka.settings import Connection

_LEAD_S = 6 * 3600
_FAR_BEHIND_RECORDS = 10_000
# A partition that has not reported for this long has moved away, or is failing.
_STALE_S = 2.0
_TELL_EVERY_S = 0.05
_KEY = b"place/"

# A partition's event time, and when that was heard.
_Places = dict[int, tuple[float, float]]


class Convoy:
    def __init__(self) -> None:
        self._own: _Places = {}
        self._told: _Places = {}
        self._news: dict[int, float] = {}

    async def keep_place(self, partition: int, event_time: float, lag: int) -> None:
        """Return when the partition may take its next chunk."""
        while lag >= _FAR_BEHIND_RECORDS and event_time:
            now = time.monotonic()
            self._own[partition], self._news[partition] = (event_time, now), event_time
            own = {p: place for p, place in self._own.items() if now - place[1] < _STALE_S}
            places = (self._told | own).values()
            if event_time <= min(at for at, seen in places if now - seen < _STALE_S) + _LEAD_S:
                return
            await asyncio.sleep(0.01)
        if self._own.pop(partition, None):
            self._news[partition] = 0.0

    def hear(self, values: Mapping[bytes, bytes]) -> None:
        for key, raw in values.items():
            if key.startswith(_KEY):
                partition, place = int(key.removeprefix(_KEY)), state.read(raw)
                self._told[partition] = (place or float("inf"), time.monotonic())

    async def tell(self, connection: Connection) -> None:
        """A place that fails to go out is soon stale anyway, so it is not sent again."""
        topic = connection.topic("policies")
        while True:
            with suppress(*clients.FAILURES):
                async with clients.started(clients.new_producer(connection)) as producer:
                    while True:
                        await asyncio.sleep(_TELL_EVERY_S)
                        news, self._news = self._news, {}
                        places = {b"%s%d" % (_KEY, p): state.stored(at) for p, at in news.items()}
                        await clients.send(producer, pack(producer, [(topic, 0, places.items())]))
            await asyncio.sleep(1)
