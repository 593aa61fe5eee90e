"""Judges other surcharge policies on logged prices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import polars as pl

from agent import estimators, surcharge
from agent.arrays import Floats
from agent.batch import SurchargeBatch
from agent.checkpoint import Policy
from agent.estimators import Interval
from streams import guardrails, own_rules
from streams.controls import Guard
from streams.errors import InputError
from streams.evidence.tables import CONDITIONS
from streams.evidence.trials import Trial, measured
from streams.rules import Conditions
from streams.settings import Service

LEAST_EFFECTIVE_SIZE = 100
MOST_UNCOVERED = 0.05
_BLOCK = 100_000


@dataclass(frozen=True)
class Judged:
    """`estimates` is None where the log cannot answer, and `verdict` then says why."""

    name: str
    verdict: str
    effective_size: float
    uncovered: float
    estimates: dict[str, dict[str, float]] | None


@dataclass(frozen=True)
class Evaluation:
    prices: int
    # Those that the policy drew, that were charged, and that have an outcome.
    usable: int
    logged_reward: float | None
    candidates: list[Judged]
    trials: list[Trial]
    # Of shadow proposals: how many were compared with a price charged, and how they differed.
    agreement: dict[str, float] | None
    notes: list[str]


def evaluate(
    prices: pl.LazyFrame, rules: Sequence[str] = (), policies: Sequence[tuple[str, Policy]] = ()
) -> Evaluation:
    """`prices` is the export's table. Each fixed tier is always among the candidates."""
    final = prices.filter(pl.col("superseded_by").is_null())
    total, latest = final.select(pl.len(), pl.col("settings").last()).collect().row(0)
    if not total:
        raise InputError("there are no prices to evaluate")
    service = Service(**orjson.loads(latest))
    drawn = final.filter(~pl.col("shadow"), pl.col("rule").is_null(), source="policy")
    same_tiers = pl.col("settings").str.contains(
        f'"tiers":{orjson.dumps(service.tiers).decode()}', literal=True
    )
    charged = (pl.col("surcharge_$") - pl.col("decided_surcharge")).abs() <= 1e-6
    columns = ["zone_id", "time", *CONDITIONS, "cap", "floor", "previous", "probabilities"]
    usable = (
        drawn.filter(same_tiers, charged, pl.col("reward").is_not_null())
        .select(*columns, "decided_surcharge", "reward")
        .collect()
    )
    notes = []
    if usable.is_empty():
        notes.append(
            "The log cannot judge other policies. That takes live prices that the policy drew, with"
            " their outcomes: a price that a rule or your platform chose has no odds to weigh."
        )
    elif lost := drawn.select(pl.len()).collect().item() - len(usable):
        notes.append(
            f"{lost:,} drawn prices were left out, for want of an outcome at that price. If that"
            " depends on the price, the estimates are biased."
        )
    judged = [] if usable.is_empty() else list(_candidates(usable, service, rules, policies))
    if judged:
        notes.append(
            "Each price is judged on its own window, in the conditions and under the guardrails"
            " that were logged. Only a holdout measures what prices do to later windows."
        )
    mean: Any = usable["reward"].mean()
    return Evaluation(total, len(usable), mean, judged, measured(final), _agreement(final), notes)


def _candidates(
    usable: pl.DataFrame,
    service: Service,
    rules: Sequence[str],
    policies: Sequence[tuple[str, Policy]],
) -> Iterator[Judged]:
    tiers = np.array(service.tiers)
    log = SurchargeBatch(
        zone=np.zeros(0, dtype=np.uint64),
        time=usable["time"].to_numpy(),
        reward=usable["reward"].to_numpy(),
        conditions=usable.select(pl.col(CONDITIONS).cast(pl.Float64)).to_numpy(),
        tier=np.searchsorted(tiers, usable["decided_surcharge"].to_numpy()),
        # Tiers are the outer axis throughout, because numpy is slow along a short one.
        probabilities=np.asfortranarray(usable["probabilities"].list.to_array(len(tiers))),
    )
    modelled, bounds = estimators.modelled_rewards(log), usable.select("cap", "floor", "previous")
    distinct = bounds.unique(maintain_order=True)
    own = bounds.join(
        distinct.with_row_index(), bounds.columns, nulls_equal=True, maintain_order="left"
    )
    guards = [Guard(cap, floor) for cap, floor, _ in distinct.iter_rows()]
    left = guardrails.masks(service.tiers, guards, distinct["previous"].to_list(), service.max_step)
    allowed, which = left["step"], own["index"].to_numpy()
    nearest = np.where(allowed[:, None], np.abs(tiers - tiers[:, None]), np.inf).argmin(axis=2)

    def charging(prices: Floats) -> Floats:
        """A tier that was barred becomes the nearest that was not. Any other price has no tier."""
        tier = np.searchsorted(tiers, prices).clip(max=len(tiers) - 1)
        shares: Floats = np.eye(len(tiers)).take(nearest[which, tier], axis=1)
        shares *= tiers[tier] == prices
        return shares.T

    for name, policy in policies:
        if not service.fits(policy.tiers, policy.window_minutes):
            raise InputError(f"{name} is for other tiers or windows than the logged prices")
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(usable), _BLOCK))
        shares = [
            surcharge.shares(policy.weights, log.conditions[b], len(tiers), 0, allowed[which[b]])
            for b in blocks
        ]
        yield _judge(name, estimators.estimate(log, modelled, np.concatenate(shares)))
    for rule in rules:
        rows = usable.select("zone_id", "time", *CONDITIONS).iter_rows()
        slots = (Conditions.of(row[0], row[1:], service.tiers) for row in rows)
        asked = np.array([own_rules.price_or_raise(rule, slot) for slot in slots])
        yield _judge(rule, estimators.estimate(log, modelled, charging(asked)))
    for fee in tiers:
        always = charging(np.full(len(usable), fee))
        yield _judge(f"always {fee:g}", estimators.estimate(log, modelled, always))


def _judge(name: str, found: estimators.Estimates) -> Judged:
    estimates = None
    if found.uncovered > MOST_UNCOVERED:
        verdict = (
            f"cannot answer: the log never or seldom makes {found.uncovered:.0%} of its choices"
        )
    elif found.effective_size < LEAST_EFFECTIVE_SIZE:
        verdict = f"cannot answer: the effective sample is under {LEAST_EFFECTIVE_SIZE}"
    else:
        verdict = found.lead.verdict(
            "better than the logged prices", "worse than the logged prices"
        )
        estimates = {
            key: own._asdict() for key, own in found._asdict().items() if isinstance(own, Interval)
        }
    return Judged(
        name, verdict, round(found.effective_size, 1), round(found.uncovered, 6), estimates
    )


def _agreement(prices: pl.LazyFrame) -> dict[str, float] | None:
    gap = pl.col("decided_surcharge") - pl.col("reported_surcharge")
    found = prices.filter("shadow").select(
        proposals=pl.len(),
        compared=gap.count(),
        same=(gap.abs() <= 1e-6).sum(),
        higher=(gap > 1e-6).sum(),
        lower=(gap < -1e-6).sum(),
    )
    counts = found.collect().row(0, named=True)
    return counts if counts["proposals"] else None
