import asyncio

from streams.kafka.turns import Turns


def order_of(sizes):
    """Chunks that are all ready at once, and a reply that takes ten passes after each."""
    order = []

    async def chunk(turns, records):
        await turns.wait(records)
        order.append(records)
        for _ in range(10):
            await asyncio.sleep(0)
        order.append("reply")

    async def together():
        turns = Turns()
        await asyncio.gather(*(chunk(turns, records) for records in sizes))

    asyncio.run(together())
    return order


def test_replies_are_handled_between_long_chunks_and_a_short_one_does_not_queue():
    assert order_of([5000, 6000, 1]) == [1, "reply", 5000, "reply", 6000, "reply"]
