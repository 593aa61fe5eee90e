"""What a worker counts. No label holds a user's text, so the number of series is bounded."""

from collections import Counter as Tally
from collections.abc import Sequence
from itertools import chain
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from agent.batch import TASKS
from streams.answers import Output
from streams.controls import Cause
from streams.outputs import Update
from streams.transitions import Part

_LATENCY_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)


class Metrics:
    def __init__(self, tiers: Sequence[float]) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._tiers = {fee: f"{fee:g}" for fee in tiers}
        self._events = self._counter("events", "Records read from the events topic.")
        self._decisions = self._counter("decisions", "Prices and selections made.", "task")
        self._prices = self._counter("prices", "Prices made, by tier.", "surcharge")
        self._fallbacks = self._counter("fallbacks", "Decisions left to a rule.", "task", "cause")
        self._failures = self._counter("failures", "Times that a policy or a rule failed.")
        self._dead_letters = self._counter("dead_letters", "Records refused.")
        self._skipped = self._counter("skipped", "Events not applied or learned from.", "cause")
        self._missing = self._counter("missing_outcomes", "Prices left unjoined.", "surcharge")
        self._agreement = self._counter("shadow_outcomes", "Proposals by price charged.", "charged")
        self._transitions = self._counter("transitions", "Sent to the learner.", "task")
        self._updates = self._counter("updates", "Windows learned from.", "task")
        self._dropped = self._counter("dropped_updates", "Updates undone as non-finite.", "task")
        self.split_zones = self._counter("split_zones", "Zones found on two partitions.")
        self.latency = Histogram(
            "decision_latency_seconds",
            "From the Kafka timestamp of a chunk's first record to the commit of its answers.",
            namespace="zonetide",
            registry=self.registry,
            buckets=_LATENCY_BUCKETS,
        )
        # A series that starts at zero shows its first increase.
        for task in TASKS:
            for counter in (self._decisions, self._transitions, self._updates, self._dropped):
                counter.labels(task)
            for cause in get_args(Cause):
                self._fallbacks.labels(task, cause)
        for tier in (*self._tiers.values(), "other"):
            self._prices.labels(tier)
            self._missing.labels(tier)
        for charged in ("same", "other", "unknown"):
            self._agreement.labels(charged)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="zonetide", registry=self.registry)

    def acted(self, events: int, output: Output) -> None:
        self._events.inc(events)
        self._dead_letters.inc(len(output.refused))
        self._failures.inc(len(output.failures))
        causes = {
            "surcharge": Tally(chain.from_iterable(own.quotes.cause for own in output.priced)),
            "dispatch": Tally(load.get("cause") for load in output.dispatches),
        }
        for task, made in causes.items():
            for cause, count in made.items():
                self._decisions.labels(task).inc(count)
                if cause:
                    self._fallbacks.labels(task, cause).inc(count)
        prices = Tally(chain.from_iterable(own.quotes.surcharge for own in output.priced))
        for counter, counts in ((self._prices, prices), (self._missing, output.missing)):
            for fee, count in counts.items():
                counter.labels(self._tiers.get(fee, "other")).inc(count)
        for counter, named in (
            (self._skipped, output.skipped),
            (self._agreement, output.agreement),
        ):
            for name, count in named.items():
                counter.labels(name).inc(count)
        for entry in output.entries:
            if isinstance(entry, Part):
                self._transitions.labels(entry.task).inc(len(entry.batch.reward))

    def learned(self, update: Update) -> None:
        (self._updates if update["epochs"] else self._dropped).labels(update["task"]).inc()
