"""What the addresses of set-up answer once the App exists."""

import hashlib

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from bot.settings import Created
from bot.web import pages
from bot.web.app_links import AppLinks, KnownLinks

PATHS = ("/setup", "/setup/review", "/setup/done")


def digest(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()


def already_set_up(request: Request, created: Created, app: AppLinks, *, dashboard: bool) -> Response:
    """A code other than the one that set-up used is another App's, from a second tab or the Back button."""
    code = request.query_params.get("code", "")
    is_second = bool(code and created.code_digest) and digest(code) != created.code_digest
    return pages.page("setup_over", state="second" if is_second else "already", app=app, dashboard=dashboard)


def routes(links: KnownLinks, *, dashboard: bool) -> list[BaseRoute]:
    def again(request: Request) -> Response:
        return already_set_up(request, links.created, links.get(), dashboard=dashboard)

    def closing_page(request: Request) -> Response:
        """GitHub returns to `/` after an installation, also when there is no dashboard."""
        state = {"install": "finished", "update": "finished", "request": "requested"}.get(
            request.query_params.get("setup_action", ""), "running"
        )
        return pages.page("setup_over", state=state, app=links.get(), dashboard=False)

    return [*(Route(path, again) for path in PATHS), *([] if dashboard else [Route("/", closing_page)])]
