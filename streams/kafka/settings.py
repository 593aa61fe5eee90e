"""Where Kafka is, and what the service's topics are called."""

import re
from typing import TYPE_CHECKING, Literal

from pydantic import Field, field_validator

from agent.settings import Options

if TYPE_CHECKING:
    from agent.batch import Task

Topic = Literal[
    "events",
    "surcharges",
    "dispatches",
    "updates",
    "dead-letters",
    "state",
    "transitions",
    "learner-state",
    "policies",
    "policy-history",
    "proposals",
    "controls",
    "price-journal",
    "truck-journal",
    "journal-index",
]
JOURNALS: dict["Task", Topic] = {"surcharge": "price-journal", "dispatch": "truck-journal"}

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):(\d{1,5})")


class Connection(Options):
    broker: str = Field("127.0.0.1:9092", description="HOST:PORT of Kafka, or several with commas.")
    prefix: str = Field("zonetide", description="Starts every topic's name, and names the group.")

    @field_validator("broker")
    @classmethod
    def _addresses(cls, broker: str) -> str:
        addresses = [address.strip() for address in broker.split(",")]
        for address in addresses:
            match = _ADDRESS.fullmatch(address)
            if not match or not 0 < int(match[2]) < 65536:
                raise ValueError(f"{address!r} is not HOST:PORT")
        return ",".join(addresses)

    @field_validator("prefix")
    @classmethod
    def _names_topics(cls, prefix: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", prefix):
            raise ValueError("may hold up to 200 letters, digits, dots, dashes and underscores")
        return prefix

    def topic(self, name: Topic) -> str:
        return f"{self.prefix}.{name}"


class Serving(Options):
    shadow: bool = Field(
        False, description="Only propose, on a topic of its own, and load nothing."
    )
    stuck_after_s: float = Field(
        120, gt=0, description="Seconds without headway, with Kafka well, at which /healthz fails."
    )
    web_host: str = Field(
        "127.0.0.1", description="Where the status page, probes and metrics bind."
    )
    web_port: int = Field(6066, ge=0, le=65535, description="Their port. 0 takes any free one.")
