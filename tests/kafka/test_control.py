"""The operator's commands, against running workers."""

import json
import random
import signal
from functools import cache

import polars as pl
from jsonschema import Draft202012Validator

from agent.checkpoint import Checkpoint, Policy
from streams.actor import Actor
from streams.evidence import cases, explain, export
from streams.settings import Service
from tests.browser import rendered
from tests.chaos.storm import learns, ready
from tests.chaos.traffic import Traffic
from tests.helpers import NOW, outcome, package, policies, slot, status, tick, truck, warm
from tests.running import eventually, get, zonetide
from zonetide import loop

SURGE = {"orders": 60, "riders": 20}


def control(service, *arguments, status=0):
    return zonetide("control", *arguments, *service.options, status=status)


def test_a_cap_binds_on_every_worker_without_the_learner_and_after_a_crash(service):
    workers = [service.worker("--no-learn", wait=False) for _ in range(2)]
    eventually(lambda: all(map(ready, workers)) and sum(map(learns, workers)) == 1)
    zones = [f"Z{n}" for n in range(40)]
    service.send(*(slot(0, zone, **SURGE) for zone in zones))
    first = {
        price["decision_id"] for price in service.read("surcharges", 40) if price["surcharge"] > 2
    }
    assert len(first) == 40

    # This one owns the learner, and wakes knowing nothing of the cap.
    sleeper = max(workers, key=learns)
    sleeper.send_signal(signal.SIGSTOP)
    control(service, "cap", "--max", 2, "--author", "Ada", "--reason", "flood")
    service.send(*(slot(-15, zone, **SURGE) for zone in zones))
    sleeper.send_signal(signal.SIGCONT)
    prices = service.read("surcharges", 120)
    assert {price.get("supersedes") for price in prices} == first | {None}

    for worker in workers:
        worker.kill()
    service.worker("--no-learn")
    service.send(*(slot(15, zone, **SURGE) for zone in zones))
    later = [
        price for price in service.read("surcharges", 160) if price["decision_id"] not in first
    ]
    assert (len(later), max(price["surcharge"] for price in later)) == (120, 2)
    (standing,) = json.loads(control(service, "status", "--json").stdout)["active"]
    assert (standing["kind"], standing["author"], standing["reason"]) == ("cap", "Ada", "flood")


def test_slips_of_the_hand_are_caught(service, tmp_path):
    service.worker("--no-learn")
    service.send(slot(0, **SURGE), outcome(5, 0, revenue=9))
    service.read("surcharges", 1)
    assert (
        "2 times"
        in control(service, "cap", "--max", 0, "--zone", "A", "--zone", "Z", status=2).stderr
    )
    assert "above the highest tier" in control(service, "fix", "--price", 400, status=2).stderr
    assert "Check its spelling" in control(service, "cap", "--max", 0, "--zone", "z").stdout
    assert "WARNING" not in control(service, "cap", "--max", 0, "--zone", "Z").stdout
    assert "only by name" in control(service, "undo", status=2).stderr
    service.read("surcharges", 2)
    zonetide("export", *service.options, "--out", tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out" / "prices.parquet")["reward"].to_list() == [None, 9]


def test_after_a_rollback_decisions_are_those_of_that_version(service, tmp_path):
    (tmp_path / "cold").write_bytes(Checkpoint.cold(Service().tiers, 15, 0).to_bytes())
    service.worker("--policy", tmp_path / "cold")
    traffic = Traffic(service, 30, 0)
    traffic.send(30)
    traffic.producer.flush(30)
    service.read("updates", 31)
    assert "no policy has it" in control(service, "rollback", "--version", 999, status=2).stderr
    control(service, "rollback", "--version", 3)

    asked = [slot(0, f"new{n}", orders=n) for n in range(60)]
    service.send(*asked)
    (stored,) = [m.value() for m in service.messages("policy-history") if m.key() == b"surcharge/3"]
    then = policies(warm()) | {"surcharge": Policy.from_bytes(stored)}
    expected = Actor(Service(), 0).process(enumerate(asked), then, NOW).surcharges
    made = [
        price for price in service.read("surcharges", 960) if price["zone_id"].startswith("new")
    ]
    assert sorted(made, key=lambda price: int(price["zone_id"][3:])) == expected
    assert "version 3 decides" in control(service, "status").stdout
    control(service, "undo")
    assert "version 3 decides" not in control(service, "status").stdout


def test_every_kind_of_decision_recomputes_from_kafka_and_from_an_export(
    service, tmp_path, monkeypatch
):
    options = ["--max-step", 2, "--urgent-priority", 9, "--explore", 0.2]
    worker, traffic = service.worker(*options), Traffic(service, 25, 0)
    for step in (
        ["holdout", "--share", 0.3],
        ["cap", "--max", 2],
        ["undo", "--kind", "cap"],
        ["fallback"],
        ["undo"],
    ):
        traffic.send(8)
        traffic.producer.flush(30)
        service.read("dispatches", len(traffic.trucks))
        control(service, *step)
        if step[0] == "cap":
            worker.terminate()
            worker.wait(30)
            worker = service.worker("--seed", 5)
    made = service.read("surcharges") + service.read("dispatches")
    assert len({decision["policy_version"] for decision in made}) > 4
    assert {d.get("cause") or d["source"] for d in made} >= {"policy", "holdout", "control"}

    zonetide("export", *service.options, "--out", folder := tmp_path / "decisions")
    table = cache(lambda name: export.scan(folder, name).collect().lazy())
    assert len(pl.read_parquet(folder / "prices.parquet")) + len(traffic.trucks) == len(made)
    for decision in made:
        account = explain.account(export.case(table, decision["decision_id"]))
        assert account["recomputed"], account
        assert all(
            account[key] == decision[key] for key in {"surcharge", "package_ids"} & decision.keys()
        )
    for decision in [*random.Random(0).sample(made, 3), made[-1]]:
        live = explain.account(
            loop.run(cases.from_kafka(service.connection, decision["decision_id"]))
        )
        assert live == explain.account(export.case(table, decision["decision_id"]))

    monkeypatch.setattr(export, "_PART_ROWS", 37)
    loop.run(export.write_tables(service.connection, tmp_path, (None, None)))
    for name in ("prices", "trucks", "packages"):
        assert export.scan(tmp_path, name).collect().equals(table(name).collect())

    logs = ["--slots", folder / "prices.parquet", "--packages", folder / "packages.parquet"]
    zonetide("profile", *logs, "--json")
    schemas = json.loads(zonetide("schema").stdout)
    for topic in ("events", "surcharges", "dispatches", "updates", "controls"):
        validator = Draft202012Validator(schemas[topic])
        for record in service.read(topic)[::7]:
            validator.validate(record)
        assert not validator.is_valid({"type": "slot"})


def test_explain_says_what_removed_each_tier_and_why_each_package_was_left(service):
    service.worker("--no-learn", "--cap", 4, "--floor", 2)
    service.send(
        slot(0, **SURGE),
        outcome(20, 0, revenue=77),
        *(
            package(0, name, priority=p, due=due)
            for name, p, due in [("a", 9, 99), ("b", 1, 99), ("c", 1, 9999), ("d", 9, 99)]
        ),
        status(1, "d", "cancelled"),
        truck(2, capacity=1),
    )
    (price,), (load,) = service.read("surcharges", 1), service.read("dispatches", 1)
    account = json.loads(
        zonetide("explain", price["decision_id"], "--json", *service.options).stdout
    )
    assert (account["surcharge"], account["outcome"]["reward"]) == (price["surcharge"], 77)
    assert [choice["removed_by"] for choice in account["choices"]] == ["floor", None, None, "cap"]
    lines = zonetide("explain", load["decision_id"], *service.options).stdout.splitlines()
    assert "misses its deadline" in lines[-2]
    assert "later trucks it can take: 6" in lines[-1]
    unknown = price["decision_id"].replace("T18", "T19")
    assert "holds no decision" in zonetide("explain", unknown, *service.options, status=2).stderr


def test_the_status_page_shows_markup_as_text(service, tmp_path):
    markup = '<img src=x onerror="document.title=1">'
    worker = service.worker("--max-lateness-min", 1)
    control(
        service, "cap", "--max", 4, "--zone", markup, "--reason", "</td><script>alert(1)</script>"
    )
    service.send(
        slot(0, markup, **SURGE),
        package(0, "P", markup),
        outcome(5, 0, markup, avg_delivery_min=50),
        tick(15),
        slot(15, markup, **SURGE),
    )
    service.read("surcharges", 2)
    eventually(lambda: "zonetide_kl{" in get(worker, "/metrics"))
    assert 'fallbacks_total{cause="lateness",task="surcharge"} 1.0' in get(worker, "/metrics")
    page = rendered(f"http://127.0.0.1:{worker.port}/?zone=%22", tmp_path)
    assert not {"img", "script"} & page.tags
    assert [markup, "4", "2025-03-03T18:15:00Z", "1"] in page.rows
    assert any(row[0] == f"cap 4 in zone {markup}" and "<script>" in row[3] for row in page.rows)
    assert {"svg", "polyline"} <= page.tags
