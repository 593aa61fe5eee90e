from datetime import UTC, datetime, timedelta
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator import backtest, economy, generate, pricing_rules
from simulator.scenario import Scenario
from simulator.scores import regrets, score_fleet, score_market
from simulator.settings import FleetOptions, MarketOptions, SampleOptions
from simulator.summary import play_loading
from simulator.timetable import departures
from streams.engine import Engine
from streams.settings import Rewards, Service
from tests.helpers import warm

SMALL = SampleOptions(zones=4, days=2)


def test_the_article_market_has_the_articles_economics():
    trade = economy.trade(MarketOptions(market="article"), *np.array([31, 19, 4, 1, -1.0]))
    assert (trade.revenue, trade.rider_cost) == (19 * 22, 19 * 12 + 19 * 2)
    assert trade.minutes == pytest.approx(30 + 0.8 * 12 - 1.2 * 4)


@given(st.integers(1, 500), st.integers(1, 500))
def test_a_higher_fee_loses_orders_and_draws_riders(pending, online):
    trade = economy.trade(MarketOptions(), pending, online, np.array([0.0, 2, 4, 6]), 0, 0)
    assert (np.diff(trade.priced_out) > 0).all()
    assert (np.diff(trade.unserved) <= 0).all()
    assert trade.completed + trade.unserved + trade.priced_out == pytest.approx(pending)


def test_expected_rewards_are_the_mean_of_what_the_market_pays():
    slots = generate.slot_log(SampleOptions(zones=100, days=3), 0)
    market = pricing_rules.play(Scenario(slots).new_market(), pricing_rules.fixed(1))
    pending, online = market.conditions[:, :2].T
    expected = economy.expected_rewards(market.options, Rewards(), pending, online, np.array([2.0]))
    assert score_market(market, market.history()).reward == pytest.approx(expected.mean(), abs=0.5)


def test_always_six_has_no_regret_on_the_article_market():
    scenario = Scenario(generate.slot_log(SMALL, 0), market=MarketOptions(market="article"))
    assert regrets(pricing_rules.play(scenario.new_market(), pricing_rules.fixed(3))).max() == 0


def test_generators_repeat_under_a_seed():
    for make in (generate.slot_log, generate.package_log):
        assert make(SMALL, 1).equals(make(SMALL, 1))
        assert not make(SMALL, 1).equals(make(SMALL, 2))


def test_the_generated_dispatch_problem_is_the_articles():
    scenarios = [
        Scenario(packages=generate.package_log(SampleOptions(zones=10, days=100), s))
        for s in range(6)
    ]
    scores = [score_fleet(play_loading(s, "first-in-first-out")).reward_per_day for s in scenarios]
    assert np.mean(scores) == pytest.approx(816, rel=0.03)


def test_late_and_missing_outcomes_are_as_the_options_say():
    market = MarketOptions(outcome_delay=(2, 6), outcomes_missing=0.2)
    world = Scenario(
        generate.slot_log(SampleOptions(zones=10, days=1), 0), market=market
    ).new_world()
    backtest.run(world, Engine(Service(), warm()))
    assert sum(update["transitions"] for update in world.updates) == pytest.approx(
        0.8 * 960, abs=40
    )
    assert world.updates[0]["window_start"][11:16] >= "00:30"


def test_the_fleets_books_agree_with_the_engines_when_deliveries_fail():
    packages = generate.package_log(SampleOptions(zones=5, days=20), 0)
    world = Scenario(packages=packages, fleet=FleetOptions(failure_rate=0.3)).new_world()
    engine = Engine(Service(learn=False), warm())
    backtest.run(world, engine)
    held = {
        (zone, p.id)
        for zone, depot in engine.actor.dispatching.depots.items()
        for p in depot.backlog
    }
    score = score_fleet(world.fleet)
    assert held == set(world.fleet.waiting)
    assert score.loaded + score.expired + score.waiting == 300
    assert score.loaded < 0.8 * 200


@pytest.mark.parametrize(("start", "hours"), [((2026, 3, 7), 23), ((2026, 10, 31), 25)])
def test_a_daily_truck_keeps_its_local_hour_and_an_hourly_one_its_interval(start, hours):
    start = datetime(*start, 12, tzinfo=UTC)
    first, second = islice(departures(start, FleetOptions(), "America/New_York"), 2)
    assert second - first == timedelta(hours=hours)
    hourly = list(
        islice(departures(start, FleetOptions(truck_every_hours=1), "America/New_York"), 50)
    )
    assert hourly == [start + timedelta(hours=n) for n in range(50)]
