"""One actor and the learner, wired together in memory as Kafka wires them in a worker."""

from collections.abc import Iterable
from itertools import count

from agent.batch import TASKS
from agent.checkpoint import Checkpoint
from agent.settings import Algorithm
from streams.actor import Actor
from streams.answers import Output
from streams.events import Event
from streams.learner import Learner
from streams.outputs import Update
from streams.settings import Service


class Engine:
    def __init__(
        self,
        service: Service,
        checkpoint: Checkpoint,
        algorithm: Algorithm = "ppo",
    ) -> None:
        self.actor = Actor(service, 0)
        self.learner = Learner(service, checkpoint, 1, algorithm)
        self.policies = {task: checkpoint.policy(task) for task in TASKS}
        self._offsets = count()

    def process(self, events: Iterable[Event], now: float) -> tuple[Output, list[Update]]:
        """Answer the events, then learn from the windows that they close."""
        output = self.actor.process(enumerate(events), self.policies, now)
        updates = []
        for entry in output.entries:
            for update, policy in self.learner.receive(next(self._offsets), entry):
                self.policies[policy.task] = policy
                updates.append(update)
        return output, updates
