"""Assembles each named learner from the shared actor, critics and steps."""

from collections.abc import Sequence

import torch

from agent.batch import Task
from agent.checkpoint import initial_weights
from agent.critics.advice import Critic
from agent.critics.packages import PackageCritic
from agent.critics.states import MeanReturn, StateCritic
from agent.critics.tiers import TierCritic
from agent.critics.twins import TwinCritic
from agent.learners import steps
from agent.learners.on_policy import OnPolicy
from agent.learners.protocol import Learner, Undoing
from agent.learners.sac import Sac
from agent.settings import Algorithm, Learning
from agent.trainable import Trainable

_STEPS = {"ppo": steps.ppo, "a2c": steps.gradient, "vpg": steps.gradient, "trpo": steps.trpo}


def build(algorithm: Algorithm, task: Task, tiers: Sequence[float], learning: Learning) -> Learner:
    # These networks are too small to gain from threads, and one thread repeats exactly.
    torch.set_num_threads(1)
    return Undoing(_assemble(algorithm, task, tiers, learning))


def _assemble(
    algorithm: Algorithm, task: Task, tiers: Sequence[float], learning: Learning
) -> Learner:
    actor = Trainable(initial_weights(task, len(tiers), learning.seed))
    if algorithm == "sac":
        values = (
            TwinCritic(len(tiers), learning) if task == "surcharge" else PackageCritic(learning)
        )
        return Sac(task, actor, values, learning)
    critic: Critic
    if algorithm == "vpg":
        critic = MeanReturn(learning)
    elif learning.advantage == "gae":
        critic = StateCritic(task, learning)
    else:
        critic = TierCritic(tiers) if task == "surcharge" else PackageCritic(learning)
    return OnPolicy(actor, critic, _STEPS[algorithm], learning)
