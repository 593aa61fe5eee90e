"""The simulator's assumptions. Each field is an option, a variable and a TOML key."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from agent.settings import Options
from streams import limits

_ARTICLE = {"price_response": 0.0, "supply_elasticity": 0.0, "carry_over": 0.0, "noise": 0.0}


class MarketOptions(Options):
    """How customers and riders answer a surcharge."""

    market: Literal["default", "article"] = Field(
        "default", description="A preset. In `article`, price moves neither orders nor riders."
    )
    order_value: float = Field(18, ge=0, le=1e4, description="What an order pays before surcharge.")
    rider_pay: float = Field(12, gt=0, le=1e4, description="What a rider costs for one window.")
    rider_share: float = Field(0.5, ge=0, le=1, description="The riders' share of a surcharge.")
    price_response: float = Field(
        0.045, ge=0, description="Orders fall by the factor exp(-response x surcharge)."
    )
    supply_elasticity: float = Field(
        0.5, ge=0, le=3, description="Riders rise with their pay, to this power."
    )
    supply_lag: float = Field(
        0.3, ge=0, le=1, description="Share of the extra riders who come one window later."
    )
    carry_over: float = Field(
        0.3, ge=0, le=0.9, description="Share of unserved orders that wait. The rest cancel."
    )
    noise: float = Field(
        0.5, ge=0, le=3, description="Spread of orders and riders, in roots of their means."
    )
    outcome_delay: tuple[int, int] = Field(
        (1, 1), description="Least and most windows from a priced window to its outcome's."
    )
    outcomes_missing: float = Field(0, ge=0, le=1, description="Share of outcomes never sent.")
    change_day: float | None = Field(
        None, gt=0, description="Days into the log at which the price response changes."
    )
    changed_response: float = Field(0.12, ge=0, description="The price response from then on.")

    @model_validator(mode="before")
    @classmethod
    def _preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {**_ARTICLE, **given} if given.get("market") == "article" else given

    @model_validator(mode="after")
    def _delays_rise(self) -> "MarketOptions":
        if not 1 <= self.outcome_delay[0] <= self.outcome_delay[1] <= 1000:
            raise ValueError("--outcome-delay: must be LEAST,MOST with 1 <= LEAST <= MOST <= 1000")
        return self


class FleetOptions(Options):
    """The timetable: each zone has one truck at every departure."""

    capacity: int = Field(2, ge=0, le=limits.CAPACITY, description="Packages a truck takes.")
    truck_every_hours: float = Field(24, ge=0.05, le=168, description="Hours between departures.")
    departure_hour: float = Field(
        20, ge=0, lt=24, description="A local hour at which trucks leave. It anchors the timetable."
    )
    failure_rate: float = Field(
        0, ge=0, le=1, description="Share of loaded packages that come back undelivered."
    )


class SampleOptions(Options):
    """The size of generated logs."""

    zones: int = Field(16, ge=1, le=100_000, description="Zones in a generated log.")
    days: int = Field(14, ge=1, le=3650, description="Days in a generated log.")
    packages_per_day: float = Field(3, gt=0, le=1e5, description="Mean arrivals in one zone.")


class Pace(Options):
    """How a replay meets its workers."""

    speed: float | None = Field(
        None,
        gt=0,
        description="Seconds of the log to play each second. Default: as fast as it goes.",
    )
    timeout: float = Field(60, gt=0, description="Seconds to wait for workers, or for an answer.")
    append: bool = Field(False, description="Play into a prefix that already holds events.")
    as_logged: bool = Field(
        False, description="Send the log's own prices and outcomes, and simulate nothing."
    )


Contender = Literal[
    "zonetide",
    "ppo",
    "ppo-gae",
    "a2c",
    "a2c-gae",
    "vpg",
    "trpo",
    "trpo-gae",
    "sac",
    "ppo-sparse",
    "a2c-sparse",
    "trpo-sparse",
    "sac-sparse",
]


class Contest(Options):
    """Who is compared, and on what."""

    learners: tuple[Contender, ...] = Field(
        ("zonetide", "ppo", "a2c", "vpg", "trpo", "sac", "ppo-sparse"),
        description="`zonetide` is the worker's PPO with its warm start. The others start cold. "
        "ppo, a2c and trpo take -gae. Those and sac take -sparse, for dispatch. '' is none.",
    )
    seeds: int = Field(3, ge=1, le=1000, description="Times to play, each with new luck.")
    responses: tuple[Annotated[float, Field(ge=0)], ...] | None = Field(
        None, description="Price responses to try beside the market's. Default: 4/9 and 8/3 of it."
    )
    held_out: float = Field(
        0.25, gt=0, lt=1, description="The last share of the days, for scoring."
    )
    passes: int = Field(1, ge=1, le=1000, description="Times to train on the earlier days.")
    task: Literal["both", "surcharge", "dispatch"] = Field("both", description="What to compare.")

    @field_validator("learners")
    @classmethod
    def _once_each(cls, learners: tuple[Contender, ...]) -> tuple[Contender, ...]:
        return tuple(dict.fromkeys(learners))
