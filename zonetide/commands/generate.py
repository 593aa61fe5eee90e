from pathlib import Path
from typing import Literal

import click
from pydantic import Field

from simulator.settings import MarketOptions, SampleOptions
from streams.errors import InputError
from streams.settings import Service
from zonetide.options import Command


class Samples(SampleOptions):
    priced: bool = Field(
        False, description="Add random prices to the slots, and the market's answers."
    )
    folder: Path = Field(Path(), description="Where to write the two logs.")
    format: Literal["csv", "parquet"] = Field("csv", description="Their format.")
    overwrite: bool = Field(False, description="Replace logs of the same names.")
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed gives the same logs.")


@Command
def command(samples: Samples, market: MarketOptions) -> None:
    """They are slots.csv and packages.csv, or the same as Parquet."""
    from simulator import generate
    from simulator.priced import priced_log
    from simulator.scenario import Scenario
    from zonetide.files import replacing

    makers = {
        samples.folder / f"slots.{samples.format}": generate.slot_log,
        samples.folder / f"packages.{samples.format}": generate.package_log,
    }
    for path in makers:
        if path.exists() and not samples.overwrite:
            raise InputError(f"{path} exists: add --overwrite, or choose another --folder")
    try:
        samples.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--folder {samples.folder}: {error.strerror}") from None
    for path, make in makers.items():
        with replacing(path) as scratch:
            log = make(samples, samples.seed)
            if samples.priced and make is generate.slot_log:
                scenario = Scenario(log, service=Service(seed=samples.seed), market=market)
                log = priced_log(scenario).rename({"surcharge": "surcharge_$"})
            if samples.format == "csv":
                log.write_csv(scratch, datetime_format="%Y-%m-%dT%H:%M:%SZ")
            else:
                log.write_parquet(scratch)
        click.echo(f"wrote {path}: {len(log):,} rows")
