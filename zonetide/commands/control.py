"""`zonetide control`: each subcommand only says which control to give."""

import getpass
from typing import Any, Literal

import click
from pydantic import AwareDatetime, Field

from agent.settings import Options
from streams.kafka.settings import Connection
from zonetide.options import ONCE, Command
from zonetide.settings import Printing

command = click.Group(help="Each binds on every worker when it returns, and stands until undone.")


class Signature(Options):
    author: str | None = Field(
        None, max_length=200, description="Who gives it. Default: your login."
    )
    reason: str = Field("", max_length=2000, description="Why, for whoever reads it later.")


class Scope(Options):
    zone: str | None = Field(
        None, min_length=1, description="Only this zone.", json_schema_extra=ONCE
    )
    start: AwareDatetime | None = Field(
        None,
        alias="from",
        description="Only windows that reach past this time, given with its offset.",
    )
    until: AwareDatetime | None = Field(
        None, description="Only windows that start before this time."
    )


class Tasks(Options):
    task: Literal["surcharge", "dispatch", "both"] = Field("both", description="Only this task.")


class Cap(Options):
    amount: float = Field(alias="max", ge=0, description="The highest surcharge.")


class Floor(Options):
    amount: float = Field(alias="min", ge=0, description="The lowest surcharge.")


class Fix(Options):
    amount: float = Field(
        alias="price", ge=0, le=1e10, description="The surcharge, up to the highest tier."
    )


class Holdout(Options):
    amount: float = Field(alias="share", gt=0, lt=1, description="Of zone-days, for the rule.")


class Rollback(Options):
    version: int = Field(ge=0, description="A `policy_version`, as decisions and updates give it.")


class Undo(Options):
    target: str | None = Field(None, alias="id", description="The control. Default: the latest.")
    of_kind: (
        Literal["cap", "floor", "fix", "fallback", "holdout", "freeze", "resume", "rollback"] | None
    ) = Field(None, alias="kind", description="The latest of this kind. A cap needs this or --id.")


def _give(connection: Connection, kind: Any, signature: Signature, *groups: Options) -> None:
    from streams.kafka import steering
    from zonetide import accounts, loop

    fields = {
        name: value
        for group in groups
        for name, value in group
        if (name, value) != ("task", "both")
    }
    author = signature.author or getpass.getuser()
    given = loop.run(steering.give(connection, kind, author, signature.reason, fields))
    accounts.show_given(given)


@Command
def cap(most: Cap, scope: Scope, signature: Signature, connection: Connection) -> None:
    """Charge no more than this. A valid price above it is replaced at once."""
    _give(connection, "cap", signature, most, scope)


@Command
def floor(least: Floor, scope: Scope, signature: Signature, connection: Connection) -> None:
    """Charge no less than this, unless a cap is lower."""
    _give(connection, "floor", signature, least, scope)


@Command
def fix(price: Fix, scope: Scope, signature: Signature, connection: Connection) -> None:
    """Charge exactly this, unless a cap is lower."""
    _give(connection, "fix", signature, price, scope)


@Command
def fallback(tasks: Tasks, scope: Scope, signature: Signature, connection: Connection) -> None:
    """Have the workers' fallback rules decide, from the next slot or truck."""
    _give(connection, "fallback", signature, tasks, scope)


@Command
def holdout(share: Holdout, scope: Scope, signature: Signature, connection: Connection) -> None:
    """Start a trial: random zone-days are priced by the fallback rule."""
    _give(connection, "holdout", signature, share, scope)


@Command
def freeze(tasks: Tasks, signature: Signature, connection: Connection) -> None:
    """Stop learning. Decisions go on, with the latest policy."""
    _give(connection, "freeze", signature, tasks)


@Command
def rollback(version: Rollback, signature: Signature, connection: Connection) -> None:
    """Decide with an earlier policy, and stop learning its task."""
    _give(connection, "rollback", signature, version)


@Command
def resume(tasks: Tasks, signature: Signature, connection: Connection) -> None:
    """Learn again, from the policy that now decides."""
    _give(connection, "resume", signature, tasks)


@Command
def undo(which: Undo, signature: Signature, connection: Connection) -> None:
    """Take a control back. Prices that it set stay until their windows end."""
    _give(connection, "undo", signature, which)


@Command
def status(printing: Printing, connection: Connection) -> None:
    """Show the controls that stand, and the policies that decide."""
    from streams.kafka import steering
    from zonetide import accounts, loop

    accounts.show_status(loop.run(steering.status(connection)), printing)


for _own in (cap, floor, fix, fallback, holdout, freeze, rollback, resume, undo, status):
    command.add_command(_own)
