"""Runs one job, and decides what follows: more jobs, a retry, or telling the person who asked."""

import time
import uuid
from collections import Counter
from datetime import datetime
from functools import partial
from typing import Any

import structlog

from bot import attempt, markers
from bot.context.runtime import Runtime
from bot.events import Chore, Event, GaveUp, Reconcile, RepoEvent, StillWaiting
from bot.features import routing
from bot.git import GitError
from bot.git.push import PushFailed
from bot.github import Rejected, Suspended, Unavailable
from bot.github.errors import Untrusted
from bot.jobs.attempt import JobAttempt, TakenOver
from bot.jobs.chores import CHORES, LastSuccess
from bot.jobs.job import Job, Unreadable, backoff
from bot.jobs.queue import Queue
from bot.model.record import Retention
from bot.redaction import redact
from bot.store import DATABASE_TROUBLE, Record, Records

APOLOGY_HOURS = 72  # The reply that reports a failed job is retried for longer than the job was.
MAX_STARTS = 5  # This stops a job that kills the process each time it runs.
_TRANSIENT = (Unavailable, GitError, OSError, *DATABASE_TROUBLE)

log = structlog.get_logger()


class FailedJob(Record):
    kind = "failed_job"
    retention = Retention.WITH_HISTORY

    job: dict[str, Any]
    repo_id: int
    cause: str
    at: datetime


def _cause(error: Exception) -> str:
    """Describe the error in words that are safe for a public comment."""
    if isinstance(error, Unavailable | Rejected):
        return redact(str(error))
    if isinstance(error, PushFailed):
        return redact(f"GitHub kept rejecting the push: {error.stderr}")
    if isinstance(error, GitError) and error.is_about_certificate:
        return str(Untrusted("git refused it"))
    if isinstance(error, GitError):
        return f"git could not {'push to' if error.command == 'push' else 'read'} the repository"
    return "the server's disk or database is in trouble" if isinstance(error, _TRANSIENT) else "a fault in the bot"


def _prefix(event: Event) -> str:
    """Begins the id of each job that the bot queues for this very event."""
    return f"{event.kind}-{markers.digest(event.model_dump_json())}-"


class Runner:
    def __init__(self, runtime: Runtime, jobs: Queue) -> None:
        self._runtime, self._jobs = runtime, jobs
        self.outcomes: Counter[tuple[str, str]] = Counter()

    def run(self, stored: dict[str, Any], starts: int) -> None:
        try:
            job = Job.from_json(stored)
        except Unreadable as error:
            log.error("giving up", job=stored["kind"], cause=str(error))
            self._keep_failed(stored, stored["event"].get("repo", {}).get("id", 0), str(error))
            return
        repository = job.event.repo.full_name if isinstance(job.event, RepoEvent) else None
        context = {"delivery": job.delivery or job.id, "repository": repository, "job": job.event.kind}
        with structlog.contextvars.bound_contextvars(**context):
            started = time.monotonic()
            log.info("job started")
            if starts > MAX_STARTS:
                self._give_up(job, "the server stopped each time that it worked on this")
            outcome = "failed" if starts > MAX_STARTS else self._attempt(job, starts)
            self.outcomes[job.event.kind, outcome] += 1
            log.info(f"job {outcome}", seconds=round(time.monotonic() - started, 3))

    def _later(self, job: Job, event: Event, delay: float) -> None:
        """Queue a further job, unless the same one is waiting already. That one will see what this one would."""
        if delay or not self._jobs.has_waiting(_prefix(event)):
            self._store(Job(_prefix(event) + uuid.uuid4().hex[:16], event, job.delivery or job.id), delay)

    def _attempt(self, job: Job, start: int) -> str:
        try:
            with attempt.working_for(rules := JobAttempt(self._runtime, self._jobs, job, start)):
                rules.begin()
                if isinstance(job.event, Chore):
                    CHORES[job.event.name][0](self._runtime, self._jobs)
                else:
                    routing.handle(self._runtime, job.event, partial(self._later, job))
        except TakenOver as error:
            log.warning("stopping", cause=str(error))
            return "dropped"
        except attempt.Deferred as deferred:
            if isinstance(job.event, StillWaiting | Chore):
                return "missed"
            log.info("will go on later", cause=str(deferred), seconds=round(deferred.seconds))
            if not self._jobs.has_waiting(_prefix(job.event)):
                self._store(job.again(rate_limited=bool(deferred.seconds)), deferred.seconds)
            return "deferred"
        except Suspended:
            return "dropped"
        except Exception as error:
            return self._after_failure(job, error)
        if isinstance(job.event, Chore | Reconcile):
            task = job.event.name if isinstance(job.event, Chore) else job.event.kind
            Records(self._runtime.database).put(LastSuccess(key=task, at=self._runtime.now()))
        return "done"

    def _after_failure(self, job: Job, error: Exception) -> str:
        transient = isinstance(error, _TRANSIENT)
        # A scheduled task's next period is its retry, and /metrics shows its last success.
        if isinstance(job.event, Chore) or (isinstance(job.event, Reconcile) and transient):
            log.warning("a scheduled task failed", cause=str(error), exc_info=not transient)
            return "missed"
        if isinstance(job.event, StillWaiting) and transient:  # By its retry, the answer itself can be given.
            return "missed"
        waited = time.time() - job.created
        hours = APOLOGY_HOURS if isinstance(job.event, GaveUp) else self._runtime.settings.retry_hours
        if not transient or waited >= hours * 3600:
            log.exception("giving up")
            self._give_up(job, _cause(error))
            return "failed"
        if isinstance(error, GitError) and isinstance(job.event, RepoEvent):
            self._runtime.app.installation(job.event.repo.installation_id).forget_token()
        told_to_wait = error.retry_after if isinstance(error, Unavailable) else 0
        delay = told_to_wait or backoff(job.retries, waited)
        log.warning("will try again", cause=str(error), seconds=round(delay))
        self._store(job.again(rate_limited=bool(told_to_wait)), delay)
        return "retried"

    def _give_up(self, job: Job, cause: str) -> None:
        if apology := routing.apology(job.event, job.id, cause):
            self._store(Job(f"{job.id}/gave-up", apology, job.delivery or job.id), 0)
        self._keep_failed(job.to_json(), job.repo_id, cause)

    def _keep_failed(self, stored: dict[str, Any], repo_id: int, cause: str) -> None:
        now = self._runtime.now()
        failed = FailedJob(key=stored["id"], job=stored, repo_id=repo_id, cause=cause, at=now)
        self._runtime.records().put(failed)

    def _store(self, job: Job, delay: float) -> None:
        """Store a job, waiting for the database if need be. Ending the current job first would lose the work."""
        while True:
            try:
                return self._jobs.submit(job, delay).result()
            except DATABASE_TROUBLE:
                log.warning("waiting for the database")
                time.sleep(1)
