from pydantic import Field

from simulator.logs.options import LogOptions
from simulator.settings import FleetOptions, MarketOptions, Pace
from streams.kafka.settings import Connection
from streams.settings import Rewards, Service
from zonetide.options import Command
from zonetide.settings import LogFiles, Printing


class Scoring(Rewards):
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds the simulator's luck.")


@Command
def command(
    files: LogFiles,
    connection: Connection,
    pace: Pace,
    printing: Printing,
    reading: LogOptions,
    fleet: FleetOptions,
    market: MarketOptions,
    scoring: Scoring,
) -> None:
    """It takes its tiers and window from the workers, and ends when all is answered and learned."""
    from zonetide import inputs, playing, results

    logs = inputs.read_files(files, reading, Service(**scoring.model_dump()), market, fleet)
    logs.require_a_log()
    if pace.as_logged:
        counts = playing.as_logged(logs.scenario, connection, pace)
        results.show_as_logged(counts | {"rejected": logs.rejected}, printing)
    else:
        summary = playing.over_kafka(logs.scenario, connection, pace, logs.rejected)
        results.show_summary(summary, printing)
