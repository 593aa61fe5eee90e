"""Groups of options that commands and the Python interface share."""

from pathlib import Path
from typing import Self

from pydantic import AwareDatetime, Field, model_validator

from agent.settings import Algorithm, Options


class LogFiles(Options):
    slots: Path | None = Field(None, description="A slot log, as CSV or Parquet.")
    packages: Path | None = Field(None, description="A package log, as CSV or Parquet.")
    rejects: Path | None = Field(None, description="Write each rejected row's cause to this CSV.")


class FirstPolicy(Options):
    policy: Path | None = Field(
        None, description="A file from `train` to start from, in place of the packaged policy."
    )


class Start(FirstPolicy):
    cold: bool = Field(False, description="Start from no training at all.")
    learner: Algorithm = Field("ppo", description="The algorithm. A worker always runs PPO.")


class Training(Start):
    passes: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="Times to play each log. Default: about 1,000 updates' worth.",
    )


class Printing(Options):
    as_json: bool = Field(False, alias="json", description="Print the result as one JSON object.")


class Reporting(Printing):
    report: Path | None = Field(
        None,
        description="Where to write the HTML page. Default, unless --json: zonetide-COMMAND.html.",
    )


class Exported(Options):
    decisions: Path | None = Field(
        None, description="A folder from `export`, to read in Kafka's place."
    )


class Period(Options):
    start: AwareDatetime | None = Field(
        None,
        alias="from",
        description="Only windows and trucks from this time on, with its offset.",
    )
    until: AwareDatetime | None = Field(None, description="Only those that start before this time.")

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.start and self.until and self.until < self.start:
            raise ValueError("--until is before --from")
        return self
