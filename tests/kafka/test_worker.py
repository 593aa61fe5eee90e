import base64
import re
import signal
import subprocess
import sys
import urllib.error

import orjson
import psutil
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from agent.checkpoint import Checkpoint
from tests.helpers import ROOT, outcome, package, slot, tick, truck
from tests.running import Deployment, eventually, get, zonetide


def test_the_readmes_client_gets_a_price_and_a_selection(broker, tmp_path):
    (example,) = re.findall(
        r"```python\n(.*?confluent_kafka.*?)```", (ROOT / "README.md").read_text(), re.S
    )[:1]
    with Deployment(broker, tmp_path, prefix="zonetide") as service:
        worker = service.worker()
        program = [sys.executable, "-c", example.replace("127.0.0.1:9092", broker)]
        said = subprocess.run(
            program, capture_output=True, text=True, timeout=60, check=True
        ).stdout
        assert "'surcharge': 6.0" in said
        assert "'package_ids': ['P17']" in said
        assert (get(worker, "/healthz"), get(worker, "/readyz")) == ("ok\n", "ready\n")
        assert "zonetide_events_total 4.0" in get(worker, "/metrics")
        for path in ("/table/", "/router/"):
            with pytest.raises(urllib.error.HTTPError, match="404"):
                get(worker, path)


def test_bad_records_become_dead_letters_and_aborted_ones_are_never_seen(service):
    service.worker("--no-learn")
    aborting = Producer({"bootstrap.servers": service.broker, "transactional.id": "aborting"})
    aborting.init_transactions(30)
    aborting.begin_transaction()
    aborting.produce(f"{service.prefix}.events", orjson.dumps(slot(-15)), key="Z")
    aborting.flush(30)
    aborting.abort_transaction(30)
    bad = [
        b"not json",
        b"",
        None,
        b"[]",
        b'{"type":"?"}',
        b"\xff\x00",
        orjson.dumps(slot(0, zone="z" * 900_000)),
    ]
    service.send(*bad, slot(0, orders=-1), outcome(0, -60), slot(0))
    assert [price["valid_from"] for price in service.read("surcharges", 1)] == [
        "2025-03-03T18:00:00Z"
    ]
    letters = service.read("dead-letters", 9)
    fields = [letter["reason"].split(":")[0] for letter in letters]
    assert fields == ["record"] * 4 + ["type", "record", "record", "pending_orders", "slot"]
    assert [letter["raw"] for letter in letters[:3]] == ["not json", "", None]
    assert base64.b64decode(letters[5]["raw_base64"]) == b"\xff\x00"
    assert [letter["offset"] for letter in letters] == list(range(2, 11))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=["SIGTERM", "SIGKILL"])
def test_a_restart_keeps_the_policy_the_backlog_the_joins_and_the_open_window(service, stop):
    worker = service.worker()
    service.send(slot(0, "A"), outcome(10, 0, "A"), tick(15))
    service.read("updates", 1)
    service.send(
        slot(15, "A"), slot(15, "B"), outcome(20, 15, "A"), package(20, "P"), slot(15, "Z")
    )
    service.read("surcharges", 4)
    (learner,) = psutil.Process(worker.pid).children()
    worker.send_signal(stop)
    assert worker.wait(20) == (0 if stop == signal.SIGTERM else -stop)
    eventually(lambda: not learner.is_running() or learner.status() == psutil.STATUS_ZOMBIE)

    service.worker()
    service.send(slot(15, "A"), outcome(25, 15, "B"), truck(26), slot(15, "C"))
    assert [d["package_ids"] for d in service.read("dispatches", 1)] == [["P"]]
    prices = service.read("surcharges", 5)
    assert [p["policy_version"] for p in prices if p["zone_id"] == "C"] == [1]
    service.send(tick(30))
    updates = service.read("updates", 2)
    assert [(u["window_start"][11:16], u["transitions"], u["policy_version"]) for u in updates] == [
        ("18:00", 1, 1),
        ("18:15", 2, 2),
    ]
    assert len(service.read("surcharges")) == 5


def test_other_tiers_need_a_policy_that_fits_and_keep_the_backlog(service, tmp_path):
    other = ["--tiers", "0,1,3", "--web-port", "0", "--no-learn"]
    advice = "zonetide train --tiers 0,1,3 --window-minutes 15"
    assert advice in zonetide("worker", *service.options, *other, status=2).stderr
    first = service.worker("--no-learn")
    service.send(package(0, "P"), slot(0))
    service.read("surcharges", 1)
    first.terminate()
    first.wait(20)
    assert "the published policy" in zonetide("worker", *service.options, *other, status=2).stderr

    (tmp_path / "policy").write_bytes(Checkpoint.cold((0.0, 1.0, 3.0), 15, 0).to_bytes())
    service.worker("--tiers", "0,1,3", "--no-learn", "--policy", tmp_path / "policy")
    service.send(slot(0), outcome(10, 0), slot(15), truck(20))
    assert [len(price["probabilities"]) for price in service.read("surcharges", 2)] == [4, 3]
    assert service.read("dispatches", 1)[0]["package_ids"] == ["P"]


def test_the_groups_offsets_show_that_nothing_lags(service):
    service.worker("--no-learn")
    service.send(*(slot(0, f"Z{n}") for n in range(40)))
    group = Consumer({"bootstrap.servers": service.broker, "group.id": service.prefix})
    partitions = [TopicPartition(f"{service.prefix}.events", n) for n in range(4)]
    assert eventually(lambda: sum(p.offset for p in group.committed(partitions, 10)) == 40)


def test_topics_are_checked_and_safe_to_create_again(service):
    assert "0 topics created" in zonetide("topics", *service.options).stdout
    assert (
        "has 4 partitions"
        in zonetide("topics", *service.options, "--partitions", 2, status=2).stderr
    )
    missing = zonetide(
        "worker", "--broker", service.broker, "--prefix", "absent", "--web-port", 0, status=2
    )
    assert f"zonetide topics --broker {service.broker} --prefix absent" in missing.stderr
