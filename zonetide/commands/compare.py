from simulator.logs.options import LogOptions
from simulator.settings import Contest, FleetOptions, MarketOptions
from streams.settings import Service
from zonetide.options import Command
from zonetide.settings import FirstPolicy, LogFiles, Reporting


@Command
def command(
    files: LogFiles,
    contest: Contest,
    first: FirstPolicy,
    reporting: Reporting,
    reading: LogOptions,
    fleet: FleetOptions,
    market: MarketOptions,
    service: Service,
) -> None:
    """Learners train on the earlier days, and all are scored on the rest, on the same random draws.
    With no log, it generates logs for both tasks. It uses all cores.
    """
    from zonetide import inputs, jobs, processes, results, terminal
    from zonetide.reports.comparison import comparison_page

    processes.treat_termination_as_interrupt()
    logs = inputs.read_files(files, reading, service, market, fleet, reporting.report)
    with results.page(reporting, "compare") as write:
        comparison = jobs.compare(logs, contest, first, terminal.progress)
        results.show_comparison(comparison, reporting)
        write(lambda: comparison_page(comparison))
