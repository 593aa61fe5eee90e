"""Event time: how far one partition has come, and from that, how far all have.

Time is what most zones agree on, so one wrong clock carries nobody forward. It can therefore step
back when the majority changes, and `streams.windows` allows for that. Nothing here reads the wall
clock: `now` is given.
"""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from streams.transitions import Mark, Status

# A clock this far ahead of the median is not believed.
SKEW_S = 3600
# A partition this far from the rest is not waited for.
FAR_S = 7 * 86_400
# Without ticks, a window stays open this long past its end, for events out of order.
GRACE_S = 30
IDLE_AFTER_S = 3.0
# A partition that wakes stands still this long, while others that were idle report their events.
WAKING_S = 2.0
# A voter that stays silent while the others move on this often, twice over, loses its vote.
_ROUND_STEPS = 3

Voter = TypeVar("Voter")


class Votes(Generic[Voter]):
    """The latest time of each voter that has been heard lately."""

    def __init__(self) -> None:
        self.recent: dict[Voter, float] = {}
        self.earlier: dict[Voter, float] = {}
        self._newest = 0
        self._steps = 0

    def count(self) -> dict[Voter, float]:
        return self.earlier | self.recent

    def step(self, newest_window: int) -> None:
        if newest_window != self._newest:
            self._newest, self._steps = newest_window, self._steps + 1
            if self._steps % _ROUND_STEPS == 0:
                self.earlier, self.recent = self.recent, {}


class PartitionClock:
    """Turns the times that one partition carries into marks for the learner."""

    def __init__(self, partition: int, window_s: int) -> None:
        self._partition = partition
        self._window_s = window_s
        self.votes: Votes[str] = Votes()
        self._time: float | None = None
        self._zones = 0
        self._tick = 0.0
        self._ticks_govern_until = 0.0
        self._heard_at: float | None = None
        self._marked: tuple[int | None, Status] | None = None
        self._asleep = False
        self._awake_at = 0.0
        self._woke_in: int | None = None

    def state(self) -> list[Any]:
        return [self._time, self._zones, self._tick, self._ticks_govern_until]

    def restore(self, state: list[Any]) -> None:
        self._time, self._zones, self._tick, self._ticks_govern_until = state
        self._asleep, self._woke_in = (
            True,
            self.window_of(self.time - GRACE_S) if self.time else None,
        )

    def window_of(self, moment: float) -> int:
        return int(moment // self._window_s) * self._window_s

    @property
    def time(self) -> float:
        return max(self._time or 0.0, self._tick)

    def present(self, now: float) -> float:
        """The partition's time with the seconds of any silence, and never past the wall clock."""
        return min(now, self.time + now - (self._heard_at or now))

    def tick(self, moment: float, now: float) -> None:
        self._tick = max(self._tick, moment)
        self._ticks_govern_until = now + self._window_s + 60

    def heard(self, now: float) -> None:
        """Some events have been read, and their zones' times are in `votes.recent`."""
        self._heard_at = now
        if self._asleep:
            self._asleep, self._awake_at = False, now + WAKING_S
        times = sorted(self.votes.count().values())
        if times:
            believed = times[(len(times) - 1) // 2] + SKEW_S
            self._time = next(moment for moment in reversed(times) if moment <= believed)
            self._zones = len(times)
            self.votes.step(self.window_of(times[-1]))

    def mark(self, now: float, caught_up: bool) -> Mark | None:
        """Return a mark if there is anything new to say."""
        if self._heard_at is None or not caught_up:
            self._heard_at = now
        silent_s = now - self._heard_at
        status: Status = "idle" if silent_s >= IDLE_AFTER_S else "live"
        window = None
        if now < self._ticks_govern_until:
            status, window = "ticked", self.window_of(self._tick)
        elif self.time:
            window = self.window_of(self.time + (silent_s if status == "idle" else 0) - GRACE_S)
        if status == "idle":
            self._asleep, self._woke_in = True, window
        elif now < self._awake_at:
            status, window = "live", self._woke_in
        if not caught_up:
            status = "behind"
        if self._marked == (window, status):
            return None
        self._marked = (window, status)
        return Mark(self._partition, window, status, self._zones)


class Watermark:
    """The start of the earliest window that is still open on any partition that counts."""

    def __init__(self, partitions: int) -> None:
        self._partitions = partitions
        self.marks: dict[int, Mark] = {}
        self._votes: Votes[int] = Votes()
        self.window: int | None = None

    @property
    def catching_up(self) -> bool:
        return any(mark.status == "behind" for mark in self.marks.values())

    def restore(self, marks: Iterable[Mark], window: int | None) -> None:
        self.marks = {mark.partition: mark for mark in marks}
        self._votes.recent = dict.fromkeys(self.marks, 0.0)
        self.window = window

    def advance(self, mark: Mark) -> None:
        self.marks[mark.partition] = mark
        if mark.status != "idle" and mark.window is not None:
            self._votes.recent[mark.partition] = mark.window
            self._votes.step(int(max(self._votes.count().values())))
        timed = sorted((m.window, m) for m in self.marks.values() if m.window is not None)
        unread = any(m.window is None and m.status != "idle" for m in self.marks.values())
        if len(self.marks) < self._partitions or unread or not timed:
            return
        voters = self._votes.count()
        median = _median([pair for pair in timed if pair[1].partition in voters] or timed)
        # A live partition that was already left behind has a slow clock, and is not waited for.
        waited_from = max(median - FAR_S, min(self.window or 0, median) - SKEW_S)
        self.window = min(
            max(window for window, _ in timed if window <= median + SKEW_S),
            *(w for w, m in timed if m.status in ("behind", "ticked")),
            *(w for w, m in timed if m.status == "live" and w >= waited_from),
            median + SKEW_S,
        )


def _median(timed: list[tuple[int, Mark]]) -> int:
    """The lower median of sorted windows, each counted once for each of its zones."""
    left = sum(max(1, mark.zones) for _, mark in timed) / 2
    for window, mark in timed:  # noqa: B007
        left -= max(1, mark.zones)
        if left <= 0:
            break
    return window
