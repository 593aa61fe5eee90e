import click
from pydantic import Field

from agent.settings import Options
from streams.kafka.settings import Connection
from zonetide.options import Command


class Partitions(Options):
    partitions: int | None = Field(
        None,
        ge=1,
        le=1024,
        description="The most workers that can share the zones. A new prefix gets 8.",
    )


@Command
def command(connection: Connection, size: Partitions) -> None:
    """It is safe to repeat."""
    from streams.kafka import topics
    from zonetide import loop

    partitions, made = loop.run(topics.create(connection, size.partitions))
    click.echo(
        f"{connection.prefix}: {len(made)} topics created, {partitions} partitions of events"
    )
