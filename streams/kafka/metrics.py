"""What a worker counts. No label holds a user's text, so the number of series is bounded."""

from prometheus_client import CollectorRegistry, Counter, Gauge

from agent.batch import TASKS
from streams.outputs import Output, Update


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._events = self._counter("events", "Records read from the events topic.")
        self._decisions = self._counter("decisions", "Prices and selections made.", "task")
        self._dead_letters = self._counter("dead_letters", "Records refused.")
        self._skipped = self._counter("skipped", "Events that changed nothing.", "cause")
        self._missing = self._counter("missing_outcomes", "Prices left unjoined.", "surcharge")
        self._updates = self._counter("updates", "Windows learned from.", "task")
        self._dropped = self._counter("dropped_updates", "Updates undone as non-finite.", "task")
        self.split_zones = self._counter("split_zones", "Zones found on two partitions.")
        self.policy_version = self._gauge("policy_version", "The version that decides.", "task")
        self.lag = self._gauge("lag", "Records not yet read on this worker's partitions.")
        for counter in (self._decisions, self._updates, self._dropped):
            for task in TASKS:
                counter.labels(task)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="zonetide", registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, namespace="zonetide", registry=self.registry)

    def acted(self, events: int, output: Output) -> None:
        if not (events or output.refused):
            return
        self._events.inc(events)
        self._decisions.labels("surcharge").inc(len(output.surcharges))
        self._decisions.labels("dispatch").inc(len(output.dispatches))
        self._dead_letters.inc(len(output.refused))
        for cause, count in output.skipped.items():
            self._skipped.labels(cause).inc(count)
        for surcharge, count in output.missing.items():
            self._missing.labels(f"{surcharge:g}").inc(count)

    def learned(self, update: Update) -> None:
        (self._updates if update["epochs"] else self._dropped).labels(update["task"]).inc()
