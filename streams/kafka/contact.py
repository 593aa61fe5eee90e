"""Notices when Kafka stops answering. The clients themselves retry for ever and say nothing."""

import asyncio
import logging
from collections.abc import Callable

from streams.errors import ServiceError
from streams.kafka import clients

log = logging.getLogger("zonetide")

_LOST_AFTER_S = 3


class Contact:
    def __init__(self, broker: str) -> None:
        self._broker = broker
        # Counted, not timed, so that a process that was frozen does not blame Kafka.
        self._silent_s = 0

    @property
    def lost(self) -> bool:
        return self._silent_s >= _LOST_AFTER_S

    async def watch(self, last_answer: Callable[[], float]) -> None:
        """Raise once Kafka has been silent for too long."""
        while self._silent_s < clients.GIVE_UP_S:
            before = last_answer()
            await asyncio.sleep(1)
            if last_answer() != before:
                if self.lost:
                    log.info("Kafka answers again")
                self._silent_s = 0
                continue
            self._silent_s += 1
            if self._silent_s == _LOST_AFTER_S:
                log.warning("Kafka at %s does not answer; retrying", self._broker)
        raise ServiceError(f"Kafka at {self._broker} has not answered for {self._silent_s} s")
