"""Who may see what. Every route of a repository passes through `to_one`, and no view can forget to."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from bot.context.runtime import Runtime
from bot.events import RepoRef
from bot.features.visibility import as_last_seen
from bot.github import Rejected, Unavailable
from bot.store import DATABASE_TROUBLE, Repositories
from bot.web import pages
from bot.web.dashboard.sessions import Sessions, Viewer
from bot.web.dashboard.visit import Absent, RepoVisit, Visit

REMEMBER_SECONDS = 300
_ASKED_AT_ONCE = 8
_PAGES_AT_ONCE = 8  # visitors must leave database connections for webhooks and jobs

Endpoint = Callable[[Request], Awaitable[Response]]


class Access:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self.sessions = runtime, Sessions(runtime)
        self._slots = asyncio.Semaphore(_PAGES_AT_ONCE)
        # There are two caches. The list asks only about existing repositories, so a hit in its cache would reveal one.
        self._for_the_list, self._readable_id = self._remembering(), self._remembering()

    def _remembering(self) -> Callable[[Viewer, str], int]:
        ask = lru_cache(20_000)(lambda token, name, _period: self.sessions.github.readable_id(token, name))
        return lambda viewer, name: ask(viewer.token, name.lower(), self._runtime.now().timestamp() // REMEMBER_SECONDS)

    def _endpoint(self, answer: Callable[[Visit], Response]) -> Endpoint:
        def respond(request: Request) -> Response:
            sessions = self.sessions
            visit = Visit(self._runtime, request, None, sessions.possible, sessions.origin(request))
            try:
                visit.viewer = sessions.viewer(request)
                try:
                    return answer(visit)
                except Rejected:  # the token was revoked, so this is a stranger
                    visit.viewer = None
                    return answer(visit)
            except (Unavailable, *DATABASE_TROUBLE) as error:
                return visit.page("problem", 503, problem="github" if isinstance(error, Unavailable) else "database")

        async def endpoint(request: Request) -> Response:
            async with self._slots:
                return await run_in_threadpool(respond, request)

        return endpoint

    def to_all(self, view: Callable[[Visit, list[RepoRef], bool], Response]) -> Endpoint:
        """The view gets the repositories that may be seen, and whether GitHub could be asked."""

        def answer(visit: Visit) -> Response:
            repos = [as_last_seen(self._runtime, repo) for repo in Repositories(self._runtime.database).active()]
            viewer, readable = visit.viewer, set()
            try:
                if viewer:
                    names = [repo.full_name for repo in repos if repo.private]
                    with ThreadPoolExecutor(_ASKED_AT_ONCE) as pool:
                        readable = set(pool.map(lambda name: self._for_the_list(viewer, name), names))
            except Unavailable:
                return view(visit, [repo for repo in repos if not repo.private], False)
            return view(visit, [repo for repo in repos if not repo.private or repo.id in readable], True)

        return self._endpoint(answer)

    def to_one(self, view: Callable[[RepoVisit], Response]) -> Endpoint:
        def answer(visit: Visit) -> Response:
            name = "{owner}/{name}".format(**visit.request.path_params)
            if not (repo := self._find(visit.viewer, name)):
                return visit.page("problem", 404, problem="no_repository")
            if repo.full_name.lower() != name.lower():
                return _moved(visit.request, name, repo)
            inside = RepoVisit(visit, repo)
            try:
                return view(inside)
            except Absent as absent:
                return inside.page("problem", 404, problem=str(absent))

        return self._endpoint(answer)

    def _find(self, viewer: Viewer | None, name: str) -> RepoRef | None:
        """The repository that has this name, or else one that had it. One that may not be seen is as good as none."""
        if not re.fullmatch(r"[\w.-]{1,100}/[\w.-]{1,100}", name):
            return None
        repositories = Repositories(self._runtime.database)
        active, former_ids = repositories.active(), repositories.once_called(name)
        named = [as_last_seen(self._runtime, repo) for repo in active if repo.full_name.lower() == name.lower()]
        renamed = [as_last_seen(self._runtime, repo) for repo in active if repo.id in former_ids]
        if public := _newest_if_public(named):
            return public
        # GitHub is asked about an unknown name too, so that timing and outages cannot tell it from a private one.
        readable = self._readable_id(viewer, name) if viewer else 0
        asked = next((repo for repo in named + renamed if repo.id == readable), None)
        return asked or _newest_if_public([repo for repo in renamed if not repo.private and repo not in named])


def _newest_if_public(repos: list[RepoRef]) -> RepoRef | None:
    return max(repos, key=lambda repo: repo.id) if repos and not any(repo.private for repo in repos) else None


def _moved(request: Request, old_name: str, repo: RepoRef) -> Response:
    """The redirect is temporary, because another repository may take the old name."""
    page = request.scope["path"].removeprefix(f"/repos/{old_name}")
    query = request.scope["query_string"].decode(errors="replace")
    return RedirectResponse(f"/repos/{repo.full_name}{page}?{query}".rstrip("?"), 302, pages.headers())
