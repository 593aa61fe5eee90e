"""Which partition each zone's events come on, so that a zone that comes on two is noticed.

That happens where producers hash keys differently, or send none. A zone's packages may then wait
where its trucks never come. No actor can see this, so each tells the learner of its zones.
"""

from collections.abc import Iterator
from typing import NamedTuple

from agent.batch import Task
from streams.state import Change, change
from streams.transitions import Residents

_HOME = "home"


class Split(NamedTuple):
    zone_id: str
    reason: str
    # Of the zone's first event on the partition that it came to last.
    partition: int
    offset: int


class Homes:
    def __init__(self) -> None:
        self._partitions: dict[tuple[Task, str], list[int]] = {}
        self._changed: set[tuple[Task, str]] = set()

    def receive(self, entry: Residents) -> list[Split]:
        """Reading an entry again reports nothing new."""
        splits = []
        for zone_id, offset in entry.came:
            homes = self._partitions.setdefault((entry.task, zone_id), [])
            if entry.partition not in homes:
                if len(homes) == 1:
                    reason = (
                        f"zone_id: its events come on partitions {homes[0]} and {entry.partition},"
                        " and each decides without the other: key every record by its zone, with"
                        " one partitioner"
                    )
                    splits.append(Split(zone_id, reason, entry.partition, offset))
                homes.append(entry.partition)
                self._changed.add((entry.task, zone_id))
        for zone_id in entry.gone:
            homes = self._partitions.pop((entry.task, zone_id), [])
            if others := [home for home in homes if home != entry.partition]:
                self._partitions[entry.task, zone_id] = others
            self._changed.add((entry.task, zone_id))
        return splits

    def changes(self) -> Iterator[Change]:
        changed, self._changed = self._changed, set()
        return (change((_HOME, *own), self._partitions.get(own)) for own in changed)

    def restore(self, task: Task, zone_id: str, partitions: list[int]) -> None:
        self._partitions[task, zone_id] = partitions


def key(task: Task, zone_id: str) -> bytes:
    return change((_HOME, task, zone_id), None)[0]
