"""How often `evaluate`'s 95% intervals hold the truth: `python -m benchmarks.coverage`.

Each run is 4 generated days of 24 zones. The engine prices them with the packaged policy, frozen
and exploring 30%, and a holdout gives 30% of zone-days to the threshold rule.
"""

import time

import numpy as np
import polars as pl

from agent import surcharge
from agent.batch import TASKS
from simulator import economy, generate, pricing_rules
from simulator.scenario import Scenario
from simulator.settings import SampleOptions
from streams.actor import Actor
from streams.controls import Control, Controls
from streams.evidence import tables
from streams.evidence.evaluate import evaluate
from streams.journal import Page
from streams.rules import Conditions, threshold
from streams.settings import Service
from zonetide.files import load_checkpoint


def _ruled(conditions, tiers):
    prices = [threshold(Conditions.of("", [0, *row], tiers)) for row in conditions.tolist()]
    return np.searchsorted(tiers, prices)


def logged(scenario, policies, controls):
    service, world = scenario.service, scenario.new_world()
    actor, pages, settings = Actor(service, 0), [], service.model_dump(include={"tiers"})
    for step in world.steps():
        output = actor.process(enumerate(step.events), policies, time.time(), True, controls)
        world.answer(step, output.fees(), [])
        pages.append(Page(0, len(pages), 0, settings, False, 0, output.journal("surcharge")))
    return tables.prices({kind: own.lazy() for kind, own in tables.frames(pages).items()}).collect()


def covered(seed):
    """For each interval of one run, does it hold the truth?"""
    service = Service(seed=seed, explore=0.3)
    scenario = Scenario(generate.slot_log(SampleOptions(zones=24, days=4), seed), service=service)
    policies = {task: load_checkpoint(None, service).policy(task) for task in TASKS}
    holdout = Control(id=f"c{seed}", kind="holdout", author="", reason="", amount=0.3)
    prices = logged(scenario, policies, Controls([holdout]))
    found = evaluate(prices.lazy(), ["threshold"])

    drawn = prices.filter(source="policy")
    conditions = drawn.select(
        pl.col("pending_orders", "online_riders", "rain_mm", "is_peak").cast(float)
    ).to_numpy()
    exact = economy.expected_rewards(
        scenario.market, service, *conditions[:, :2].T, np.array(service.tiers)
    )
    truths = {
        "threshold": exact[np.arange(len(exact)), _ruled(conditions, service.tiers)].mean(),
        "always 2": exact[:, 1].mean(),
    }
    as_logged = (exact * np.array(drawn["probabilities"].to_list())).sum(axis=1).mean()
    held = {
        f"{judged.name}, {name}": own["low"]
        <= truths[judged.name] - as_logged * (name == "lead")
        <= own["high"]
        for judged in found.candidates
        if judged.name in truths
        for name, own in judged.estimates.items()
    }

    rng = np.random.default_rng(seed)

    def by_policy(_, conditions):
        shares = surcharge.shares(policies["surcharge"].weights, conditions, 4, service.explore)
        return surcharge.draw(shares, rng.integers(2**63, size=len(shares), dtype=np.uint64))

    policy, rule = (
        pricing_rules.play(scenario.new_market(), own).history().reward(service).mean()
        for own in (by_policy, lambda _, conditions: _ruled(conditions, service.tiers))
    )
    lead = found.trials[0].lead
    return held | {"the live trial": lead["low"] <= policy - rule <= lead["high"]}


if __name__ == "__main__":
    runs = pl.DataFrame([covered(seed) for seed in range(1000, 1200)])
    for name, share in runs.mean().row(0, named=True).items():
        print(f"{name}: {share:.1%}")
