"""Notices when Kafka stops answering. The clients themselves retry for ever and say nothing."""

import asyncio
import logging
import time

from aiokafka import AIOKafkaConsumer

from streams.errors import ServiceError
from streams.kafka import clients

log = logging.getLogger("zonetide")

_EVERY_S = 1.0
_ANSWER_S = 3.0


class Contact:
    def __init__(self, broker: str) -> None:
        self._broker = broker
        self._lost_at: float | None = None

    @property
    def lost(self) -> bool:
        return self._lost_at is not None

    async def watch(self, consumer: AIOKafkaConsumer) -> None:
        """Raise once Kafka has been silent for too long."""
        while True:
            await asyncio.sleep(_EVERY_S)
            asking = asyncio.ensure_future(consumer.end_offsets(list(consumer.assignment())))
            asking.add_done_callback(lambda done: done.cancelled() or done.exception())
            await asyncio.wait([asking], timeout=_ANSWER_S)
            answered = asking.done() and not asking.cancelled() and not asking.exception()
            asking.cancel()
            if answered:
                if self.lost:
                    log.info("Kafka answers again")
                self._lost_at = None
            elif self._lost_at is None:
                log.warning("Kafka at %s does not answer; retrying", self._broker)
                self._lost_at = time.monotonic()
            elif time.monotonic() - self._lost_at > clients.GIVE_UP_S:
                raise ServiceError(
                    f"Kafka at {self._broker} has not answered for {clients.GIVE_UP_S:g} s"
                )
