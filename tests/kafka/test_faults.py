"""What goes wrong around a worker, on real Kafka."""

import time

import orjson
import polars as pl
import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions

from tests.chaos.cluster import Cluster
from tests.chaos.storm import ready
from tests.helpers import package, slot, truck
from tests.running import Deployment, eventually, get, zonetide
from zonetide.files import read_checkpoint


def test_a_zone_on_two_partitions_is_reported_once(service):
    worker = service.worker("--no-learn")
    producer = Producer({"bootstrap.servers": service.broker})
    for partition, event in ((0, package(0, "P")), (1, truck(1)), (2, slot(0)), (1, truck(2))):
        producer.produce(f"{service.prefix}.events", orjson.dumps(event), partition=partition)
    producer.flush(30)
    service.read("dispatches", 2)
    (letter,) = service.read("dead-letters", 1)
    assert letter["key"] == "Z"
    assert "partitions 0 and 1" in letter["reason"] or "partitions 1 and 0" in letter["reason"]
    assert "is split" in worker.log.read_text()


def test_when_the_broker_refuses_one_record_nothing_of_its_transaction_shows(service):
    worker = service.worker("--no-learn")
    service.configure("dispatches", {"max.message.bytes": "100"})
    time.sleep(1)
    service.send(package(0, "P"), truck(1))
    assert worker.wait(30) == 1
    assert "Kafka refuses" in worker.log.read_text().splitlines()[-1]

    service.configure("dispatches", {"max.message.bytes": "4194304"})
    service.worker("--no-learn")
    assert [d["package_ids"] for d in service.read("dispatches", 1)] == [["P"]]


@pytest.mark.parametrize(
    ("topic", "key", "value", "words"),
    [
        ("state", b'["progress"]', b"[2,{}]", "upgrade zonetide"),
        ("state", b'["prices","Z"]', b"[1,[", "is damaged"),
        ("learner-state", b"model", b"not a checkpoint", "is damaged"),
    ],
)
def test_damaged_or_newer_state_stops_the_worker(service, topic, key, value, words):
    producer = Producer({"bootstrap.servers": service.broker})
    producer.produce(f"{service.prefix}.{topic}", value, key=key, partition=0)
    producer.flush(30)
    said = zonetide("worker", *service.options, "--web-port", 0, "--no-learn", status=2).stderr
    assert f"{service.prefix}.{topic}[0]" in said
    assert words in said
    assert service.read("surcharges") == []


def test_fifty_thousand_waiting_packages_survive_a_restart(service):
    worker = service.worker("--no-learn")
    service.send(
        *(package(0, f"P{n}", priority=1 + n % 10) for n in range(50_000)), truck(1, capacity=5000)
    )
    service.read("dispatches", 1)
    worker.terminate()
    worker.wait(20)
    service.worker("--no-learn")
    service.send(truck(2, capacity=5000))
    first, second = service.read("dispatches", 2)
    assert (second["waiting"], len({*first["package_ids"], *second["package_ids"]})) == (
        40_000,
        10_000,
    )
    assert (
        max(len(message.value()) for message in service.messages("state") if message.value())
        < 100_000
    )


def test_events_that_were_deleted_unread_are_reported(service):
    service.send(*(slot(15 * n) for n in range(5)))
    (place,) = {message.partition() for message in service.messages("events")}
    admin = AdminClient({"bootstrap.servers": service.broker})
    for deletion in admin.delete_records(
        [TopicPartition(f"{service.prefix}.events", place, 3)]
    ).values():
        deletion.result(30)
    service.worker("--no-learn")
    assert len(service.read("surcharges", 2)) == 2
    (letter,) = service.read("dead-letters", 1)
    assert (letter["offset"], letter["partition"]) == (0, place)
    assert "deleted 3 records" in letter["reason"]


def test_added_partitions_stop_the_worker_and_what_it_held_can_be_exported(service, tmp_path):
    worker = service.worker("--no-learn")
    service.send(package(0, "P"), slot(0))
    service.read("surcharges", 1)
    admin = AdminClient({"bootstrap.servers": service.broker})
    for growth in admin.create_partitions([NewPartitions(f"{service.prefix}.events", 6)]).values():
        growth.result(30)
    assert worker.wait(20) == 2
    assert "has 6 partitions and needs 4" in worker.log.read_text()
    zonetide("export", *service.options, "--out", tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out" / "packages.parquet")["fate"].to_list() == ["waiting"]
    assert read_checkpoint(tmp_path / "out" / "policy.safetensors").tiers == (0, 2, 4, 6)


def test_in_a_broker_outage_a_worker_is_healthy_but_not_ready_and_then_goes_on(tmp_path):
    with Cluster(tmp_path, 1) as cluster:
        cluster.start()
        with Deployment(cluster.address, tmp_path, 1) as service:
            worker = service.worker("--no-learn", "--stuck-after-s", 6)
            cluster.crash(1)
            eventually(lambda: not ready(worker), 15)
            time.sleep(7)
            assert get(worker, "/healthz") == "ok\n"
            cluster.start()
            service.send(slot(0))
            assert len(service.read("surcharges", 1)) == 1
            eventually(lambda: ready(worker))
