"""The records on the output topics."""

from base64 import b64encode
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from agent.batch import Task
from streams.controls import Cause

# A dead letter holds this much of its record. The rest stays on the events topic, at its offset.
_MOST_RAW_BYTES = 500_000


class Surcharge(TypedDict):
    """The price of one zone for one window."""

    decision_id: str
    zone_id: str
    valid_from: str
    valid_until: str
    surcharge: float
    probabilities: list[float]
    policy_version: int
    source: Literal["policy", "fallback", "override"]
    cause: NotRequired[Cause]
    supersedes: NotRequired[str]


class Dispatch(TypedDict):
    """What one truck takes, and which packages missed their deadline."""

    decision_id: str
    zone_id: str
    truck_id: str
    timestamp: str
    package_ids: list[str]
    expired_ids: list[str]
    expired_unreported: int
    waiting: int
    log_probability: float
    policy_version: int
    source: Literal["policy", "fallback"]
    cause: NotRequired[Cause]


class Update(TypedDict):
    """What the learner made of one task's batch in one window."""

    task: Task
    window_start: str
    transitions: int
    epochs: int
    policy_version: int
    mean_reward: float
    value_loss: float
    entropy: float
    kl: float
    clip_fraction: float


class DeadLetter(TypedDict):
    """An input record that changed nothing, and why."""

    reason: str
    topic: str
    partition: int
    offset: int
    key: str | None
    raw: str | None
    raw_base64: str | None
    raw_bytes: int


def dead_letter(
    reason: str, topic: str, partition: int, offset: int, key: bytes | None, value: bytes | None
) -> DeadLetter:
    raw = value and value[:_MOST_RAW_BYTES]
    text = None if raw is None else raw.decode(errors="replace")
    return {
        "reason": reason,
        "topic": topic,
        "partition": partition,
        "offset": offset,
        "key": None if key is None else key.decode(errors="replace"),
        "raw": text,
        "raw_base64": b64encode(raw).decode() if raw and text and text.encode() != raw else None,
        "raw_bytes": len(value or b""),
    }


@lru_cache(maxsize=4096)
def rfc3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


@lru_cache(maxsize=4096)
def id_time(seconds: float) -> str:
    """The time as a decision id spells it."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y%m%dT%H%M%SZ")
