"""Events and policies for tests. Times are minutes after T0."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from agent.batch import TASKS
from agent.checkpoint import Checkpoint
from streams.settings import Service
from zonetide.files import load_checkpoint

ROOT = Path(__file__).parent.parent
T0 = datetime(2025, 3, 3, 18, tzinfo=UTC)
NOW = datetime(2026, 6, 1, tzinfo=UTC).timestamp()
DAY = 1440


def shared_log(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is public data that lies outside the repository, in ../shared/data")
    return path


def at(minutes):
    return T0 + timedelta(minutes=minutes)


def slot(minutes, zone="Z", orders=31, riders=19, **more):
    fields = {"pending_orders": orders, "online_riders": riders, "rain_mm": 0.0, "is_peak": False}
    return {"type": "slot", "timestamp": at(minutes), "zone_id": zone} | fields | more


def outcome(minutes, priced, zone="Z", revenue=100.0, **more):
    fields = {"slot": at(priced), "gross_revenue": revenue, "rider_cost": 0.0}
    return {"type": "outcome", "timestamp": at(minutes), "zone_id": zone} | fields | more


def package(minutes, name, zone="Z", priority=5, due=10 * DAY, km=0.0):
    fields = {"package_id": name, "priority": priority, "deadline": at(due), "distance_km": km}
    return {"type": "package", "timestamp": at(minutes), "zone_id": zone} | fields


def truck(minutes, name="T", zone="Z", capacity=2, **more):
    fields = {"truck_id": name, "capacity": capacity}
    return {"type": "truck", "timestamp": at(minutes), "zone_id": zone} | fields | more


def status(minutes, name, state, zone="Z"):
    fields = {"package_id": name, "status": state}
    return {"type": "package_status", "timestamp": at(minutes), "zone_id": zone} | fields


def tick(minutes):
    return {"type": "tick", "timestamp": at(minutes)}


def cold(service=None):
    service = service or Service()
    return Checkpoint.cold(service.tiers, service.window_minutes, service.seed)


def warm():
    return load_checkpoint(None, Service())


def policies(checkpoint):
    return {task: checkpoint.policy(task) for task in TASKS}


def apply_changes(table, changes):
    """What a compacted topic keeps."""
    for key, value in changes:
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
    return table
