"""What pricing remembers of one zone."""

from bisect import insort
from typing import Any

from agent import draws
from streams.spans import Spans
from streams.state import encode

# A price awaiting its outcome. It is a list, as it is made, stored and restored for every slot: the
# slot's window, orders, riders, rain and peak, and then whether it is only a proposal. Once decided
# it gains the surcharge, and the probabilities, which are None where it may not be learned from.
Awaited = list[Any]
SLOT, SHADOW, SURCHARGE, PROBABILITIES = range(4)
# A price that may still be valid: the window, the surcharge, how often it has been replaced, and
# whether it is only a proposal.
Standing = list[Any]


class Zone:
    __slots__ = ("awaited", "id", "key", "late_until", "priced", "standing", "state_key", "tag")

    def __init__(self, zone_id: str) -> None:
        self.id = zone_id
        self.key = draws.key_of(zone_id)
        self.tag = f"{self.key:016x}"
        self.state_key = encode(("prices", zone_id))
        self.priced = Spans()
        self.awaited: dict[int, Awaited] = {}
        # By window, so the latest is last.
        self.standing: list[Standing] = []
        # Its deliveries were too late, and slots before this time go to the fallback rule.
        self.late_until = 0.0

    def latest_price(self, shadow: bool) -> float | None:
        return self.standing[-1][1] if self.standing and self.standing[-1][3] == shadow else None

    def stand(self, price: Standing, ended_by: float) -> None:
        """Add a price. Of those whose windows start by `ended_by`, only the latest is kept."""
        standing = self.standing
        insort(standing, price)
        while standing[0][0] <= ended_by and len(standing) > 1:
            del standing[0]

    def state(self) -> Any:
        spans, awaited = self.priced, list(self.awaited.values())
        return spans.edges, spans.forgotten_until, awaited, self.standing, self.late_until

    def restore(self, state: Any) -> None:
        edges, forgotten_until, awaited, self.standing, self.late_until = state
        self.priced = Spans(edges, forgotten_until)
        self.awaited = {price[SLOT][0]: price for price in awaited}
