"""Fits the market to a log's own prices and outcomes, or says why the log cannot tell.

The mean revenue and rider cost of `simulator.economy` are matched by robust least squares on the
earlier days, and judged on the later ones against a market in which price moves nothing.
"""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from agent.arrays import Floats
from simulator import economy
from simulator.economy import LUCK
from simulator.settings import MarketOptions

# With their bounds. The other figures leave too faint a mark on one window's outcome.
_FITTED = {
    "price_response": (0.0, 10.0),
    "supply_elasticity": (0.0, 3.0),
    "order_value": (0.0, 1e4),
    "rider_pay": (1e-6, 1e4),
    "noise": (0.0, 3.0),
}
_LEAST_ROWS = 200
_MOST_ROWS = 10_000
_HELD_OUT = 0.25
# The share of the prices' variance that must remain among slots of like conditions.
_LEAST_FREE_VARIANCE = 0.02
# The widest useful interval for the share of orders that the log's dearest price loses.
_WIDEST = 0.1


@dataclass(frozen=True)
class Fit:
    """`market` is the fitted one, or the given one where `figures` is empty."""

    market: MarketOptions
    verdict: str
    # Each fitted figure with the half-width of its 95% interval.
    figures: dict[str, tuple[float, float]] = field(default_factory=dict)
    # Root mean square error of a slot's revenue less rider cost, on the held-out days.
    held_out_error: float | None = None
    held_out_error_without_response: float | None = None


def fit_market(slots: pl.DataFrame, given: MarketOptions) -> Fit:
    """A figure that the user set is kept as it is."""
    free = [name for name in _FITTED if name not in given.model_fields_set]

    def assumed(cause: str) -> Fit:
        return Fit(given, assumption(given, cause))

    if "price_response" not in free:
        return assumed("it was set, so it is not fitted")
    needed = ["pending_orders", "online_riders", "surcharge", "gross_revenue", "rider_cost"]
    if "surcharge" not in slots.columns or slots["surcharge"].drop_nulls().n_unique() < 2:
        return assumed("the log holds no prices that varied")
    known = slots.drop_nulls(needed).filter(pl.col("surcharge") >= 0, pl.col("pending_orders") > 0)
    earlier, later = split_by_time(known, _HELD_OUT)
    if min(len(earlier), 4 * len(later)) < _LEAST_ROWS:
        return assumed(f"only {len(known):,} slots have a price, orders, revenue and rider cost")
    if _free_variance(earlier) < _LEAST_FREE_VARIANCE:
        return assumed(
            "the log's prices followed its conditions, so their effects cannot be told apart"
        )

    earlier, later = (part.sample(min(len(part), _MOST_ROWS), seed=0) for part in (earlier, later))
    rows, held_out = (part.select(needed).to_numpy().astype(float) for part in (earlier, later))
    market, margins = _solve(rows, given, free)
    response, margin = market.price_response, margins["price_response"]
    if not margin * rows[:, 2].max() < _WIDEST:
        return assumed(f"the log puts it only at {response:.3f} +/- {margin:.3f}")
    deaf, _ = _solve(
        rows,
        given.model_copy(update={"price_response": 0.0, "supply_elasticity": 0.0}),
        [n for n in free if n not in ("price_response", "supply_elasticity")],
    )
    error, deaf_error, given_error = (_error(held_out, tried) for tried in (market, deaf, given))
    if error > 1.02 * given_error:
        return assumed(f"the fitted {response:.3f} did worse on held-out days")
    figures = {name: (getattr(market, name), margins[name]) for name in free}
    listed = " ".join(
        f"--{name.replace('_', '-')} {round(getattr(market, name), 7):.4g}" for name in free
    )
    verdict = (
        f"The market is fitted to the log: {listed} (the response +/- {margin:.2g})."
        " On held-out days it misses a slot's profit by"
        f" {error:.1f} (root mean square), against {deaf_error:.1f} if price moved nothing. This"
        " holds if nothing but the logged conditions set the prices."
    )
    return Fit(market, verdict, figures, error, deaf_error)


def assumption(market: MarketOptions, cause: str) -> str:
    response = f"--price-response {market.price_response:g}"
    return f"How customers answer a price is assumed ({response}): {cause}."


def split_by_time(log: pl.DataFrame, held_out: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Cut off the last share of a log: in whole days from its start, if it has at least three."""
    if log.is_empty():
        return log, log
    seconds = log["timestamp"].dt.epoch("s").to_numpy()
    span = seconds[-1] - seconds[0]
    start, kept = seconds[0], span * (1 - held_out)
    if span >= 2 * 86_400:
        days = span // 86_400 + 1
        start, kept = (
            start // 3600 * 3600,
            86_400 * min(max(round(days * (1 - held_out)), 1), days - 1),
        )
    cut = int(np.searchsorted(seconds, start + kept))
    return log[:cut], log[cut:]


def _free_variance(slots: pl.DataFrame) -> float:
    pressure = ((pl.col("pending_orders") + 0.5) / (pl.col("online_riders") + 0.5)).log()
    alike = ((pressure * 100).round(), "is_peak", pl.col("rain_mm") > 0)
    fee = pl.col("surcharge")
    share: float | None = slots.select((fee - fee.mean().over(alike)).var() / fee.var()).item()
    return share if share and np.isfinite(share) else 0.0


def _predict(rows: Floats, market: MarketOptions) -> Floats:
    """Mean revenue and rider cost, as [2, rows]."""
    pending, online, fee = rows[:, :3].T[:, :, None, None]
    trade = economy.trade(market, pending, online, fee, LUCK[:, None], LUCK)
    return np.stack([trade.revenue.mean(axis=(1, 2)), trade.rider_cost.mean(axis=(1, 2))])


def _error(rows: Floats, market: MarketOptions) -> float:
    revenue, cost = _predict(rows, market) - rows[:, 3:].T
    return float(np.sqrt(np.mean((revenue - cost) ** 2)))


def _solve(
    rows: Floats, given: MarketOptions, free: list[str]
) -> tuple[MarketOptions, dict[str, float]]:
    from scipy.optimize import least_squares

    if not free:
        return given, {}
    pending, online, fee, revenue, cost = rows.T
    # Start in the log's own unit of money.
    guesses = given.model_dump() | {
        "price_response": 0.2 / fee.max(),
        "order_value": np.median(revenue / np.maximum(np.minimum(pending, online), 1)),
        "rider_pay": np.median(cost / np.maximum(online, 1)),
    }
    spread = np.sqrt((pending + online) / 2) * max(abs(guesses["order_value"]), 1e-6)

    def market(values: Floats) -> MarketOptions:
        return given.model_copy(update=dict(zip(free, values.tolist(), strict=True)))

    def residuals(values: Floats) -> Floats:
        scaled: Floats = (_predict(rows, market(values)) - rows[:, 3:].T) / spread
        return scaled.ravel()

    low, high = np.array([_FITTED[name] for name in free]).T
    start = np.clip([guesses[name] for name in free], low + 1e-9, high)
    found = least_squares(
        residuals, start, bounds=(low, high), loss="huber", f_scale=2.0, x_scale="jac"
    )
    # The sandwich estimate, with a slot's two errors taken together: the same luck moves both.
    slopes = np.asarray(found.jac)
    pulls = (slopes * found.fun.clip(-2, 2)[:, None]).reshape(2, len(rows), -1).sum(axis=0)
    bread = np.linalg.pinv(slopes.T @ slopes)
    margins = 1.96 * np.sqrt(np.diag(bread @ pulls.T @ pulls @ bread))
    return market(found.x), dict(zip(free, margins.tolist(), strict=True))
