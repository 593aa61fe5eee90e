"""Plays a slot log as a market: it gives each zone's demand and supply, and prices move both.

Luck is a function of the seed, the zone and the window, so every policy meets the same draws.
"""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from datetime import UTC, datetime
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from agent import draws
from agent.arrays import Floats, Ints
from simulator import economy
from simulator.economy import LUCK, Trade
from simulator.settings import MarketOptions
from streams import limits
from streams.events import Outcome, Slot
from streams.settings import Service

_LUCK_SALT = draws.key_of("market")
# As many rows as the processor's cache holds the work of.
_BLOCK = 16_384


class Market:
    """Call `open` and then `settle` for each of `windows`, in order. Rows are the log's slots."""

    def __init__(self, slots: pl.DataFrame, options: MarketOptions, service: Service) -> None:
        self.options, self.service = options, service
        window = pl.col("timestamp").dt.epoch("s") // service.window_s * service.window_s
        # Only a zone's first slot in a window is priced.
        slots = slots.with_columns(window=window).unique(
            ["window", "zone_id"], keep="first", maintain_order=True
        )
        self.slots = slots
        self.zone_ids = slots["zone_id"].unique().sort().to_list()
        self.zone: Ints = (
            slots["zone_id"].cast(pl.Enum(self.zone_ids)).to_physical().cast(int).to_numpy()
        )
        self.window: Ints = slots["window"].to_numpy()
        self._names = np.array(self.zone_ids, dtype=object)
        self._times = slots["timestamp"]
        first = np.flatnonzero(np.diff(self.window, prepend=-1))
        starts = self.window[first]
        ends = [*first[1:].tolist(), len(slots)]
        self.windows = {
            start: slice(*span)
            for start, *span in zip(starts.tolist(), first.tolist(), ends, strict=True)
        }
        zone_keys = np.array([draws.key_of(zone) for zone in self.zone_ids], dtype=np.uint64)
        seeded = draws.mix(draws.mix(zone_keys, _LUCK_SALT), service.seed)
        self._keys = draws.mix(seeded[self.zone], self.window.astype(np.uint64))
        self._changes_at = np.inf
        if options.change_day is not None:
            self._changes_at = starts[0] + options.change_day * 86_400
        # The first row of the changed market.
        self._change = int(np.searchsorted(self.window, self._changes_at))
        self._changed = options.model_copy(update={"price_response": options.changed_response})
        self._start()

    def _start(self) -> None:
        columns = pl.col("pending_orders", "online_riders", "rain_mm", "is_peak").cast(pl.Float64)
        # The log's figures, which `open` replaces with what the earlier prices made of them.
        self.conditions: Floats = self.slots.select(columns).to_numpy(order="c", writable=True)
        self.fee = np.zeros(len(self.slots))
        # For each zone: the window that its last price reaches into, orders left, riders drawn in.
        self._after = np.zeros((len(self.zone_ids), 3))
        self.due: defaultdict[int, list[Outcome]] = defaultdict(list)

    def anew(self) -> Self:
        """The same market before any price. It shares all that prices do not change."""
        market = copy(self)
        market._start()
        return market

    def options_at(self, window: int) -> MarketOptions:
        return self._changed if window >= self._changes_at else self.options

    def open(self, window: int) -> Floats:
        """Return the conditions of each zone that has a slot in `window`."""
        rows = self.windows[window]
        reached, carried, drawn = self._after[self.zone[rows]].T
        conditions = self.conditions[rows]
        conditions[:, 0] += carried * (reached == window)
        conditions[:, 1] *= 1 + drawn * (reached == window)
        conditions[:, :2] = np.minimum(conditions[:, :2].round(), limits.COUNT)
        return conditions

    def settle(self, window: int, fees: Floats) -> Trade:
        """Charge `fees`, in the order of `open`."""
        rows, options = self.windows[window], self.options
        self.fee[rows] = fees
        trade = self._trade(rows)
        zones = self.zone[rows]
        self._after[zones, 0] = window + self.service.window_s
        self._after[zones, 1] = trade.unserved * options.carry_over
        self._after[zones, 2] = options.supply_lag * economy.extra_riders(options, fees)
        return trade

    def _trade(self, rows: slice) -> Trade:
        luck = [
            LUCK[(draws.uniform(self._keys[rows], salt) * len(LUCK)).astype(int)] for salt in (1, 2)
        ]
        pending, online = self.conditions[rows, :2].T
        options = self.options_at(int(self.window[rows.start]))
        return economy.trade(options, pending, online, self.fee[rows], *luck)

    def history(self) -> Trade:
        """What happened in every row, once all are settled."""
        edges = sorted({*range(0, len(self.window), _BLOCK), self._change, len(self.window)})
        trades = [self._trade(slice(*span)) for span in pairwise(edges)]
        return Trade(*map(np.concatenate, zip(*trades, strict=True)))

    @property
    def tier(self) -> Ints:
        """The tier nearest to each row's fee."""
        tiers = np.array(self.service.tiers)
        return np.searchsorted((tiers[1:] + tiers[:-1]) / 2, self.fee)

    def expected_rewards(self, rows: Ints, prices: Sequence[float] = ()) -> Floats:
        """The exact mean reward of each price, or else each tier, in `rows`, which must rise."""
        fees = np.array(prices or self.service.tiers)
        sides = np.split(rows, [np.searchsorted(rows, self._change)])
        expected = []
        for options, side in zip((self.options, self._changed), sides, strict=True):
            pending, online = self.conditions.take(side, axis=0)[:, :2].T
            expected.append(
                economy.expected_rewards(options, self.service, pending, online, fees).T
            )
        return np.hstack(expected).T

    def delays(self, window: int) -> Ints:
        """After how many windows each outcome of `window` is reported, or zero for never."""
        keys, (least, most) = self._keys[self.windows[window]], self.options.outcome_delay
        delays = least + (draws.uniform(keys, 3) * (most - least + 1)).astype(np.int64)
        reported: Ints = delays * (draws.uniform(keys, 4) >= self.options.outcomes_missing)
        return reported

    def zones_in(self, window: int) -> list[str]:
        named: list[str] = self._names[self.zone[self.windows[window]]].tolist()
        return named

    def slot_events(self, window: int) -> list[Slot]:
        orders, riders, rain, peak = self.open(window).T
        times = self._times[self.windows[window]]
        moments = [times[0]] * len(times) if times[0] == times[-1] else times.to_list()
        return [
            {
                "type": "slot",
                "timestamp": moment,
                "zone_id": zone_id,
                "pending_orders": pending,
                "online_riders": online,
                "rain_mm": rain_mm,
                "is_peak": is_peak,
            }
            for moment, zone_id, pending, online, rain_mm, is_peak in zip(
                moments,
                self.zones_in(window),
                orders.astype(int).tolist(),
                riders.astype(int).tolist(),
                rain.tolist(),
                peak.astype(bool).tolist(),
                strict=True,
            )
        ]

    def answer(self, window: int, prices: dict[str, float]) -> None:
        """Settle `window` at each zone's price, and put the outcomes in `due`."""
        zone_ids, window_s = self.zones_in(window), self.service.window_s
        fees = [prices[zone_id] for zone_id in zone_ids]
        trade = self.settle(window, np.array(fees))
        delays = self.delays(window)
        slot = datetime.fromtimestamp(window, UTC)
        sent = {
            delay: datetime.fromtimestamp(window + delay * window_s + window_s // 3, UTC)
            for delay in np.unique(delays).tolist()
        }
        cancelled = trade.unserved * (1 - self.options.carry_over)
        for zone_id, fee, delay, revenue, cost, minutes, completed, lost in zip(
            zone_ids,
            fees,
            delays.tolist(),
            trade.revenue.round(2).tolist(),
            trade.rider_cost.round(2).tolist(),
            np.minimum(trade.minutes.round(2), limits.DELIVERY_MIN).tolist(),
            np.minimum(trade.completed.round(), limits.COUNT).astype(int).tolist(),
            np.minimum(cancelled.round(), limits.COUNT).astype(int).tolist(),
            strict=True,
        ):
            if delay:
                self.due[window + delay * window_s].append(
                    {
                        "type": "outcome",
                        "timestamp": sent[delay],
                        "zone_id": zone_id,
                        "slot": slot,
                        "gross_revenue": revenue,
                        "rider_cost": cost,
                        "avg_delivery_min": minutes,
                        "orders_completed": completed,
                        "orders_cancelled": lost,
                        "surcharge": fee,
                    }
                )
