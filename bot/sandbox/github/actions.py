"""GitHub Actions: runs, their attempts, jobs, logs and artifacts."""

from __future__ import annotations

import copy
import io
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from bot.sandbox.github.checks import CheckRun
from bot.sandbox.github.errors import Refusal
from bot.sandbox.github.locking import locked
from bot.sandbox.github.shapes import ci
from bot.sandbox.loopback import Content

if TYPE_CHECKING:
    from bot.sandbox.github.repository import Repository

ArtifactContent = Mapping[str, str | bytes] | bytes  # files to zip, or the archive itself
Artifacts = Mapping[str, ArtifactContent]
FAILED = ("failure", "timed_out", "cancelled")
MAX_RERUNS, RERUN_WINDOW = 50, timedelta(days=30)


@dataclass
class Artifact:
    id: int
    name: str
    archive: bytes
    created_at: datetime
    expires_at: datetime


class Job(CheckRun):
    """A job is also its own check run, with the same id."""

    def __init__(self, run: Run, name: str, labels: Iterable[str]) -> None:
        super().__init__(run.repo, run.head_sha, name, "github-actions", status="queued")
        self.run, self.attempt, self.labels = run, run.attempt, list(labels)
        self.suite_id = run.suite_id
        self.head_branch = run.branch if run.head_repo is run.repo else None
        self.runner_name = f"runner-{self.id}"
        self.is_report = False  # a check run that a step created, which GitHub shows as a job that no runner ran
        self.log: Content | None = None
        self.log_expired = False
        self.log_delays = 0

    def __repr__(self) -> str:
        return f"<Job {self.name!r}, attempt {self.attempt}: {self.conclusion or self.status}>"

    @property
    def url(self) -> str:
        return super().url if self.is_report else f"{self.run.url}/job/{self.id}"

    @locked
    def start(self) -> None:
        if self.status == "queued":
            self.run.start()
            self.status, self.started_at = "in_progress", self.github.now()
            self.announce()

    @locked
    def finish(self, conclusion: str = "success", log: Content = b"") -> None:
        if self.status == "completed":
            raise ValueError(f"{self} has finished already")
        if conclusion != "skipped":
            self.start()
            self.log = log
        self.conclude(conclusion)
        self.announce()

    def expire_log(self) -> None:
        self.log_expired = True

    def delay_log(self, times: int = 1) -> None:
        """The next downloads find that the log has not been written yet."""
        self.log_delays = times

    def announce(self) -> None:
        self.repo.fire("workflow_job", self.run.actor, lambda: {"action": self.status, "workflow_job": ci.job(self)})


class Run:
    def __init__(
        self, repo: Repository, head_repo: Repository, branch: str, sha: str, event: str, workflow: str, actor: str
    ) -> None:
        self.repo, self.github, self.head_repo = repo, repo.github, head_repo
        self.id, self.suite_id = self.github.next_id(), self.github.next_id()
        self.branch, self.head_sha, self.event, self.workflow = branch, sha, event, workflow
        self.head_commit = repo.storage.commit(sha)
        self.actor = self.triggering_actor = actor
        self.run_name = ""  # what the workflow's `run-name` came to, which then stands in the place of its name
        self.title = ""  # of the pull request that started it
        self.number: int = sum(run.workflow == workflow for run in repo.runs) + 1
        self.created_at = self.started_at = self.updated_at = self.github.now()
        self.status = "queued"
        self.conclusion: str | None = None
        self.attempts: list[list[Job]] = [[]]
        self.artifacts: list[Artifact] = []

    def __repr__(self) -> str:
        return f"<Run {self.id}, attempt {self.attempt}: {self.conclusion or self.status}>"

    @property
    def url(self) -> str:
        return f"{self.repo.url}/actions/runs/{self.id}"

    @property
    def attempt(self) -> int:
        return len(self.attempts)

    @property
    def jobs(self) -> list[Job]:
        return self.attempts[-1]

    @locked
    def start(self) -> None:
        if self.status == "queued":
            self.status = "in_progress"
            self.announce("in_progress")

    @locked
    def add_job(self, name: str, labels: Iterable[str] = ()) -> Job:
        """The job is queued until it is started or finished."""
        self.jobs.append(job := Job(self, name, labels))
        job.announce_check("created")
        job.announce()
        return job

    @locked
    def add_report(self, name: str, conclusion: str = "failure") -> Job:
        """The check run that a test reporter makes with `GITHUB_TOKEN`. The run may be over already."""
        self.jobs.append(report := Job(self, name, ()))
        report.is_report = True
        report.conclude(conclusion)
        report.announce()
        return report

    @locked
    def add_artifact(self, name: str, content: ArtifactContent) -> Artifact:
        if not isinstance(content, bytes):
            with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for path, data in content.items():
                    archive.writestr(path, data)
            content = buffer.getvalue()
        now = self.github.now()
        self.artifacts.append(
            artifact := Artifact(self.github.next_id(), name, content, now, now + self.repo.retention)
        )
        return artifact

    @locked
    def finish(self, conclusion: str | None = None) -> None:
        """Jobs that are still going are cancelled."""
        for job in self.jobs:
            if job.status != "completed":
                job.finish("cancelled")
        seen = {"failure" if job.conclusion == "timed_out" else job.conclusion for job in self.jobs}
        worst = next((each for each in ("failure", "cancelled", "success", "skipped") if each in seen), "success")
        self.status, self.conclusion = "completed", conclusion or worst
        self.announce("completed")

    @locked
    def play(self, name: str, log: Content, conclusion: str, labels: Iterable[str], artifacts: Artifacts | None) -> Job:
        """Take this run to its end with one job."""
        job = self.add_job(name, labels)
        for artifact, content in (artifacts or {}).items():
            self.add_artifact(artifact, content)
        job.finish(conclusion, log)
        self.finish()
        return job

    @locked
    def rerun(self, jobs: list[Job] | None = None, by: str = "maintainer") -> list[Job]:
        """Queue these jobs, or else the failed ones, in a new attempt. The others are announced again under new ids."""
        if self.status != "completed":
            subject = "The workflow run containing this job" if jobs else "This workflow"
            raise Refusal(403, f"{subject} is already running")
        previous, jobs = self.jobs, jobs or [job for job in self.jobs if job.conclusion in FAILED]
        if any(job not in previous for job in jobs):
            raise Refusal(403, "Only jobs from the current attempt can be re-run")
        if not jobs or self.attempt > MAX_RERUNS or self.github.now() - self.created_at > RERUN_WINDOW:
            raise Refusal(403, "This workflow run cannot be retried")
        self.attempts.append([])
        self.status, self.conclusion, self.triggering_actor = "queued", None, by
        self.started_at = self.updated_at = self.github.now()
        for job in previous:
            if job in jobs:
                self.add_job(job.name, job.labels)
            else:
                self.jobs.append(carried := copy.copy(job))
                carried.id, carried.attempt = self.github.next_id(), self.attempt
                carried.announce()
        return [job for job in self.jobs if job.status == "queued"]

    def announce(self, action: str) -> None:
        self.updated_at = self.github.now()
        self.repo.fire("workflow_run", self.triggering_actor, lambda: {"action": action, **ci.run_event(self)})
