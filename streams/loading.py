"""Chooses what trucks take: by the policy or by a rule, and always with urgent packages first.

It changes nothing, so `explain` runs the same code on a backlog rebuilt from the journal.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agent import dispatch, draws
from agent.arrays import Floats, Ints
from agent.checkpoint import Policy
from streams import own_rules
from streams.backlog import Backlog, Grid, Parcel, grids
from streams.controls import Cause
from streams.rules import Departure
from streams.settings import Service


class Request(NamedTuple):
    backlog: Backlog
    truck: Departure
    grid: Grid
    key: int
    # The control that hands this truck to the fallback rule.
    control: str | None

    @classmethod
    def of(
        cls, backlog: Backlog, truck_id: str, truck: Departure, control: str | None
    ) -> "Request":
        key = draws.key_of(f"{truck.zone_id}\0{truck_id}\0{truck.time!r}")
        return cls(backlog, truck, backlog.grid(truck.time, truck.interval_s), key, control)


class Load(NamedTuple):
    """A load that the policy drew has cells and their log-probabilities. Any other has a rule."""

    parcels: list[Parcel]
    cells: list[int]
    log_probs: list[float]
    cause: Cause | None = None
    rule: str | None = None


def choose(
    service: Service, wave: Sequence[Request], rates: Floats, policy: Policy, failures: list[str]
) -> list[Load]:
    """What fails is added to `failures`."""
    drawn = [] if service.load_policy else _draw(service, wave, rates, policy, failures)
    return [
        own if own and not request.control else _by_rule(service, request, failures)
        for request, own in zip(wave, drawn or [None] * len(wave), strict=True)
    ]


def scores(service: Service, counts: Ints, rates: Floats, capacity: Ints, policy: Policy) -> Floats:
    with np.errstate(all="ignore"):
        learned = dispatch.scores(policy.weights, counts, rates, capacity)
        return dispatch.put_first(learned, counts, service.urgent_level)


def _draw(
    service: Service, wave: Sequence[Request], rates: Floats, policy: Policy, failures: list[str]
) -> list[Load | None]:
    counts = grids([request.grid.counts for request in wave])
    capacity = np.array([request.truck.capacity for request in wave])
    scored = scores(service, counts, rates, capacity, policy)
    failed = ~np.isfinite(scored).all(axis=1)
    scored[failed] = 0
    keys = draws.mix(np.array([request.key for request in wave], dtype=np.uint64), service.seed)
    selection = dispatch.draw(scored, counts, capacity, keys)
    loads: list[Load | None] = []
    for (backlog, truck, grid, _, _), cells, log_probs in zip(
        wave, selection.cells.tolist(), selection.log_probs.round(6).tolist(), strict=True
    ):
        size = min(truck.capacity, len(backlog))
        del cells[size:], log_probs[size:]
        loads.append(Load(backlog.parcels_at(grid, cells), cells, log_probs))
    for row in np.flatnonzero(failed):
        failures.append(f"dispatch policy version {policy.version} gave no finite scores")
        loads[row] = None
    return loads


def _by_rule(service: Service, request: Request, failures: list[str]) -> Load:
    own = None if request.control else service.load_policy
    rule, parcels = own_rules.load(
        [own, service.load_fallback], request.backlog.by_urgency(), request.truck, failures
    )
    if rule != (service.load_fallback if request.control else own):
        return Load(parcels, [], [], "failure", rule)
    return Load(parcels, [], [], "control" if request.control else None, rule)
