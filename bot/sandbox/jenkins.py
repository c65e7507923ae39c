"""A small stand-in for Jenkins: console logs, redirects, sign-in, crumbs and restarting a build."""

import re
import secrets
import threading
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote

from bot.sandbox.loopback import Content, Listener, Request, Response, json_response, redirect

CRUMB_HEADER = "Jenkins-Crumb"
_RESTARTS = ("rebuild", "rebuild/", "replay/rebuild")


@dataclass
class Build:
    job: str  # folders are written with slashes: "miopen/PR-7220"
    number: int
    url: str
    log: Content = field(default=b"", repr=False)
    result: str | None = None  # None while it runs
    restart_of: "Build | None" = None


@dataclass
class JenkinsRequest:
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str] = field(repr=False)
    user: str | None
    status: int


class Jenkins:
    def __init__(self, credentials: tuple[str, str] | None = None, needs_crumb: bool = True) -> None:
        self.credentials, self.needs_crumb = credentials, needs_crumb
        self.crumb = secrets.token_hex(16)
        self.builds: list[Build] = []
        self.requests: list[JenkinsRequest] = []
        self.redirects: dict[str, str] = {}
        self.down = False
        self._lock = threading.RLock()
        self._listener = Listener(self._answer)
        self.url = self._listener.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.stop()

    def job_url(self, job: str) -> str:
        return self.url + "".join(f"/job/{quote(part)}" for part in job.split("/")) + "/"

    def add_build(self, job: str, log: Content = b"", result: str | None = "FAILURE") -> Build:
        with self._lock:
            number = sum(build.job == job for build in self.builds) + 1
            self.builds.append(build := Build(job, number, f"{self.job_url(job)}{number}/", log, result))
            return build

    def redirect(self, source: str, location: str) -> None:
        """Answer this URL or path with a 302."""
        self.redirects[source.removeprefix(self.url)] = location

    def _answer(self, request: Request) -> Response:
        with self._lock:
            given = request.basic_auth()
            response = self._refusal(request) or self._page(request)
            user = given[0] if given else None
            self.requests.append(
                JenkinsRequest(request.method, request.path, request.query, request.headers, user, response.status)
            )
            return response

    def _refusal(self, request: Request) -> Response | None:
        if self.down:
            return Response(503, "Jenkins is restarting")
        if self.credentials and not request.basic_auth():
            return Response(403, "Authentication required")
        if self.credentials and request.basic_auth() != self.credentials:
            return Response(401, "Unauthorized", headers={"WWW-Authenticate": 'Basic realm="Jenkins"'})
        if request.method == "POST" and self.needs_crumb and request.headers.get(CRUMB_HEADER.lower()) != self.crumb:
            return Response(403, "No valid crumb was included in the request")
        return None

    def _page(self, request: Request) -> Response:
        if request.path in self.redirects:
            return redirect(self.redirects[request.path])
        if request.path == "/crumbIssuer/api/json" and self.needs_crumb:
            return json_response(200, {"crumb": self.crumb, "crumbRequestField": CRUMB_HEADER})
        address = self.url + re.sub(r"(/\d+)$", r"\1/", request.path)
        for build in reversed(self.builds):
            if address.startswith(build.url):
                return self._build_page(request, build, address.removeprefix(build.url))
            if address in (self.job_url(build.job) + page for page in ("build", "buildWithParameters")):
                return self._restart(request, build, Response(201, headers={"Location": f"{self.url}/queue/item/1/"}))
        return Response(404, "Not Found")

    def _build_page(self, request: Request, build: Build, page: str) -> Response:
        if page in _RESTARTS:
            return self._restart(request, build, redirect(self.job_url(build.job)))
        match page:
            case "consoleText":
                return Response(200, build.log)
            case "api/json":
                about = {"number": build.number, "url": build.url, "result": build.result}
                return json_response(200, about | {"building": build.result is None})
            case "display/redirect":  # what Jenkins puts in a commit status
                return redirect(build.url)
            case "" | "console":
                return Response(200, f"<!doctype html><title>Build {build.number}</title>", "text/html")
        return Response(404, "Not Found")

    def _restart(self, request: Request, build: Build, success: Response) -> Response:
        if request.method != "POST":
            return Response(405, "This URL requires POST")
        self.add_build(build.job, result=None).restart_of = build
        return success
