"""The learning half of the engine: closes windows, learns each batch once, and drops it."""

from dataclasses import replace
from typing import NamedTuple

from agent.batch import TASKS, Batch, Task, join
from agent.checkpoint import Checkpoint, Policy
from streams.outputs import Update, rfc3339
from streams.settings import Service
from streams.transitions import Entry
from streams.windows import Windows


class Lesson(NamedTuple):
    update: Update
    policy: Policy


class Learner:
    """With learning off, windows still close and their batches are dropped."""

    def __init__(self, service: Service, checkpoint: Checkpoint, partitions: int) -> None:
        self._service = service
        self.windows = Windows(service.window_s, partitions)
        self.checkpoint = replace(
            checkpoint, versions=dict(checkpoint.versions), states=dict(checkpoint.states)
        )
        self._optimisers = {}
        if service.learn:
            # torch takes seconds to import, and only learning needs it.
            import torch

            from agent.ppo import Ppo

            # These networks are too small to gain from threads, and one thread repeats exactly.
            torch.set_num_threads(1)
            for task in TASKS:
                self._optimisers[task] = optimiser = Ppo(task, service.tiers, service)
                optimiser.load(checkpoint.states[task])
                self.checkpoint.states[task] = checkpoint.states[task] | optimiser.state

    def receive(self, offset: int, entry: Entry) -> list[Lesson]:
        """Take the next entry of the log, and learn from each window that it closes."""
        lessons = []
        for window, parts in self.windows.receive(offset, entry):
            for task in self._optimisers:
                batches = [
                    part.batch
                    for part in parts
                    if part.task == task
                    and (task == "dispatch" or part.tiers == self._service.tiers)
                ]
                if batches:
                    lessons.append(self._learn(task, window, join(batches)))
        return lessons

    def _learn(self, task: Task, window: int, batch: Batch) -> Lesson:
        statistics = self._optimisers[task].update(batch)
        versions = self.checkpoint.versions
        if statistics.epochs:
            versions[task] = max(versions.values()) + 1
        update: Update = {
            "task": task,
            "window_start": rfc3339(window),
            "transitions": len(batch.reward),
            "epochs": statistics.epochs,
            "policy_version": versions[task],
            "mean_reward": float(batch.reward.mean()),
            "value_loss": statistics.value_loss,
            "entropy": statistics.entropy,
            "kl": statistics.kl,
            "clip_fraction": statistics.clip_fraction,
        }
        return Lesson(update, self.checkpoint.policy(task))
