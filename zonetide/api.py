"""The offline commands as functions.

A log is a path, or a polars or pandas dataframe. Each keyword is the command's option of that name,
with underscores. Bad input raises `InputError`, and rejected rows raise a warning.
"""

import warnings
from typing import Any

from threadpoolctl import threadpool_limits

from agent.settings import Options
from simulator.logs.options import LogOptions
from simulator.logs.sources import Source
from simulator.profile import Profile
from simulator.ranking import Comparison
from simulator.settings import Contest, FleetOptions, MarketOptions
from simulator.summary import Summary
from streams.settings import Service
from zonetide import inputs, jobs
from zonetide.jobs import Trained
from zonetide.options import build, check_names
from zonetide.settings import FirstPolicy, Start, Training


def backtest(
    slots: Source | None = None, packages: Source | None = None, **options: Any
) -> Summary:
    """Play logs to the engine, and score it beside the simple rules."""
    logs, start = read(slots, packages, options, Start), build(Start, options)
    # The matrices are small: more threads only spin.
    with threadpool_limits(1):
        return jobs.backtest(logs, start, jobs.first_checkpoint(start, logs.scenario.service))


def train(slots: Source | None = None, packages: Source | None = None, **options: Any) -> Trained:
    """Fit the market to the logs where they allow it, and pre-train a policy on them."""
    logs = read(slots, packages, options, Training)
    with threadpool_limits(1):
        return jobs.train(logs, build(Training, options))


def compare(
    slots: Source | None = None, packages: Source | None = None, **options: Any
) -> Comparison:
    """Rank learners and rules on held-out days, using all cores."""
    logs = read(slots, packages, options, Contest, FirstPolicy)
    return jobs.compare(logs, build(Contest, options), build(FirstPolicy, options))


def profile(slots: Source | None = None, packages: Source | None = None, **options: Any) -> Profile:
    """Describe logs, and say what they cannot answer."""
    return jobs.profile(read(slots, packages, options))


def read(
    slots: Source | None, packages: Source | None, options: dict[str, Any], *more: type[Options]
) -> inputs.Inputs:
    check_names(options, [LogOptions, Service, MarketOptions, FleetOptions, *more])
    logs = inputs.read(
        slots,
        packages,
        build(LogOptions, options),
        build(Service, options),
        build(MarketOptions, options),
        build(FleetOptions, options),
    )
    if logs.rejected:
        warnings.warn("\n".join(logs.complaints()), stacklevel=3)
    return logs
