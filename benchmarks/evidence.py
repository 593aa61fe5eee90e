"""`explain` at scale: `python -m benchmarks.evidence CASE`.

`recompute` samples 10,000 decisions from a run with crashes and learning, and makes each again.
`lookup` times the command among 10 million prices.
"""

import argparse
import random
import time
from functools import cache

import orjson
from confluent_kafka import Producer, TopicPartition

from streams.evidence import explain, export
from tests.chaos.cluster import private_deployment
from tests.chaos.traffic import Traffic, spell
from tests.running import zonetide


def recompute(service):
    traffic = Traffic(service, 100, 0)
    for options in ([], ["--max-step", 2], ["--urgent-priority", 8, "--explore", 0.1]):
        worker = service.worker(*options)
        for _ in range(5):
            traffic.send(8)
            traffic.producer.flush(30)
            service.read("dispatches", len(traffic.trucks))
        worker.kill()
    zonetide("export", *service.options, "--out", service.folder / "export")
    table = cache(lambda name: export.scan(service.folder / "export", name).collect().lazy())
    sample = random.Random(0).sample(
        service.read("surcharges") + service.read("dispatches"), 10_000
    )
    same = 0
    for made in sample:
        account = explain.account(export.case(table, made["decision_id"]))
        answer = "surcharge" if "surcharge" in made else "package_ids"
        same += bool(account["recomputed"]) and account[answer] == made[answer]
    trucks, versions = (
        sum("truck_id" in made for made in sample),
        {made["policy_version"] for made in sample},
    )
    print(f"{same:,} of {len(sample):,} recompute: {trucks:,} trucks, {len(versions)} versions")


def lookup(service, zones=2000, windows=5000):
    producer = Producer(
        {"bootstrap.servers": service.broker, "queue.buffering.max.messages": 10**6}
    )
    topic, keys = f"{service.prefix}.events", [f"zone-{number}" for number in range(zones)]
    service.worker("--no-learn")
    for window in range(windows):
        event = {"type": "slot", "timestamp": spell(window), "zone_id": "%s", "rain_mm": 0}
        counts = {"pending_orders": window % 50, "online_riders": 20, "is_peak": False}
        template = orjson.dumps(event | counts).decode()
        for key in keys:
            producer.produce(topic, template % key, key)
        if window % 100 == 99:
            producer.flush(60)

    with service.consumer() as consumer:
        places = [TopicPartition(f"{service.prefix}.surcharges", n) for n in range(8)]
        while (
            sum(ends := [consumer.get_watermark_offsets(at, 30)[1] for at in places])
            < zones * windows
        ):
            time.sleep(2)
        time.sleep(5)
        for share in (0.001, 0.3, 0.6, 0.99):
            at = random.Random(share).randrange(8)
            consumer.assign([TopicPartition(places[at].topic, at, int(share * ends[at]))])
            decision_id = orjson.loads(consumer.poll(30).value())["decision_id"]
            began = time.monotonic()
            zonetide("explain", decision_id, *service.options)
            print(f"{decision_id}: {time.monotonic() - began:.1f} s", flush=True)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (recompute, lookup)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    case = cases[parser.parse_args().case]
    with private_deployment(8) as deployment:
        case(deployment)
