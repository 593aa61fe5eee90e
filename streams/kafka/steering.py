"""Gives controls, after checking each against what stands."""

import secrets
import time
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic import ValidationError

from agent.batch import TASKS, Task
from streams.controls import Control, Controls, Kind
from streams.errors import InputError
from streams.kafka import archive, orders, topics
from streams.kafka.settings import Connection


class Status(NamedTuple):
    active: list[Control]
    # For each task: the version that decides, the learner's latest, and whether it is paused.
    policies: dict[Task, tuple[int, int, bool]]
    history: list[Control]


async def status(connection: Connection) -> Status:
    async with archive.opened(connection) as stored:
        latest = await stored.latest_policies()
    controls = await orders.read(connection)
    policies = {
        own.task: (controls.in_place_of(own).version, own.version, controls.paused(own.task))
        for own in latest
    }
    return Status(controls.active(time.time()), policies, list(controls.log))


async def give(
    connection: Connection, kind: Kind, author: str, reason: str, fields: dict[str, Any]
) -> tuple[Control, list[Control], list[Control]]:
    """Return the control, those that it ends, and all that now stand."""
    await topics.check(connection)
    before = await orders.read(connection)
    if kind == "undo":
        fields = {"target": _undone(before, fields["target"]).id}
    elif kind == "rollback":
        fields = fields | {"policies": await _stored_at(connection, fields["version"])}
    elif kind == "resume":
        if not any(before.paused(task) for task in TASKS if fields.get("task") in (None, task)):
            raise InputError("no freeze or rollback stands, so there is nothing to resume")
        versions = (await status(connection)).policies.values()
        fields = fields | {"version": max((latest for _, latest, _ in versions), default=0)}
    if fields.get("start") and fields.get("until") and fields["until"] <= fields["start"]:
        raise InputError("--until must come after --from")
    name, now = f"c-{secrets.token_hex(4)}", datetime.now(UTC).replace(microsecond=0)
    try:
        control = Control(id=name, kind=kind, author=author, reason=reason, time=now, **fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}") from None
    await orders.give(connection, control)
    after = Controls([*before.log, control])
    ended = [old for old in before.active(0) if old not in after.active(0)]
    return control, ended, after.active(time.time())


def _undone(controls: Controls, wanted: str | None) -> Control:
    for control in reversed(controls.undoable):
        if wanted in (None, control.id):
            return control
    raise InputError(
        f"no control {wanted or 'at all'} can be undone: see `zonetide control status`"
    )


async def _stored_at(connection: Connection, version: int) -> tuple[bytes, ...]:
    """A control carries its policies, so that a worker needs nothing else to obey it."""
    async with archive.opened(connection) as stored:
        found, latest = await stored.policies([version]), await stored.latest_policies()
    if not found:
        newest = max((policy.version for policy in latest), default="none yet")
        raise InputError(f"--version {version}: no policy has it; the latest is {newest}")
    if (found[0].tiers, found[0].window_minutes) != (latest[0].tiers, latest[0].window_minutes):
        raise InputError(f"--version {version}: it is for other tiers or windows than the latest")
    return tuple(policy.to_bytes() for policy in found)
