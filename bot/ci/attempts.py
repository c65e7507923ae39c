"""One try at reading a job's log. No lock is held meanwhile, and a failure stays with its own job."""

import time
from collections.abc import Callable
from dataclasses import replace

from bot.ci import job_platforms, pending
from bot.ci.claims import claim
from bot.ci.provider import LogInterrupted, LogUnreadable
from bot.ci.providers import registry
from bot.context.repo import Repo
from bot.events import LogDue
from bot.model.history import CiJob, JobRef, Reading

WAIT_SECONDS = 3  # This is how long another thread's download is waited for.
COMMAND_SECONDS = 60  # After this long, a command leaves its remaining logs to the background.
WANTED = (Reading.NOT_TRIED, Reading.UNREAD)


class Attempts:
    """The tries of one event or command. `read` reads and stores a job, or raises `LogUnreadable`."""

    def __init__(self, repo: Repo, read: Callable[[CiJob], CiJob], *, quiet: bool = False) -> None:
        self._repo, self._read, self._quiet = repo, read, quiet
        self._started = time.monotonic()
        self._ended: list[JobRef] = []

    def make(self, job: CiJob, *, due: LogDue | None = None) -> CiJob:
        """Return the job as it now is. `due` is the event for which its `PendingLog` waits, if this is that try."""
        repo, provider = self._repo, registry.for_job(self._repo, job)
        log = pending.of(repo, job.ref)
        if repo.interactive and (pending.was_just_slow(repo, log) or self._is_late()):
            pending.request(repo, job)
            return job
        if log and log.cause and job.reading is Reading.NOT_TRIED and not (due or repo.interactive):
            return job
        with claim((repo.ref.id, provider.log_key(job)), WAIT_SECONDS) as is_ours:
            if not is_ours and not repo.interactive:  # A command does not wait for a download that may have stalled.
                if due:
                    pending.queue(repo, job, pending.of(repo, job.ref), WAIT_SECONDS, quiet=self._quiet)
                else:
                    pending.request(repo, job, WAIT_SECONDS, quiet=self._quiet)
                return job
            stored = repo.history.job(job.ref)
            if not stored or stored.reading not in WANTED:
                self.end(job.ref)
                return stored or replace(job, failed=False)
            if stored.reading is Reading.NOT_TRIED and not repo.interactive and self._has_failed_since(due or log, job):
                return stored
            try:
                if (found := provider.settled(stored)) is None:
                    return self._done(self._read(stored))
                repo.history.add(found := job_platforms.with_configured(repo, found))
            except LogUnreadable as error:
                return self._after_failure(stored, error)
        self._done(job)
        real = [self.make(each) for each in found if each.failed or each.name == job.name]
        return real[0] if real else replace(job, failed=False)

    def end(self, job: JobRef) -> None:
        """Note that the job needs no further try."""
        self._ended.append(job)

    def close(self) -> None:
        """Call this once the results are announced. Until then, a `LogDue` must find its record."""
        for ref in self._ended:
            if pending.of(self._repo, ref):
                pending.forget(self._repo, ref)

    def _is_late(self) -> bool:
        return time.monotonic() - self._started > COMMAND_SECONDS

    def _has_failed_since(self, before: LogDue | pending.PendingLog | None, job: CiJob) -> bool:
        """True if another thread has made a try meanwhile, and so has queued the next."""
        now = pending.of(self._repo, job.ref)
        return bool(now and now.tries > (before.tries if before else 0))

    def _done(self, job: CiJob) -> CiJob:
        self.end(job.ref)
        if self._repo.interactive and (log := pending.of(self._repo, job.ref)):
            pending.queue(self._repo, job, log, 0)  # A command announces nothing, so the waiting try does it now.
        return job

    def _after_failure(self, job: CiJob, error: LogUnreadable) -> CiJob:
        is_retried = pending.retry(self._repo, job, error, quiet=self._quiet)
        if is_retried and isinstance(error, LogInterrupted) and job.reading is Reading.NOT_TRIED:
            return job
        self._repo.history.set_unread(job.ref, str(error))
        unread = replace(job, reading=Reading.UNREAD, cause=str(error))
        return unread if is_retried else self._done(unread)
