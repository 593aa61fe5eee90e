"""Runs a command's coroutine, and turns what Kafka's client raises into one line."""

import os
import sys
import traceback
from collections.abc import Coroutine
from typing import Any, NoReturn, TypeVar

import uvloop

from streams.errors import InputError, ServiceError
from streams.kafka.clients import FAILURES
from zonetide.cli import complain
from zonetide.terminal import start_logging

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
            status = complain(error)
        except FAILURES as error:
            status = complain(_lost(error))
        except Exception:
            traceback.print_exc()
            status = 1
        sys.stderr.flush()
        os._exit(status)

    run(then_exit())
    raise AssertionError("unreachable")


def _lost(error: Exception) -> ServiceError:
    return ServiceError(f"lost touch with Kafka: {error!r}")
