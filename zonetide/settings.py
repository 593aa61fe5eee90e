"""Groups of options that several commands share."""

from pathlib import Path

from pydantic import Field

from agent.settings import Options


class LogFiles(Options):
    slots: Path | None = Field(None, description="A slot log, as CSV or Parquet.")
    packages: Path | None = Field(None, description="A package log, as CSV or Parquet.")
    rejects: Path | None = Field(None, description="Write each rejected row's cause to this CSV.")


class FirstPolicy(Options):
    policy: Path | None = Field(
        None, description="A file from `train` to start from, in place of the packaged policy."
    )


class Printing(Options):
    as_json: bool = Field(False, alias="json", description="Print the result as one JSON object.")
