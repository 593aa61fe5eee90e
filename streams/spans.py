"""A set of windows, stored as the few unbroken spans that they form."""

from bisect import bisect_right

_MOST_SPANS = 64


class Spans:
    """`edges` alternates starts and ends. Past a limit, the earliest span is forgotten."""

    __slots__ = ("edges", "forgotten_until")

    def __init__(self, edges: list[int] | None = None, forgotten_until: int = 0) -> None:
        self.edges = edges or []
        self.forgotten_until = forgotten_until

    def __contains__(self, moment: int) -> bool:
        return bisect_right(self.edges, moment) % 2 == 1

    def extend(self, start: int, end: int) -> bool:
        """Add [start, end) only if it continues the last span, as most do."""
        edges = self.edges
        if edges and edges[-1] == start:
            edges[-1] = end
            return True
        return False

    def add(self, start: int, end: int) -> None:
        """Add [start, end), where `start` is not yet in the set."""
        edges = self.edges
        low, high = bisect_right(edges, start), bisect_right(edges, end)
        new = [start, end] if high % 2 == 0 else [start]
        if low and edges[low - 1] == start:
            low, new = low - 1, new[1:]
        edges[low:high] = new
        if len(edges) > 2 * _MOST_SPANS:
            self.forgotten_until = edges[1]
            del edges[:2]
