from pathlib import Path

import click
from pydantic import Field

from agent.settings import Options
from streams.kafka.settings import Connection
from zonetide.options import Command
from zonetide.settings import Period


class Destination(Options):
    out: Path = Field(Path("decisions"), description="The folder to write.")


@Command
def command(destination: Destination, period: Period, connection: Connection) -> None:
    """`explain` and `evaluate` take the folder as --decisions. Its prices.parquet is a slot log and
    its packages.parquet a package log, for `train`, `profile`, `backtest` and `compare`.
    """
    from streams.evidence import export
    from zonetide import files, loop

    with files.filling(destination.out) as scratch:
        counts = loop.run(export.write(connection, scratch, (period.start, period.until)))
    click.echo(
        f"Wrote {destination.out}: " + ", ".join(f"{n:,} {name}" for name, n in counts.items())
    )
