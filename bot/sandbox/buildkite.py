"""A small stand-in for Buildkite: builds, job logs, retries, and the statuses that it posts on GitHub."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from bot.sandbox.ci_service import CiService
from bot.sandbox.github import Repository
from bot.sandbox.loopback import Content, Request, Response, json_response

_RETRYABLE = ("failed", "timed_out", "canceled")


@dataclass(eq=False)
class Job:
    build: Build = field(repr=False)
    name: str
    agent_query_rules: Sequence[str] = ()
    agent_tags: Sequence[str] = ()
    soft_fail: bool = False
    parallel: tuple[int, int] | None = None  # its index from 0, and the total
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    state: str = "running"
    log: Content = field(default=b"", repr=False)
    finished_at: datetime | None = None
    retried_in: Job | None = None

    @property
    def url(self) -> str:
        return f"{self.build.url}#{self.id}"

    @property
    def log_path(self) -> str:
        return f"{self.build.api_path}/jobs/{self.id}/log"

    def finish(self, state: str, log: Content = b"") -> None:
        self.log, self.finished_at, self.state = log, self.build.service.now(), state
        self.post("success" if state == "passed" or self.soft_fail else "failure")

    def post(self, state: str) -> None:
        if self.build.status_per_job:
            slug = re.sub(r"[^a-z0-9]+", "-", self.name.lower()).strip("-")
            self.build.post(state, f"/{slug}", self.url)

    def to_json(self) -> dict[str, Any]:
        index, total = self.parallel or (None, None)
        return {
            "id": self.id,
            "type": "script",
            "name": self.name,
            "state": self.state,
            "web_url": self.url,
            "soft_failed": self.soft_fail and self.state == "failed",
            "agent_query_rules": self.agent_query_rules,
            "agent": {"meta_data": self.agent_tags},
            "finished_at": self.finished_at and self.finished_at.isoformat(),
            "retried": bool(self.retried_in),
            "retried_in_job_id": self.retried_in and self.retried_in.id,
            "parallel_group_index": index,
            "parallel_group_total": total,
        }


@dataclass(eq=False)
class Build:
    service: Buildkite
    repo: Repository
    sha: str
    organisation: str
    pipeline: str
    number: int
    status_per_job: bool
    repository: str  # what the pipeline checks out
    state: str = "running"
    jobs: list[Job] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"{self.service.url}/{self.organisation}/{self.pipeline}/builds/{self.number}"

    @property
    def api_path(self) -> str:
        return f"/v2/organizations/{self.organisation}/pipelines/{self.pipeline}/builds/{self.number}"

    def add_job(self, name: str, **details: Any) -> Job:
        self.jobs.append(job := Job(self, name, **details))
        job.post("pending")
        return job

    def retry(self, job: Job) -> Job:
        job.retried_in = again = replace(job, id=str(uuid.uuid4()), state="scheduled", log=b"", finished_at=None)
        self.jobs.append(again)
        self.state = "running"
        again.post("pending")
        self.post("pending")
        return again

    def finish(self, state: str | None = None) -> None:
        failed = any(job.state != "passed" and not job.retried_in and not job.soft_fail for job in self.jobs)
        self.state = state or ("failed" if failed else "passed")
        self.post("success" if self.state == "passed" else "failure")

    def post(self, state: str, suffix: str = "", url: str = "") -> None:
        self.repo.set_status(self.sha, f"buildkite/{self.pipeline}{suffix}", state, url or self.url, by="buildkite")


class Buildkite(CiService):
    """One address serves as both the site and the API."""

    def __init__(self, token: str, now: Callable[[], datetime]) -> None:
        self.builds: list[Build] = []
        super().__init__(token, now)

    def start_build(
        self, repo: Repository, sha: str, path: str, *, status_per_job: bool = False, repository: str = ""
    ) -> Build:
        """`path` is `organisation/pipeline`."""
        organisation, pipeline = path.split("/")
        source = f"git@github.com:{repository or repo.full_name}.git"
        build = Build(self, repo, sha, organisation, pipeline, len(self.builds) + 1, status_per_job, source)
        self.builds.append(build)
        build.post("pending")
        return build

    def page(self, request: Request) -> Response:
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return _error(401, "Authentication required")
        for build in self.builds:
            if (request.method, request.path) == ("GET", build.api_path):
                with_retried = request.query.get("include_retried_jobs") == "true"
                jobs = [job.to_json() for job in build.jobs if with_retried or not job.retried_in]
                wait = {"id": str(uuid.uuid4()), "type": "waiter"}
                about = {"number": build.number, "state": build.state, "commit": build.sha, "jobs": [wait, *jobs]}
                return json_response(
                    200, about | {"pipeline": {"slug": build.pipeline, "repository": build.repository}}
                )
            for job in build.jobs:
                if (request.method, request.path) == ("GET", job.log_path):
                    is_raw = request.headers.get("accept") == "text/plain"
                    return Response(200, job.log) if is_raw else json_response(200, {"content": str(job.log)})
                if (request.method, request.path) == ("PUT", f"{build.api_path}/jobs/{job.id}/retry"):
                    return self._retry(job)
        return _error(404, "Not Found")

    def _retry(self, job: Job) -> Response:
        if self.read_only:
            return _error(403, "The token lacks the scope write_builds")
        if job.build.state == "canceled":
            return _error(422, "The build was canceled")
        if job.retried_in or job.state not in _RETRYABLE:
            return _error(400, "This job is not one that can be retried")
        return json_response(200, job.build.retry(job).to_json())


def _error(status: int, message: str) -> Response:
    return json_response(status, {"message": message})
