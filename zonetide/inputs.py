"""Reads a command's logs into a scenario, and tells the user of every row that was left out."""

from typing import NamedTuple

import click
import polars as pl

from simulator.logs.options import LogOptions
from simulator.logs.read import Log, read_packages, read_slots
from simulator.scenario import Scenario
from simulator.settings import FleetOptions, MarketOptions
from streams.errors import InputError
from streams.settings import Service
from zonetide.files import replacing
from zonetide.settings import LogFiles

_SHOWN = 3


class Inputs(NamedTuple):
    scenario: Scenario
    rejected: int


def read(
    files: LogFiles,
    reading: LogOptions,
    service: Service,
    market: MarketOptions,
    fleet: FleetOptions,
    required: bool = True,
) -> Inputs:
    if required and not (files.slots or files.packages):
        raise InputError("give --slots, --packages or both; `zonetide generate` writes samples")
    slots = read_slots(files.slots, reading) if files.slots else None
    packages = read_packages(files.packages, reading) if files.packages else None
    logs = {name: log for name, log in (("slots", slots), ("packages", packages)) if log}
    for name, log in logs.items():
        _report(name, log, listed=files.rejects is not None)
    if files.rejects and logs:
        tables = [
            log.rejections.select(pl.lit(name).alias("log"), pl.all()) for name, log in logs.items()
        ]
        with replacing(files.rejects) as scratch:
            pl.concat(tables).write_csv(scratch)
    scenario = Scenario(
        slots.frame if slots else None,
        packages.frame if packages else None,
        service,
        market,
        fleet,
        reading.timezone,
    )
    return Inputs(scenario, sum(len(log.rejections) for log in logs.values()))


def _report(name: str, log: Log, listed: bool) -> None:
    if log.rejections.is_empty():
        return
    more = "" if listed or len(log.rejections) <= _SHOWN else "; --rejects FILE lists them all"
    click.echo(f"{name}: rejected {len(log.rejections):,} of {log.rows:,} rows{more}", err=True)
    for row, cause in log.rejections.head(_SHOWN).iter_rows():
        click.echo(f"  row {row}: {cause}", err=True)
