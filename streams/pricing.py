"""Prices slots, joins outcomes to them, and replaces prices that a control has overtaken.

A zone's window is priced once. Joins expire by the times of the zone's own events, so nothing here
depends on other zones or on how the events were cut into chunks.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from agent.arrays import Floats
from agent.batch import SurchargeBatch
from agent.checkpoint import Policy
from streams import quoting
from streams.controls import OPEN, Controls, Guard
from streams.events import Outcome, Refused, Slot
from streams.outputs import Output, Surcharge, rfc3339
from streams.quoting import Ask, Quote
from streams.rewards import surcharge_reward
from streams.roster import Roster
from streams.settings import Service
from streams.state import Change, change
from streams.zone import PROBABILITIES, SHADOW, SURCHARGE, Awaited, Zone

# After an outcome that was too late, the fallback rule prices the zone for this many windows.
_LATE_WINDOWS = 4

_Asked = tuple[Zone, Awaited, Guard]


class Pricing:
    """`slot` and `outcome` only take note. `decide` and `finish` then work in bulk."""

    def __init__(self, service: Service, shadow: bool = False) -> None:
        self._service, self._shadow = service, shadow
        self._window_s = service.window_s
        self._patience_s = service.window_s + service.outcome_wait_minutes * 60
        self._most_awaited = 2 * self._patience_s // service.window_s + 2
        self._too_late_min = service.late_after_min + (service.max_lateness_min or np.inf)
        self.zones: dict[str, Zone] = {}
        self._changed: set[Zone] = set()
        self._dropped: list[str] = []
        self.roster = Roster("surcharge")
        self._asked: list[_Asked] = []
        self._answered: list[tuple[Zone, Awaited | None, int, Outcome, float]] = []
        self._given_up: list[Awaited] = []

    def slot(
        self, offset: int, event: Slot, moment: float, controls: Controls, output: Output
    ) -> None:
        zone = self.zones.get(event["zone_id"])
        if zone is None:
            self.roster.check(len(self.zones), moment)
            self.roster.add(event["zone_id"], offset)
            zone = self.zones[event["zone_id"]] = Zone(event["zone_id"])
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
            self._shadow,
        ]
        guard = controls.guard(zone.id, window, window + self._window_s)
        if moment < zone.late_until and not guard.fallback:
            guard = guard._replace(fallback="lateness")
        self._asked.append((zone, price, guard))
        self._changed.add(zone)

    def outcome(self, event: Outcome, moment: float, output: Output) -> None:
        zone = self.zones.get(event["zone_id"])
        window = int(event["slot"].timestamp() // self._window_s) * self._window_s
        late = moment > window + self._patience_s
        price = zone.awaited.pop(window, None) if zone else None
        if zone is None or (
            price is None and window not in zone.priced and window >= zone.priced.forgotten_until
        ):
            raise Refused("slot: this zone has no price for that window")
        if price:
            self._changed.add(zone)
            if (event.get("avg_delivery_min") or 0) > self._too_late_min:
                until = min(moment, window + self._patience_s) + _LATE_WINDOWS * self._window_s
                zone.late_until = max(zone.late_until, until)
        if late or not price:
            output.skipped["late outcome" if late else "repeated outcome"] += 1
            self._given_up += [price] if price else []
        if late or price:
            self._answered.append((zone, None if late else price, window, event, moment))

    def decide(self, policy: Policy, now: float, output: Output) -> None:
        asked, self._asked = self._asked, []
        # Under a step limit a price depends on the one before, so a zone asks once in each wave.
        waves: list[list[_Asked]] = [asked] if asked else []
        if self._service.max_step:
            waves, turns = [], Counter[Zone]()
            for entry in asked:
                waves += [[]] if turns[entry[0]] == len(waves) else []
                waves[turns[entry[0]]].append(entry)
                turns[entry[0]] += 1
        for wave in waves:
            self._price(wave, policy, now, output)

    def _price(self, wave: list[_Asked], policy: Policy, now: float, output: Output) -> None:
        shadow, stepped = self._shadow, self._service.max_step
        asks = [
            Ask(
                zone.id,
                zone.key,
                price[:SHADOW],
                guard,
                zone.latest_price(shadow) if stepped else None,
            )
            for zone, price, guard in wave
        ]
        quotes = quoting.quote(self._service, asks, policy, output.failures)
        for (zone, price, _), ask, quote in zip(wave, asks, quotes, strict=True):
            drawn = quote.source == "policy" and not quote.rule
            price += (quote.surcharge, quote.probabilities if drawn else None)
            zone.stand([price[0], quote.surcharge, 0, shadow], now - self._window_s)
            self._publish(zone, ask, quote, 0, policy, output)

    def enforce(self, controls: Controls, policy: Policy, moment: float, output: Output) -> None:
        """Replace each price that is valid after `moment` and breaks a cap, a floor or a fix."""
        for zone in self.zones.values():
            for standing in zone.standing:
                window, price, revision, shadow = standing
                if window + self._window_s <= moment or shadow != self._shadow:
                    continue
                guard = controls.guard(zone.id, window, window + self._window_s)
                quote = quoting.override(self._service, guard, price)
                if quote.surcharge != price:
                    standing[1:3] = quote.surcharge, revision + 1
                    if window in zone.awaited:
                        zone.awaited[window][SURCHARGE:] = quote.surcharge, None
                    self._changed.add(zone)
                    ask = Ask(zone.id, zone.key, [window, *[np.nan] * 4], guard, price)
                    self._publish(zone, ask, quote, revision + 1, policy, output)

    def _publish(
        self, zone: Zone, ask: Ask, quote: Quote, revision: int, policy: Policy, output: Output
    ) -> None:
        window = int(ask.slot[0])
        record: Surcharge = {
            "decision_id": zone.decision_id(window, revision),
            "zone_id": zone.id,
            "valid_from": rfc3339(window),
            "valid_until": rfc3339(window + self._window_s),
            "surcharge": quote.surcharge,
            "probabilities": quote.probabilities,
            "policy_version": policy.version,
            "source": quote.source,
        }
        if revision:
            record["supersedes"] = zone.decision_id(window, revision - 1)
        if quote.cause:
            record["cause"] = quote.cause
        output.surcharges.append(record)
        guard = None if ask.guard is OPEN else tuple(ask.guard)
        output.journal["surcharge"].append(
            (
                zone.id,
                window,
                "price",
                *ask.slot[1:],
                record["decision_id"],
                *quote,
                ask.previous,
                guard,
            )
        )

    def finish(self, output: Output) -> tuple[SurchargeBatch, Floats] | None:
        """Return the joined transitions, and the time at which each became final."""
        output.missing.update(price[SURCHARGE] for price in self._given_up)
        answered, self._answered, self._given_up = self._answered, [], []
        rows, keys, shares = [], [], []
        for zone, price, window, event, moment in answered:
            revenue, cost = event["gross_revenue"], event["rider_cost"]
            minutes, charged = event.get("avg_delivery_min"), event.get("surcharge")
            reward = surcharge_reward(revenue, cost, minutes or 0.0, self._service)
            unused = _unusable(price, charged, output) if price else "late outcome"
            orders = event.get("orders_completed"), event.get("orders_cancelled")
            told = (moment, revenue, cost, minutes, *orders, charged)
            output.journal["surcharge"].append((zone.id, window, "outcome", *told, reward, unused))
            if price and unused:
                output.skipped[unused] += 1
            elif price:
                rows.append((*price[:SHADOW], price[SURCHARGE], reward, max(moment, window)))
                keys.append(zone.key)
                shares.append(price[PROBABILITIES])
        if not rows:
            return None
        table = np.array(rows, dtype=np.float64)
        batch = SurchargeBatch(
            zone=np.array(keys, dtype=np.uint64),
            time=table[:, 0],
            reward=table[:, 6],
            conditions=table[:, 1:SHADOW],
            tier=np.searchsorted(self._service.tiers, table[:, 5]),
            probabilities=np.array(shares),
        )
        return batch, table[:, 7]

    def changes(self) -> Iterator[Change]:
        changed, self._changed = self._changed, set()
        while self._dropped:
            yield change(("prices", self._dropped.pop()), None)
        for zone in changed:
            yield change(("prices", zone.id), zone.state())

    def restore(self, zone_id: str, value: Any) -> None:
        self.zones[zone_id] = Zone(zone_id)
        self.zones[zone_id].restore(value)

    def drop_silent(self, since: float) -> None:
        """Forget the zones that have had no slot from `since` on."""
        for zone in [zone for zone in self.zones.values() if zone.priced.edges[-1] < since]:
            self._given_up += zone.awaited.values()
            self.roster.drop(zone.id, zone.priced.edges[-1] - 1e-3)
            self._changed.discard(self.zones.pop(zone.id))
            self._dropped.append(zone.id)

    def abandon_joins(self) -> None:
        """Learn from no awaited outcome: the prices were drawn from other tiers or windows."""
        for zone in self.zones.values():
            for price in zone.awaited.values():
                price[PROBABILITIES] = None
            self._changed.add(zone)


def _unusable(price: Awaited, charged: float | None, output: Output) -> str | None:
    """Why an outcome may not be credited to its price, if it may not."""
    agrees = charged is None or abs(charged - price[SURCHARGE]) <= 1e-6
    if price[SHADOW]:
        output.agreement["unknown" if charged is None else "same" if agrees else "other"] += 1
        if charged is None:
            return "outcome of an unknown price"
    if not agrees:
        return "outcome of another price"
    return None if price[PROBABILITIES] else "price set by a rule or a control"
