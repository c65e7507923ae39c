"""GitHub Actions: its runs, jobs, logs and artifacts."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache

from bot import platforms
from bot.ci import merge_queue
from bot.ci.origins import Origin
from bot.ci.provider import (
    FAILED,
    FINISHED,
    CiProvider,
    CiResult,
    LateRefusal,
    LogExpired,
    LogNotReady,
    LogTooSlow,
    LogUnreadable,
    RerunOutcome,
)
from bot.ci.providers import actions_origins, actions_reruns
from bot.context.repo import Repo
from bot.github import Artifact, Check, Job, Pull, Rejected, Run
from bot.github.client import DownloadStalled
from bot.github.issues import timestamp
from bot.model.history import CiJob, JobRef
from bot.wording import Message

SHORTEST_TIMEOUT = timedelta(minutes=5)
MAX_ARTIFACT_BYTES = 100 * 2**20
MAX_ARTIFACTS_PER_JOB = 5
FIRST_DAY_RUNS = 30

_RUN_PREFIX = "run/"  # This tells a run's id from a job's in the `JobRef` of a link.
_LINK = r"/actions/runs/(\d{1,18})(?:/attempts/\d+)?(?:/job/(\d{1,18}))?/?(?:[?#].*)?"
_REPORT_NAME = re.compile(r"(?i)test|junit|report|result|xml")


class Actions(CiProvider):
    name = "actions"
    lists_jobs_later = True

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo)
        self._api = repo.github.checks
        self._jobs_of_attempt = cache(self._api.jobs)
        self._run_of_id = cache(self._api.run)
        self._artifacts_of_run = cache(self._api.artifacts)

    def claims(self, result: CiResult) -> bool:
        return isinstance(result, Run | Job) or (isinstance(result, Check) and result.is_actions)

    def job_from_url(self, url: str) -> JobRef | None:
        if found := re.fullmatch(re.escape(self.repo.url) + _LINK, url, re.IGNORECASE):
            return JobRef(self.name, found[2] or _RUN_PREFIX + found[1])
        return None

    def linked_jobs(self, ref: JobRef, at_head: Callable[[], Sequence[CiJob]]) -> list[CiJob]:
        """Only the id is taken from the link, and it is looked up in this repository."""
        if ref.id.startswith(_RUN_PREFIX):
            run = self._api.run(int(ref.id.removeprefix(_RUN_PREFIX)))
            found = self._api.jobs(run.id, run.run_attempt)
        else:
            found = [job] if (job := self._api.job(int(ref.id))) else []
        if not (found := [job for job in found if job.conclusion in FINISHED]):
            return []
        origin = self._origin_of_run(found[0].run_id)
        return [self._ci_job(self._as_first_run(job), origin) for job in found]

    def _as_first_run(self, job: Job) -> Job:
        """History has a job that was carried over under the id of the attempt that ran it."""
        for attempt in range(job.run_attempt - 1, 0, -1):
            if not self._is_carried_over(job):
                break
            job = next((own for own in self._jobs_of_attempt(job.run_id, attempt) if own.name == job.name), job)
        return job

    def jobs(self, result: CiResult, sha: str, origin: Origin) -> Iterable[CiJob]:
        if isinstance(result, Run):
            return [self._ci_job(job, origin) for job in self._finished_jobs(result)]
        if isinstance(result, Job):
            return [] if self._is_carried_over(result) else [self._ci_job(result, origin)]
        # A check run has the id of its job. One that a step created, as test reporters do, has no job.
        if not (job := self._api.job(result.id)):
            return []
        of_run = self._origin_of_run(job.run_id)
        workflow = {"workflow": of_run.workflow, "workflow_path": of_run.workflow_path}
        return [self._ci_job(job, of_run if of_run.branch else origin.model_copy(update=workflow))]

    def _is_carried_over(self, job: Job) -> bool:
        """A partial re-run announces the jobs that it did not repeat, under new ids and with their old times."""
        if job.run_attempt == 1 or not job.started_at:
            return False
        run = self._run_of_id(job.run_id)
        if run.run_attempt == job.run_attempt:
            return bool(run.run_started_at and job.started_at < run.run_started_at)
        earlier = self._jobs_of_attempt(job.run_id, job.run_attempt - 1)  # the run only tells of its latest attempt
        return any((own.name, own.started_at) == (job.name, job.started_at) for own in earlier)

    def runner_labels(self, job: CiJob) -> list[str]:
        found = self._api.job(int(job.external_id))
        return list(found.labels) if found else []

    def _ci_job(self, job: Job, origin: Origin) -> CiJob:
        return origin.applied_to(
            CiJob(
                provider=self.name,
                external_id=str(job.id),
                name=job.name,
                platform=platforms.of_job(job.name, job.labels).platform,
                sha=origin.commit or job.head_sha,
                failed=job.conclusion in FAILED,
                finished_at=job.completed_at or self.repo.now(),
                url=job.html_url,
                run_id=str(job.run_id),
                attempt=job.run_attempt,
                result_id=job.id,
            )
        )

    def _finished_jobs(self, run: Run) -> list[Job]:
        if run.conclusion == "skipped":
            return []
        jobs = [
            job.model_copy(update={"conclusion": "timed_out"}) if self._timed_out(job) else job
            for job in self._jobs_of_attempt(run.id, run.run_attempt)
        ]
        if run.run_attempt > 1 and (start := run.run_started_at):
            # A partial re-run also lists the jobs that it did not repeat, under new ids.
            jobs = [job for job in jobs if job.run_attempt == run.run_attempt and (job.started_at or start) >= start]
        return [job for job in jobs if job.conclusion in FINISHED]

    def _timed_out(self, job: Job) -> bool:
        """GitHub reports a job that hit its time limit as cancelled. Only an annotation tells the two apart."""
        ran_long = job.started_at and job.completed_at and job.completed_at - job.started_at >= SHORTEST_TIMEOUT
        notes = self._api.annotations(job.id) if job.conclusion == "cancelled" and ran_long else []
        return any("exceeded the maximum execution time" in (note.get("message") or "") for note in notes)

    def started_at(self, job: CiJob) -> datetime | None:
        return found.started_at if (found := self._api.job(int(job.external_id))) else None

    def tests_its_commit(self, job: CiJob) -> bool:
        """`pull_request_target`, for one, is reported on the PR's head, and checks out the base unless told not to."""
        events = (*actions_origins.BRANCH_EVENTS, "pull_request", merge_queue.EVENT)
        return bool(job.branch) or self._run_of_id(int(job.run_id)).event in events

    def recent_results(self, since: datetime) -> Iterable[Run]:
        created = f">={timestamp(since)}"
        if not (failed := self._api.runs(FIRST_DAY_RUNS, status="failure", created=created)):
            return []
        # Without the successful runs between the failures, a flaky test would look broken.
        created = f">={timestamp(failed[-1].run_started_at)}" if failed[-1].run_started_at else created
        branch = self.repo.ref.default_branch
        passed = self._api.runs(3 * FIRST_DAY_RUNS, status="success", branch=branch, created=created)
        workflows = {run.path or run.name for run in failed}
        return [*reversed(failed), *(run for run in reversed(passed) if (run.path or run.name) in workflows)]

    def origin_of(self, result: CiResult, sha: str, branches: Sequence[str]) -> Origin | None:
        if not isinstance(result, Run | Job):
            return super().origin_of(result, sha, branches)
        origin = self._origin_of_run(result if isinstance(result, Run) else result.run_id)
        return origin if origin.pull or origin.branch else None

    def _origin_of_run(self, run: Run | int) -> Origin:
        if known := self.repo.records.get(Origin, run if isinstance(run, int) else run.id):
            return known
        return actions_origins.of_run(self.repo, self._run_of_id(run) if isinstance(run, int) else run)

    def reports(self, job: CiJob) -> Iterable[Iterator[bytes]]:
        return [_download(self._api.log, int(job.external_id))]

    def artifacts(self, result: CiResult, failed: Sequence[CiJob], job: CiJob) -> Iterable[Iterator[bytes]]:
        """An artifact does not say which job made it, so it counts only if no other failed job could have."""
        if not isinstance(result, Run):
            return []
        started = {str(listed.id): listed.started_at for listed in self._jobs_of_attempt(result.id, result.run_attempt)}

        def may_have_made(maker: CiJob, artifact: Artifact) -> bool:
            start = started.get(maker.external_id)
            in_time = not start or not artifact.created_at or start <= artifact.created_at
            return in_time and platforms.of_job(artifact.name).platform.overlaps(maker.platform)

        own = [
            artifact
            for artifact in self._artifacts_of_run(result.id)
            if _is_report(artifact) and [maker for maker in failed if may_have_made(maker, artifact)] == [job]
        ]
        return [_download(self._api.artifact, artifact.id) for artifact in own[:MAX_ARTIFACTS_PER_JOB]]

    def rerun(self, jobs: Sequence[CiJob], pull: Pull) -> RerunOutcome:
        return actions_reruns.start(self.repo, jobs, pull)

    def resume_reruns(self, sha: str | None) -> Iterable[LateRefusal]:
        return actions_reruns.resume(self.repo, sha)

    def repeat(self, job: CiJob, spend: Callable[[], bool]) -> RerunOutcome:
        return actions_reruns.repeat(self.repo, job, spend)


def _is_report(artifact: Artifact) -> bool:
    is_usable = not artifact.expired and artifact.size_in_bytes <= MAX_ARTIFACT_BYTES
    return is_usable and bool(_REPORT_NAME.search(artifact.name))


def _download(fetch: Callable[[int], Iterator[bytes]], file_id: int) -> Iterator[bytes]:
    try:
        yield from fetch(file_id)
    except DownloadStalled:
        raise LogTooSlow from None
    except Rejected as error:
        if error.status == 404:
            raise LogNotReady(Message("ci", "no_log")) from None
        raise LogExpired() if error.status == 410 else LogUnreadable(error) from None
