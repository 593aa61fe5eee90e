"""The most that any way of loading could have earned, had it known every arrival."""

import numpy as np

from simulator.fleet import Fleet
from streams.rewards import expiry_cost, load_reward

# Pairs of a package and a truck that could take it.
_MOST_PAIRS = 2_000_000


def bound(fleet: Fleet) -> float | None:
    """One assignment over the whole log, with no failed deliveries. None where it is too large."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    packages, service = fleet.packages, fleet.service
    times = np.array([leaves.timestamp() for leaves, _ in fleet.timetable])
    arrival, deadline = (
        packages[name].dt.epoch("us").to_numpy() / 1e6 for name in ("timestamp", "deadline")
    )
    first, end = np.searchsorted(times, arrival), np.searchsorted(times, deadline, side="right")
    options = np.maximum(end - first, 0)
    if options.sum() > _MOST_PAIRS:
        return None
    priority = packages["priority"].to_numpy().astype(np.float64)
    # A package that outlasts the last truck never expires.
    at_stake = expiry_cost(priority, service) * (deadline < times[-1])
    worth = load_reward(priority, packages["distance_km"].to_numpy(), service) + at_stake
    zones, total = packages["zone_id"].to_numpy(), -float(at_stake.sum())
    order = np.argsort(zones, kind="stable")
    names, starts = np.unique(zones[order], return_index=True)
    for zone, own in zip(names, np.split(order, starts[1:]), strict=True):
        package = np.repeat(np.arange(len(own)), options[own])
        if not len(package):
            continue
        pair = np.arange(len(package))
        truck = first[own][package] + pair - np.searchsorted(package, package)
        # Each package goes at most once, and each truck is at most full. The optimum is whole.
        uses = coo_array(
            (np.ones(2 * len(pair)), (np.r_[package, len(own) + truck], np.r_[pair, pair])),
            shape=(len(own) + len(times), len(pair)),
        )
        room = np.r_[np.ones(len(own)), np.full(len(times), fleet.capacities[zone])]
        total -= linprog(-worth[own][package], A_ub=uses, b_ub=room).fun or 0.0
    return total
