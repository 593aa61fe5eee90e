from pathlib import Path

import click
from pydantic import Field

from agent.settings import Options
from simulator.logs.options import LogOptions
from simulator.settings import FleetOptions, MarketOptions
from streams.settings import Service
from zonetide.options import Command
from zonetide.settings import LogFiles


class Training(Options):
    out: Path = Field(Path("policy.safetensors"), description="Where to write the policy.")
    policy: Path | None = Field(None, description="A policy to train further.")
    passes: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="Times to play each log. Default: about 1,000 updates' worth.",
    )


@Command
def command(
    files: LogFiles,
    training: Training,
    reading: LogOptions,
    fleet: FleetOptions,
    market: MarketOptions,
    service: Service,
) -> None:
    """A task that is given no log is trained on a generated one, or kept as --policy has it."""
    from agent.checkpoint import Checkpoint
    from simulator.training import lessons, train
    from zonetide import inputs, terminal
    from zonetide.files import load_checkpoint, replacing

    service = service.model_copy(update={"learn": True})
    if training.policy:
        start = load_checkpoint(training.policy, service)
    else:
        start = Checkpoint.cold(service.tiers, service.window_minutes, service.seed)
    scenario, _ = inputs.read(
        files, reading, service, market, fleet, required=bool(training.policy)
    )
    with replacing(training.out) as scratch:
        planned = lessons(scenario, training.passes, fill=not training.policy)
        with terminal.progress("train", sum(len(p.new_world().windows) for p in planned)) as step:
            scratch.write_bytes(train(planned, start, step).to_bytes())
    click.echo(f"wrote {training.out}: start a worker or a backtest with --policy {training.out}")
