from itertools import count, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.batch import join
from agent.choices import choices_of
from agent.dispatch import SLACKS
from streams.actor import Actor
from streams.controls import Control, Controls
from streams.engine import Engine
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
    tick,
    truck,
    warm,
)

WARM, COLD = policies(warm()), policies(cold())
SURGE = {"orders": 60, "riders": 20}
_numbers = count()


def control(kind, amount=None, **more):
    return Control(id=f"c{next(_numbers)}", kind=kind, author="", reason="", amount=amount, **more)


class Desk:
    """An actor, and an operator who gives it controls."""

    def __init__(self, acting=WARM, shadow=False, **options):
        self.service, self.acting, self.shadow = Service(**options), acting, shadow
        self.actor, self.table = Actor(self.service, 0, shadow), {}
        self.controls = Controls((), self.service)

    def give(self, *controls):
        self.controls = Controls([*self.controls.log, *controls], self.service)
        return self.play()

    def play(self, *events):
        output = self.actor.process(enumerate(events), self.acting, NOW, True, self.controls)
        apply_changes(self.table, self.actor.changes())
        return output

    def prices(self, *events):
        return [price["surcharge"] for price in self.play(*events).surcharges]

    def crash(self):
        self.actor = Actor(self.service, 0, self.shadow)
        self.actor.restore(self.table)


def learned(output):
    batches = [entry.batch for entry in output.entries if isinstance(entry, Part)]
    return join(batches) if batches else None


def test_a_cap_is_a_mask_and_training_uses_it():
    output = Desk(cap=2).play(slot(0, **SURGE), outcome(10, 0))
    (price,) = output.surcharges
    assert price["surcharge"] <= 2
    assert price["probabilities"][2:] == [0, 0]
    assert choices_of(learned(output)).allowed.tolist() == [[True, True, False, False]]


@pytest.mark.parametrize("crash", [False, True])
def test_a_cap_replaces_a_valid_price_at_once_and_its_slot_is_not_learned(crash):
    desk = Desk()
    _, high, _ = desk.play(slot(-15, **SURGE), slot(0, **SURGE), slot(0, "calm", 5, 30)).surcharges
    if crash:
        desk.crash()
    (new,) = desk.give(control("cap", 2)).surcharges
    assert (high["surcharge"], new["surcharge"], new["source"]) == (6, 2, "override")
    assert (new["supersedes"], new["valid_from"]) == (high["decision_id"], high["valid_from"])
    desk.crash()
    assert desk.prices() == []
    (newer,) = desk.give(control("fix", 1.5, zone="Z")).surcharges
    assert (newer["supersedes"], newer["surcharge"]) == (new["decision_id"], 1.5)
    assert learned(desk.play(outcome(10, 0))) is None


@pytest.mark.parametrize(
    ("controls", "price"),
    [
        ([("cap", 2), ("floor", 4)], 2),
        ([("cap", 3), ("fix", 6)], 2),
        ([("floor", 4), ("fix", 1)], 1),
        ([("cap", 2), ("fallback",)], 2),
        ([("cap", 0), ("cap", 4), ("floor", 4)], 4),
    ],
)
def test_who_wins_a_conflict(controls, price):
    desk = Desk()
    desk.give(*(control(*own) for own in controls))
    assert desk.prices(slot(0, **SURGE)) == [price]


def test_a_cap_below_every_tier_is_itself_the_price():
    service = Service(tiers=(1, 2))
    assert Desk(policies(cold(service)), tiers=(1, 2), cap=0.5).prices(slot(0)) == [0.5]


def test_bounds_hold_by_zone_and_dates_and_undo_brings_the_last_control_back():
    dated = {"cap": 0, "zone": "Z", "from": at(20), "until": at(30)}
    desk = Desk(bounds=[dated], floor=6)
    assert desk.prices(slot(0), slot(15), slot(30), slot(15, "Y")) == [6, 0, 6, 6]
    desk.give(control("cap", 2), second := control("cap", 4))
    assert desk.prices(slot(45)) == [4]
    desk.give(control("undo", target=second.id))
    assert desk.prices(slot(60)) == [2]


def test_exploring_is_limited():
    (price,) = Desk(COLD, max_explore=0.06).play(slot(0)).surcharges
    assert sorted(price["probabilities"]) == [0.02, 0.02, 0.02, 0.94]


amounts = st.sampled_from([0, 1, 2, 3.5, 4, 6, 9])
zones = st.sampled_from(["A", "B"])
moves = st.one_of(
    st.lists(st.tuples(zones, st.integers(0, 80)), min_size=1, max_size=5),
    st.builds(control, st.sampled_from(["cap", "floor", "fix"]), amounts, zone=st.none() | zones),
    st.builds(control, st.just("fallback")),
    st.just("crash"),
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(moves, max_size=14), st.sampled_from([None, 2]))
def test_no_price_ever_passes_a_cap(script, step):
    desk, caps, valid, minutes = Desk(COLD, max_step=step), {}, {}, count(0, 15)
    for move in script:
        if move == "crash":
            desk.crash()
            output = desk.play()
        elif isinstance(move, Control):
            caps |= {move.zone: move.amount} if move.kind == "cap" else {}
            output = desk.give(move)
        else:
            output = desk.play(*(slot(next(minutes), zone, orders) for zone, orders in move))
        valid |= {(p["valid_from"], p["zone_id"]): p for p in output.surcharges}
        for price in [*output.surcharges, *([valid[max(valid)]] if valid else [])]:
            assert price["surcharge"] <= min(caps.get(None, 9), caps.get(price["zone_id"], 9))


def test_a_step_limit_holds_however_the_slots_are_chunked():
    slots = [slot(15 * n, zone) for n in range(60) for zone in "AB"]
    one_by_one = Desk(COLD, max_step=2)
    prices = [price for event in slots for price in one_by_one.prices(event)]
    assert Desk(COLD, max_step=2).prices(*slots) == prices
    assert {abs(b - a) for a, b in pairwise(prices[::2])} == {0, 2}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(st.integers(1, 10), st.integers(0, 9), st.sampled_from([0, 9000])), max_size=12
    ),
    st.integers(0, 6),
    st.sampled_from([None, "first-in-first-out"]),
)
def test_urgent_packages_always_go_first(waiting, capacity, rule):
    arrivals = [
        package(0, str(n), "Z", p, days * DAY + 5, km) for n, (p, days, km) in enumerate(waiting)
    ]
    desk = Desk(urgent_priority=7, load_policy=rule)
    (load,) = desk.play(*arrivals, truck(1, capacity=capacity)).dispatches
    urgent = {event["package_id"] for event in arrivals if event["priority"] >= 7}
    assert len(load["package_ids"]) == min(capacity, len(waiting))
    assert len(urgent & set(load["package_ids"])) == min(capacity, len(urgent))


def test_training_is_offered_only_urgent_packages_while_any_wait():
    arrivals = [package(0, str(p), priority=p) for p in (2, 8, 9)]
    output = Desk(urgent_priority=7).play(*arrivals, truck(1, capacity=1), truck(2))
    choices = choices_of(learned(output))
    assert set(choices.actions[choices.allowed] // SLACKS) == {7, 8}


def test_late_deliveries_hand_that_zone_to_the_rule_for_an_hour():
    desk = Desk(max_lateness_min=10)
    desk.play(
        slot(0),
        slot(0, "Y"),
        outcome(14, 0, avg_delivery_min=41),
        outcome(14, 0, "Y", avg_delivery_min=39),
    )
    desk.crash()
    prices = desk.play(slot(15), slot(15, "Y"), slot(60), slot(75)).surcharges
    assert [p["source"] for p in prices] == ["fallback", "policy", "fallback", "policy"]
    assert prices[0]["cause"] == "lateness"


def test_when_the_policy_fails_the_rules_answer():
    broken = policies(cold())
    for policy in broken.values():
        policy.stored[:] = np.nan
    output = Desk(broken).play(slot(0, **SURGE), package(0, "P"), truck(1))
    answers = [*output.surcharges, *output.dispatches]
    assert [(answer["source"], answer["cause"]) for answer in answers] == [
        ("fallback", "failure")
    ] * 2
    assert (answers[0]["surcharge"], answers[1]["package_ids"], len(output.failures)) == (
        6,
        ["P"],
        2,
    )


def test_own_rules_run_within_the_guardrails_and_their_faults_are_caught(tmp_path):
    (rules := tmp_path / "rules.py").write_text(
        "price = lambda slot: 60 / slot.online_riders\n"
        "load = lambda packages, truck: packages[:1] * truck.capacity\n"
    )
    desk = Desk(price_policy=f"{rules}:price", load_policy=f"{rules}:load", cap=5)
    assert desk.prices(slot(0, riders=40), slot(15, riders=2)) == [1.5, 4]
    output = desk.play(slot(30, riders=0), package(0, "P"), package(0, "Q"), truck(1))
    assert output.surcharges[0]["cause"] == "failure"
    assert sorted(output.dispatches[0]["package_ids"]) == ["P", "Q"]
    assert "ZeroDivisionError" in output.failures[0]
    assert "each once" in output.failures[1]
    desk = Desk(price_fallback=f"{rules}:price")
    desk.give(control("fallback"))
    prices = desk.play(slot(0), slot(15, riders=0)).surcharges
    assert [price["cause"] for price in prices] == ["control", "failure"]


def test_a_holdout_keeps_whole_zone_days_on_the_rule():
    desk = Desk()
    desk.give(control("holdout", 0.3))
    days = [
        [p["source"] for p in desk.play(*(slot(m, f"Z{n}") for n in range(1000))).surcharges]
        for m in (0, 15, DAY)
    ]
    assert days[0] == days[1] != days[2]
    assert 250 < days[0].count("fallback") < 350


def test_a_proposal_loads_nothing_and_is_credited_only_with_its_own_price():
    desk = Desk(shadow=True)
    slots = [slot(m, **SURGE) for m in (0, 15, 30)]
    output = desk.play(
        *slots,
        outcome(40, 0),
        outcome(40, 15, surcharge=2),
        outcome(40, 30, revenue=7, surcharge=6),
    )
    assert learned(output).reward.tolist() == [7]
    assert output.agreement == {"unknown": 1, "other": 1, "same": 1}
    output = desk.play(package(0, "P"), truck(1), truck(2), status(3, "P", "loaded"), truck(4))
    assert [load["package_ids"] for load in output.dispatches] == [["P"], ["P"], []]
    assert learned(output) is None


def test_freeze_rollback_and_resume_steer_the_learner():
    engine, windows, log = Engine(Service(), cold()), count(0, 15), []

    def window(*controls):
        log.extend(controls)
        engine.learner.controls, start = Controls(list(log)), next(windows)
        zones = [f"Z{n}" for n in range(8)]
        events = [slot(start, zone) for zone in zones]
        events += [outcome(start + 5, start, zone, 30.0 * n) for n, zone in enumerate(zones)]
        return engine.process([*events, tick(start + 15)], NOW)[1]

    window()
    first = engine.policies["surcharge"]
    for _ in range(20):
        window()
    latest = engine.policies["surcharge"]
    assert window(frozen := control("freeze")) == []
    assert window(control("undo", target=frozen.id))[0]["policy_version"] == 22
    assert window(control("rollback", version=1, policies=(first.to_bytes(),))) == []
    assert Controls(log).in_place_of(engine.policies["surcharge"]).version == 1
    assert window(control("resume", version=22))[0]["policy_version"] == 23
    resumed = Controls(log).in_place_of(engine.policies["surcharge"])
    assert resumed.version == 23
    near, far = (np.abs(resumed.stored - other.stored).mean() for other in (first, latest))
    assert near < far / 2
