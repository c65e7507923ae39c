"""The routes."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.context.runtime import Runtime
from bot.web import after_setup, dashboard, health, pages, unknown
from bot.web.app_links import KnownLinks
from bot.web.privacy import PrivacyWatch
from bot.web.webhook import WebhookEndpoint


def application(runtime: Runtime, webhook: WebhookEndpoint, metrics: health.Metrics, *, public: bool) -> ASGIApp:
    """A worker is not `public`, and answers only for its health."""
    if not public:
        return Starlette(routes=health.routes(runtime, metrics))
    links, has_dashboard, privacy = KnownLinks(runtime), runtime.settings.dashboard, PrivacyWatch(runtime)
    routes = [
        *health.routes(runtime, metrics),
        Route("/webhook", webhook.receive, methods=["POST"]),  # The router sees only the other methods, and refuses.
        *pages.ASSETS,
        *after_setup.routes(links, dashboard=has_dashboard),
        *(dashboard.routes(runtime, links) if has_dashboard else []),
    ]
    everything = Starlette(
        routes=routes, exception_handlers=unknown.handlers("dashboard" if has_dashboard else "webhooks")
    )

    async def webhook_first(scope: Scope, receive: Receive, send: Send) -> None:
        """Nearly all requests are deliveries, so they skip the middleware and the router."""
        if scope.get("path") == "/webhook" and scope.get("method") == "POST":
            await (await webhook.receive(Request(scope, privacy.over(scope, receive))))(scope, receive, send)
        else:
            await everything(scope, receive, send)

    return webhook_first
