"""The result of a comparison: contenders in order, each paired with the best rule seed by seed."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from agent.arrays import Floats
from simulator.traces import DispatchTrace, PricingTrace

# A bound knows what no real contender can: the market's true figures, or the future.
Kind = Literal["learner", "rule", "bound"]


class Run(NamedTuple):
    """One contender's result on one seed's held-out days."""

    name: str
    kind: Kind
    reward: float
    # Regret for a slot, or the on-time rate. The hindsight bound has none.
    detail: float | None
    trace: PricingTrace | DispatchTrace | None = None
    # The same on the earlier days, which a learner trained on.
    training: PricingTrace | DispatchTrace | None = None


@dataclass(frozen=True)
class Standing:
    """`reward` is for a slot or for a day. `lead` is over the table's `reference`."""

    name: str
    kind: Kind
    reward: float
    lead: float
    # The 95% interval of the lead, over seeds. None with one seed.
    interval: tuple[float, float] | None
    regret: float | None
    on_time_rate: float | None
    rewards_by_seed: list[float]
    # Of the first seed.
    trace: PricingTrace | DispatchTrace | None = field(repr=False)
    training: PricingTrace | DispatchTrace | None = field(repr=False)


@dataclass(frozen=True)
class Table:
    task: Literal["surcharge", "dispatch"]
    price_response: float | None
    reference: str
    standings: list[Standing]

    def __getitem__(self, name: str) -> Standing:
        return {standing.name: standing for standing in self.standings}[name]


@dataclass(frozen=True)
class Comparison:
    """One surcharge table for each price response, the market's own first. All is simulated."""

    pricing: list[Table]
    dispatch: Table | None
    seeds: int
    notes: list[str]
    rejected: int = 0

    def figures(self) -> dict[str, Any]:
        """All but the traces."""

        def plain(table: Table) -> dict[str, Any]:
            rows = [
                {k: v for k, v in vars(s).items() if k not in ("trace", "training")}
                for s in table.standings
            ]
            return vars(table) | {"standings": rows}

        tables = {
            "pricing": list(map(plain, self.pricing)),
            "dispatch": self.dispatch and plain(self.dispatch),
        }
        return vars(self) | tables | {"simulated": True}


def margin(leads: Floats) -> float:
    """Half the width of the 95% interval of their mean."""
    from scipy.special import stdtrit

    return float(stdtrit(len(leads) - 1, 0.975) * leads.std(ddof=1) / np.sqrt(len(leads)))


def rank(runs: list[Run], price_response: float | None) -> Table:
    """`runs` holds each contender once for each seed, with the seeds in one order."""

    by_name: dict[str, list[Run]] = {}
    for run in runs:
        by_name.setdefault(run.name, []).append(run)
    rewards = {name: np.array([run.reward for run in own]) for name, own in by_name.items()}
    order = sorted(by_name, key=lambda name: -rewards[name].mean())
    reference = next(name for name in order if by_name[name][0].kind == "rule")
    pricing, standings = price_response is not None, []
    for name in order:
        first, leads = by_name[name][0], rewards[name] - rewards[reference]
        lead, interval = float(leads.mean()), None
        if len(leads) > 1:
            interval = (lead - margin(leads), lead + margin(leads))
        details = [run.detail for run in by_name[name] if run.detail is not None]
        detail = float(np.mean(details)) if details else None
        standings.append(
            Standing(
                name=name,
                kind=first.kind,
                reward=float(rewards[name].mean()),
                lead=lead,
                interval=interval,
                regret=detail if pricing else None,
                on_time_rate=None if pricing else detail,
                rewards_by_seed=rewards[name].tolist(),
                trace=first.trace,
                training=first.training,
            )
        )
    return Table("surcharge" if pricing else "dispatch", price_response, reference, standings)
