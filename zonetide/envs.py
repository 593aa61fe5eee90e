"""Both problems as Gymnasium environments, for other libraries to try. They need the `gym` extra.

Each takes a log and options as `zonetide.backtest` does. With no log, each episode gets a generated
one. An episode is one zone's whole log, and it is cut off at the end, never terminated.
"""

from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
import polars as pl
from gymnasium import spaces
from numpy.typing import NDArray

from agent import dispatch, surcharge
from simulator import generate
from simulator.logs.sources import Source
from simulator.scenario import Scenario
from simulator.settings import SampleOptions
from streams.depot import Depot
from streams.dispatching import arrival_rates
from streams.errors import InputError
from streams.events import Truck
from streams.trips import Trip
from zonetide import api

Observation = NDArray[np.float32]
Step = tuple[Observation, float, bool, bool, dict[str, Any]]


def _episode(
    scenario: Scenario, log: pl.DataFrame | None, rng: np.random.Generator
) -> tuple[Scenario, pl.DataFrame | None]:
    """New luck, and one zone of the log."""
    service = scenario.service.model_copy(update={"seed": int(rng.integers(2**62))})
    if log is not None:
        zones = log["zone_id"].unique().sort()
        log = log.filter(zone_id=zones[int(rng.integers(len(zones)))])
    return replace(scenario, service=service), log


class SurchargeEnv(gymnasium.Env[Observation, Any]):
    """Observe the policy's six features, choose a tier, and earn that window's reward."""

    def __init__(self, slots: Source | None = None, **options: Any) -> None:
        self._scenario = api.read(slots, None, options).scenario
        self.observation_space = spaces.Box(-4, 4, (surcharge.FEATURES,))
        self.action_space = spaces.Discrete(len(self._scenario.service.tiers))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        scenario, slots = _episode(self._scenario, self._scenario.slots, self.np_random)
        if slots is None:
            slots = generate.slot_log(
                SampleOptions(zones=1), scenario.service.seed, scenario.service.window_s
            )
        market = replace(scenario, slots=slots).new_market()
        assert market
        self._market, self._windows = market, list(market.windows)[::-1]
        return self._open(), {}

    def _open(self) -> Observation:
        self._window = self._windows.pop()
        self._seen = surcharge.features(self._market.open(self._window)).ravel().astype(np.float32)
        return self._seen.copy()

    def step(self, action: Any) -> Step:
        service = self._market.service
        trade = self._market.settle(self._window, np.array([service.tiers[int(action)]]))
        ended = not self._windows
        return (
            self._seen.copy() if ended else self._open(),
            trade.reward(service).item(),
            False,
            ended,
            {},
        )


class DispatchEnv(gymnasium.Env[Observation, Observation]):
    """Observe a backlog, and score the 100 cells of its grid. The truck takes the best first.

    The observation is the policy's features, then log(1 + count) of each cell. The reward is what
    the load earns, less what expires before the next truck.
    """

    def __init__(self, packages: Source | None = None, **options: Any) -> None:
        self._scenario = api.read(None, packages, options).scenario
        if self._scenario.fleet.failure_rate:
            raise InputError("failure_rate: the environment has no failed deliveries")
        self.observation_space = spaces.Box(
            -14, 14, (dispatch.LEVELS * dispatch.FEATURES + dispatch.CELLS,)
        )
        self.action_space = spaces.Box(-1, 1, (dispatch.CELLS,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        scenario, packages = _episode(self._scenario, self._scenario.packages, self.np_random)
        if packages is None:
            packages = generate.package_log(
                SampleOptions(zones=1, days=100), scenario.service.seed, steady=False
            )
        fleet = replace(scenario, packages=packages).new_fleet()
        assert fleet
        self._events = (event for window in sorted(fleet.windows) for event in fleet.events(window))
        self._depot = Depot(packages["zone_id"][0], scenario.service, [])
        self._next_truck()
        return self._seen.copy(), {}

    def _next_truck(self) -> bool:
        for event in self._events:
            if event["type"] == "package":
                self._depot.arrive(event, event["timestamp"].timestamp())
            elif event["type"] == "truck":
                self._observe(event)
                return True
        return False

    def _observe(self, truck: Truck) -> None:
        leaves, following = truck["timestamp"], truck["next_departure"]
        assert following
        self._depot.admit(truck, leaves.timestamp())
        self._grid = grid = self._depot.backlog.grid(
            leaves.timestamp(), (following - leaves).total_seconds()
        )
        rates = arrival_rates([self._depot])
        self._trip = Trip(
            leaves.timestamp(), grid.counts, rates.ravel().tolist(), truck["capacity"], [], [], []
        )
        counts = np.reshape(grid.counts, (1, dispatch.LEVELS, dispatch.SLACKS))
        features = dispatch.inputs(counts, rates, np.array([truck["capacity"]]))
        self._seen = np.append(features, np.log1p(counts)).astype(np.float32)

    def step(self, action: Observation) -> Step:
        order = np.argsort(-np.asarray(action), kind="stable")
        cells = np.repeat(order, np.array(self._grid.counts)[order])[: self._trip.capacity]
        self._depot.load(self._depot.backlog.parcels_at(self._grid, cells.tolist()), self._trip)
        ended = not self._next_truck()
        return self._seen.copy(), self._depot.reward, False, ended, {}


gymnasium.register("zonetide/Surcharge-v0", f"{__name__}:SurchargeEnv")
gymnasium.register("zonetide/Dispatch-v0", f"{__name__}:DispatchEnv")
