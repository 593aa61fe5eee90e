"""The pages say what the results say, hold nothing active, and draw within their frames."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.logs.read import read_packages, read_slots
from simulator.profile import profile
from simulator.ranking import Comparison, Run, rank
from simulator.scenario import Scenario
from simulator.scores import DispatchScore, PricingScore
from simulator.summary import Summary
from simulator.traces import DispatchTrace, PricingTrace
from tests.helpers import package, slot
from zonetide.reports import axes, dispatch, rows
from zonetide.reports.comparison import comparison_page
from zonetide.reports.profile import profile_page
from zonetide.reports.run import run_page
from zonetide.reports.text import profile_lines
from zonetide.reports.words import verdict

START = 1_700_000_000
MARKUP = '<script>alert("&")</script>'
FIFO = "first-in-first-out"


def priced(*rewards):
    times, values = [START + 900 * n for n in range(len(rewards))], list(rewards)
    spread, cells = sorted((values * 5)[:5]), [[0.0, None], [2.0, 1.0]]
    return PricingTrace((0, 2), times, values, values, spread, [1, 0], 0, 9, 0.5, 0, 1, cells)


def loaded(*rewards):
    days = [START + 86_400 * n for n in range(len(rewards))]
    return DispatchTrace(days, list(rewards), [3] * len(days), [1] * len(days))


def summary(own, rule):
    pricing = {"zonetide": own, "always 0": rule, "tuned threshold": rule}
    loading = {"zonetide": own, FIFO: rule}
    return Summary(
        *[1] * 8,
        pricing={name: PricingScore(0, sum(r) / len(r), 0, 0) for name, r in pricing.items()},
        dispatch={
            name: DispatchScore(4, 3, 1, 0, 0, 0.75, 0, sum(r) / len(r))
            for name, r in loading.items()
        },
        notes=[MARKUP],
        pricing_traces={name: priced(*r) for name, r in pricing.items()},
        dispatch_traces={name: loaded(*r) for name, r in loading.items()},
    )


def ranked(rewards, response=None, learner="zonetide"):
    """The rule earns 10 under every seed, and the learner `rewards`."""
    trace, runs = loaded if response is None else priced, []
    for reward in rewards:
        runs += [Run(FIFO, "rule", 10, 0.5, trace(10)), Run("hindsight", "bound", 30, None)]
        if learner:
            runs.append(Run(learner, "learner", reward, 0.5, trace(reward), trace(1, 2)))
    return rank(runs, response)


def read(page):
    """The page's words, once it has proved well formed, inert and within its frames."""
    body = ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")])
    assert not re.search(r"<script|<link|<img|href=|src=|url\(|@import", page)
    for chart in body.iter("svg"):
        *_, width, height = map(float, chart.get("viewBox").split())
        for mark in chart:
            points = [point.split(",") for point in mark.get("points", "").split()]
            points.append([mark.get(axis, mark.get(f"c{axis}", 0)) for axis in "xy"])
            assert all(0 <= float(x) <= width and 0 <= float(y) <= height for x, y in points)
    assert all(figure.find("figcaption/h3/span").text for figure in body.iter("figure"))
    return "|".join(body.itertext())


@pytest.mark.parametrize(
    ("own", "best", "said"),
    [
        (110, 100, "leads the best rule by 10.0%"),
        (99, 100, "trails the best rule by 1.0%"),
        (99.95, 100, "is level with the best rule (-0.05%)"),
        (-8, -10, "leads the best rule by 2.00 a day"),
        (-1, 0, "trails the best rule by 1.00 a day"),
        (5, 5, "ties with the best rule"),
    ],
)
def test_verdict(own, best, said):
    assert verdict("it", own, best, "a day") == f"it {said}"


def test_a_run_leads_with_its_loss_and_labels_every_figure():
    page = run_page(MARKUP, summary([5, 10], [10, 10]))
    words = read(page)
    assert words.index("trails the best rule by 25.0%") < words.index("Reward over time")
    assert words.count(MARKUP) == 2
    assert words.count("|simulated|") == page.count("<figure") + 2


def test_a_run_shows_only_the_tasks_that_it_had():
    both = summary([1], [2])
    assert "Win rate" not in read(run_page("", replace(both, dispatch={})))
    assert "Regret" not in read(run_page("", replace(both, pricing={})))


def test_days_won_tied_and_lost():
    own, rule = loaded(5, 2, 1, 9), loaded(3, 2, 4, 1)
    assert dispatch.advantages(own, rule) == [2, 0, -3, 8]
    assert dispatch.record(own, rule) == (2, 1, 1)


def test_bars_start_at_zero_and_keep_their_proportions():
    gain, loss = ElementTree.fromstring(rows.bars({"a": 3, "b": -1}, "g")).iter("rect")
    start, width = float(loss.get("x")), float(loss.get("width"))
    assert float(gain.get("x")) == pytest.approx(start + width, abs=0.2)
    assert float(gain.get("width")) == pytest.approx(3 * width, abs=0.3)


def test_ticks_are_round():
    assert list(axes.ticks([-3, 17]).values()) == ["-5", "0", "5", "10", "15", "20"]
    assert list(axes.ticks([0.25], 3).values()) == ["0", "0.1", "0.2", "0.3"]
    assert list(axes.ticks([38_000], 2).values()) == ["0", "20k", "40k"]


@given(st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 2), min_size=1, max_size=4))
def test_any_rewards_are_drawn_within_the_frame(pairs):
    read(run_page("", summary(*zip(*pairs, strict=True))))


@pytest.mark.parametrize(
    ("rewards", "said"),
    [
        ([12], "One seed gives no interval"),
        ([11, 12, 13], "zonetide is within noise of the best rule"),
        ([11, 12, 13], "-0.48 to +4.48"),
        ([8, 8], "zonetide trails the best rule by 20.0%"),
        ([10, 10], "zonetide ties with the best rule"),
    ],
)
def test_a_comparison_claims_no_more_than_its_interval(rewards, said):
    tables = [ranked(rewards, 0.045), ranked(rewards, 0.0)]
    words = read(comparison_page(Comparison(tables, ranked(rewards), len(rewards), [MARKUP])))
    assert said in words
    assert "Surcharge, at price response 0|" in words
    assert words.count("|hindsight|bound|30.00|") == 3


@pytest.mark.parametrize(("learner", "said"), [("sac", "sac leads"), (None, "No learner")])
def test_a_comparison_without_the_agent(learner, said):
    assert said in read(comparison_page(Comparison([], ranked([12], None, learner), 1, [])))
    assert said in read(comparison_page(Comparison([ranked([12], 1, learner)], None, 1, [])))


def test_a_profile_keeps_markup_in_a_zone_id_as_text():
    outcome = {"surcharge": 2.0, "gross_revenue": 5.0, "rider_cost": 9.0, "avg_delivery_min": 1.0}
    slots = read_slots(pl.DataFrame([slot(minutes, MARKUP, **outcome) for minutes in (0, 45)]))
    packages = read_packages(pl.DataFrame([package(0, "a", MARKUP)]))
    made = profile(slots, packages, Scenario(slots.frame, packages.frame))
    words = read(profile_page(made))
    assert f"|{MARKUP}|2|4|" in words
    assert f"|{MARKUP}|1|2" in words
    assert "|surcharge 2|2|-4.00|0.00|" in words
    lines = [" ".join(line.split()) for line in profile_lines(made)]
    assert {f"{MARKUP} 2 4", "surcharge 2 2 -4.00 0.00"} <= set(lines)
    assert "1.5 or more, dry, off-peak 2 0, 4, 6" in lines


def test_a_bare_profile_shows_no_invented_figure():
    slots = read_slots(pl.DataFrame([slot(0, "a\x9bb"), slot(30, "a\x9bb")]))
    made = profile(slots, None, Scenario(slots.frame))
    assert "Jumps of two tiers or more|n/a" in read(profile_page(made))
    assert all(line.isprintable() for line in profile_lines(made))
