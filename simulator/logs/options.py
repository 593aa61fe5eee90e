"""What a log reader can be told."""

import io
import zoneinfo
from typing import Literal

from pydantic import Field, field_validator

from agent.settings import Options
from simulator.logs.columns import split_entry


class LogOptions(Options):
    """How slot and package logs are read."""

    timezone: str = Field(
        default="UTC",
        description="Time zone of times that have no offset, such as America/New_York.",
    )
    columns: tuple[str, ...] = Field(
        default=(), description="Your own column names, each as in zone_id=Area. Serves both logs."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        default=None, description="Whether 01/02/2024 has the day or the month first."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark, which settles 1.234 and 1,234."
    )
    encoding: str = Field(
        default="utf-8", description="Encoding of CSV files, such as cp1252 or utf-16."
    )

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str) -> str:
        if name.upper() == "UTC":
            return "UTC"
        # These two are files of the system's database, not zones.
        for known in zoneinfo.available_timezones() - {"localtime", "Factory"}:
            if known.lower() == name.lower():
                return known
        raise ValueError(f"{name!r} is not an IANA time zone such as America/New_York")

    @field_validator("columns")
    @classmethod
    def _known_columns(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        for entry in entries:
            split_entry(entry)
        return entries

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            raise ValueError(f"{name!r} is not a text encoding such as cp1252") from None
        return name
