"""Runs a command's coroutine, and turns what Kafka's client raises into one line."""

from collections.abc import Coroutine
from typing import Any, TypeVar

import uvloop

from streams.errors import ServiceError
from streams.kafka.clients import FAILURES
from zonetide.terminal import start_logging

Result = TypeVar("Result")


def run(work: Coroutine[Any, Any, Result]) -> Result:
    start_logging()
    try:
        return uvloop.run(work)
    except FAILURES as error:
        raise ServiceError(f"lost touch with Kafka: {error!r}") from error
