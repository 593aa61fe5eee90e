"""What each holdout measured: the policy's reward against the rule's, on randomised zone-days."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from agent import estimators


@dataclass(frozen=True)
class Trial:
    """`lead` is the policy's reward a slot less the rule's. Each pair is (policy, rule)."""

    control: str
    verdict: str
    lead: dict[str, float] | None
    zone_days: tuple[int, int]
    slots: tuple[int, int]
    without_outcome: tuple[int, int]


def measured(prices: pl.LazyFrame) -> list[Trial]:
    """Slots count by the lot that they drew, whatever then decided their price."""
    days = (
        prices.filter(pl.col("trial").is_not_null(), ~pl.col("shadow"))
        .group_by("trial", "zone_id", "held_out", pl.col("time") // 86_400)
        .agg(mean=pl.col("reward").mean(), told=pl.col("reward").count(), slots=pl.len())
        .sort("trial", "zone_id", "time")
        .collect()
    )
    trials = []
    for (control,), own in days.group_by("trial", maintain_order=True):
        told, lead = own.filter(pl.col("told") > 0), None
        if len(told):
            lead = estimators.difference(
                told["mean"].to_numpy(),
                told["told"].to_numpy().astype(np.float64),
                ~told["held_out"].to_numpy(),
                told["zone_id"].rank("dense").to_numpy().astype(np.int64) - 1,
            )
        verdict = "inconclusive: too few zone-days with outcomes"
        if lead:
            verdict = lead.verdict("the policy earns more", "the rule earns more")
        arms = (own.filter(held_out=held_out) for held_out in (False, True))
        counts: Any = zip(
            *((len(a), a["slots"].sum(), (a["slots"] - a["told"]).sum()) for a in arms), strict=True
        )
        trials.append(Trial(control, verdict, lead and lead._asdict(), *counts))
    return trials
