"""The metrics that are read from a worker's state when it is scraped."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, get_args

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from agent.batch import TASKS
from streams.controls import Kind
from streams.kafka.shared import Shared

_OF_UPDATES = {
    "mean_reward": "The mean reward in the latest update's batch.",
    "kl": "How far the latest update moved the policy.",
    "entropy": "The policy's entropy after the latest update.",
    "clip_fraction": "The share of the latest update that was clipped.",
    "value_loss": "The critic's loss in the latest update.",
}


class Gauges(Collector):
    def __init__(self, shared: Shared, lag: Callable[[], int], ready: Callable[[], bool]) -> None:
        self._shared, self._lag, self._ready = shared, lag, ready

    def collect(self) -> Iterator[GaugeMetricFamily]:
        shared = self._shared
        yield GaugeMetricFamily("zonetide_lag", "Records unread on own partitions.", self._lag())
        yield GaugeMetricFamily("zonetide_ready", "1 while /readyz passes.", self._ready())
        yield _gauge("policy_version", "The version that decides.", shared.versions())
        ages = {task: shared.policies.age_s(task) for task in TASKS}
        yield _gauge("policy_age_seconds", "Since the latest policy was published.", ages)
        paused = {task: task in shared.paused() for task in TASKS}
        yield _gauge("learning_paused", "1 while learning is off, frozen or rolled back.", paused)
        latest: dict[str, Any] = {update["task"]: update for update in shared.policies.updates}
        for name, meaning in _OF_UPDATES.items():
            yield _gauge(name, meaning, {task: update[name] for task, update in latest.items()})
        active = Counter(control.kind for control in shared.orders.controls.active(time.time()))
        kinds = {kind: active[kind] for kind in get_args(Kind) if kind not in ("resume", "undo")}
        yield _gauge("controls", "Controls and configured bounds that stand.", kinds, "kind")


def _gauge(
    name: str, meaning: str, values: Mapping[Any, float], label: str = "task"
) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"zonetide_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
