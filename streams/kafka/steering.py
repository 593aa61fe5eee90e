"""Gives controls, after checking each against what stands."""

import secrets
import time
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic import ValidationError

from agent.batch import TASKS, Task
from agent.checkpoint import Policy
from streams.controls import Control, Controls, Kind
from streams.errors import InputError
from streams.kafka import archive, orders
from streams.kafka.archive import Archive
from streams.kafka.settings import Connection


class Status(NamedTuple):
    active: list[Control]
    # For each task: the version that decides, the learner's latest, and whether it is paused.
    policies: dict[Task, tuple[int, int, bool]]
    history: list[Control]


class Given(NamedTuple):
    control: Control
    ended: list[Control]
    active: list[Control]
    zone_is_known: bool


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
) -> Given:
    """A cap waits on nothing that it does not need, so its zone is looked up afterwards."""
    async with archive.opened(connection) as stored:
        before = await orders.read(connection)
        if kind == "undo":
            fields = {"target": _undone(before, fields["target"], fields["of_kind"]).id}
        elif kind in ("fix", "floor", "rollback", "resume"):
            fields = fields | await _completed(kind, fields, before, stored)
        control = _control(kind=kind, author=author, reason=reason, **fields)
        await orders.give(connection, control)
        known = not control.zone or await stored.has_seen(control.zone)
    after = Controls([*before.log, control])
    kept = set(after.active(0))
    ended = [old for old in before.active(0) if old not in kept]
    return Given(control, ended, after.active(time.time()), known)


def _control(**fields: Any) -> Control:
    if fields.get("start") and fields.get("until") and fields["until"] <= fields["start"]:
        raise InputError("--until must come after --from")
    now = datetime.now(UTC).replace(microsecond=0)
    try:
        return Control(id=f"c-{secrets.token_hex(4)}", time=now, **fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}") from None


def _undone(controls: Controls, wanted: str | None, kind: str | None) -> Control:
    for control in reversed(controls.undoable):
        if wanted in (None, control.id) and kind in (None, control.kind):
            if control.kind == "cap" and not (wanted or kind):
                raise InputError(
                    f"the latest control is {control.describe()}, and a cap is lifted only by name:"
                    f" give --id {control.id} or --kind cap"
                )
            return control
    raise InputError("there is no such control to undo: see `zonetide control status`")


async def _completed(
    kind: Kind, fields: dict[str, Any], before: Controls, stored: Archive
) -> dict[str, Any]:
    """Check a control against the published policies, and return what it takes from them."""
    latest = await stored.latest_policies()
    newest = max((policy.version for policy in latest), default=0)
    if kind == "rollback":
        return {"policies": await _stored_at(stored, fields["version"], latest, newest)}
    if kind == "resume":
        if not any(before.paused(task) for task in TASKS if fields.get("task") in (None, task)):
            raise InputError("no freeze or rollback stands; any other control ends with `undo`")
        return {"version": newest}
    if latest and fields["amount"] > latest[0].tiers[-1]:
        raise InputError(f"{fields['amount']:g} is above the highest tier, {latest[0].tiers[-1]:g}")
    return {}


async def _stored_at(
    stored: Archive, version: int, latest: list[Policy], newest: int
) -> tuple[bytes, ...]:
    """A control carries its policies, so that a worker needs nothing else to obey it."""
    found = await stored.policies([version])
    if not found:
        raise InputError(f"--version {version}: no policy has it; the latest is {newest}")
    if (found[0].tiers, found[0].window_minutes) != (latest[0].tiers, latest[0].window_minutes):
        raise InputError(f"--version {version}: it is for other tiers or windows than the latest")
    return tuple(policy.to_bytes() for policy in found)
