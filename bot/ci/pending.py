"""The logs that are still to be read, and when each is tried again."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.ci.provider import LogInterrupted, LogNotReady, LogTooSlow, LogUnreadable
from bot.context.repo import Repo
from bot.events import LogDue
from bot.model.history import CiJob, JobRef, Reading
from bot.model.record import Record
from bot.wording import Message

# These are the seconds before each further try.
LAG_SECONDS = (2, 5, 30, 120)
OUTAGE_SECONDS = (2, 5, 15, 30, 60, 120, 300, 600, 900, 1800)
SLOW_SECONDS = (10, 60, 300)
LOST_AFTER = timedelta(minutes=30)  # A try that is this late is queued again.
SLOW_FOR = timedelta(minutes=1)  # For this long, a command does not repeat a download that was too slow.


class PendingLog(Record):
    """A `LogDue` is queued for this job."""

    kind = "pending_log"
    retention = timedelta(days=2)

    due_at: datetime
    tries: int = 0
    cause: str = ""  # Why the last try failed.
    slow_at: datetime | None = None


def key_of(job: JobRef) -> str:
    return f"{job.provider}:{job.id}"


def of(repo: Repo, job: JobRef) -> PendingLog | None:
    return repo.records.get(PendingLog, key_of(job))


def among(repo: Repo, jobs: Sequence[CiJob]) -> dict[JobRef, PendingLog]:
    unread = {key_of(job.ref): job.ref for job in jobs if job.reading is Reading.NOT_TRIED}
    return {unread[log.key]: log for log in repo.records.all(PendingLog) if log.key in unread} if unread else {}


def forget(repo: Repo, job: JobRef) -> None:
    repo.records.delete(PendingLog, key_of(job))


def as_shown(job: CiJob, log: PendingLog | None) -> CiJob:
    """History has the job as not tried. To people, its log could not be read so far."""
    if job.reading is not Reading.NOT_TRIED or not log or not log.cause:
        return job
    return replace(job, reading=Reading.UNREAD, cause=str(Message("ci", "will_retry", {"cause": log.cause})))


def was_just_slow(repo: Repo, log: PendingLog | None) -> bool:
    return bool(log and log.slow_at and repo.now() - log.slow_at < SLOW_FOR)


def request(repo: Repo, job: CiJob, seconds: float = 0, *, quiet: bool = False) -> None:
    """Have the log read in the background, unless that is arranged already."""
    log = of(repo, job.ref)
    if not log or repo.now() > log.due_at + LOST_AFTER:
        queue(repo, job, log, seconds, quiet=quiet)


def queue(repo: Repo, job: CiJob, log: PendingLog | None, seconds: float, *, quiet: bool = False) -> None:
    log = log or _new(repo, job)
    due = LogDue(
        repo=repo.ref,
        provider=job.provider,
        job=job.external_id,
        sha=job.sha,
        pull=job.pull,
        branch=job.branch,
        tries=log.tries,
        quiet=quiet,
    )
    repo.later(due, seconds)  # This comes first, so that a crash leaves no record without its event.
    repo.records.put(log.model_copy(update={"due_at": repo.now() + timedelta(seconds=seconds)}))


def retry(repo: Repo, job: CiJob, error: LogUnreadable, *, quiet: bool = False) -> bool:
    """Arrange another try after this failure. Return False if there is to be none."""
    known = of(repo, job.ref)
    log, delays = known or _new(repo, job), _delays(job, error)
    if log.tries >= len(delays):
        return False
    slow_at = repo.now() if isinstance(error, LogTooSlow) else None
    log = log.model_copy(update={"cause": str(error), "slow_at": slow_at})
    if known and repo.interactive:  # Commands do not use up the tries.
        repo.records.put(log)
    else:
        queue(repo, job, log.model_copy(update={"tries": log.tries + 1}), delays[log.tries], quiet=quiet)
    return True


def _new(repo: Repo, job: CiJob) -> PendingLog:
    return PendingLog(key=key_of(job.ref), due_at=repo.now())


def _delays(job: CiJob, error: LogUnreadable) -> Sequence[float]:
    if isinstance(error, LogTooSlow):
        return SLOW_SECONDS
    if isinstance(error, LogInterrupted):
        return OUTAGE_SECONDS
    return LAG_SECONDS if job.failed and isinstance(error, LogNotReady) else ()
