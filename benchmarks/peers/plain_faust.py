"""The job as Faust's manual teaches: an agent, a table and `topic.send`, at least once."""

import asyncio
import sys
from collections.abc import AsyncIterable
from typing import Any

import faust
import uvloop

from benchmarks.peers import job
from benchmarks.speed import PARTITIONS


def main(broker: str, prefix: str, data: str) -> None:
    loop = uvloop.new_event_loop()
    asyncio.set_event_loop(loop)
    app = faust.App(
        prefix,
        broker=f"kafka://{broker}",
        datadir=data,
        store="memory://",
        topic_partitions=PARTITIONS,
        web_enabled=False,
        loop=loop,
    )
    events = app.topic(f"{prefix}.events", value_serializer="json")
    surcharges = app.topic(f"{prefix}.surcharges", key_serializer="raw", value_serializer="json")
    zones = app.Table("zones", default=job.new_zone)

    @app.agent(events)
    async def decide(stream: AsyncIterable[dict[str, Any]]) -> None:
        async for event in stream:
            if event["type"] == "tick":
                continue
            zone_id = event["zone_id"]
            zone = zones[zone_id]
            if event["type"] == "outcome":
                job.settle(zone, event)
            elif price := job.price(zone, event):
                await surcharges.send(key=zone_id, value=price)
            zones[zone_id] = zone

    faust.Worker(app, loglevel="warning", quiet=True, loop=loop).execute_from_commandline()


if __name__ == "__main__":
    main(*sys.argv[1:])
