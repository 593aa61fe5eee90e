"""A slot log as a platform that tried prices at random would have recorded it."""

import numpy as np
import polars as pl

from simulator import pricing_rules
from simulator.scenario import Scenario


def priced_log(scenario: Scenario) -> pl.DataFrame:
    """The scenario's slots must hold no repeats."""
    market, service = scenario.new_market(), scenario.service
    assert market and scenario.slots is not None
    rng = np.random.default_rng([service.seed, 4])
    pricing_rules.play(market, lambda _, zones: rng.integers(len(service.tiers), size=len(zones)))
    history = market.history()
    return scenario.slots.with_columns(
        pending_orders=market.conditions[:, 0].astype(np.int64),
        online_riders=market.conditions[:, 1].astype(np.int64),
        surcharge=market.fee,
        gross_revenue=history.revenue.round(2),
        rider_cost=history.rider_cost.round(2),
        avg_delivery_min=history.minutes.round(1),
    )
