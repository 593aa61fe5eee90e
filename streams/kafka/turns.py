"""Lets Kafka's replies be handled between one long chunk and the next.

Otherwise every partition would work in the same pass of the event loop, and then all would wait for
their commits together while the processor idled.
"""

import asyncio

_LONG_RECORDS = 1000
# From a reply's arrival to the next request, aiokafka needs about this many passes.
_PASSES = 30


class Turns:
    def __init__(self) -> None:
        self._next = asyncio.Lock()

    async def wait(self, records: int) -> None:
        if records >= _LONG_RECORDS:
            async with self._next:
                for _ in range(_PASSES):
                    await asyncio.sleep(0)
