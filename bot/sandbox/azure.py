"""A small stand-in for Azure Pipelines: timelines, logs, retries, and the check runs that its App posts on GitHub."""

from __future__ import annotations

import itertools
import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote

from bot.sandbox.ci_service import CiService
from bot.sandbox.github import Repository
from bot.sandbox.github.checks import CheckRun
from bot.sandbox.loopback import Content, Request, Response, json_response

UNNAMED_STAGE = "__default"
_CONCLUSIONS = {"succeeded": "success", "succeededWithIssues": "neutral", "canceled": "cancelled"}

_log_ids = itertools.count(1)


def guid(*names: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, repr(names)))


@dataclass(eq=False)
class Job:
    build: Build = field(repr=False)
    name: str
    stage: str = UNNAMED_STAGE
    agent: str = "Hosted Agent"
    attempt: int = 1
    result: str | None = None
    log: Content = field(default=b"", repr=False)
    log_id: int = field(default_factory=lambda: next(_log_ids))
    error: str = ""
    agent_lost: bool = False  # then only its task has a log
    finished_at: datetime | None = None
    check: CheckRun | None = None

    @property
    def id(self) -> str:
        """It is the same in every attempt, and in every build."""
        return guid(self.stage, self.name)

    @property
    def log_path(self) -> str:
        return f"{self.build.api_path}/logs/{self.log_id}"

    def start(self) -> None:
        name = self.name if self.stage == UNNAMED_STAGE else f"{self.stage} {self.name}"
        if self.build.by_app:
            self.check = self.build.open_check(f" ({name})", f"&view=logs&jobId={self.id}")

    def finish(self, result: str, log: Content = b"", error: str = "", *, agent_lost: bool = False) -> None:
        self.log, self.error, self.agent_lost = log, error, agent_lost
        self.finished_at, self.result = self.build.service.now(), result
        if self.check:
            self.check.conclude("failure" if error else _CONCLUSIONS.get(result, "failure"))

    def records(self) -> Iterator[dict[str, Any]]:
        phase, log = guid("phase", self.id), {"id": self.log_id, "type": "Container"} if self.result else None
        progress = {
            "state": "completed" if self.result else "inProgress",
            "result": self.result,
            "attempt": self.attempt,
        }
        yield progress | {"id": guid("task", self.id), "parentId": self.id, "type": "Task", "name": "Test", "log": log}
        yield progress | {
            "id": self.id,
            "parentId": phase,
            "type": "Job",
            "name": self.name,
            "workerName": self.agent,
            "finishTime": self.finished_at and self.finished_at.isoformat(),
            "log": None if self.agent_lost else log,
            "issues": [{"type": "error", "message": self.error}] if self.error else None,
            "previousAttempts": [
                {"attempt": number, "timelineId": guid(self.id, number), "recordId": self.id}
                for number in range(1, self.attempt)
            ],
        }
        yield progress | {"id": phase, "parentId": guid(self.stage), "type": "Phase", "name": self.name}


@dataclass(eq=False)
class Build:
    service: Azure
    repo: Repository
    sha: str
    organisation: str
    project: str
    id: int
    by_app: bool  # False for an OAuth connection, which posts one status for the build
    repository: str  # what the pipeline checks out
    pipeline: str = "widgets-ci"
    result: str | None = None
    jobs: list[Job] = field(default_factory=list)
    earlier: list[Job] = field(default_factory=list)
    check: CheckRun | None = None

    @property
    def project_id(self) -> str:
        return guid(self.organisation, self.project)

    @property
    def url(self) -> str:
        return f"{self.service.url}/{self.organisation}/{self.project_id}/_build/results?buildId={self.id}"

    @property
    def api_path(self) -> str:
        return f"/{self.organisation}/{quote(self.project)}/_apis/build/builds/{self.id}"

    def open_check(self, suffix: str = "", query: str = "") -> CheckRun:
        name, url = self.pipeline + suffix, self.url + query
        return self.repo.add_check_run(self.sha, name, None, details_url=url, app="azure-pipelines")

    def start(self) -> None:
        self.result = None
        if self.by_app:
            self.check = self.open_check()
        else:
            self.repo.set_status(self.sha, self.pipeline, "pending", self.url)

    def add_job(self, name: str, **details: Any) -> Job:
        self.jobs.append(job := Job(self, name, **details))
        job.start()
        return job

    def finish(self, result: str | None = None) -> None:
        failed = any(job.result in ("failed", "canceled") for job in self.jobs)
        self.result = result or ("failed" if failed else "succeeded")
        if self.check:
            self.check.conclude(_CONCLUSIONS.get(self.result, "failure"))
        else:
            self.repo.set_status(
                self.sha, self.pipeline, "success" if self.result == "succeeded" else "failure", self.url
            )

    def retry(self, stage: str | None) -> None:
        """Run the failed jobs of one stage again, or those of all."""
        if self.result:
            self.start()
        for index, job in enumerate(self.jobs):
            if job.result in ("failed", "canceled") and stage in (None, job.stage):
                self.earlier.append(job)
                self.jobs[index] = replace(job, attempt=job.attempt + 1, result=None, error="", log_id=next(_log_ids))
                self.jobs[index].start()

    def has_ended(self, stage: str | None) -> bool:
        return all(job.result for job in self.jobs if job.stage == stage) if stage else bool(self.result)

    def timeline(self, jobs: list[Job]) -> Response:
        stages = [
            {"id": guid(name), "parentId": None, "type": "Stage", "name": name, "identifier": name}
            | {"state": "completed" if self.has_ended(name) else "inProgress"}
            for name in {job.stage for job in jobs}
        ]
        records = [*(record for job in jobs for record in job.records()), *stages]
        return json_response(200, {"records": records}) if records else Response(204)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": "completed" if self.result else "inProgress",
            "result": self.result,
            "definition": {"id": 7, "name": self.pipeline},
            "project": {"id": self.project_id, "name": self.project},
            "repository": {"id": self.repository, "type": "GitHub"},
        }


class Azure(CiService):
    def __init__(self, token: str, now: Callable[[], datetime]) -> None:
        self.builds: list[Build] = []
        self.public = False  # anyone may read
        super().__init__(token, now)

    def start_build(self, repo: Repository, sha: str, path: str, *, by_app: bool = True, repository: str = "") -> Build:
        """`path` is `organisation/project`."""
        organisation, project = path.split("/")
        build = Build(
            self, repo, sha, organisation, project, len(self.builds) + 1, by_app, repository or repo.full_name
        )
        self.builds.append(build)
        build.start()
        return build

    def page(self, request: Request) -> Response:
        is_known = (request.basic_auth() or ("", ""))[1] == self.token
        if request.method == "GET" and not (is_known or self.public):
            return Response(203, "<html>Sign In</html>", "text/html")
        if request.method != "GET" and (self.read_only or not is_known):
            return _error(401, "Not authorized")
        if "api-version" not in request.query:
            return _error(400, "No api-version was given")
        match unquote(request.path).split("/")[1:]:
            case [organisation, project, "_apis", "build", "builds", number, *rest]:
                for build in self.builds:
                    in_project = project.lower() in (build.project.lower(), build.project_id)
                    if (build.organisation, str(build.id)) == (organisation, number) and in_project:
                        return self._of_build(build, request, rest)
        return _error(404, "The build was not found")

    def _of_build(self, build: Build, request: Request, rest: list[str]) -> Response:
        match request.method, *rest:
            case ("GET",):
                return json_response(200, build.to_json())
            case "GET", "timeline":
                return build.timeline(build.jobs)
            case "GET", "timeline", timeline:
                return build.timeline([job for job in build.earlier if guid(job.id, job.attempt) == timeline])
            case "GET", "logs", log:
                logs = (Response(200, job.log) for job in build.jobs + build.earlier if str(job.log_id) == log)
                return next(logs, _error(404, "The log was not found"))
            case ("PATCH",) if request.query.get("retry") == "true":
                return self._retry(build, None)
            case "PATCH", "stages", stage if json.loads(request.body)["state"] == "retry":
                return self._retry(build, stage)
        return _error(404, "Not Found")

    def _retry(self, build: Build, stage: str | None) -> Response:
        if not build.has_ended(stage):
            return _error(409, "It has not ended")
        build.retry(stage)
        return Response(204) if stage else json_response(200, build.to_json())


def _error(status: int, message: str) -> Response:
    return json_response(status, {"message": message})
