"""The result of a backtest or a replay: the agent beside the simple rules, on the same draws."""

from dataclasses import dataclass, field, fields
from typing import Any

from agent.checkpoint import Checkpoint
from simulator import backtest, caveats, pricing_rules
from simulator.fleet import Fleet
from simulator.market import Market
from simulator.scenario import Scenario
from simulator.scores import DispatchScore, PricingScore, score_fleet, score_market
from simulator.traces import DispatchTrace, PricingTrace, trace_fleet, trace_market
from simulator.world import World
from streams.engine import Engine
from streams.rules import LOADING_RULES, LoadingRule

AGENT = "zonetide"
# The planner's time grows with the square of a truck's capacity.
_MOST_PLANNED_CAPACITY = 200


@dataclass(frozen=True)
class Summary:
    """`slots` and `packages` count accepted rows. `repeats` of them said nothing new.

    The tables and traces are by contender: the agent first, then each rule.
    """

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
    # What these logs cannot answer.
    notes: list[str]
    pricing_traces: dict[str, PricingTrace] = field(repr=False)
    dispatch_traces: dict[str, DispatchTrace] = field(repr=False)
    simulated: bool = True

    def figures(self) -> dict[str, Any]:
        """All but the traces."""
        return {own.name: getattr(self, own.name) for own in fields(self) if own.repr}


def summarise(scenario: Scenario, played: World, rejected: int = 0) -> Summary:
    pricing, pricing_traces, dispatch, dispatch_traces, distinct = {}, {}, {}, {}, 0
    if played.market:
        distinct += len(played.market.window)
        rules = pricing_rules.simple_rules(played.market)
        for name in (AGENT, *rules):
            market = played.market if name == AGENT else play_pricing(scenario, rules[name])
            pricing[name], pricing_traces[name] = score_market(market), trace_market(market)
    if played.fleet:
        distinct += len(played.fleet.packages)
        for name in (AGENT, *loading_rules(scenario)):
            fleet = played.fleet if name == AGENT else play_loading(scenario, LOADING_RULES[name])
            dispatch[name], dispatch_traces[name] = score_fleet(fleet), trace_fleet(fleet)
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
        notes=caveats.of(scenario),
        pricing_traces=pricing_traces,
        dispatch_traces=dispatch_traces,
    )


def loading_rules(scenario: Scenario) -> list[str]:
    plannable = scenario.fleet.capacity <= _MOST_PLANNED_CAPACITY
    return [name for name in LOADING_RULES if plannable or name != "planner"]


def play_pricing(scenario: Scenario, rule: pricing_rules.PricingRule) -> Market:
    market = scenario.new_market()
    assert market
    return pricing_rules.play(market, rule)


def play_loading(scenario: Scenario, rule: LoadingRule) -> Fleet:
    """Play the package log with `rule` in the policy's place."""
    service, fleet = scenario.service.model_copy(update={"learn": False}), scenario.new_fleet()
    assert fleet
    unused = Checkpoint.cold(service.tiers, service.window_minutes, service.seed)
    backtest.run(World(None, fleet, service.window_s), Engine(service, unused, rule))
    return fleet
