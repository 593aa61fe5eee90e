"""What the engine can be told. Each field is an option, a variable and a TOML key."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import (
    AwareDatetime,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import from_json

from agent.settings import Learning, Options

if TYPE_CHECKING:
    from agent.checkpoint import Checkpoint, Policy

PRICE_FALLBACK, LOAD_FALLBACK = "threshold", "priority"


def _from_json(given: object) -> object:
    return from_json(given) if isinstance(given, str) else given


class Rewards(Options):
    """What a priced window and a truck's load are worth."""

    late_penalty: float = Field(0.5, ge=0, description="Cost of each minute of lateness.")
    late_after_min: float = Field(30, ge=0, description="Delivery minutes that are not late.")
    delivered_weight: float = Field(10, ge=0, description="Gain per priority point loaded.")
    missed_weight: float = Field(5, ge=0, description="Cost per priority point that expires.")
    km_cost: float = Field(0.01, ge=0, description="Cost per km, out and back, of a package.")


class Terms(Rewards):
    """What can be charged, and for how long."""

    tiers: tuple[Annotated[float, Field(ge=0)], ...] = Field(
        (0.0, 2.0, 4.0, 6.0),
        min_length=2,
        max_length=16,
        description="The surcharges to choose from, rising.",
    )
    window_minutes: int = Field(15, ge=1, le=1440, description="Length of a window.")

    @field_validator("tiers")
    @classmethod
    def _rising(cls, tiers: tuple[float, ...]) -> tuple[float, ...]:
        if list(tiers) != sorted(set(tiers)):
            raise ValueError("must rise, each tier once")
        return tiers

    @field_validator("window_minutes")
    @classmethod
    def _divides_a_day(cls, minutes: int) -> int:
        if 1440 % minutes:
            raise ValueError("must divide a day evenly")
        return minutes

    @property
    def window_s(self) -> int:
        return self.window_minutes * 60

    def fits(self, tiers: Sequence[float], window_minutes: int) -> bool:
        """Was something that is stored made for these tiers and this window?"""
        return tuple(tiers) == self.tiers and window_minutes == self.window_minutes

    def misfit(self, name: str, stored: "Checkpoint | Policy") -> str:
        """Say that `stored` does not fit, and how to make one that does."""
        made, wanted = (",".join(f"{fee:g}" for fee in it.tiers) for it in (stored, self))
        options = f"--tiers {wanted} --window-minutes {self.window_minutes}"
        return (
            f"{name} is for --tiers {made} --window-minutes {stored.window_minutes}: give those"
            f" options, or run `zonetide train {options} --out policy.safetensors`"
            " and add --policy policy.safetensors"
        )


class Bound(Options):
    """A cap, a floor or both, for one zone or all, between two times or always."""

    cap: float | None = Field(None, ge=0)
    floor: float | None = Field(None, ge=0)
    zone: str | None = None
    start: AwareDatetime | None = Field(None, alias="from")
    until: AwareDatetime | None = None

    @model_validator(mode="after")
    def _binds(self) -> Self:
        if self.cap is None and self.floor is None:
            raise ValueError("each needs a cap or a floor")
        if self.start and self.until and self.until <= self.start:
            raise ValueError("until must come after from")
        return self


class Guardrails(Options):
    """What may never be decided, whoever decides."""

    cap: float | None = Field(None, ge=0, description="The highest surcharge, in every zone.")
    floor: float | None = Field(None, ge=0, description="The lowest surcharge, in every zone.")
    bounds: Annotated[tuple[Bound, ...], BeforeValidator(_from_json)] = Field(
        (),
        description="Caps and floors by zone and dates: a list of cap, floor, zone, from, until.",
    )
    max_step: float | None = Field(
        None,
        gt=0,
        description="The most that a zone's surcharge may move from one price to the next.",
    )
    max_explore: float = Field(
        1,
        ge=0,
        le=1,
        description="The highest chance of a price other than the policy's favourite.",
    )
    urgent_priority: int | None = Field(
        None,
        ge=2,
        le=10,
        description="Packages of this priority or more always go before lower ones.",
    )
    max_lateness_min: float | None = Field(
        None,
        gt=0,
        description="Minutes past --late-after-min at which the fallback rule takes a zone over.",
    )

    @property
    def urgent_level(self) -> int:
        return (self.urgent_priority or 1) - 1


class Rules(Options):
    """Each is a built-in rule, or the user's as `module:function` or `path.py:function`."""

    price_policy: str | None = Field(None, description="A rule that prices in the policy's place.")
    load_policy: str | None = Field(None, description="A rule that loads in the policy's place.")
    price_fallback: str = Field(PRICE_FALLBACK, description="The rule for a fallback or a holdout.")
    load_fallback: str = Field(LOAD_FALLBACK, description="The rule that loads in a fallback.")
    baseline: str = Field(
        "priority", description="The loading rule that a sparse reward is taken against."
    )

    @field_validator("*")
    @classmethod
    def _can_be_found(cls, name: object, info: ValidationInfo) -> object:
        if isinstance(name, str) and info.field_name in Rules.model_fields:
            # These need numpy, which `--help` must not wait for.
            from streams import own_rules, rules

            prices = info.field_name.startswith("price")
            own_rules.find(name, rules.PRICING_RULES if prices else rules.LOADING_RULES)
        return name


class Service(Terms, Guardrails, Rules, Learning):
    """How the service decides and learns."""

    outcome_wait_minutes: int = Field(
        120, ge=1, le=2880, description="How long after its window an outcome is awaited."
    )
    explore: float = Field(
        0.0001, ge=0.00002, le=1, description="Share of prices drawn evenly from all tiers."
    )
    learn: bool = Field(True, description="Update the policy as each window closes.")

    def by_policy(self) -> Self:
        """These settings with no rule in a policy's place."""
        return self.model_copy(update={"price_policy": None, "load_policy": None})

    @model_validator(mode="after")
    def _guardrails_leave_a_choice(self) -> Self:
        widest = max(high - low for low, high in pairwise(self.tiers))
        if self.max_step and self.max_step + 1e-9 < widest:
            raise ValueError(
                f"--max-step must be at least {widest:g}, the widest gap between tiers"
            )
        if self.cap is not None and (self.floor or 0) > self.cap:
            raise ValueError("--floor is above --cap")
        return self
