"""What the engine can be told. Each field is an option, a variable and a TOML key."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, field_validator

from agent.settings import Learning, Options

if TYPE_CHECKING:
    from agent.checkpoint import Checkpoint, Policy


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


class Service(Terms, Learning):
    """How the service decides and learns."""

    outcome_wait_minutes: int = Field(
        120, ge=1, le=2880, description="How long after its window an outcome is awaited."
    )
    explore: float = Field(
        0.0001, ge=0.00002, le=1, description="Share of prices drawn evenly from all tiers."
    )
    baseline: Literal["first-in-first-out", "earliest-deadline", "priority", "planner"] = Field(
        "priority", description="The loading rule that a sparse reward is taken against."
    )
    learn: bool = Field(True, description="Update the policy as each window closes.")
