"""A small stand-in for Jenkins: console logs, stages, redirects, sign-in, crumbs and restarting a build."""

import re
import secrets
import threading
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import quote

from bot.sandbox import jenkins_stages
from bot.sandbox.jenkins_stages import Stage
from bot.sandbox.loopback import Content, Listener, Request, Response, json_response, redirect

CRUMB_HEADER = "Jenkins-Crumb"


@dataclass
class Build:
    job: str  # folders are written with slashes: "miopen/PR-7220"
    number: int
    url: str
    log: Content = field(default=b"", repr=False)
    pipeline: bool = True
    parameters: dict[str, str | bool | None] = field(default_factory=dict)  # None stands for a password
    restart_of: "Build | None" = None  # set only by a Pipeline's rebuild, which keeps the revision
    queued: bool = False
    stages: list[Stage] = field(default_factory=list)  # if there are any, they write the console
    result: str | None = None  # None while the build goes on


class Jenkins:
    def __init__(self, credentials: tuple[str, str]) -> None:
        self.credentials = credentials
        self.builds: list[Build] = []
        self.requests: list[Request] = []
        self.plugins: set[str] = set()  # "graph-view", "old-graph-view" and "blue-ocean"
        self.down = False
        self._redirects: dict[str, str] = {}
        self._crumbs: dict[str, str] = {}  # by the session's cookie
        self._lock = threading.RLock()
        self._listener = Listener(self._answer)
        self.url = self._listener.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.stop()

    def job_url(self, job: str) -> str:
        return self.url + "".join(f"/job/{quote(part)}" for part in job.split("/")) + "/"

    def add_build(self, job: str, log: Content = b"", **details: Any) -> Build:
        with self._lock:
            number = sum(build.job == job for build in self.builds) + 1
            self.builds.append(build := Build(job, number, f"{self.job_url(job)}{number}/", log, **details))
            return build

    def redirect(self, source: str, location: str) -> None:
        """Answer this URL or path with a 302."""
        self._redirects[source.removeprefix(self.url)] = location

    def _answer(self, request: Request) -> Response:
        with self._lock:
            self.requests.append(request)
            return self._refusal(request) or self._page(request)

    def _refusal(self, request: Request) -> Response | None:
        if self.down:
            return Response(503, "Please wait while Jenkins is getting ready to work")
        if request.basic_auth() != self.credentials:
            return Response(401, "Unauthorized") if request.basic_auth() else Response(403, "Authentication required")
        crumb = self._crumbs.get(request.headers.get("cookie", ""))
        if request.method == "POST" and not (crumb and crumb == request.headers.get(CRUMB_HEADER.lower())):
            return Response(403, "No valid crumb was included in the request")
        return None

    def _page(self, request: Request) -> Response:
        if request.path in self._redirects:
            return redirect(self._redirects[request.path])
        if request.path == "/crumbIssuer/api/json":
            cookie, crumb = f"JSESSIONID={secrets.token_hex(8)}", secrets.token_hex(16)
            self._crumbs[cookie] = crumb
            issued = {"crumb": crumb, "crumbRequestField": CRUMB_HEADER}
            return json_response(200, issued, {"Set-Cookie": f"{cookie}; Path=/"})
        address = self.url + re.sub(r"^/view/[^/]+", "", request.path)
        for build in reversed(self.builds):
            if page := self._plugin_page(build, address, request):
                return page
            match request.method, address.removeprefix(build.url), address.removeprefix(self.job_url(build.job)):
                case "GET", "consoleText", _:
                    return Response(200, jenkins_stages.console(build.stages, build.log) if build.stages else build.log)
                case "GET", "api/json", _:
                    shown = [{"name": k} | ({} if v is None else {"value": v}) for k, v in build.parameters.items()]
                    kind = (
                        "org.jenkinsci.plugins.workflow.job.WorkflowRun"
                        if build.pipeline
                        else "hudson.model.FreeStyleBuild"
                    )
                    progress = {"_class": kind, "building": not build.result, "result": build.result}
                    return json_response(200, {**progress, "actions": [{}, {"parameters": shown}]})
                case "POST", "replay/rebuild", _ if build.pipeline:
                    return self._rebuild(build)
                case "POST", _, "build":
                    return Response(400, "Nothing is submitted") if build.parameters else self._enqueue(build, {})
                case "POST", _, "buildWithParameters" if build.parameters:
                    return self._enqueue(build, request.form())
        return Response(404, "Not Found")

    def _plugin_page(self, build: Build, address: str, request: Request) -> Response | None:
        *folders, job = map(quote, build.job.split("/"))
        blue = f"{self.url}/blue/rest/organizations/jenkins" + "".join(f"/pipelines/{folder}" for folder in folders)
        starts = {
            "graph-view": f"{build.url}stages/",
            "old-graph-view": f"{build.url}pipeline-overview/",
            "blue-ocean": f"{blue}/{'branches' if folders else 'pipelines'}/{job}/runs/{build.number}/",
        }
        for plugin in sorted(self.plugins) if build.pipeline else ():
            if address.startswith(starts[plugin]):
                serve = jenkins_stages.blue_ocean if plugin == "blue-ocean" else jenkins_stages.graph_view
                return serve(build.stages, address.removeprefix(starts[plugin]), request.query)
        return None

    def _rebuild(self, build: Build) -> Response:
        if None in build.parameters.values():
            return Response(400, "Replay is not allowed when password parameters are used.")
        self.add_build(build.job, parameters=build.parameters, restart_of=build, queued=True)
        return redirect("../..")

    def _enqueue(self, latest: Build, parameters: dict[str, str]) -> Response:
        if not (waiting := latest.queued and latest.parameters == parameters):
            self.add_build(latest.job, pipeline=latest.pipeline, parameters=parameters, queued=True)
        return redirect(f"{self.url}/queue/item/1/", 303 if waiting and parameters else 201)
