"""The result of a backtest or a replay: the agent beside the simple rules, on the same draws."""

from dataclasses import dataclass

from agent.checkpoint import Checkpoint
from simulator import backtest, pricing_rules
from simulator.scenario import Scenario
from simulator.scores import DispatchScore, PricingScore, score_fleet, score_market
from simulator.world import World
from streams.engine import Engine
from streams.rules import LOADING_RULES, LoadingRule

AGENT = "zonetide"


@dataclass(frozen=True)
class Summary:
    """`slots` and `packages` count accepted rows. `repeats` of them said nothing new."""

    slots: int
    packages: int
    rejected: int
    repeats: int
    surcharges: int
    dispatches: int
    updates: int
    profit: float
    pricing: dict[str, PricingScore]
    dispatch: dict[str, DispatchScore]
    simulated: bool = True


def summarise(scenario: Scenario, played: World, rejected: int = 0) -> Summary:
    pricing, dispatch, distinct = {}, {}, 0
    if played.market:
        distinct += len(played.market.window)
        pricing[AGENT] = score_market(played.market)
        for name, rule in pricing_rules.simple_rules(played.market).items():
            market = scenario.new_market()
            assert market
            pricing[name] = score_market(pricing_rules.play(market, rule))
    if played.fleet:
        distinct += len(played.fleet.packages)
        dispatch[AGENT] = score_fleet(played.fleet)
        dispatch |= {name: score_rule(scenario, rule) for name, rule in LOADING_RULES.items()}
    slots, packages = (
        0 if log is None else len(log) for log in (scenario.slots, scenario.packages)
    )
    return Summary(
        slots=slots,
        packages=packages,
        rejected=rejected,
        repeats=slots + packages - distinct,
        surcharges=played.prices,
        dispatches=played.fleet.selections if played.fleet else 0,
        updates=len(played.updates),
        profit=pricing[AGENT].profit if pricing else 0.0,
        pricing=pricing,
        dispatch=dispatch,
    )


def score_rule(scenario: Scenario, rule: LoadingRule) -> DispatchScore:
    """Play the package log with `rule` in the policy's place."""
    service, fleet = scenario.service.model_copy(update={"learn": False}), scenario.new_fleet()
    assert fleet
    unused = Checkpoint.cold(service.tiers, service.window_minutes, service.seed)
    backtest.run(World(None, fleet, service.window_s), Engine(service, unused, rule))
    return score_fleet(fleet)
