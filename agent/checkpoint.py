"""What is stored of a learner: a policy to act on, and a checkpoint to go on learning from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agent import dispatch, surcharge
from agent.arrays import Arrays, Floats, group, nest, pack, unpack
from agent.batch import TASKS, Task

_WEIGHTS = "actor.weights"
# As much as about 200 slots of a mid-sized zone, and 50 updates.
_PRIOR_EVIDENCE = 220.0
_PRIOR_AGE = 50


def initial_weights(task: Task, tiers: int, seed: int) -> NDArray[np.float32]:
    """Weights under which every choice is equally likely."""
    return (surcharge.network(tiers) if task == "surcharge" else dispatch.NETWORK).initial(seed)


@dataclass(frozen=True, eq=False)
class Policy:
    """One task's weights at one version, with the tiers and the window that they were made for."""

    task: Task
    version: int
    tiers: tuple[float, ...]
    window_minutes: int
    stored: NDArray[np.float32]

    @cached_property
    def weights(self) -> Floats:
        """Decisions are computed in float64."""
        return self.stored.astype(np.float64)

    def to_bytes(self) -> bytes:
        header = {
            "task": self.task,
            "version": self.version,
            "tiers": self.tiers,
            "window_minutes": self.window_minutes,
        }
        return pack("policy", header, {"weights": self.stored})

    @classmethod
    def from_bytes(cls, raw: bytes) -> "Policy":
        header, arrays = unpack("policy", raw)
        tiers = tuple(header["tiers"])
        return cls(
            header["task"], header["version"], tiers, header["window_minutes"], arrays["weights"]
        )


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Both tasks' whole state. Their versions come from one counter."""

    tiers: tuple[float, ...]
    window_minutes: int
    versions: dict[Task, int]
    states: dict[Task, Arrays]

    @classmethod
    def cold(cls, tiers: tuple[float, ...], window_minutes: int, seed: int) -> "Checkpoint":
        states: dict[Task, Arrays] = {
            task: {_WEIGHTS: initial_weights(task, len(tiers), seed)} for task in TASKS
        }
        return cls(tiers, window_minutes, dict.fromkeys(TASKS, 0), states)

    def policy(self, task: Task) -> Policy:
        weights = self.states[task][_WEIGHTS].copy()
        return Policy(task, self.versions[task], self.tiers, self.window_minutes, weights)

    def as_prior(self) -> "Checkpoint":
        """Keep what was learned, but hold it loosely: the live market is not the one trained on."""
        state = dict(self.states["surcharge"])
        if "evidence.gram" in state:
            kept = min(1, _PRIOR_EVIDENCE / max(state["evidence.gram"][:, 0, 0].sum(), 1))
            state |= {name: state[name] * kept for name in ("evidence.gram", "evidence.moment")}
            state["age"] = np.minimum(state["age"], _PRIOR_AGE)
        return replace(self, states=self.states | {"surcharge": state})

    def returned_to(self, policy: Policy) -> "Checkpoint":
        """Go on from an earlier policy's weights, and hold loosely what was learned since."""
        states = (self.as_prior() if policy.task == "surcharge" else self).states
        state = states[policy.task] | {_WEIGHTS: policy.stored, "actor.mean": 0 * policy.stored}
        return replace(self, states=states | {policy.task: state})

    def to_bytes(self) -> bytes:
        header = {
            "tiers": self.tiers,
            "window_minutes": self.window_minutes,
            "versions": self.versions,
        }
        return pack("checkpoint", header, nest({task: self.states[task] for task in TASKS}))

    @classmethod
    def from_bytes(cls, raw: bytes) -> "Checkpoint":
        header, arrays = unpack("checkpoint", raw)
        states = {task: group(arrays, task) for task in TASKS}
        return cls(tuple(header["tiers"]), header["window_minutes"], header["versions"], states)
