import click

from simulator.logs.options import LogOptions
from simulator.settings import FleetOptions, MarketOptions
from streams.settings import Service, Terms
from zonetide.options import Command
from zonetide.settings import LogFiles, Reporting


@Command
def command(
    files: LogFiles,
    reporting: Reporting,
    reading: LogOptions,
    fleet: FleetOptions,
    market: MarketOptions,
    terms: Terms,
) -> None:
    """It says what the log cannot answer, and fits the market to it where prices varied."""
    from zonetide import inputs, jobs, results, terminal
    from zonetide.reports.profile import profile_page
    from zonetide.reports.text import profile_lines

    service = Service(**terms.model_dump())
    logs = inputs.read_files(files, reading, service, market, fleet, reporting.report)
    with results.page(reporting, "profile") as write:
        found = jobs.profile(logs)
        click.echo(
            terminal.as_json(found) if reporting.as_json else "\n".join(profile_lines(found))
        )
        write(lambda: profile_page(found))
