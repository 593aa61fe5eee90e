"""Where Kafka is, and what the service's topics are called."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, field_validator, model_validator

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

# Secrets are no options: a command line is visible to others.
SASL_PASSWORD, KEY_PASSWORD = "ZONETIDE_SASL_PASSWORD", "ZONETIDE_TLS_KEY_PASSWORD"
_ADDRESS = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):(\d{1,5})")


class Connection(Options):
    broker: str = Field("127.0.0.1:9092", description="HOST:PORT of Kafka, or several with commas.")
    prefix: str = Field("zonetide", description="Starts every topic's name, and names the group.")

    tls: bool = Field(False, description="Use TLS. Any option for TLS or SASL turns it on.")
    tls_ca: Path | None = Field(
        None, description="PEM certificates to trust, in place of the system's."
    )
    tls_cert: Path | None = Field(None, description="A PEM client certificate, for mutual TLS.")
    tls_key: Path | None = Field(None, description=f"Its PEM key. {KEY_PASSWORD} unlocks it.")
    sasl_username: str | None = Field(None, description="The name to sign in with.")
    sasl_password_file: Path | None = Field(
        None, description=f"Holds its password, or else {SASL_PASSWORD} does."
    )
    sasl_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = Field(
        "SCRAM-SHA-512", description="How to sign in."
    )
    sasl_plaintext: bool = Field(False, description="Sign in without TLS, so unencrypted.")

    @property
    def encrypted(self) -> bool:
        signs_in = self.sasl_username and not self.sasl_plaintext
        return bool(self.tls or self.tls_ca or self.tls_cert or signs_in)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.tls_key and not self.tls_cert:
            raise ValueError("--tls-key needs --tls-cert")
        if self.sasl_password_file and not self.sasl_username:
            raise ValueError("--sasl-password-file needs --sasl-username")
        return self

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
