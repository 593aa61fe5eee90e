from pathlib import Path

import click
from pydantic import Field

from agent.settings import Options
from simulator.logs.options import LogOptions
from simulator.settings import FleetOptions, MarketOptions
from streams.settings import Service
from zonetide.options import Command
from zonetide.settings import LogFiles, Training


class Destination(Options):
    out: Path = Field(Path("policy.safetensors"), description="Where to write the policy.")


@Command
def command(
    files: LogFiles,
    destination: Destination,
    training: Training,
    reading: LogOptions,
    fleet: FleetOptions,
    market: MarketOptions,
    service: Service,
) -> None:
    """It fits the market to the log where prices varied, and goes on from the packaged policy. A
    task that has neither a log nor a policy that fits is trained on generated logs.
    It learns even where a shared configuration says --no-learn.
    """
    from zonetide import inputs, jobs, terminal
    from zonetide.files import replacing

    logs = inputs.read_files(files, reading, service, market, fleet, destination.out)
    verb = "Replaced" if destination.out.exists() else "Wrote"
    with replacing(destination.out) as scratch:
        trained = jobs.train(logs, training, terminal.progress)
        scratch.write_bytes(trained.checkpoint.to_bytes())
    click.echo(f"{verb} {destination.out}. Give it as --policy to `compare`, or to a worker.")
    terminal.show_notes(trained.notes)
