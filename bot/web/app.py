"""The routes."""

from starlette.applications import Starlette
from starlette.routing import BaseRoute, Route

from bot.features.context import Runtime
from bot.web import dashboard, health
from bot.web.door import Door


def application(runtime: Runtime, door: Door, metrics: health.Metrics, *, public: bool) -> Starlette:
    """A worker is not `public`, and answers only for its health."""
    routes: list[BaseRoute] = [Route("/webhook", door.receive, methods=["POST"])] if public else []
    routes += health.routes(runtime, metrics)
    routes += dashboard.routes(runtime) if public and runtime.settings.dashboard else []
    return Starlette(routes=routes)
