"""The job on Quix Streams, exactly once: a stateful `apply`, with its changelog."""

import sys
from typing import Any

from quixstreams import Application, State

from benchmarks.peers import job


def _answer(event: dict[str, Any], state: State) -> dict[str, Any] | None:
    kind = event["type"]
    if kind == "package":
        return job.arrive(state, event)
    if kind == "truck":
        return job.load(state, event)
    zone = state.get("zone") or job.new_zone()
    price = job.price(zone, event) if kind == "slot" else job.settle(zone, event)
    state.set("zone", zone)
    return price


def main(broker: str, prefix: str, data: str, interval: str) -> None:
    """An interval of zero commits after every event."""
    interval_s = float(interval)
    hurried = interval_s < 0.1
    app = Application(
        broker,
        consumer_group=prefix,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=interval_s or 5,
        commit_every=0 if interval_s else 1,
        # It looks at the interval only between two polls.
        consumer_poll_timeout=min(0.1, interval_s or 0.1),
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
        producer_extra_config={"linger.ms": 0, "retry.backoff.ms": 2} if hurried else {},
        state_dir=f"{data}/state",
        loglevel="WARNING",
    )
    prices, loads = (app.topic(f"{prefix}.{name}") for name in ("surcharges", "dispatches"))
    events = app.dataframe(app.topic(f"{prefix}.events"))
    answers = events.filter(lambda event: event["type"] != "tick").apply(_answer, stateful=True)
    answers.filter(bool).to_topic(lambda answer, *_: prices if "surcharge" in answer else loads)
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
