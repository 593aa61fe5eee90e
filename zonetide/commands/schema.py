from typing import Literal

import click
from pydantic import Field

from agent.settings import Options
from zonetide.options import Command

Public = Literal[
    "events", "surcharges", "dispatches", "proposals", "updates", "dead-letters", "controls"
]


class Choice(Options):
    topic: Public | None = Field(
        None, description="Only this topic's schema. Default: all, by topic."
    )


@Command
def command(choice: Choice) -> None:
    """The schemas follow draft 2020-12, and come from the types that the service itself uses."""
    import orjson

    from streams.schemas import schemas

    found = schemas()
    click.echo(
        orjson.dumps(found[choice.topic] if choice.topic else found, option=orjson.OPT_INDENT_2)
    )
