"""What all the roles of one worker share."""

from agent.batch import TASKS, Task
from streams.kafka.convoy import Convoy
from streams.kafka.metrics import Metrics
from streams.kafka.orders import Orders
from streams.kafka.policies import Policies
from streams.kafka.settings import Connection, Serving
from streams.kafka.turns import Turns
from streams.overview import Recent
from streams.settings import Service


class Shared:
    def __init__(self, connection: Connection, service: Service, serving: Serving) -> None:
        self.connection, self.service, self.serving = connection, service, serving
        self.policies, self.orders = Policies(connection, service), Orders(connection, service)
        self.convoy, self.turns, self.recent = Convoy(), Turns(), Recent()
        self.metrics = Metrics(service.tiers)

    def versions(self) -> dict[Task, int]:
        """Of the policies that decide."""
        deciding = self.orders.controls.deciding(self.policies.latest)
        return {task: policy.version for task, policy in deciding.items()}

    def paused(self) -> list[Task]:
        controls = self.orders.controls
        return [task for task in TASKS if controls.paused(task) or not self.service.learn]
