"""What pricing remembers of one zone."""

from bisect import insort
from typing import Any

from agent import draws
from streams.outputs import id_time
from streams.spans import Spans

# A price awaiting its outcome. It is a list, as it is made, stored and restored for every slot:
# the window, orders, riders, rain, peak and whether it is only a proposal. Once decided it gains
# the surcharge, and the probabilities, which are None where it may not be learned from.
Awaited = list[Any]
SHADOW, SURCHARGE, PROBABILITIES = 5, 6, 7
# A price that may still be valid: the window, the surcharge, how often it has been replaced, and
# whether it is only a proposal.
Standing = list[Any]


class Zone:
    __slots__ = ("awaited", "id", "key", "late_until", "priced", "standing", "tag")

    def __init__(self, zone_id: str) -> None:
        self.id = zone_id
        self.key = draws.key_of(zone_id)
        self.tag = f"{self.key:016x}"
        self.priced = Spans()
        self.awaited: dict[int, Awaited] = {}
        # By window, so the latest is last.
        self.standing: list[Standing] = []
        # Its deliveries were too late, and slots before this time go to the fallback rule.
        self.late_until = 0.0

    def decision_id(self, window: int, revision: int) -> str:
        first = f"s-{id_time(window)}-{self.tag}"
        return f"{first}-r{revision}" if revision else first

    def latest_price(self, shadow: bool) -> float | None:
        return self.standing[-1][1] if self.standing and self.standing[-1][3] == shadow else None

    def stand(self, price: Standing, ended_by: float) -> None:
        """Add a price. Of those whose windows start by `ended_by`, only the latest is kept."""
        insort(self.standing, price)
        while len(self.standing) > 1 and self.standing[0][0] <= ended_by:
            del self.standing[0]

    def state(self) -> Any:
        spans, awaited = self.priced, list(self.awaited.values())
        return spans.edges, spans.forgotten_until, awaited, self.standing, self.late_until

    def restore(self, state: Any) -> None:
        edges, forgotten_until, awaited, self.standing, self.late_until = state
        self.priced = Spans(edges, forgotten_until)
        self.awaited = {price[0]: price for price in awaited}
