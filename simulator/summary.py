"""The result of a backtest or a replay: the agent beside the simple rules, on the same draws."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from itertools import chain
from typing import Any

from agent.checkpoint import Checkpoint
from simulator import backtest, caveats, pricing_rules
from simulator.fleet import Fleet
from simulator.market import Market
from simulator.scenario import Scenario
from simulator.scores import DispatchScore, PricingScore, score_fleet
from simulator.traces import DispatchTrace, PricingTrace, judge_market, trace_fleet
from simulator.world import World
from streams.engine import Engine
from streams.rules import LOADING_RULES, PRICING_RULES
from streams.settings import Service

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
        rules = play_pricing_rules(played.market, played.market)
        for name, market in chain([(AGENT, played.market)], rules):
            pricing[name], _, pricing_traces[name] = judge_market(market)
    if played.fleet:
        distinct += len(played.fleet.packages)
        for name in (AGENT, *loading_rules(scenario)):
            fleet = played.fleet if name == AGENT else play_loading(scenario, name)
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
        notes=caveats.of(scenario)
        + [
            f"In the {AGENT} row, rule {rule} decided, and not the learned policy."
            for rule in filter(None, [scenario.service.price_policy, scenario.service.load_policy])
        ],
        pricing_traces=pricing_traces,
        dispatch_traces=dispatch_traces,
    )


def loading_rules(scenario: Scenario) -> list[str]:
    """The built-in rules, and any of the user's that the settings name."""
    service, plannable = scenario.service, scenario.fleet.capacity <= _MOST_PLANNED_CAPACITY
    built_in = [name for name in LOADING_RULES if plannable or name != "planner"]
    named = filter(None, [service.load_policy, service.load_fallback, service.baseline])
    return list(dict.fromkeys([*built_in, *named]))


def play_pricing_rules(like: Market, tuned_on: Market) -> Iterator[tuple[str, Market]]:
    """The simple rules, and then any of the user's that the settings name, on fresh markets."""
    service = like.service
    for name, rule in pricing_rules.simple_rules(tuned_on).items():
        yield name, pricing_rules.play(like.anew(), rule)
    for name in dict.fromkeys(filter(None, [service.price_policy, service.price_fallback])):
        if name not in PRICING_RULES:
            market = like.anew()
            _play(World(market, None, service.window_s), service, price_policy=name)
            yield name, market


def play_loading(scenario: Scenario, rule: str) -> Fleet:
    fleet = scenario.new_fleet()
    assert fleet
    _play(World(None, fleet, scenario.service.window_s), scenario.service, load_policy=rule)
    return fleet


def _play(world: World, service: Service, **rule: str) -> None:
    """Play with a rule in the policy's place."""
    unused = Checkpoint.cold(service.tiers, service.window_minutes, service.seed)
    backtest.run(world, Engine(service.model_copy(update={"learn": False, **rule}), unused))
