from pathlib import Path
from tempfile import TemporaryDirectory

import click
from pydantic import Field

from agent.settings import Options
from streams.kafka.settings import Connection
from zonetide.options import Command
from zonetide.settings import Exported, Period, Printing


class Candidates(Options):
    policy: Path | None = Field(None, description="A file from `train`, to judge.")
    rules: tuple[str, ...] = Field(
        ("threshold",), description="Pricing rules to judge, built in or the user's."
    )


@Command
def command(
    exported: Exported,
    candidates: Candidates,
    period: Period,
    printing: Printing,
    connection: Connection,
) -> None:
    """It also reports what each holdout measured, and how shadow proposals agreed with the prices
    charged. Each fixed tier is always judged.
    """
    from streams.evidence import export
    from streams.evidence.evaluate import evaluate
    from zonetide import accounts, files, loop, terminal

    paths = [candidates.policy] if candidates.policy else []
    policies = [(str(path), files.read_checkpoint(path).policy("surcharge")) for path in paths]
    span = (period.start, period.until)
    with TemporaryDirectory() as scratch:
        if not exported.decisions:
            loop.run(export.write_tables(connection, Path(scratch), span, ("surcharge",)))
        prices = export.scan(exported.decisions or Path(scratch), "prices")
        found = evaluate(
            prices.filter(export.between("timestamp", span)), candidates.rules, policies
        )
    if printing.as_json:
        click.echo(terminal.as_json(found))
    else:
        accounts.show_evaluation(found)
