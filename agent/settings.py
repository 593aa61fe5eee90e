"""What a learner can be told."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Algorithm = Literal["ppo", "a2c", "vpg", "trpo", "sac"]


class Options(BaseModel):
    """A group of options: frozen, finite, and with no unknown names."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Learning(Options):
    """How a closed window's batch is learned from."""

    epochs: int = Field(4, ge=1, le=100, description="K: passes over a batch before it is dropped.")
    clip: float = Field(0.2, gt=0, lt=1, description="PPO's bound on the probability ratio.")
    learning_rate: float = Field(
        0.003, gt=0, le=1, description="Adam's first step, which then decays."
    )
    advantage: Literal["all-actions", "gae"] = Field(
        "all-actions",
        description="Judge every choice that was open with a critic, or the one taken with GAE.",
    )
    gamma: float = Field(0.9, ge=0, lt=1, description="GAE's discount from truck to truck.")
    gae_lambda: float = Field(0.95, ge=0, le=1, description="GAE's lambda.")
    entropy: float = Field(0.02, ge=0, description="The entropy bonus that goes with GAE.")
    dispatch_reward: Literal["dense", "sparse"] = Field(
        "dense",
        description="Learn from what a load is worth, or only from +1, 0 or -1 against --baseline.",
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds every random draw.")

    @model_validator(mode="after")
    def _sparse_has_a_horizon(self) -> Self:
        if self.dispatch_reward == "sparse" and self.advantage == "gae":
            raise ValueError(
                "--dispatch-reward sparse needs --advantage all-actions, for its horizon"
            )
        return self
