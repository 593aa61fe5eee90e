"""Tumbling windows over the learner's log.

Every part is handed out in exactly one closed window, and no window closes twice. A part whose own
window has closed is late, and joins the next window to close.
"""

from typing import Any, NamedTuple

from streams.clock import FAR_S, Watermark
from streams.spans import Spans
from streams.transitions import Entry, Mark, Part

_LATE = -1


class Closed(NamedTuple):
    window: int
    parts: list[Part]


class Windows:
    def __init__(self, window_s: int, partitions: int) -> None:
        self._window_s = window_s
        self.watermark = Watermark(partitions)
        self._open: dict[int, list[Part]] = {}
        self._first_offsets: dict[int, int] = {}
        self._closed = Spans()
        self._next_offset = 0

    @property
    def oldest_offset(self) -> int:
        """Reading the log again from here rebuilds the open windows."""
        return min(self._first_offsets.values(), default=self._next_offset)

    def state(self) -> dict[str, Any]:
        """All but the open parts, which the log holds."""
        return {
            "watermark": self.watermark.window,
            "marks": [list(mark) for mark in self.watermark.marks.values()],
            "open": list(self._first_offsets.items()),
            "closed": [self._closed.edges, self._closed.forgotten_until],
            "next_offset": self._next_offset,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.watermark.restore((Mark(*mark) for mark in state["marks"]), state["watermark"])
        self._first_offsets = dict(state["open"])
        self._open = {window: [] for window in self._first_offsets}
        self._closed = Spans(*state["closed"])
        self._next_offset = state["next_offset"]

    def receive(self, offset: int, entry: Entry) -> list[Closed]:
        """Take the log's next entry, and return the windows that it closes, earliest first."""
        if offset < self._next_offset:
            if isinstance(entry, Part):
                self._rebuild(offset, entry)
            return []
        self._next_offset = offset + 1
        if isinstance(entry, Mark):
            return self._advance(entry)
        if not isinstance(entry, Part):
            return []
        late = entry.window < (self.watermark.window or 0) or self._has_closed(entry.window)
        window = _LATE if late else entry.window
        self._open.setdefault(window, []).append(entry)
        self._first_offsets.setdefault(window, offset)
        return []

    def _rebuild(self, offset: int, part: Part) -> None:
        # Any closing takes the late parts with it. So a part that came after the first one still
        # waiting, and is not in its own window, must be late.
        for window in (part.window, _LATE):
            if offset >= self._first_offsets.get(window, self._next_offset):
                self._open[window].append(part)
                return

    def _has_closed(self, window: int) -> bool:
        return window in self._closed or window < self._closed.forgotten_until

    def _advance(self, mark: Mark) -> list[Closed]:
        before = self.watermark.window
        self.watermark.advance(mark)
        reached = self.watermark.window
        if reached is None or reached == before:
            return []
        due = {window for window in self._open if _LATE < window < reached}
        if _LATE in self._open and before is not None:
            host = next(
                (w for w in range(before, reached, self._window_s) if w not in self._closed), None
            )
            due |= set() if host is None else {host}
        if not due:
            return []
        # Parts from a partition whose clock is far ahead would otherwise wait for months.
        strays = (
            [] if self.watermark.catching_up else [w for w in self._open if w > reached + FAR_S]
        )
        joining = [part for window in (_LATE, *strays) for part in self._take(window)]
        closed = [Closed(window, self._take(window)) for window in sorted(due)]
        closed[0].parts.extend(joining)
        for window, _ in closed:
            if window not in self._closed:
                self._closed.add(window, window + self._window_s)
        return closed

    def _take(self, window: int) -> list[Part]:
        self._first_offsets.pop(window, None)
        return self._open.pop(window, [])
