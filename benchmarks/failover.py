"""How long a zone goes unanswered when a worker ends: `python -m benchmarks.failover`.

Three workers share 6 partitions. Every zone asks for a price ten times a second, and the figure is
the longest that any one of them waited, as an independent `read_committed` consumer saw it.
"""

import signal
import threading
import time
from contextlib import contextmanager
from itertools import count

import orjson
from confluent_kafka import Producer, TopicPartition

from tests.chaos.cluster import private_deployment
from tests.chaos.storm import learns, ready
from tests.chaos.traffic import spell
from tests.running import eventually

_ZONES = [f"zone-{number}" for number in range(60)]


class Load:
    def __init__(self, service):
        self._service, self._asked, self._longest = service, {}, 0.0
        self.prices = self.doubled = 0

    @contextmanager
    def running(self):
        calm = threading.Event()
        threads = [threading.Thread(target=job, args=[calm]) for job in (self._ask, self._hear)]
        for thread in threads:
            thread.start()
        try:
            yield self
        finally:
            calm.set()
            for thread in threads:
                thread.join()

    def longest_wait(self):
        """Since the last call, once all that was asked until now is answered."""
        waiting = set(self._asked)
        eventually(lambda: not waiting & set(self._asked))
        longest, self._longest = self._longest, 0.0
        return longest

    def _ask(self, calm):
        producer = Producer({"bootstrap.servers": self._service.broker, "enable.idempotence": True})
        conditions = {"pending_orders": 20, "online_riders": 15, "rain_mm": 0, "is_peak": False}
        for window in count():
            for zone in _ZONES:
                common = {"timestamp": spell(window), "zone_id": zone}
                events = [{"type": "slot"} | conditions]
                if window:
                    money = {"gross_revenue": 300 + window % 7, "rider_cost": 200}
                    events.append({"type": "outcome", "slot": spell(window - 1)} | money)
                self._asked[zone, spell(window)] = time.monotonic()
                for event in events:
                    producer.produce(
                        f"{self._service.prefix}.events", orjson.dumps(event | common), zone
                    )
            producer.flush(30)
            if calm.wait(0.1):
                return

    def _hear(self, calm):
        topic = f"{self._service.prefix}.surcharges"
        with self._service.consumer() as consumer:
            consumer.assign([TopicPartition(topic, n, -2) for n in range(self._service.partitions)])
            while not calm.is_set():
                for message in consumer.consume(1000, 0.02):
                    if not message.error():
                        price = orjson.loads(message.value())
                        asked = self._asked.pop((price["zone_id"], price["valid_from"]), None)
                        self.prices, self.doubled = self.prices + 1, self.doubled + (asked is None)
                        self._longest = max(self._longest, time.monotonic() - (asked or 1e12))


def settle(workers):
    eventually(lambda: all(map(ready, workers)))
    time.sleep(2)


def main():
    with private_deployment(6) as service:
        workers = [service.worker() for _ in range(3)]
        with Load(service).running() as load:
            for stop in (signal.SIGKILL, signal.SIGTERM):
                waits = []
                for turn in range(3):
                    settle(workers)
                    load.longest_wait()
                    # The learner's worker, then others.
                    victim = (min if turn else max)(workers, key=learns)
                    workers.remove(victim)
                    victim.send_signal(stop)
                    time.sleep(1)
                    waits.append(load.longest_wait())
                    workers.append(service.worker())
                print(f"{stop.name}:", *(f"{wait:.1f} s" for wait in waits), flush=True)
            settle(workers)
            load.longest_wait()
            for old in list(workers):
                workers.append(service.worker())
                workers.remove(old)
                old.terminate()
                old.wait(30)
            settle(workers)
            print(f"rolling restart: {load.longest_wait():.1f} s")
            print(f"{load.prices:,} prices, none lost, {load.doubled} doubled")


if __name__ == "__main__":
    main()
