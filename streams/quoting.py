"""Puts a price on slots: by the policy, a rule or a fix, and always within the guardrails.

It keeps no state, so `explain` runs the same code on what the journal recorded.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from agent import draws, surcharge
from agent.arrays import Floats, Ints, table
from agent.checkpoint import Policy
from streams import guardrails, own_rules
from streams.controls import OPEN, Cause, Guard
from streams.rules import Conditions
from streams.settings import Service

Source = Literal["policy", "fallback", "override"]


class Ask(NamedTuple):
    zone_id: str
    zone_key: int
    # The window's start, then orders, riders, rain and peak.
    slot: Sequence[float]
    guard: Guard
    # The zone's latest price.
    previous: float | None


class Quote(NamedTuple):
    """A price was drawn if its source is the policy and it names no rule."""

    surcharge: float
    probabilities: list[float]
    source: Source
    cause: Cause | None = None
    rule: str | None = None
    # What the rule asked for, before the guardrails.
    proposal: float | None = None


class Asks(NamedTuple):
    """The fields of `Ask`, as columns."""

    zone_ids: Sequence[str]
    zone_keys: Sequence[int]
    slots: Sequence[Sequence[float]]
    guards: Sequence[Guard]
    previous: Sequence[float | None]


class Quotes(NamedTuple):
    """The fields of `Quote`, as columns."""

    surcharge: list[float]
    probabilities: list[list[float]]
    source: list[Source]
    cause: list[Cause | None]
    rule: list[str | None]
    proposal: list[float | None]


def columns(row: Ask | Quote) -> list[list[Any]]:
    return [[own] for own in row]


def quote(
    service: Service, asks: Asks, policy: Policy, failures: list[str]
) -> tuple[Quotes, list[int]]:
    """Return the quotes, and the rows that were not drawn. What fails is added to `failures`.

    No zone may ask twice where there is a step limit.
    """
    count = len(asks.slots)
    blank: list[Any] = [None] * count
    quotes = Quotes(blank[:], blank[:], ["policy"] * count, blank[:], blank[:], blank[:])
    undrawn = list(range(count))
    if not service.price_policy:
        guards = dict.fromkeys(asks.guards) if asks.guards.count(OPEN) < count else {}
        tiers, shares = _draw(service, asks, policy, bool(guards))
        quotes.surcharge[:] = np.array(service.tiers)[tiers].tolist()
        quotes.probabilities[:] = shares.tolist()
        undrawn = np.flatnonzero(~np.isfinite(shares.sum(axis=1))).tolist()
        failure = f"surcharge policy version {policy.version} gave no finite probabilities"
        failures += [failure] * len(undrawn)
        if barring := {guard for guard in guards if not _draws(service, guard)}:
            barred = (row for row, guard in enumerate(asks.guards) if guard in barring)
            undrawn = sorted({*undrawn, *barred})
    for row in undrawn:
        own = _without_a_draw(service, Ask._make(column[row] for column in asks), failures)
        for column, value in zip(quotes, own, strict=True):
            column[row] = value  # type: ignore[index]
    return quotes, undrawn


def _draws(service: Service, guard: Guard) -> bool:
    return not (guard.fallback or _overridden(service, guard))


def _overridden(service: Service, guard: Guard) -> bool:
    return guard.fixed is not None or (guard.cap is not None and guard.cap < service.tiers[0])


def _draw(service: Service, asks: Asks, policy: Policy, guarded: bool) -> tuple[Ints, Floats]:
    rows, tiers = table(asks.slots), service.tiers
    allowed = None
    if service.max_step or guarded:
        allowed = guardrails.masks(tiers, asks.guards, asks.previous, service.max_step)["step"]
    with np.errstate(all="ignore"):
        shares = surcharge.shares(policy.weights, rows[:, 1:], len(tiers), service.explore, allowed)
        if service.max_explore < 1:
            shares = guardrails.limit_exploring(shares, service.max_explore)
        shares = surcharge.rounded(shares)
    seeded = draws.mix(np.array(asks.zone_keys, dtype=np.uint64), service.seed)
    return surcharge.draw(shares, draws.mix(seeded, rows[:, 0].astype(np.uint64))), shares


def _without_a_draw(service: Service, ask: Ask, failures: list[str]) -> Quote:
    guard = ask.guard
    if _overridden(service, guard):
        return override(service, guard, service.tiers[0])
    conditions = Conditions.of(ask.zone_id, ask.slot, service.tiers)
    own = None if guard.fallback else service.price_policy
    rule, proposal = own_rules.price([own, service.price_fallback], conditions, failures)
    meant = own or (service.price_fallback if guard.fallback else None)
    cause = guard.fallback if rule == meant else "failure"
    return by_rule(service, ask, cause, rule, proposal)


def by_rule(service: Service, ask: Ask, cause: Cause | None, rule: str, proposal: float) -> Quote:
    price = guardrails.held(proposal, service.tiers, ask.guard, ask.previous, service.max_step)
    return Quote(
        price, _certain(service, price), "fallback" if cause else "policy", cause, rule, proposal
    )


def override(service: Service, guard: Guard, price: float) -> Quote:
    """What the controls make of `price`. Only a cap binds a fixed price."""
    if guard.fixed is not None:
        price, guard = guard.fixed, Guard(cap=guard.cap)
    price = guardrails.held(price, service.tiers, guard, None, None)
    return Quote(price, _certain(service, price), "override")


def _certain(service: Service, price: float) -> list[float]:
    return [float(fee == price) for fee in service.tiers]
