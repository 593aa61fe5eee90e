from simulator.logs.options import LogOptions
from simulator.settings import FleetOptions, MarketOptions
from streams.settings import Service
from zonetide.options import Command
from zonetide.settings import LogFiles, Reporting, Start


@Command
def command(
    files: LogFiles,
    start: Start,
    reporting: Reporting,
    reading: LogOptions,
    fleet: FleetOptions,
    market: MarketOptions,
    service: Service,
) -> None:
    """The same seed gives the same result, to the byte."""
    from zonetide import inputs, jobs, results, terminal
    from zonetide.reports.run import run_page

    checkpoint = jobs.first_checkpoint(start, service)
    logs = inputs.read_files(files, reading, service, market, fleet, reporting.report)
    with results.page(reporting, "backtest") as write:
        summary = jobs.backtest(logs, start, checkpoint, terminal.progress)
        results.show_summary(summary, reporting)
        write(lambda: run_page("Backtest", summary))
