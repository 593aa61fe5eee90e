from pydantic import Field

from simulator.logs.options import LogOptions
from simulator.settings import FleetOptions, MarketOptions
from streams.errors import InputError
from streams.settings import Service
from zonetide.options import Command
from zonetide.settings import FirstPolicy, LogFiles, Printing


class Start(FirstPolicy):
    cold: bool = Field(False, description="Start from no training at all.")


@Command
def command(
    files: LogFiles,
    start: Start,
    printing: Printing,
    reading: LogOptions,
    fleet: FleetOptions,
    market: MarketOptions,
    service: Service,
) -> None:
    """The same seed gives the same result, to the byte."""
    from agent.checkpoint import Checkpoint
    from simulator import backtest
    from simulator.summary import summarise
    from streams.engine import Engine
    from zonetide import inputs, terminal
    from zonetide.files import load_checkpoint

    if start.cold and start.policy:
        raise InputError("--cold and --policy exclude each other")
    if start.cold:
        checkpoint = Checkpoint.cold(service.tiers, service.window_minutes, service.seed)
    else:
        checkpoint = load_checkpoint(start.policy, service)
    scenario, rejected = inputs.read(files, reading, service, market, fleet)
    world = scenario.new_world()
    with terminal.progress("backtest", len(world.windows)) as step:
        backtest.run(world, Engine(service, checkpoint), step)
    terminal.show(summarise(scenario, world, rejected), printing.as_json)
