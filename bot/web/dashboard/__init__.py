"""The dashboard. It reads only the database, and asks GitHub only who may see a private repository."""

from starlette.routing import BaseRoute, Route

from bot.context.runtime import Runtime
from bot.web import pages
from bot.web.dashboard import by_gpu, exports, one_test, views
from bot.web.dashboard.access import Access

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


def routes(runtime: Runtime) -> list[BaseRoute]:
    access = Access(runtime)
    return [
        Route("/", access.to_all(views.repositories)),
        Route("/gpus", access.to_all(by_gpu.overview)),
        Route("/sign-in", access.sessions.begin),
        Route("/sign-in/done", access.sessions.finish),
        Route("/sign-out", access.sessions.end, methods=["POST"]),
        *pages.ASSETS,
        *(Route(f"/repos/{{owner}}/{{name}}{path}", access.to_one(view)) for path, view in _OF_A_REPOSITORY.items()),
    ]
