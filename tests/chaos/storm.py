"""Breaks workers and brokers under load, in a seeded order, and then judges the output topics.

`python -m tests.chaos.storm [--seed N] [--short] [--no-transactions]`
"""

import argparse
import random
import signal
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka import TopicPartition

from tests.chaos.cluster import Cluster
from tests.chaos.traffic import Traffic
from tests.running import COMMAND, Deployment, eventually, get

# Long enough for the group to drop a worker, and for another to take its place.
FROZEN_S = 10


def ready(worker):
    try:
        return bool(get(worker, "/readyz"))
    except OSError:
        return False


def learns(worker):
    said = [line for line in worker.log.read_text().splitlines() if '"ready: ' in line]
    return bool(said) and "learner" in said[-1]


class Storm:
    def __init__(self, cluster, service, seed, program):
        self.cluster, self.service, self.program = cluster, service, program
        self.rng, self.workers = random.Random(seed), []
        self.kills = self.learner_kills = self.exits = 0

    def scale(self, count):
        """Bring the workers to `count`, replacing any that ended, and wait until they serve."""
        while len(self.workers) > count:
            leaving = self.workers.pop()
            leaving.terminate()
            assert leaving.wait(60) == 0, leaving.log.read_text()

        def serving():
            for ended in [worker for worker in self.workers if worker.poll() is not None]:
                print("a worker exited:", ended.log.read_text().splitlines()[-1], flush=True)
                self.workers.remove(ended)
                self.exits += 1
            while len(self.workers) < count:
                self.workers.append(self.service.worker(wait=False, program=self.program))
            return all(map(ready, self.workers))

        eventually(serving, 180)
        time.sleep(self.rng.uniform(0.3, 1.5))

    def kill(self, count):
        """Kill some workers, each at its own moment. The learner's is first, half of the time."""
        self.rng.shuffle(self.workers)
        if self.rng.random() < 0.5:
            self.workers.sort(key=learns)
        for _ in range(count):
            victim = self.workers.pop()
            self.kills, self.learner_kills = self.kills + 1, self.learner_kills + learns(victim)
            victim.kill()
            time.sleep(self.rng.uniform(0, 0.5))
        self.scale(len(self.workers) + count)

    def freeze(self):
        sleeper = max(self.workers, key=learns)
        sleeper.send_signal(signal.SIGSTOP)
        time.sleep(FROZEN_S)
        sleeper.send_signal(signal.SIGCONT)
        time.sleep(2)
        self.scale(len(self.workers))

    def lose_leader(self):
        topic = f"{self.service.prefix}.transitions"
        with self.service.consumer() as consumer:
            self.cluster.crash(consumer.list_topics(topic, 30).topics[topic].partitions[0].leader)
        time.sleep(15)
        self.cluster.start()
        self.scale(len(self.workers))

    def crash_kafka(self):
        self.cluster.crash(*self.cluster.ports)
        self.cluster.start()
        self.scale(len(self.workers))


def compacted(service):
    """Has the cleaner removed the start of the state topic?"""
    topic = f"{service.prefix}.state"
    with service.consumer() as consumer:
        consumer.assign([TopicPartition(topic, 0, -2)])
        first = consumer.poll(10)
    return bool(first and not first.error() and first.offset() > 2)


def run(folder, seed=0, short=False, program=COMMAND):
    """Return the faults found, and a line that says what was done."""
    zones, least_windows, brokers = (200, 24, 1) if short else (1000, 400, 3)
    with Cluster(folder, brokers) as cluster:
        cluster.start()
        with Deployment(cluster.address, folder, partitions=6) as service:
            for topic in ("state", "learner-state", "policies"):
                service.configure(
                    topic, {"segment.ms": "3000", "min.cleanable.dirty.ratio": "0.01"}
                )
            storm, traffic = Storm(cluster, service, seed, program), Traffic(service, zones, seed)
            calm = threading.Event()

            def blow():
                while not calm.wait(0.25 if short else 1.2):
                    traffic.send(1)

            wind = threading.Thread(target=blow)
            wind.start()
            try:
                storm.scale(1)
                storm.scale(2 if short else 3)
                eventually(lambda: compacted(service), 120)
                faults = [storm.freeze, storm.crash_kafka, lambda: storm.kill(2)]
                if not short:
                    faults += [storm.freeze, storm.lose_leader, storm.lose_leader]
                    faults += [
                        lambda count=count: storm.kill(count)
                        for count in [1] * 3 + [2] * 6 + [3] * 11
                    ]
                storm.rng.shuffle(faults)
                for number, fault in enumerate(faults, 1):
                    fault()
                    print(f"fault {number} of {len(faults)}, {traffic.events:,} events", flush=True)
                storm.scale(1)
            finally:
                calm.set()
                wind.join()
            traffic.send(max(0, least_windows - traffic.window))
            traffic.finish()
            last = max(start for _, start in traffic.transitions)
            eventually(
                lambda: sum(u["window_start"] == last for u in service.read("updates")) >= 2, 300
            )
            found = traffic.faults()
    return found, (
        f"{traffic.events:,} events, {storm.kills} kills ({storm.learner_kills} of the learner),"
        f" {storm.exits} exits; judged {traffic.judged}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--no-transactions", action="store_true")
    given = parser.parse_args()
    program = (
        [sys.executable, "-m", "tests.chaos.untransacted"] if given.no_transactions else COMMAND
    )
    with TemporaryDirectory() as scratch:
        faults, account = run(Path(scratch), given.seed, given.short, program)
    print(account, faults or "no faults", sep="\n")
    sys.exit(bool(faults))
