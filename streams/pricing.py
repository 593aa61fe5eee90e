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
from streams.answers import Output, Priced, Told
from streams.controls import Controls, Guard
from streams.events import Outcome, Refused, Slot
from streams.quoting import Ask, Asks, Quotes
from streams.roster import Roster
from streams.settings import Service
from streams.settling import settle
from streams.state import Change, stored
from streams.zone import PROBABILITIES, SLOT, SURCHARGE, Awaited, Zone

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
        lateness = service.max_lateness_min
        self._too_late_min = lateness and service.late_after_min + lateness
        self.zones: dict[str, Zone] = {}
        self._changed: set[Zone] = set()
        self._dropped: list[bytes] = []
        self.roster = Roster("surcharge")
        self._asked: list[_Asked] = []
        # A zone, its price or None if the outcome is too late, and the fields of `Told`.
        self._answered: list[tuple[Any, ...]] = []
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
        window = int(moment) // self._window_s * self._window_s
        end = window + self._window_s
        if not zone.priced.extend(window, end):
            if window in zone.priced:
                output.skipped["repeated slot"] += 1
                return
            if window < zone.priced.forgotten_until:
                raise Refused("timestamp: too long ago to tell whether this window was priced")
            zone.priced.add(window, end)
        awaited = zone.awaited
        while awaited and (
            (oldest := min(awaited)) + self._patience_s < moment
            or len(awaited) >= self._most_awaited
        ):
            self._given_up.append(awaited.pop(oldest))
        orders, riders = event["pending_orders"], event["online_riders"]
        slot = (window, orders, riders, event["rain_mm"], event["is_peak"])
        awaited[window] = price = [slot, self._shadow]
        guard = controls.guard(zone.id, window, end)
        if moment < zone.late_until and not guard.fallback:
            guard = guard._replace(fallback="lateness")
        self._asked.append((zone, price, guard))

    def outcome(self, event: Outcome, moment: float, output: Output) -> None:
        zone = self.zones.get(event["zone_id"])
        window = int(event["slot"].timestamp()) // self._window_s * self._window_s
        late = moment > window + self._patience_s
        price = zone.awaited.pop(window, None) if zone else None
        if zone is None or (
            price is None and window not in zone.priced and window >= zone.priced.forgotten_until
        ):
            raise Refused("slot: this zone has no price for that window")
        if not (price or late):
            output.skipped["repeated outcome"] += 1
            return
        minutes = event.get("avg_delivery_min")
        if price:
            if self._too_late_min and (minutes or 0) > self._too_late_min:
                until = min(moment, window + self._patience_s) + _LATE_WINDOWS * self._window_s
                zone.late_until = max(zone.late_until, until)
            if late:
                self._given_up.append(price)
        self._answered.append(
            (
                zone,
                None if late else price,
                window,
                moment,
                event["gross_revenue"],
                event["rider_cost"],
                minutes,
                event.get("orders_completed"),
                event.get("orders_cancelled"),
                event.get("surcharge"),
            )
        )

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
        (zones, prices, guards), shadow = zip(*wave, strict=True), self._shadow
        previous: list[float | None] = [None] * len(wave)
        if self._service.max_step:
            previous = [zone.latest_price(shadow) for zone in zones]
        ids, keys = [zone.id for zone in zones], [zone.key for zone in zones]
        asks = Asks(ids, keys, [price[SLOT] for price in prices], guards, previous)
        quotes, undrawn = quoting.quote(self._service, asks, policy, output.failures)
        priced = Priced(asks, quotes, [zone.tag for zone in zones], self._window_s, policy.version)
        ended_by = now - self._window_s
        for zone, price, window, fee, shares in zip(
            zones, prices, priced.windows, quotes.surcharge, quotes.probabilities, strict=True
        ):
            price += (fee, shares)
            zone.stand([window, fee, 0, shadow], ended_by)
        for row in undrawn:
            prices[row][PROBABILITIES] = None
        self._changed.update(zones)
        output.priced.append(priced)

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
                    both = Asks(*quoting.columns(ask)), Quotes(*quoting.columns(quote))
                    output.priced.append(
                        Priced(*both, [zone.tag], self._window_s, policy.version, revision + 1)
                    )

    def finish(self, output: Output) -> tuple[SurchargeBatch, Floats] | None:
        """Return the joined transitions, and the time at which each became final."""
        output.missing.update(price[SURCHARGE] for price in self._given_up)
        answered, self._answered, self._given_up = self._answered, [], []
        if not answered:
            return None
        zones, prices, *told = zip(*answered, strict=True)
        self._changed.update(zones)
        return settle(zones, prices, Told(*told), self._service, output)

    def changes(self) -> Iterator[Change]:
        changed, self._changed = self._changed, set()
        while self._dropped:
            yield self._dropped.pop(), None
        for zone in changed:
            yield zone.state_key, stored(zone.state())

    def restore(self, zone_id: str, value: Any) -> None:
        self.zones[zone_id] = Zone(zone_id)
        self.zones[zone_id].restore(value)

    def drop_silent(self, since: float) -> None:
        """Forget the zones that have had no slot from `since` on."""
        for zone in list(self.zones.values()):
            if (last := zone.priced.edges[-1] if zone.priced.edges else 0) < since:
                self._given_up += zone.awaited.values()
                self.roster.drop(zone.id, last - 1e-3)
                self._changed.discard(self.zones.pop(zone.id))
                self._dropped.append(zone.state_key)

    def abandon_joins(self) -> None:
        """Learn from no awaited outcome: the prices were drawn from other tiers or windows."""
        for zone in self.zones.values():
            for price in zone.awaited.values():
                price[PROBABILITIES] = None
            self._changed.add(zone)
