"""Runs a command's coroutine, and turns what Kafka's client raises into one line."""

import logging
import os
import sys
from collections.abc import Coroutine
from typing import Any, NoReturn, TypeVar

import uvloop

from streams.errors import InputError, ServiceError
from streams.kafka import security
from streams.kafka.clients import FAILURES
from zonetide.terminal import start_logging

log = logging.getLogger("zonetide")

Result = TypeVar("Result")


def run(work: Coroutine[Any, Any, Result]) -> Result:
    start_logging()
    try:
        return uvloop.run(work)
    except FAILURES as error:
        raise _lost(error) from error


def run_and_exit(work: Coroutine[Any, Any, None]) -> NoReturn:
    """End the process as soon as `work` does. Without a broker, Faust's thread never finishes."""

    async def then_exit() -> None:
        status = 0
        try:
            await work
        except (InputError, ServiceError) as error:
            log.error("%s", error)
            status = 2 if isinstance(error, InputError) else 1
        except FAILURES as error:
            log.error("%s", _lost(error))
            status = 1
        except Exception:
            log.exception("an unexpected error ends the worker")
            status = 1
        sys.stderr.flush()
        os._exit(status)

    run(then_exit())
    raise AssertionError("unreachable")


def _lost(error: Exception) -> ServiceError:
    if isinstance(error, security.DENIALS):
        return security.denied(error)
    return ServiceError(f"lost touch with Kafka: {error!r}")
