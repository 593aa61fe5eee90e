import asyncio

from streams import state
from streams.kafka.convoy import Convoy

DAY_S, FAR = 86_400, 10**6


def waits(convoy, *place):
    async def attempt():
        try:
            await asyncio.wait_for(convoy.keep_place(*place), 0.05)
        except TimeoutError:
            return True
        return False

    return asyncio.run(attempt())


def test_a_partition_waits_for_another_workers_until_that_is_near_or_current():
    convoy = Convoy()
    convoy.hear({b"place/7": state.stored(DAY_S)})
    assert waits(convoy, 0, 2 * DAY_S, FAR)
    assert not waits(convoy, 0, 2 * DAY_S, 5)
    assert not waits(convoy, 0, DAY_S + 3600, FAR)
    convoy.hear({b"place/7": state.stored(0)})
    assert not waits(convoy, 0, 2 * DAY_S, FAR)
