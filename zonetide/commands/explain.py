from functools import partial

import click
from pydantic import Field

from agent.settings import Options
from streams.errors import ServiceError
from streams.kafka.settings import Connection
from zonetide.options import Command
from zonetide.settings import Exported, Printing


class Rerun(Options):
    run_rule: bool = Field(
        False,
        description="Run the user's rule that the decision names, and not its recorded answer.",
    )


@Command
def command(
    decision_id: str, exported: Exported, rerun: Rerun, printing: Printing, connection: Connection
) -> None:
    """It exits with 1 if the decision does not recompute to the same result."""
    from streams.evidence import cases, explain, export
    from zonetide import accounts, loop, terminal

    if exported.decisions:
        case = export.case(partial(export.scan, exported.decisions), decision_id)
    else:
        case = loop.run(cases.from_kafka(connection, decision_id))
    account = explain.account(case, rerun.run_rule)
    if printing.as_json:
        click.echo(terminal.as_json(account))
    else:
        accounts.show_account(account)
    if account["recomputed"] is False:
        raise ServiceError(f"{decision_id} does not recompute to the same result")
