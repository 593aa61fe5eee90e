"""Logs with the assumptions to play them under. One scenario gives any number of equal worlds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from simulator.fit import Fit, fit_market
from simulator.fleet import Fleet
from simulator.market import Market
from simulator.settings import FleetOptions, MarketOptions
from simulator.world import World
from streams.settings import Service


@dataclass(frozen=True)
class Scenario:
    slots: pl.DataFrame | None = None
    packages: pl.DataFrame | None = None
    service: Service = field(default_factory=Service)
    market: MarketOptions = field(default_factory=MarketOptions)
    fleet: FleetOptions = field(default_factory=FleetOptions)
    timezone: str = "UTC"
    # By zone, where trucks differ.
    capacities: Mapping[str, int] | None = None
    fit: Fit | None = None

    def fitted(self, slots: pl.DataFrame | None = None) -> "Scenario":
        """This scenario with its market fitted to its slots, or to the given part of them."""
        if self.slots is None:
            return self
        fit = fit_market(self.slots if slots is None else slots, self.market)
        return replace(self, market=fit.market, fit=fit)

    def with_seed(self, seed: int) -> "Scenario":
        return replace(self, service=self.service.model_copy(update={"seed": seed % 2**63}))

    def for_pass(self, turn: int) -> "Scenario":
        """The same logs under new luck. Pass 0 keeps the scenario's own."""
        return self.with_seed(self.service.seed + 1_000_003 * turn)

    def new_market(self) -> Market | None:
        return None if self.slots is None else Market(self.slots, self.market, self.service)

    def new_fleet(self) -> Fleet | None:
        if self.packages is None:
            return None
        return Fleet(self.packages, self.fleet, self.service, self.timezone, self.capacities)

    def new_world(self) -> World:
        return World(self.new_market(), self.new_fleet(), self.service.window_s)
