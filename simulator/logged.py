"""Plays a slot log as it happened: its conditions, prices and outcomes, whatever is answered."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np
import polars as pl

from agent.arrays import Floats
from simulator.market import Market
from simulator.scenario import Scenario
from streams.errors import InputError
from streams.events import Outcome

_NEEDED = {"surcharge": "surcharge_$", "gross_revenue": "gross_revenue", "rider_cost": "rider_cost"}


class LoggedMarket(Market):
    """A row that lacks its price gets no outcome, which would be credited to the answer."""

    def __init__(self, slots: pl.DataFrame, scenario: Scenario) -> None:
        if absent := [name for column, name in _NEEDED.items() if column not in slots.columns]:
            raise InputError(
                f"--as-logged: the slot log has no {', '.join(absent)}, so it holds no outcomes to"
                " send; `zonetide generate --priced` writes one that does"
            )
        super().__init__(slots, scenario.market, scenario.service)
        minutes = "avg_delivery_min" if "avg_delivery_min" in slots.columns else pl.lit(None)
        self._told = self.slots.select("zone_id", *_NEEDED, minutes=minutes)
        # How the answers stand to the logged prices.
        self.agreement: Counter[str] = Counter()

    def open(self, window: int) -> Floats:
        return self.conditions[self.windows[window]]

    def answer(self, window: int, prices: dict[str, float]) -> None:
        ended = window + self.service.window_s
        slot, sent = (datetime.fromtimestamp(moment, UTC) for moment in (window, ended))
        for zone_id, fee, revenue, cost, minutes in self._told[self.windows[window]].iter_rows():
            if fee is None:
                continue
            gap = int(np.sign(round(prices[zone_id] - fee, 6)))
            self.agreement[("same", "higher", "lower")[gap]] += 1
            if revenue is not None and cost is not None:
                outcome: Outcome = {
                    "type": "outcome",
                    "timestamp": sent,
                    "zone_id": zone_id,
                    "slot": slot,
                    "gross_revenue": revenue,
                    "rider_cost": cost,
                    "avg_delivery_min": minutes,
                    "surcharge": fee,
                }
                self.due[ended].append(outcome)
