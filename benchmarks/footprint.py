"""A worker's memory and restart time as its history grows: `python -m benchmarks.footprint CASE`.

`days` plays 14 and then 140 days of 32 zones. `backlog` has workers catch up on 10 million events.
`zones` serves 20,000 zones. Memory is the resident size of a worker and its learner's process.
"""

import argparse
import time

import orjson
import psutil
from confluent_kafka import TopicPartition

from tests.chaos.cluster import private_deployment
from tests.chaos.traffic import Traffic, spell


def megabytes(worker):
    process = psutil.Process(worker.pid)
    return [round(p.memory_info().rss / 2**20) for p in (process, *process.children())]


def follow(service, traffic, workers):
    """Yield the share of windows learned and the workers' memory, until all are learned."""
    last, reached = spell(traffic.window - 1), 0
    with service.consumer() as consumer:
        consumer.assign([TopicPartition(f"{service.prefix}.updates", 0, -2)])
        while True:
            for message in consumer.consume(10_000, 0.5):
                if (
                    not message.error()
                    and (update := orjson.loads(message.value()))["task"] == "surcharge"
                ):
                    reached += 1
                    if update["window_start"] == last:
                        yield 1.0, [megabytes(worker) for worker in workers]
                        return
            assert all(worker.poll() is None for worker in workers)
            yield reached / traffic.window, [megabytes(worker) for worker in workers]


def restarted(service, worker):
    worker.terminate()
    worker.wait(30)
    began = time.monotonic()
    return service.worker(), time.monotonic() - began


def days(service):
    traffic, worker = Traffic(service, 32, 0), service.worker()
    for day in (14, 140):
        traffic.send(96 * day - traffic.window)
        traffic.finish()
        *_, (_, (memory,)) = follow(service, traffic, [worker])
        # A live day lasts long enough for the broker's cleaner, which wakes every 15 seconds.
        time.sleep(20)
        worker, seconds = restarted(service, worker)
        print(
            f"day {day}: {traffic.events:,} events, {memory} MB; ready again in {seconds:.1f} s,"
            f" with {megabytes(worker)} MB",
            flush=True,
        )


def backlog(service):
    traffic = Traffic(service, 2000, 0)
    while traffic.events < 10_000_000:
        traffic.send(8)
    traffic.finish()
    began, peaks = time.monotonic(), {}
    workers = [service.worker(wait=False) for _ in range(2)]
    for share, memory in follow(service, traffic, workers):
        fifth = min(4, int(5 * share))
        peaks[fifth] = max(peaks.get(fifth, 0), *map(sum, memory))
    print(f"{traffic.events:,} events, two workers, {time.monotonic() - began:.0f} s")
    print("the larger worker's peak in each fifth, MB:", *peaks.values())


def zones(service):
    traffic, worker = Traffic(service, 20_000, 0), service.worker()
    traffic.send(24)
    traffic.finish()
    peak = max(sum(memory) for _, (memory,) in follow(service, traffic, [worker]))
    _, seconds = restarted(service, worker)
    print(f"{traffic.events:,} events, peak {peak} MB, ready again in {seconds:.1f} s")
    print(traffic.faults() or "no faults", "in", traffic.judged)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (days, backlog, zones)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    case = cases[parser.parse_args().case]
    with private_deployment(8) as deployment:
        case(deployment)
