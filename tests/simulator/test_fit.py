"""The fit, on generated logs whose truth is known."""

import polars as pl
import pytest

from simulator import caveats, generate
from simulator.fit import fit_market, split_by_time
from simulator.priced import priced_log
from simulator.scenario import Scenario
from simulator.settings import MarketOptions, SampleOptions
from streams.settings import Service

SAMPLE = SampleOptions(zones=8, days=6)


def log(seed=0, tiers=(0, 2, 4, 6), **truth):
    service = Service(seed=seed, tiers=tiers)
    return priced_log(
        Scenario(generate.slot_log(SAMPLE, seed), service=service, market=MarketOptions(**truth))
    )


@pytest.mark.parametrize(
    ("truth", "tiers"),
    [
        ({"price_response": 0.02, "supply_elasticity": 1.2}, (0, 2, 4, 6)),
        ({"price_response": 0.15, "order_value": 30, "rider_pay": 8, "noise": 1}, (0, 2, 4, 6)),
        ({"price_response": 0.0008, "order_value": 1800, "rider_pay": 1200}, (0, 200, 400)),
    ],
)
def test_the_fit_finds_the_truth_and_beats_a_market_that_ignores_price(truth, tiers):
    fit = fit_market(log(tiers=tiers, **truth), MarketOptions())
    for name, (value, margin) in fit.figures.items():
        true = getattr(MarketOptions(**truth), name)
        assert abs(value - true) < max(2 * margin, 0.02 * true), name
    assert fit.market.price_response == pytest.approx(truth["price_response"], rel=0.15)
    assert fit.held_out_error < fit.held_out_error_without_response


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda slots: slots.with_columns(surcharge=2.0), "no prices that varied"),
        (lambda slots: slots.with_columns(rider_cost=pl.lit(None, pl.Float64)), "only 0 slots"),
        (lambda slots: slots.head(100), "only 100 slots"),
        (
            lambda slots: slots.with_columns(
                surcharge=6.0 * (pl.col("pending_orders") > pl.col("online_riders"))
            ),
            "followed its conditions",
        ),
    ],
)
def test_a_log_that_cannot_tell_leaves_the_assumptions_and_says_why(spoil, cause):
    fit = fit_market(spoil(log()), MarketOptions())
    assert (fit.market, fit.figures) == (MarketOptions(), {})
    assert cause in fit.verdict


def test_a_figure_that_the_user_set_is_kept():
    assert fit_market(log(), MarketOptions(rider_pay=12.5)).market.rider_pay == 12.5
    assert fit_market(log(), MarketOptions(price_response=0.1)).figures == {}


def test_economics_under_which_even_the_oracle_loses_are_named():
    def notes(**market):
        return " ".join(
            caveats.of(Scenario(generate.slot_log(SAMPLE, 0), market=MarketOptions(**market)))
        )

    assert "Even the oracle loses money" in notes(rider_pay=30)
    assert "oracle" not in notes()


def test_held_out_days_are_whole_and_last():
    earlier, later = split_by_time(generate.slot_log(SampleOptions(zones=2, days=8), 0), 0.25)
    assert (len(earlier), len(later)) == (6 * 192, 2 * 192)
    assert earlier["timestamp"].max() < later["timestamp"].min()
