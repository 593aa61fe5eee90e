"""The account of one decision, which is made again from what the journal recorded.

A rule of the user's is code, and its name comes from storage, so it is run only where asked.
"""

from typing import Any

import numpy as np
import orjson

from agent import draws
from agent.checkpoint import Policy
from agent.dispatch import LEVELS, SLACK_EDGES, SLACKS
from streams import guardrails, loading, own_rules, quoting
from streams.backlog import Backlog, Parcel, grids
from streams.controls import CONFIGURED, Guard
from streams.errors import InputError
from streams.evidence.cases import Case
from streams.evidence.tables import CONDITIONS, OUTCOME
from streams.loading import Request
from streams.outputs import rfc3339
from streams.quoting import Ask, Asks, Quote
from streams.rules import LOADING_RULES, PRICING_RULES, Conditions, Departure
from streams.settings import Service

Account = dict[str, Any]


def account(case: Case, run_rule: bool = False) -> Account:
    """`recomputed` says whether the result came out the same, or is None where it was not tried."""
    made = case.decision
    service = Service(**orjson.loads(made["settings"]))
    policy = next((policy for policy in case.policies if policy.task == case.task), None)
    if policy is None:
        raise InputError(f"policy version {made['policy_version']} is no longer stored")
    named = made.get("controls") or [made.get("control")]
    controls = [c.shown() | {"says": c.describe()} for c in case.controls if c.id in named]
    shared = ("decision_id", "zone_id", "decided_at", "shadow", "policy_version", "cause", "rule")
    own = _price if case.task == "surcharge" else _load
    return {
        "task": case.task,
        **{name: made[name] for name in shared},
        **own(case, service, policy, run_rule),
        "controls": controls + [{"id": CONFIGURED}] * (CONFIGURED in named),
    }


def _price(case: Case, service: Service, policy: Policy, run_rule: bool) -> Account:
    made, zone_id = case.decision, case.decision["zone_id"]
    guard = Guard(*(made[name] for name in Guard._fields))._replace(controls=(*made["controls"],))
    slot = [made["time"], *(made[name] for name in CONDITIONS)]
    ask = Ask(zone_id, draws.key_of(zone_id), slot, guard, made["previous"])
    if made["supersedes"]:
        again = quoting.override(service, guard, made["previous"])
    elif rule := made["rule"]:
        proposal = made["proposal"]
        if run_rule or rule in PRICING_RULES:
            proposal = own_rules.price_or_raise(rule, Conditions.of(zone_id, slot, service.tiers))
        again = quoting.by_rule(service, ask, made["cause"], rule, proposal)
    else:
        quotes, _ = quoting.quote(service, Asks(*quoting.columns(ask)), policy, [])
        again = Quote._make(column[0] for column in quotes)

    price, shares = made["decided_surcharge"], made["probabilities"]
    overridden = made["source"] == "override"
    left = guardrails.masks(
        service.tiers, [guard], [made["previous"]], None if overridden else service.max_step
    )
    choices = []
    for tier, (fee, share) in enumerate(zip(service.tiers, shares, strict=True)):
        removed_by = next((name for name, mask in left.items() if not mask[0, tier]), None)
        if guard.cap is not None and fee > guard.cap:
            removed_by = "cap"
        elif guard.fixed is not None:
            removed_by = None if fee == price else "fix"
        choices.append({"surcharge": fee, "probability": share, "removed_by": removed_by})
    return {
        "valid_from": rfc3339(made["time"]),
        "valid_until": rfc3339(made["time"] + service.window_s),
        "surcharge": price,
        **{name: made[name] for name in ("source", "proposal", "supersedes", "superseded_by")},
        "inputs": {name: made[name] for name in CONDITIONS},
        "guardrails": {name: made[name] for name in ("cap", "floor", "fixed", "previous")}
        | service.model_dump(include={"max_step", "max_explore"}),
        "choices": choices,
        "probabilities": shares,
        "explored": any(
            c["surcharge"] == price and c["probability"] < max(shares) for c in choices
        ),
        "outcome": {name: made[name] for name in OUTCOME} if made["reported"] else None,
        "recomputed": (again.surcharge, again.probabilities) == (price, shares),
    }


def _load(case: Case, service: Service, policy: Policy, run_rule: bool) -> Account:
    made, rule = case.decision, case.decision["rule"]
    backlog, loaded = Backlog(service), made["package_ids"]
    for parcel in case.backlog:
        backlog.add(parcel)
    truck = Departure(made["time"], made["interval_s"], made["capacity"], made["zone_id"])
    request = Request.of(backlog, made["truck_id"], truck, made["control"])
    rates = np.reshape(made["rates"], (1, LEVELS, -1))
    recomputed = None
    if len(backlog) == made["backlog"] and (not rule or run_rule or rule in LOADING_RULES):
        ruled, failures = service.model_copy(update={"load_policy": rule}), list[str]()
        (again,) = loading.choose(ruled, [request._replace(control=None)], rates, policy, failures)
        own_rules.raise_first(failures)
        recomputed = [parcel.id for parcel in again.parcels] == loaded

    counts, capacity = grids([request.grid.counts]), np.array([truck.capacity])
    scores = loading.scores(service, counts, rates, capacity, policy)[0]
    cells = {parcel.id: backlog.cell_of(request.grid, parcel) for parcel in backlog}
    taken = {cells[name] for name in loaded if name in cells}
    bar = min((scores[cell] for cell in taken), default=np.inf)
    lowest = min((cell // SLACKS for cell in taken), default=0)

    def why_left(parcel: Parcel) -> str:
        level, slack = divmod(cell := cells[parcel.id], SLACKS)
        if not truck.capacity:
            return "the truck had no room"
        if level < service.urgent_level <= lowest and len(loaded) == truck.capacity:
            return f"priority {service.urgent_priority} and above goes first, and filled the truck"
        if rule:
            return f"rule {rule} did not choose it"
        if cell in taken:
            return "an equal package went first, being due sooner, nearer or older"
        if scores[cell] > bar:
            return "it ranked above a loaded package, but the draw explored"
        if not slack:
            return "it ranked below every loaded package, and misses its deadline"
        return (
            f"it ranked below every loaded package; later trucks it can take: {SLACK_EDGES[slack]}"
        )

    def described(parcel: Parcel) -> Account:
        return {
            "package_id": parcel.id,
            "priority": parcel.priority,
            "deadline": rfc3339(parcel.deadline),
            "distance_km": parcel.distance_km,
            "score": None if rule else round(float(scores[cells[parcel.id]]), 2),
        }

    ranked, gone = sorted(backlog, key=lambda parcel: -scores[cells[parcel.id]]), set(loaded)
    left = [parcel for parcel in ranked if parcel.id not in gone]
    return {
        "truck_id": made["truck_id"],
        "timestamp": rfc3339(truck.time),
        "source": "fallback" if made["cause"] else "policy",
        "package_ids": loaded,
        "inputs": {name: made[name] for name in ("capacity", "backlog", "interval_s")},
        "guardrails": {"urgent_priority": service.urgent_priority},
        "log_probability": None if rule or not recomputed else round(sum(again.log_probs, 0.0), 6),
        "explored": not rule and bool(left) and bool(scores[cells[left[0].id]] > bar),
        "loaded": [described(parcel) for parcel in ranked if parcel.id in gone],
        "left": [described(parcel) | {"why": why_left(parcel)} for parcel in left],
        "outcome": None if made["reward"] is None else {"reward": made["reward"]},
        "recomputed": recomputed,
    }
