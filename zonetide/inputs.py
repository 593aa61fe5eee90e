"""Reads logs into a scenario, and accounts for every row that was left out."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import click
import polars as pl

from simulator.logs.options import LogOptions
from simulator.logs.read import Log, read_packages, read_slots
from simulator.logs.sources import Source
from simulator.scenario import Scenario
from simulator.settings import FleetOptions, MarketOptions
from streams.errors import InputError
from streams.settings import Service
from zonetide.files import replacing
from zonetide.settings import LogFiles

_SHOWN = 3


class Inputs(NamedTuple):
    scenario: Scenario
    slots: Log | None
    packages: Log | None

    @property
    def logs(self) -> dict[str, Log]:
        return {
            name: log for name, log in (("slots", self.slots), ("packages", self.packages)) if log
        }

    @property
    def rejected(self) -> int:
        return sum(len(log.rejections) for log in self.logs.values())

    def require_a_log(self) -> None:
        if not self.logs:
            raise InputError("give --slots, --packages or both; `zonetide generate` writes samples")

    def complaints(self) -> list[str]:
        lines = []
        for name, log in self.logs.items():
            if count := len(log.rejections):
                lines.append(f"{name}: rejected {count:,} of {log.rows:,} rows")
                lines += [
                    f"  row {row}: {cause}"
                    for row, cause in log.rejections.head(_SHOWN).iter_rows()
                ]
                if count > _SHOWN:
                    lines.append(f"  and {count - _SHOWN:,} more, which --rejects FILE lists")
        return lines


def read(
    slots: Source | None,
    packages: Source | None,
    reading: LogOptions,
    service: Service,
    market: MarketOptions,
    fleet: FleetOptions,
) -> Inputs:
    slot_log = None if slots is None else read_slots(slots, reading)
    package_log = None if packages is None else read_packages(packages, reading)
    slot_rows, package_rows = (log.frame if log else None for log in (slot_log, package_log))
    scenario = Scenario(slot_rows, package_rows, service, market, fleet, reading.timezone)
    return Inputs(scenario, slot_log, package_log)


def read_files(
    files: LogFiles,
    reading: LogOptions,
    service: Service,
    market: MarketOptions,
    fleet: FleetOptions,
    output: Path | None = None,
) -> Inputs:
    """`read` for a command, which tells the user of rejected rows and will write `output`."""
    for log_path, path in product((files.slots, files.packages), (files.rejects, output)):
        if log_path and path and log_path.resolve() == path.resolve():
            raise InputError(f"{path} is a log that this command reads: write somewhere else")
    inputs = read(files.slots, files.packages, reading, service, market, fleet)
    for line in inputs.complaints():
        click.echo(line, err=True)
    if files.rejects and inputs.logs:
        tables = [
            log.rejections.select(pl.lit(name).alias("log"), pl.all())
            for name, log in inputs.logs.items()
        ]
        with replacing(files.rejects) as scratch:
            pl.concat(tables).write_csv(scratch)
    return inputs
