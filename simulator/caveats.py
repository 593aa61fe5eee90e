"""What a scenario's logs cannot answer, in sentences for the user."""

import numpy as np
import polars as pl

from simulator import economy
from simulator.fit import assumption
from simulator.scenario import Scenario
from streams.settings import Guardrails

_MOST_ROWS = 20_000
_FEW_DEPARTURES = 30


def of(scenario: Scenario) -> list[str]:
    notes = [] if scenario.slots is None else _of_slots(scenario, scenario.slots)
    guardrails = scenario.service.model_dump(include=set(Guardrails.model_fields))
    if scenario.slots is not None and guardrails != Guardrails().model_dump():
        notes.append("The fixed tiers, the tuned threshold and the oracle keep to no guardrail.")
    return notes + ([] if scenario.packages is None else _of_packages(scenario, scenario.packages))


def _of_slots(scenario: Scenario, slots: pl.DataFrame) -> list[str]:
    market, notes = scenario.market, []
    if scenario.fit:
        notes.append(scenario.fit.verdict)
    else:
        varied = "surcharge" in slots.columns and slots["surcharge"].drop_nulls().n_unique() > 1
        why = (
            "`zonetide train` and `compare` fit it to the log"
            if varied
            else "the log holds no prices that varied"
        )
        notes.append(assumption(market, why))
    if market.change_day is not None:
        days = (slots["timestamp"][-1] - slots["timestamp"][0]).total_seconds() / 86_400
        notes.append(
            f"After {market.change_day:g} of the log's days the price response becomes"
            f" {market.changed_response:g}."
            if market.change_day <= days
            else f"--change-day {market.change_day:g} lies past the log's end, so nothing changes."
        )
    for column, condition in (("rain_mm", "rain"), ("is_peak", "peak hours")):
        if slots[column].n_unique() == 1:
            notes.append(f"{column} never varies, so the log says nothing about {condition}.")
    sample = slots.sample(min(len(slots), _MOST_ROWS), seed=0)
    pending, online = sample.select("pending_orders", "online_riders").to_numpy().astype(float).T
    fees = np.array(scenario.service.tiers)
    best = (
        economy.expected_rewards(market, scenario.service, pending, online, fees).max(axis=1).mean()
    )
    if best < 0:
        notes.append(
            "Even the oracle loses money here, so the economics are set"
            f" wrongly for this log: check --order-value ({market.order_value:g}), --rider-pay"
            f" ({market.rider_pay:g}), and what online_riders counts."
        )
    return notes


def _of_packages(scenario: Scenario, packages: pl.DataFrame) -> list[str]:
    fleet, notes = scenario.fleet, []
    hours = (packages["timestamp"][-1] - packages["timestamp"][0]).total_seconds() / 3600
    departures = int(hours / fleet.truck_every_hours) + 1
    notice = (pl.col("deadline") - pl.col("timestamp")).dt.total_seconds().median() / 3600
    usual = packages.select(notice).item()
    if usual < fleet.truck_every_hours:
        notes.append(
            f"Half the packages are due within {usual:.1f} hours, and trucks leave every"
            f" {fleet.truck_every_hours:g} h: many can never be loaded. Check --truck-every-hours."
        )
    if departures < _FEW_DEPARTURES:
        notes.append(
            f"The package log spans about {departures} departures, too few to rank ways of loading:"
            " what still waits at the end is not scored."
        )
    notes.append(
        f"The package log names no trucks, so they are assumed: one a zone every"
        f" {fleet.truck_every_hours:g} h, with room for {fleet.capacity}."
    )
    return notes
