"""Workflow runs, jobs, check runs and commit statuses, with their logs."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from bot.dry_run import Write
from bot.github.errors import AlreadyRunning, Rejected
from bot.github.models import Artifact, Check, Job, Run, Status
from bot.github.resource import Resource, segment

MAX_ANNOTATIONS = 1000


class Checks(Resource):
    def on_commit(self, sha: str) -> list[Check]:
        """Return the latest check run of each name. An Actions job's check run has the job's id."""
        return [Check.model_validate(item) for item in self.pages(f"/commits/{segment(sha)}/check-runs", "check_runs")]

    def statuses(self, sha: str) -> list[Status]:
        """Return the latest status of each context."""
        return [Status.model_validate(item) for item in self.pages(f"/commits/{segment(sha)}/status", "statuses")]

    def description(self, sha: str, status_id: int) -> str:
        """Return a status's text, which events leave out. It is "" if a later status has replaced this one."""
        statuses = self.pages(f"/commits/{segment(sha)}/status", "statuses")
        return next((status.get("description") or "" for status in statuses if status["id"] == status_id), "")

    def output(self, check_id: int) -> dict[str, Any]:
        return dict(self.get(f"/check-runs/{check_id}")["output"])

    def annotations(self, check_id: int) -> list[dict[str, Any]]:
        return list(islice(self.pages(f"/check-runs/{check_id}/annotations"), MAX_ANNOTATIONS))

    def runs(self, most: int = 100, **filters: str) -> list[Run]:
        return [
            Run.model_validate(item) for item in islice(self.pages("/actions/runs", "workflow_runs", **filters), most)
        ]

    def run(self, run_id: int) -> Run:
        return Run.model_validate(self.get(f"/actions/runs/{run_id}"))

    def jobs(self, run_id: int, attempt: int) -> list[Job]:
        listed = map(Job.model_validate, self.pages(f"/actions/runs/{run_id}/attempts/{attempt}/jobs", "jobs"))
        return [job for job in listed if not job.is_report]

    def job(self, job_id: int) -> Job | None:
        found = self.find(f"/actions/jobs/{job_id}")
        return job if found and not (job := Job.model_validate(found)).is_report else None

    def log(self, job_id: int) -> Iterator[bytes]:
        return self._download(f"/actions/jobs/{job_id}/logs")

    def artifacts(self, run_id: int) -> list[Artifact]:
        return [Artifact.model_validate(item) for item in self.pages(f"/actions/runs/{run_id}/artifacts", "artifacts")]

    def artifact(self, artifact_id: int) -> Iterator[bytes]:
        return self._download(f"/actions/artifacts/{artifact_id}/zip")

    def rerun_failed(self, run_id: int) -> None:
        self._rerun(f"/actions/runs/{run_id}/rerun-failed-jobs")

    def rerun_job(self, job_id: int) -> None:
        self._rerun(f"/actions/jobs/{job_id}/rerun")

    def _rerun(self, path: str) -> None:
        try:
            self.write(Write.RERUN, "POST", path)
        except Rejected as error:
            if "already running" in error.message:  # GitHub gives this no status or code of its own.
                raise AlreadyRunning(error.status, error.message) from None
            raise

    def _download(self, path: str) -> Iterator[bytes]:
        response = self.installation.send("GET", self.root + path)
        if "location" not in response.headers:
            raise Rejected(404, "there is nothing to download")
        return self.installation.app.token_client.download(response.headers["location"])
