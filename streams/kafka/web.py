"""A worker's HTTP endpoints. All are read-only."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

Handler = Callable[[web.Request], Awaitable[web.Response]]


def routes(
    healthy: Callable[[], bool],
    ready: Callable[[], bool],
    registry: CollectorRegistry,
    page: Callable[[str], str],
) -> dict[str, Handler]:
    """`page` renders the status page, for the zones whose ids hold the given text."""

    async def metrics(_: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_LATEST}
        return web.Response(body=generate_latest(registry), headers=headers)

    async def status(request: web.Request) -> web.Response:
        return web.Response(text=page(request.query.get("zone", "")), content_type="text/html")

    return {
        "/": status,
        "/healthz": _probe(healthy, "ok", "stuck"),
        "/readyz": _probe(ready, "ready", "not ready"),
        "/metrics": metrics,
    }


def _probe(passes: Callable[[], bool], yes: str, no: str) -> Handler:
    async def answer(_: web.Request) -> web.Response:
        return (
            web.Response(text=f"{yes}\n") if passes() else web.Response(status=503, text=f"{no}\n")
        )

    return answer
