"""The zones that one partition holds for one task: how many, which are new, and which are gone."""

from collections.abc import Iterator

from agent.batch import Task
from streams import limits
from streams.events import Refused
from streams.transitions import Residents

_NAMES_A_RECORD = 1000


class Roster:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._came: list[tuple[str, int]] = []
        self._gone: list[str] = []
        # The last event of any zone that was dropped. An earlier one could be that zone's repeat.
        self.forgotten_until = 0.0

    def check(self, zones: int, moment: float) -> None:
        """Refuse the event of a zone that is not held, unless it may start one."""
        if zones >= limits.ZONES:
            raise Refused(f"zone_id: this partition is at its limit of {limits.ZONES:,} zones")
        if moment <= self.forgotten_until:
            raise Refused("timestamp: too long ago to tell whether this event was already handled")

    def add(self, zone_id: str, offset: int) -> None:
        self._came.append((zone_id, offset))

    def drop(self, zone_id: str, last_event: float) -> None:
        self._gone.append(zone_id)
        self.forgotten_until = max(self.forgotten_until, last_event)

    def news(self, partition: int) -> Iterator[Residents]:
        came, gone, self._came, self._gone = self._came, self._gone, [], []
        for start in range(0, len(came), _NAMES_A_RECORD):
            yield Residents(self._task, partition, came[start : start + _NAMES_A_RECORD], [])
        for start in range(0, len(gone), _NAMES_A_RECORD):
            yield Residents(self._task, partition, [], gone[start : start + _NAMES_A_RECORD])
