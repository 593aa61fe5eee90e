"""A worker's three HTTP endpoints."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

Handler = Callable[[web.Request], Awaitable[web.Response]]


def routes(ready: Callable[[], bool], registry: CollectorRegistry) -> dict[str, Handler]:
    async def healthz(_: web.Request) -> web.Response:
        """A worker exits when any part of it fails, so an event loop that answers is healthy."""
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        return (
            web.Response(text="ready\n")
            if ready()
            else web.Response(status=503, text="not ready\n")
        )

    async def metrics(_: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_LATEST}
        return web.Response(body=generate_latest(registry), headers=headers)

    return {"/healthz": healthz, "/readyz": readyz, "/metrics": metrics}
