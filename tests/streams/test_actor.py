from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.arrays import FormatError
from agent.batch import join
from streams.actor import Actor
from streams.settings import Service
from streams.transitions import Part
from tests.helpers import (
    DAY,
    NOW,
    apply_changes,
    at,
    cold,
    outcome,
    package,
    policies,
    slot,
    status,
    truck,
    warm,
)

WARM, COLD = policies(warm()), policies(cold())


def play(*events, actor=None, acting=WARM):
    return (actor or Actor(Service(), 0)).process(enumerate(events), acting, NOW)


def learned(output, task="surcharge"):
    batches = [e.batch for e in output.entries if isinstance(e, Part) and e.task == task]
    return join(batches) if batches else None


def loads(output):
    return [sorted(dispatch["package_ids"]) for dispatch in output.dispatches]


def test_only_a_zones_first_slot_in_a_window_is_priced():
    output = play(slot(1), slot(14.99), slot(1, zone="Y"), slot(15), slot(1), slot(-30))
    assert [
        (p["zone_id"], p["valid_from"][11:16], p["valid_until"][11:16]) for p in output.surcharges
    ] == [
        ("Z", "18:00", "18:15"),
        ("Y", "18:00", "18:15"),
        ("Z", "18:15", "18:30"),
        ("Z", "17:30", "17:45"),
    ]
    assert len({price["decision_id"] for price in output.surcharges}) == 4


def test_outcomes_join_their_own_decisions_once():
    output = play(
        slot(0),
        slot(15),
        outcome(40, 15, revenue=5),
        outcome(41, 0, revenue=40),
        outcome(41, 0, revenue=40),
    )
    assert learned(output).reward.tolist() == [40, 5]
    assert output.skipped == {"repeated outcome": 1}


def test_the_reward_charges_for_minutes_past_thirty():
    output = play(slot(0), outcome(55, 0, revenue=462, rider_cost=294, avg_delivery_min=33.5))
    assert learned(output).reward.tolist() == [462 - 294 - 1.75]


def test_an_outcome_that_is_late_or_never_comes_is_unknown_not_zero():
    output = play(slot(0), slot(15), outcome(136, 0), slot(300))
    assert learned(output) is None
    assert output.missing == Counter(price["surcharge"] for price in output.surcharges[:2])


def test_a_price_is_not_credited_with_the_outcome_of_another():
    output = play(slot(0, orders=60), outcome(20, 0, surcharge=2.0))
    assert output.surcharges[0]["surcharge"] == 6
    assert learned(output) is None
    assert output.skipped == {"outcome of another price": 1}


def test_events_that_cannot_apply_are_refused_and_the_next_is_answered():
    output = play(
        slot(74 * 365 * DAY),
        outcome(20, 0),
        status(0, "P", "failed"),
        truck(0, next_departure=at(-1)),
        slot(0),
    )
    assert [reason.split(":")[0] for _, reason in sorted(output.refused)] == [
        "timestamp",
        "slot",
        "package_id",
        "next_departure",
    ]
    assert len(output.surcharges) == 1
    assert output.entries[-1].window < at(1).timestamp()


@pytest.mark.parametrize(("waiting", "capacity"), [(0, 2), (1, 2), (3, 0), (1500, 2), (1500, 1500)])
def test_a_truck_takes_as_many_as_it_can_and_none_twice(waiting, capacity):
    arrivals = [package(0, f"P{n}", priority=1 + n % 10, due=n * 10 + 5) for n in range(waiting)]
    (load,) = loads(play(*arrivals, truck(1, capacity=capacity)))
    assert len(load) == len(set(load)) == min(waiting, capacity)


def test_the_last_of_many_packages_is_a_candidate():
    arrivals = [package(0, f"P{n}", priority=1) for n in range(1499)]
    assert "urgent" in loads(play(*arrivals, package(0, "urgent", priority=10, due=9), truck(1)))[0]


def test_a_package_sent_again_is_loaded_once():
    output = play(
        package(0, "P"),
        package(0, "P"),
        truck(1, "A"),
        package(0, "P"),
        truck(1, "B"),
        truck(1, "A"),
    )
    assert loads(output) == [["P"], []]


def test_a_deadline_is_met_to_the_second_and_a_miss_is_reported_once():
    output = play(
        package(0, "on", due=10), package(0, "off", due=9.99), slot(50), truck(10), truck(20)
    )
    assert [(d["package_ids"], d["expired_ids"]) for d in output.dispatches] == [
        (["on"], ["off"]),
        ([], []),
    ]


def test_a_failed_package_returns_and_its_gain_is_taken_back():
    failure = status(2, "P", "failed")
    output = play(
        package(0, "P", km=50),
        package(0, "late", due=4, priority=1),
        truck(1, capacity=1),
        failure,
        truck(5),
        failure,
        truck(9),
        acting=WARM,
    )
    first, second = learned(output, "dispatch").reward
    assert loads(output) == [["P"], ["P"], []]
    assert (first, second) == (-5, 49)


def test_packages_loaded_elsewhere_or_cancelled_leave_the_backlog():
    arrivals = [package(0, name) for name in "ABC"]
    output = play(
        *arrivals,
        status(1, "A", "loaded"),
        status(1, "B", "cancelled"),
        status(2, "B", "failed"),
        truck(3),
    )
    assert loads(output) == [["C"]]


def test_finished_packages_and_trucks_are_forgotten_but_never_applied_twice():
    actor, table = Actor(Service(), 0), {}
    sizes = []
    for day in range(40):
        play(package(day * DAY, f"P{day}", due=(day + 1) * DAY), truck(day * DAY + 1), actor=actor)
        sizes.append(len(apply_changes(table, actor.changes())))
    assert sizes[-1] == sizes[15]
    again = play(package(0, "P0", due=DAY), truck(1), actor=actor)
    assert not again.dispatches
    assert [reason for _, reason in again.refused if "too long ago" not in reason] == []
    assert len(again.refused) == 2


def test_fifty_thousand_expiries_stay_in_small_records():
    actor = Actor(Service(), 0)
    names = [f"package-{n:05}" for n in range(50_000)]
    output = play(
        *(package(0, name, due=1) for name in names), *(truck(2 + n) for n in range(5)), actor=actor
    )
    assert sorted(name for d in output.dispatches for name in d["expired_ids"]) == names
    assert max(len(d["expired_ids"]) for d in output.dispatches) < 20_000
    assert max(len(value) for _, value in actor.changes()) < 2000


@pytest.mark.parametrize(
    ("value", "message"), [(b"{", "damaged"), (b"[1,{}]", "damaged"), (b"[2,{}]", "upgrade")]
)
def test_damaged_state_is_refused(value, message):
    with pytest.raises(FormatError, match=message):
        Actor(Service(), 0).restore({b'["progress"]': value})


minutes, zones, names = st.integers(0, 400), st.sampled_from("YZ"), st.sampled_from("ABCDEFGH")
histories = st.lists(
    st.one_of(
        st.builds(slot, minutes, zones, st.integers(0, 50)),
        st.builds(outcome, minutes, st.integers(0, 26).map(lambda n: n * 15), zones),
        st.builds(package, minutes, names, zones, st.integers(1, 10), st.integers(0, 3 * DAY)),
        st.builds(package, minutes, names, zones, st.integers(1, 10), minutes),
        st.builds(truck, minutes, st.sampled_from("ST"), zones, st.integers(0, 2)),
        st.builds(
            status, minutes, names, st.sampled_from(["loaded", "failed", "cancelled"]), zones
        ),
    ),
    min_size=25,
    max_size=60,
)


def essence(outputs):
    decisions = [d for output in outputs for d in (*output.surcharges, *output.dispatches)]
    transitions = []
    for entry in (e for output in outputs for e in output.entries if isinstance(e, Part)):
        batch = entry.batch
        transitions += zip(batch.zone, batch.time, np.round(batch.reward, 6), strict=True)
    return sorted(decisions, key=lambda d: d["decision_id"]), sorted(transitions)


@settings(max_examples=150)
@given(histories, st.data())
def test_any_chunking_and_any_restore_point_give_the_same_output(events, data):
    cuts = sorted(data.draw(st.sets(st.integers(1, len(events) - 1))))
    actor, table, outputs = Actor(Service(), 0), {}, []
    for start, end in zip([0, *cuts], [*cuts, len(events)], strict=True):
        outputs.append(play(*events[start:end], actor=actor, acting=COLD))
        apply_changes(table, actor.changes())
        if data.draw(st.booleans()):
            actor = Actor(Service(), 0)
            actor.restore(table)
    assert essence(outputs) == essence([play(*events, acting=COLD)])


@settings(max_examples=150)
@given(histories, st.data())
def test_events_sent_again_change_nothing(events, data):
    events = sorted(events, key=lambda event: event["timestamp"])
    # Statuses of one package at one instant have no order that a repeat could be told by.
    events = [
        e | {"timestamp": at(0) + (e["timestamp"] - at(0)) + n * at(0).resolution * 1000}
        for n, e in enumerate(events)
    ]
    once = play(*events, acting=COLD)
    refused, repeated = {index for index, _ in once.refused}, []
    for index, event in enumerate(events):
        repeated.append(event)
        again = data.draw(st.integers(0, index))
        if again not in refused:
            repeated.append(events[again])
    assert essence([play(*repeated, acting=COLD)]) == essence([once])


@given(histories)
def test_every_package_is_loaded_expired_or_waiting(events):
    events = [event for event in events if event["type"] != "package_status"]
    actor = Actor(Service(), 0)
    output = play(*events, actor=actor, acting=COLD)
    gone = [
        (d["zone_id"], name)
        for d in output.dispatches
        for name in d["package_ids"] + d["expired_ids"]
    ]
    waiting = [
        (zone, p.id) for zone, depot in actor.dispatching.depots.items() for p in depot.backlog
    ]
    arrived = {(e["zone_id"], e["package_id"]) for e in events if e["type"] == "package"}
    assert sorted(gone + waiting) == sorted(arrived)


def test_a_zone_that_falls_silent_is_dropped_and_its_repeats_are_refused():
    actor, table = Actor(Service(), 0), {}
    old = [slot(0, "old"), package(0, "P", "old"), truck(1, zone="old")]
    play(*old, package(0, "Q", "waiting"), actor=actor)
    for day in range(1, 95):
        play(slot(day * DAY), actor=actor)
        apply_changes(table, actor.changes())
    assert [key for key in table if b"old" in key] == []
    assert len([key for key in table if b"waiting" in key]) == 2

    actor = Actor(Service(), 0)
    actor.restore(table)
    again = play(*old, slot(95 * DAY, "old"), truck(95 * DAY, zone="old"), *old, actor=actor)
    assert (len(again.refused), len(again.surcharges), loads(again)) == (6, 1, [[]])


def test_zones_and_packages_past_the_limits_are_refused(monkeypatch):
    monkeypatch.setattr("streams.limits.ZONES", 2)
    monkeypatch.setattr("streams.limits.BACKLOG", 2)
    output = play(
        *(slot(0, zone) for zone in "ABC"), slot(15, "A"), *(package(0, name) for name in "PQR")
    )
    assert [index for index, reason in output.refused if "limit of 2" in reason] == [2, 6]
    assert len(output.surcharges) == 3
