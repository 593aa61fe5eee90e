import click
from pydantic import Field

from agent.settings import Options
from simulator.settings import MarketOptions, Pace, SampleOptions
from streams.settings import Service
from zonetide import processes
from zonetide.options import Command
from zonetide.settings import Reporting

_PARTITIONS = 2
# Long enough that what still waits at the end hardly matters.
_PACKAGE_DAYS = 100


class Demo(Options):
    zones: int = Field(16, ge=1, le=10_000, description="Zones in the generated logs.")
    days: int = Field(4, ge=1, le=365, description="Days of slots. Packages always get 100.")
    seed: int = Field(1, ge=0, lt=2**63, description="Seeds the logs and the luck.")


@Command
def command(demo: Demo, reporting: Reporting, market: MarketOptions) -> None:
    """It ends with the agent's results beside the simple rules', and leaves only its report."""
    from simulator import generate
    from simulator.scenario import Scenario
    from zonetide import playing, results
    from zonetide.reports.run import run_page

    processes.treat_termination_as_interrupt()
    scenario = Scenario(
        generate.slot_log(SampleOptions(zones=demo.zones, days=demo.days), demo.seed),
        generate.package_log(SampleOptions(zones=demo.zones, days=_PACKAGE_DAYS), demo.seed),
        Service(seed=demo.seed),
        market,
    )
    with results.page(reporting, "demo") as write:
        click.echo("Starting a private Apache Kafka and a worker", err=True)
        port, seed = processes.free_port(), str(demo.seed)
        with playing.private_service(_PARTITIONS, "--seed", seed, web_port=port) as connection:
            click.echo(
                f"The worker's status page, while this runs: http://127.0.0.1:{port}/", err=True
            )
            click.echo(f"Replaying generated logs through {connection.broker}", err=True)
            summary = playing.over_kafka(scenario, connection, Pace())
        results.show_summary(summary, reporting)
        write(lambda: run_page("Demo", summary))
