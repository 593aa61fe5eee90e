"""Seeded events, and what must come of them. It shares no code with the product."""

import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import orjson
from confluent_kafka import Producer

START = datetime(2025, 1, 6, tzinfo=UTC)
TRUCK_EVERY = 8


def spell(window, seconds=0):
    return (START + timedelta(seconds=900 * window + seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


class Traffic:
    def __init__(self, service, zones, seed):
        self.service, self.rng = service, random.Random(seed)
        self.zones = [f"zone-{number}" for number in range(zones)]
        self.producer = Producer(
            {
                "bootstrap.servers": service.broker,
                "enable.idempotence": True,
                "queue.buffering.max.messages": 2_000_000,
                "message.timeout.ms": 0,
                "log_level": 0,
            }
        )
        self.window = self.events = 0
        self.trucks, self.packages = set(), set()
        # By task and window: how many transitions, and for prices, their total reward.
        self.transitions, self.rewards = Counter(), defaultdict(float)
        self._recent = []

    def send(self, windows):
        for _ in range(windows):
            events = [event for zone in self.zones for event in self._of(zone)]
            # One in twenty comes again, from this window or the one before.
            repeats = self.rng.sample(self._recent + events, len(events) // 20)
            for event in events + repeats:
                self._produce(event, key=event["zone_id"])
            self._recent, self.window = events, self.window + 1
            for partition in range(self.service.partitions):
                self._produce(
                    {"type": "tick", "timestamp": spell(self.window)}, partition=partition
                )
            self.producer.poll(0)

    def _produce(self, event, **where):
        self.producer.produce(f"{self.service.prefix}.events", orjson.dumps(event), **where)
        self.events += 1

    def _of(self, zone):
        rng, window = self.rng, self.window

        def event(kind, seconds, **fields):
            return {"type": kind, "timestamp": spell(window, seconds), "zone_id": zone, **fields}

        yield event(
            "slot",
            0,
            pending_orders=rng.randrange(60),
            online_riders=rng.randrange(40),
            rain_mm=0,
            is_peak=False,
        )
        if window:
            revenue = rng.randrange(1000)
            yield event("outcome", 300, slot=spell(window - 1), gross_revenue=revenue, rider_cost=0)
            self.transitions["surcharge", spell(window)] += 1
            self.rewards[spell(window)] += revenue
        if rng.random() < 0.35:
            self.packages.add((zone, f"P{window}"))
            deadline = spell(window + rng.randrange(1, 5 * TRUCK_EVERY))
            yield event(
                "package",
                400,
                package_id=f"P{window}",
                priority=rng.randint(1, 10),
                deadline=deadline,
                distance_km=5,
            )
        if window % TRUCK_EVERY == TRUCK_EVERY - 1:
            self.trucks.add((zone, f"T{window}"))
            yield event(
                "truck",
                600,
                truck_id=f"T{window}",
                capacity=2,
                next_departure=spell(window + TRUCK_EVERY, 600),
            )
            if window >= TRUCK_EVERY:
                self.transitions["dispatch", spell(window)] += 1

    def finish(self):
        """End on a truck, after which every package is accounted for."""
        self.send(-self.window % TRUCK_EVERY)
        assert self.producer.flush(300) == 0

    def faults(self):
        """Judge the output topics. Return each kind of fault that they show, with its count."""
        prices, loads, updates, letters = map(
            self.service.read, ("surcharges", "dispatches", "updates", "dead-letters")
        )
        slots = {(zone, start) for start in map(spell, range(self.window)) for zone in self.zones}
        gone = [
            (load["zone_id"], name)
            for load in loads
            for name in load["package_ids"] + load["expired_ids"]
        ]
        waiting = sum({load["zone_id"]: load["waiting"] for load in loads}.values())
        found = {
            **_tally("prices", [(p["zone_id"], p["valid_from"]) for p in prices], slots),
            **_tally(
                "selections", [(load["zone_id"], load["truck_id"]) for load in loads], self.trucks
            ),
            **_tally(
                "updates", [(u["task"], u["window_start"]) for u in updates], set(self.transitions)
            ),
            "packages doubled": len(gone) - len(set(gone)),
            "packages unaccounted for": abs(
                len(self.packages) - len(set(gone) & self.packages) - waiting
            ),
            "batches of the wrong size": sum(
                u["transitions"] != self.transitions[u["task"], u["window_start"]] for u in updates
            ),
            "batches of the wrong content": sum(
                abs(u["mean_reward"] * u["transitions"] - self.rewards[u["window_start"]]) > 0.01
                for u in updates
                if u["task"] == "surcharge"
            ),
            "versions out of step": sum(
                u["policy_version"] != number for number, u in enumerate(updates, 1)
            ),
            "dead letters": len(letters),
        }
        self.judged = f"{len(prices):,} prices, {len(loads):,} selections, {len(updates):,} updates"
        return {fault: count for fault, count in found.items() if count}


def _tally(name, found, expected):
    return {
        f"{name} lost": len(expected - set(found)),
        f"{name} doubled": len(found) - len(set(found)),
        f"{name} unasked for": len(set(found) - expected),
    }
