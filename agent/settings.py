"""What a learner can be told."""

from pydantic import BaseModel, ConfigDict, Field


class Options(BaseModel):
    """A group of options: frozen, finite, and with no unknown names."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Learning(Options):
    """How a closed window's batch is learned from."""

    epochs: int = Field(4, ge=1, le=100, description="K: passes over a batch before it is dropped.")
    clip: float = Field(0.2, gt=0, lt=1, description="PPO's bound on the probability ratio.")
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds every random draw.")
