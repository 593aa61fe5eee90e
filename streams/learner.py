"""The learning half of the engine: closes windows, learns each batch once, and drops it."""

from dataclasses import replace
from typing import NamedTuple

from agent.batch import TASKS, Batch, Task, join
from agent.checkpoint import Checkpoint, Policy
from agent.settings import Algorithm
from streams.controls import Controls
from streams.outputs import Update, rfc3339
from streams.settings import Service
from streams.transitions import Entry
from streams.windows import Windows


class Lesson(NamedTuple):
    update: Update
    policy: Policy


class Learner:
    """With learning off or paused, windows still close and their batches are dropped."""

    def __init__(
        self, service: Service, start: Checkpoint, partitions: int, algorithm: Algorithm = "ppo"
    ) -> None:
        self._service, self._start = service, start
        self._versions = dict(start.versions)
        self._policies = {task: start.policy(task) for task in TASKS}
        self.windows = Windows(service.window_s, partitions)
        self.controls = Controls()
        self._learners = {}
        if service.learn:
            # torch takes seconds to import, and only learning needs it.
            from agent.learners.build import build

            for task in TASKS:
                self._learners[task] = build(algorithm, task, service.tiers, service)
                self._learners[task].load(start.states[task])

    @property
    def checkpoint(self) -> Checkpoint:
        """A view that the next update changes. A task that has not learned is as it started."""
        states = dict(self._start.states)
        for task, learner in self._learners.items():
            if self._versions[task] != self._start.versions[task]:
                states[task] = learner.state()
        return replace(self._start, versions=dict(self._versions), states=states)

    def receive(self, offset: int, entry: Entry) -> list[Lesson]:
        """Take the next entry of the log, and learn from each window that it closes."""
        lessons = []
        for window, parts in self.windows.receive(offset, entry):
            for task in self._learners:
                batches = [
                    part.batch
                    for part in parts
                    if part.task == task
                    and (task == "dispatch" or part.tiers == self._service.tiers)
                ]
                if batches and not self.controls.paused(task):
                    lessons.append(self._learn(task, window, join(batches)))
        return lessons

    def _learn(self, task: Task, window: int, batch: Batch) -> Lesson:
        latest = self._policies[task]
        if (earlier := self.controls.in_place_of(latest)) is not latest:
            self._learners[task].load(self.checkpoint.returned_to(earlier).states[task])
        statistics = self._learners[task].update(batch)
        versions = self._versions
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
        self._policies[task] = self.checkpoint.policy(task)
        return Lesson(update, self._policies[task])
