"""A profile's figures, on logs small enough to work out by hand."""

from dataclasses import replace

import orjson
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator import generate
from simulator.logs.read import read_packages, read_slots
from simulator.profile import profile
from simulator.profile.packages import ZoneLoad
from simulator.profile.slots import Filling, Gap
from simulator.scenario import Scenario
from simulator.settings import FleetOptions, SampleOptions
from streams.settings import Service
from tests.helpers import DAY, package, shared_log, slot


def of_slots(rows, **service):
    log = read_slots(pl.DataFrame(rows, infer_schema_length=None))
    return profile(log, None, Scenario(log.frame, service=Service(**service)))


def of_packages(rows, **scenario):
    log = read_packages(pl.DataFrame(rows))
    return profile(None, log, Scenario(packages=log.frame, **scenario))


def sold(minutes, fee, revenue, taken=30.0, **more):
    outcome = {"gross_revenue": revenue, "rider_cost": 10.0, "avg_delivery_min": taken}
    return slot(minutes, surcharge=fee, **outcome, **more)


def says(made, words):
    return any(words in note for note in made.notes)


def test_rows_repeats_and_gaps():
    rows = [slot(0), slot(5), slot(60, orders=0), slot(0, "Y"), slot(30, "Y"), slot(9, orders=-1)]
    slots = of_slots(rows).slots
    extent = slots.extent
    assert (extent.rows, extent.rejected, extent.repeats, extent.distinct) == (6, 1, 1, 4)
    assert (extent.zones, (extent.last - extent.first).seconds) == (2, 3600)
    assert slots.worst_gaps == [Gap("Z", 3, 5), Gap("Y", 1, 3)]
    assert (slots.missing_windows, slots.zones_with_gaps, slots.no_orders_share) == (4, 2, 0.25)


def test_an_absent_column_gives_no_figure_and_a_note():
    made = of_slots([slot(0, gross_revenue=v) for v in ("5", None, "lots")])
    assert made.slots.columns["gross_revenue"] == Filling(known=1, missing=1, unreadable=1)
    assert made.slots.columns["surcharge"] == Filling(known=0, missing=3, unreadable=0)
    assert (made.slots.prices, made.slots.rewards) == (None, None)
    assert says(made, "need the column surcharge")
    assert says(made, "rider_cost, avg_delivery_min.")
    assert says(made, "rain_mm never varies")


def test_jumps_are_between_one_zones_consecutive_windows_at_tiers():
    fees = {0: 0.0, 15: 4.0, 30: 2.0, 60: 6.0, 75: 0.5, 90: 6.0}
    rows = [slot(minutes, surcharge=fee) for minutes, fee in fees.items()]
    made = of_slots([*rows, slot(105, "Y", surcharge=0.0)])
    prices = made.slots.prices
    assert (prices.pairs, prices.jump_share) == (2, 0.5)
    assert prices.slots_by_tier == [2, 1, 1, 2]
    assert (prices.off_tier, prices.off_tier_prices) == (1, [0.5])
    assert says(made, "1 of 7 logged prices are not among the tiers")


def test_reward_by_tier_and_volatility():
    rows = [
        sold(0, 0.0, 20.0),
        sold(15, 0.0, 42.0, taken=34.0),
        sold(30, 2.0, 0.0, taken=None, orders=0, is_peak=True),
        sold(45, 2.0, 99.0, taken=None),
        sold(60, 2.1, 60.0, rain_mm=1.0),
    ]
    made = of_slots(rows)
    rewards = made.slots.rewards
    assert [(t.tier, t.reward.count, t.reward.mean) for t in rewards.by_tier] == [
        (0, 2, 20),
        (2, 1, -10),
        (4, 0, None),
        (6, 0, None),
        (None, 1, 50),
    ]
    assert [(v.rain, v.peak, v.reward.count, v.reward.deviation) for v in rewards.volatility] == [
        (False, False, 2, pytest.approx(200**0.5)),
        (False, True, 1, None),
        (True, False, 1, None),
        (True, True, 0, None),
    ]
    assert says(made, "1 of 5 slots lack")
    assert of_slots(rows, late_penalty=0).slots.rewards.overall.count == 5


def test_untried_tiers_by_condition():
    cases = [(0, 0, 0.0), (7, 10, 2.0), (10, 10, 2.0), (3, 0, 6.0), (15, 10, 5.0)]
    rows = [slot(15 * n, "Z", *case[:2], surcharge=case[2]) for n, case in enumerate(cases)]
    assert [(c.band, c.slots, c.untried) for c in of_slots(rows).slots.prices.conditions] == [
        ("under 0.75", 2, [4, 6]),
        ("1 to 1.5", 1, [0, 4, 6]),
        ("1.5 or more", 2, [0, 2, 4]),
    ]


def test_packages_against_the_trucks():
    rows = [
        package(0, "a", priority=1, due=60),
        package(1, "a"),
        package(0, "b", priority=10, due=-60),
        package(0, "c", due=0),
        package(0, "d", due=180),
        package(2 * DAY, "a", "Y", due=3 * DAY),
    ]
    made = of_packages(rows, fleet=FleetOptions(capacity=1))
    packages, capacity = made.packages, made.packages.capacity
    assert (packages.extent.repeats, packages.days, packages.most_in_a_zone_day) == (1, 3, 4)
    assert packages.arrivals_per_day == [4, 0, 1]
    assert packages.arrivals_per_zone_day == pytest.approx(5 / 6)
    assert packages.priorities == [1, 0, 0, 0, 3, 0, 0, 0, 0, 1]
    assert (packages.late_on_arrival, packages.hours_to_deadline[2]) == (1, 1)
    assert list(packages.deadline_bands.values()) == [1, 2, 1, 0, 1, 0, 0]
    assert (capacity.departures, capacity.places, capacity.places_per_day) == (3, 6, 2)
    assert capacity.busiest == [ZoneLoad("Z", 4, 3), ZoneLoad("Y", 1, 3)]
    assert says(made, "In 1 of 2 zones")
    assert of_packages(rows, capacities={"Z": 5}).packages.capacity.places == 15
    no_room = of_packages(rows, fleet=FleetOptions(capacity=0))
    assert no_room.packages.capacity.arrivals_per_place is None


def test_days_are_local():
    rows = [package(0, "a"), package(7 * 60, "b")]
    assert of_packages(rows).packages.days == 2
    assert of_packages(rows, timezone="America/New_York").packages.days == 1


def test_size_does_not_grow_with_zones_or_days():
    slots = read_slots(generate.slot_log(SampleOptions(zones=300, days=1), 1)[::7])
    sample = SampleOptions(zones=300, days=900, packages_per_day=0.01)
    packages = read_packages(generate.package_log(sample, 1))
    made = profile(slots, packages, Scenario(slots.frame, packages.frame))
    assert len(orjson.dumps(made)) < 8000


@given(
    st.lists(
        st.tuples(st.integers(0, 120), st.sampled_from("XY"), st.sampled_from([0.0, 3.0, 6.0])),
        min_size=1,
        max_size=12,
    )
)
def test_counts_agree_with_a_plain_loop(cases):
    slots = of_slots([slot(minutes, zone, surcharge=fee) for minutes, zone, fee in cases]).slots
    fees = {(zone, minutes // 15): fee for minutes, zone, fee in sorted(cases, reverse=True)}
    pairs = [{fee, fees.get((zone, window + 1))} for (zone, window), fee in fees.items()]
    jumps = [len(pair) == 2 for pair in pairs if pair <= {0, 6}]
    held = [[window for own, window in fees if own == zone] for zone in "XY"]
    assert slots.extent.repeats == len(cases) - len(fees)
    assert slots.missing_windows == sum(max(w) - min(w) + 1 - len(w) for w in held if w)
    assert slots.prices.off_tier == list(fees.values()).count(3)
    assert slots.prices.jump_share == (sum(jumps) / len(jumps) if jumps else None)


@pytest.mark.parametrize(("name", "count"), [("meal", 414), ("taxi", 47_616)])
def test_public_slot_logs(name, count):
    log = read_slots(shared_log(f"{name}_slots.csv"))
    made = profile(log, None, Scenario(log.frame).fitted())
    assert (made.slots.extent.distinct, made.slots.rewards) == (count, None)


def test_public_package_log():
    log = read_packages(shared_log("freight_packages.csv"))
    hourly = replace(Scenario(packages=log.frame), fleet=FleetOptions(truck_every_hours=1))
    packages = profile(None, log, hourly).packages
    assert (packages.arrivals_per_zone_day, packages.hours_to_deadline[2]) == (80, 4)
    assert packages.capacity.departures == len(hourly.new_fleet().timetable)
