"""The dashboard. It reads only the database, and asks GitHub only who may see a private repository."""

from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from bot.context.runtime import Runtime
from bot.events import RepoRef
from bot.web.app_links import KnownLinks
from bot.web.dashboard import by_gpu, exports, one_test, views
from bot.web.dashboard.access import Access
from bot.web.dashboard.visit import Visit

_OF_A_REPOSITORY = {
    "": views.disabled,
    "/grid": views.by_architecture,
    "/flaky": views.flakiest,
    "/test": one_test.page,
    "/trend": views.trend,
    "/activity": views.activity,
    "/disabled.csv": exports.as_csv,
    "/disabled.json": exports.as_json,
    "/badge.svg": exports.badge,
}


def routes(runtime: Runtime, links: KnownLinks | None = None) -> list[BaseRoute]:
    access, known = Access(runtime), links or KnownLinks(runtime)

    def home(visit: Visit, repos: list[RepoRef], complete: bool) -> Response:
        """An empty list always offers to install the App, so it does not tell whether private repositories exist."""
        if repos:
            return views.repositories(visit, repos, complete)
        return visit.page("repositories", cards=[], complete=complete, app=known.get())

    return [
        Route("/gpus", access.to_all(by_gpu.overview)),
        Route("/", access.to_all(home)),
        Route("/sign-in", access.sessions.begin),
        Route("/sign-in/done", access.sessions.finish),
        Route("/sign-out", access.sessions.end, methods=["POST"]),
        *(Route(f"/repos/{{owner}}/{{name}}{path}", access.to_one(view)) for path, view in _OF_A_REPOSITORY.items()),
    ]
