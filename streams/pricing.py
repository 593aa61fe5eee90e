"""Prices slots, and joins outcomes to them.

A zone's window is priced once. Joins expire by the times of the zone's own events, so nothing here
depends on other zones or on how the events were cut into chunks.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from agent import draws, surcharge
from agent.arrays import Floats
from agent.batch import SurchargeBatch
from agent.checkpoint import Policy
from streams.events import Outcome, Refused, Slot
from streams.outputs import Output, id_time, rfc3339
from streams.rewards import surcharge_reward
from streams.roster import Roster
from streams.settings import Service
from streams.spans import Spans
from streams.state import Change, change

# A price awaiting its outcome: [window, orders, riders, rain, peak, tier, probabilities].
# A list, because it is made, stored and restored for every slot. `decide` appends the last two.
Awaited = list[Any]
_TIER, _PROBABILITIES = 5, 6


class _Zone:
    __slots__ = ("awaited", "id", "key", "priced", "tag")

    def __init__(self, zone_id: str) -> None:
        self.id = zone_id
        self.key = draws.key_of(zone_id)
        self.tag = f"{self.key:016x}"
        self.priced = Spans()
        self.awaited: dict[int, Awaited] = {}


class Pricing:
    """`slot` and `outcome` only take note. `decide` and `finish` then work in bulk."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._window_s = service.window_s
        self._patience_s = service.window_s + service.outcome_wait_minutes * 60
        self._most_awaited = 2 * self._patience_s // service.window_s + 2
        self._zones: dict[str, _Zone] = {}
        self._changed: set[_Zone] = set()
        self._dropped: list[str] = []
        self.roster = Roster("surcharge")
        self._asked: list[tuple[_Zone, Awaited]] = []
        self._answered: list[tuple[_Zone, Awaited, Outcome, float]] = []
        self._given_up: list[Awaited] = []

    def slot(self, offset: int, event: Slot, moment: float, output: Output) -> None:
        zone = self._zones.get(event["zone_id"])
        if zone is None:
            self.roster.check(len(self._zones), moment)
            self.roster.add(event["zone_id"], offset)
            zone = self._add_zone(event["zone_id"])
            zone.priced.forgotten_until = int(self.roster.forgotten_until)
        window = int(moment // self._window_s) * self._window_s
        if window in zone.priced:
            output.skipped["repeated slot"] += 1
            return
        if window < zone.priced.forgotten_until:
            raise Refused("timestamp: too long ago to tell whether this window was priced")
        zone.priced.add(window, window + self._window_s)
        awaited = zone.awaited
        while awaited and (
            (oldest := min(awaited)) + self._patience_s < moment
            or len(awaited) >= self._most_awaited
        ):
            self._given_up.append(awaited.pop(oldest))
        awaited[window] = price = [
            window,
            event["pending_orders"],
            event["online_riders"],
            event["rain_mm"],
            event["is_peak"],
        ]
        self._asked.append((zone, price))
        self._changed.add(zone)

    def outcome(self, event: Outcome, moment: float, output: Output) -> None:
        zone = self._zones.get(event["zone_id"])
        window = int(event["slot"].timestamp() // self._window_s) * self._window_s
        late = moment > window + self._patience_s
        price = zone.awaited.pop(window, None) if zone else None
        if zone is None or price is None:
            if zone is None or (
                window not in zone.priced and window >= zone.priced.forgotten_until
            ):
                raise Refused("slot: this zone has no price for that window")
            output.skipped["late outcome" if late else "repeated outcome"] += 1
            return
        self._changed.add(zone)
        if late:
            output.skipped["late outcome"] += 1
            self._given_up.append(price)
        else:
            self._answered.append((zone, price, event, max(moment, window)))

    def decide(self, policy: Policy, output: Output) -> None:
        if not self._asked:
            return
        asked, self._asked = self._asked, []
        service, window_s = self._service, self._window_s
        rows = np.array([price for _, price in asked], dtype=np.float64)
        zone_keys = np.array([zone.key for zone, _ in asked], dtype=np.uint64)
        keys = draws.mix(draws.mix(zone_keys, service.seed), rows[:, 0].astype(np.uint64))
        shares = surcharge.probabilities(
            policy.weights, rows[:, 1:], len(service.tiers), service.explore
        )
        tiers = surcharge.draw(shares, keys)
        for (zone, price), tier, row in zip(asked, tiers.tolist(), shares.tolist(), strict=True):
            price += (tier, row)
            window = price[0]
            output.surcharges.append(
                {
                    "decision_id": f"s-{id_time(window)}-{zone.tag}",
                    "zone_id": zone.id,
                    "valid_from": rfc3339(window),
                    "valid_until": rfc3339(window + window_s),
                    "surcharge": service.tiers[tier],
                    "probabilities": row,
                    "policy_version": policy.version,
                    "source": "policy",
                }
            )

    def finish(self, output: Output) -> tuple[SurchargeBatch, Floats] | None:
        """Return the joined transitions, and the time at which each became final."""
        fees = self._service.tiers
        output.missing.update(fees[price[_TIER]] for price in self._given_up)
        rows, keys, shares = [], [], []
        for zone, price, event, moment in self._answered:
            charged = event.get("surcharge")
            if charged is not None and abs(charged - fees[price[_TIER]]) > 1e-6:
                output.skipped["outcome of another price"] += 1
                continue
            minutes = event.get("avg_delivery_min") or 0.0
            rows.append(
                (
                    *price[:_PROBABILITIES],
                    event["gross_revenue"],
                    event["rider_cost"],
                    minutes,
                    moment,
                )
            )
            keys.append(zone.key)
            shares.append(price[_PROBABILITIES])
        self._answered, self._given_up = [], []
        if not rows:
            return None
        table = np.array(rows, dtype=np.float64)
        batch = SurchargeBatch(
            zone=np.array(keys, dtype=np.uint64),
            time=table[:, 0],
            reward=surcharge_reward(table[:, 6], table[:, 7], table[:, 8], self._service),
            conditions=table[:, 1:_TIER],
            tier=table[:, _TIER].astype(np.int64),
            probabilities=np.array(shares),
        )
        return batch, table[:, 9]

    def changes(self) -> Iterator[Change]:
        changed, self._changed = self._changed, set()
        while self._dropped:
            yield change(("prices", self._dropped.pop()), None)
        for zone in changed:
            value = (zone.priced.edges, zone.priced.forgotten_until, list(zone.awaited.values()))
            yield change(("prices", zone.id), value)

    def restore(self, zone_id: str, value: Any) -> None:
        zone = self._add_zone(zone_id)
        zone.priced = Spans(value[0], value[1])
        zone.awaited = {price[0]: price for price in value[2]}

    def drop_silent(self, since: float) -> None:
        """Forget the zones that have had no slot from `since` on."""
        for zone in [zone for zone in self._zones.values() if zone.priced.edges[-1] < since]:
            self._given_up += zone.awaited.values()
            self.roster.drop(zone.id, zone.priced.edges[-1] - 1e-3)
            self._changed.discard(self._zones.pop(zone.id))
            self._dropped.append(zone.id)

    def abandon_joins(self) -> None:
        """Stop awaiting outcomes: the prices were drawn from other tiers or for other windows."""
        for zone in self._zones.values():
            zone.awaited.clear()
            self._changed.add(zone)

    def _add_zone(self, zone_id: str) -> _Zone:
        self._zones[zone_id] = zone = _Zone(zone_id)
        return zone
