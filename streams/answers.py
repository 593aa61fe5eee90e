"""What one pass of an actor produces.

Prices and outcomes are held as columns. Their records and journal rows are made only when asked
for, which a backtest never does.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, count, repeat
from operator import itemgetter
from typing import NamedTuple

from agent.batch import Task
from streams.controls import OPEN
from streams.journal import Row
from streams.outputs import Dispatch, Surcharge, id_time, rfc3339
from streams.quoting import Asks, Quotes
from streams.transitions import Entry


@dataclass
class Priced:
    """`tags` stand for the zones in decision ids. A `revision` replaces the price before it."""

    asks: Asks
    quotes: Quotes
    tags: Sequence[str]
    window_s: int
    version: int
    revision: int = 0

    @cached_property
    def windows(self) -> list[int]:
        return list(map(itemgetter(0), self.asks.slots))

    @cached_property
    def _ids(self) -> list[str]:
        return self._ids_of(self.revision)

    def _ids_of(self, revision: int) -> list[str]:
        times, last = map(id_time, self.windows), f"-r{revision}" if revision else ""
        return [f"s-{time}-{tag}{last}" for time, tag in zip(times, self.tags, strict=True)]

    def records(self) -> list[Surcharge]:
        quotes, version, window_s = self.quotes, self.version, self.window_s
        records: list[Surcharge] = [
            {
                "decision_id": decision_id,
                "zone_id": zone_id,
                "valid_from": rfc3339(window),
                "valid_until": rfc3339(window + window_s),
                "surcharge": surcharge,
                "probabilities": probabilities,
                "policy_version": version,
                "source": source,
            }
            for decision_id, zone_id, window, surcharge, probabilities, source in zip(
                self._ids, self.asks.zone_ids, self.windows, *quotes[:3], strict=True
            )
        ]
        if self.revision:
            for record, earlier in zip(records, self._ids_of(self.revision - 1), strict=True):
                record["supersedes"] = earlier
        for row in compress(count(), quotes.cause):
            records[row]["cause"] = quotes.cause[row]  # type: ignore[typeddict-item]
        return records

    def rows(self) -> list[Row]:
        asks = self.asks
        windows, *conditions = zip(*asks.slots, strict=True)
        guards = [None if guard is OPEN else tuple(guard) for guard in asks.guards]
        own = (*conditions, self._ids, *self.quotes, asks.previous, guards)
        return list(zip(asks.zone_ids, windows, repeat("price"), *own, strict=False))


class Told(NamedTuple):
    """What outcomes said, as columns."""

    window: Sequence[int]
    reported: Sequence[float]
    gross_revenue: Sequence[float]
    rider_cost: Sequence[float]
    avg_delivery_min: Sequence[float | None]
    orders_completed: Sequence[int | None]
    orders_cancelled: Sequence[int | None]
    surcharge: Sequence[float | None]


class Settled(NamedTuple):
    """Outcomes, each with its reward, and with the reason if it is not learned from."""

    zone_ids: Sequence[str]
    told: Told
    rewards: Sequence[float]
    unused: Sequence[str | None]

    def rows(self) -> list[Row]:
        own = (*self.told[1:], self.rewards, self.unused)
        return list(zip(self.zone_ids, self.told.window, repeat("outcome"), *own, strict=False))


@dataclass
class Output:
    priced: list[Priced] = field(default_factory=list)
    settled: Settled | None = None
    dispatches: list[Dispatch] = field(default_factory=list)
    # The journal's rows about packages and trucks.
    moves: list[Row] = field(default_factory=list)
    # For the learner: news of zones, finished transitions, and last a progress mark.
    entries: list[Entry] = field(default_factory=list)
    # The offset of each refused event, with the reason.
    refused: list[tuple[int, str]] = field(default_factory=list)
    # Events that were passed over, by cause.
    skipped: Counter[str] = field(default_factory=Counter)
    # Prices whose outcome never came, by surcharge.
    missing: Counter[float] = field(default_factory=Counter)
    # Outcomes of proposals, by whether the price charged was the same, other or unknown.
    agreement: Counter[str] = field(default_factory=Counter)
    # Each time that a policy or a rule failed, and a rule answered in its place.
    failures: list[str] = field(default_factory=list)

    @property
    def surcharges(self) -> list[Surcharge]:
        return list(chain.from_iterable(priced.records() for priced in self.priced))

    def fees(self) -> dict[str, float]:
        """Each zone's last price."""
        fees: dict[str, float] = {}
        for priced in self.priced:
            fees.update(zip(priced.asks.zone_ids, priced.quotes.surcharge, strict=True))
        return fees

    def journal(self, task: Task) -> list[Row]:
        if task == "dispatch":
            return self.moves
        parts: list[Priced | Settled] = [*self.priced, *filter(None, [self.settled])]
        return list(chain.from_iterable(part.rows() for part in parts))
