"""The operator's controls: a log of commands, and what they come to for each decision.

A later control replaces an earlier one of the same kind and scope, and undoing it brings the
earlier one back. Of controls with different scopes, the lowest cap and the highest floor hold.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from agent import draws
from agent.batch import TASKS, Task
from agent.checkpoint import Policy
from streams.events import Id, Time
from streams.settings import Bound, Service

Kind = Literal["cap", "floor", "fix", "fallback", "holdout", "freeze", "resume", "rollback", "undo"]
# Why a rule decided in the policy's place. The last two are automatic.
Cause = Literal["control", "holdout", "lateness", "failure"]
CONFIGURED = "configuration"
_DAY_S = 86_400


class Control(BaseModel):
    """One command. It covers every zone, time and task that it does not narrow."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64"
    )

    format: int = 1
    id: str
    kind: Kind
    author: str
    reason: str
    time: Time | None = None
    zone: Id | None = None
    start: Time | None = None
    until: Time | None = None
    task: Task | None = None
    # The price of a cap, a floor or a fix, or the share of a holdout.
    amount: Annotated[float, Field(ge=0)] | None = None
    # What a rollback returns to. For a resume, the latest version when it was given.
    version: int | None = None
    policies: tuple[bytes, ...] = ()
    # The control that an undo takes back.
    target: str | None = None

    def covers(self, start: float, end: float) -> bool:
        """Does it hold at any time in [start, end)?"""
        begun = self.start is None or self.start.timestamp() < end
        return begun and (self.until is None or start < self.until.timestamp())

    def shown(self) -> dict[str, Any]:
        """Its fields for a person to read, without a rollback's weights."""
        return self.model_dump(exclude={"policies"}, exclude_none=True)

    def describe(self) -> str:
        amount = "" if self.amount is None else f" {self.amount:g}"
        parts = {
            "to version": self.version if self.kind == "rollback" else None,
            "of": self.target or self.task,
            "in zone": self.zone,
            "from": self.start and self.start.isoformat(),
            "until": self.until and self.until.isoformat(),
        }
        said = (f" {word} {part}" for word, part in parts.items() if part is not None)
        return f"{self.kind}{amount}{''.join(said)}"


class Guard(NamedTuple):
    """All that binds one price, with the ids of the controls that it comes from."""

    cap: float | None = None
    floor: float | None = None
    fixed: float | None = None
    fallback: Cause | None = None
    # The holdout that drew lots for this zone and day, and whether they went to the rule.
    trial: str | None = None
    held_out: bool = False
    controls: tuple[str, ...] = ()


OPEN = Guard()


class _Rollback(NamedTuple):
    control: Control
    policy: Policy
    # Once learning is resumed, any version past this one was learned from `policy`.
    until_version: float


class Controls:
    """What a log of controls and the configured bounds come to. A longer log makes a new one."""

    def __init__(self, log: Sequence[Control] = (), service: Service | None = None) -> None:
        self.log = log
        undone = {control.target for control in log if control.kind == "undo"}
        self.undoable = [c for c in log if c.kind != "undo" and c.id not in undone]
        scopes: dict[tuple[object, ...], Control] = {}
        self._frozen: dict[Task, Control] = {}
        self._rollbacks: dict[Task, _Rollback] = {}
        for control in self.undoable:
            if control.kind in ("freeze", "resume", "rollback"):
                self._steer_learning(control)
            else:
                scope = (control.kind, control.zone, control.start, control.until, control.task)
                scopes.pop(scope, None)
                scopes[scope] = control
        self._placed = [*(_configured(service) if service else ()), *scopes.values()]
        self._on_trial = any(control.kind == "holdout" for control in self._placed)
        self._common = (0, OPEN)
        self._by_zone: dict[str | None, list[tuple[int, Control]]] = {}
        for order, control in enumerate(self._placed):
            self._by_zone.setdefault(control.zone, []).append((order, control))

    def _steer_learning(self, control: Control) -> None:
        for policy in map(Policy.from_bytes, control.policies):
            self._rollbacks[policy.task] = _Rollback(control, policy, float("inf"))
        for task in TASKS if control.task is None else [control.task]:
            if control.kind == "freeze":
                self._frozen[task] = control
            elif control.kind == "resume":
                self._frozen.pop(task, None)
                if back := self._rollbacks.get(task):
                    until_version = min(back.until_version, control.version or 0)
                    self._rollbacks[task] = back._replace(until_version=until_version)

    def active(self, moment: float) -> list[Control]:
        """Those that hold at `moment` or will later."""
        held = [b.control for b in self._rollbacks.values() if b.until_version == float("inf")]
        placed = [control for control in self._placed if control.covers(moment, float("inf"))]
        return list(dict.fromkeys([*placed, *self._frozen.values(), *held]))

    def _over(self, task: Task, zone_id: str, start: float, end: float) -> list[Control]:
        placed = sorted([*self._by_zone.get(None, ()), *self._by_zone.get(zone_id, ())])
        return [c for _, c in placed if c.task in (None, task) and c.covers(start, end)]

    def guard(self, zone_id: str, start: int, end: int) -> Guard:
        if not self._placed:
            return OPEN
        if self._on_trial or zone_id in self._by_zone:
            return self._guard(zone_id, start, end)
        # All the other zones share one, and mostly ask about the same window.
        if self._common[0] != start:
            self._common = (start, self._guard(zone_id, start, end))
        return self._common[1]

    def _guard(self, zone_id: str, start: int, end: int) -> Guard:
        found: dict[Kind, Control] = {}
        for control in self._over("surcharge", zone_id, start, end):
            rival = found.get(control.kind, control)
            rise = (control.amount or 0) - (rival.amount or 0)
            if {"cap": rise <= 0, "floor": rise >= 0}.get(control.kind, True):
                found[control.kind] = control
        if not found:
            return OPEN
        amounts = {kind: control.amount for kind, control in found.items()}
        trial = found["holdout"].id if "holdout" in found else None
        lot = draws.key_of(f"{trial}\0{zone_id}\0{start // _DAY_S}") / 2**64 if trial else 1
        held_out = lot < (amounts.get("holdout") or 0)
        return Guard(
            cap=amounts.get("cap"),
            floor=amounts.get("floor"),
            fixed=amounts.get("fix"),
            fallback="control" if "fallback" in found else "holdout" if held_out else None,
            trial=trial,
            held_out=held_out,
            controls=tuple(dict.fromkeys(control.id for control in found.values())),
        )

    def loading_fallback(self, zone_id: str, moment: float) -> str | None:
        """The id of the control that hands this truck to the rule."""
        if not self._placed:
            return None
        over = self._over("dispatch", zone_id, moment, moment + 1e-3)
        return next((control.id for control in over if control.kind == "fallback"), None)

    def paused(self, task: Task) -> bool:
        back = self._rollbacks.get(task)
        return task in self._frozen or bool(back and back.until_version == float("inf"))

    def in_place_of(self, latest: Policy) -> Policy:
        """The policy to decide with and to learn on from, given the learner's latest."""
        back = self._rollbacks.get(latest.task)
        if not back or latest.version > back.until_version:
            return latest
        fits = (back.policy.tiers, back.policy.window_minutes) == (
            latest.tiers,
            latest.window_minutes,
        )
        return back.policy if fits else latest

    def deciding(self, latest: Mapping[Task, Policy]) -> dict[Task, Policy]:
        return {task: self.in_place_of(policy) for task, policy in latest.items()}


def _configured(service: Service) -> list[Control]:
    kinds: tuple[Kind, Kind] = ("cap", "floor")
    return [
        Control(
            id=CONFIGURED,
            kind=kind,
            author="",
            reason="",
            zone=bound.zone,
            start=bound.start,
            until=bound.until,
            amount=amount,
        )
        for bound in (Bound.model_construct(cap=service.cap, floor=service.floor), *service.bounds)
        for kind, amount in zip(kinds, (bound.cap, bound.floor), strict=True)
        if amount is not None
    ]
