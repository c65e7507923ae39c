"""The interface between the bot and a CI system."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from typing import ClassVar, NamedTuple

from bot import platforms
from bot.ci import origins
from bot.ci.origins import Origin
from bot.context.repo import Repo
from bot.failures import Annotation
from bot.github import Check, Job, Pull, Run, Status
from bot.model.history import CiJob, JobRef, ResultSource
from bot.wording import Message

FAILED = ("failure", "timed_out", "error")
FINISHED = (*FAILED, "success")  # A cancelled or skipped job says nothing about its tests.

# What GitHub tells us about CI. A result may stand for any number of jobs.
CiResult = Check | Status | Run | Job


class CheckOutput(NamedTuple):
    """A job's own summary of its results. It may leave tests out."""

    title: str
    summary: str
    text: str
    annotations: Sequence[Annotation]


class LogUnreadable(Exception):
    """A job's log cannot be read. The text says why, and is shown in public comments."""


class LogNotReady(LogUnreadable):
    """The log may appear shortly, so reading it is retried."""


class LogInterrupted(LogNotReady):
    """A passing fault, such as an outage, got in the way. The log counts as unread only once the retries end."""


class LogTooSlow(LogInterrupted):
    """The download missed its deadline. Each try is costly, so there are few."""

    def __init__(self) -> None:
        super().__init__(Message("ci", "too_slow"))


class LogExpired(LogUnreadable):
    def __init__(self) -> None:
        super().__init__(Message("ci", "expired"))


class LogNotBound(LogUnreadable):
    """The operator has not allowed the bot to follow the job's URL."""

    def __init__(self) -> None:
        super().__init__(Message("ci", "not_bound"))


class RerunOutcome(StrEnum):
    STARTED = "started"
    ONE_BY_ONE = "one_by_one"  # One job has started, and the others will follow it.
    WAITING = "waiting"
    NEEDLESS = "needless"  # The jobs are no longer failing.
    UNSUPPORTED = "unsupported"
    REFUSED = "refused"
    DRY_RUN = "dry_run"


class RerunRefused(Exception):
    """The CI system would not re-run a job. The text says why, and is shown in public comments."""


class LateRefusal(NamedTuple):
    """A re-run that had to wait, and was then refused."""

    pull: int
    run_id: str
    names: list[str]
    cause: str


class CiProvider(ABC):
    """One CI system, as seen from one repository. The defaults suit a system that posts check runs or statuses."""

    name: ClassVar[str]  # It is stored with each job, so it must never change.
    # True if each job costs a request, but a later event lists them all. Successful jobs are left to that event.
    lists_jobs_later: ClassVar[bool] = False

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    # Finding jobs.

    @abstractmethod
    def job_from_url(self, url: str) -> JobRef | None:
        """Return the job or run at `url`, without sending a request.

        Anyone with write access can set a status's URL. So return None unless the URL belongs to this repository, or
        the operator has bound it to this repository.
        """

    @abstractmethod
    def jobs(self, result: CiResult, sha: str, origin: Origin) -> Iterable[CiJob]:
        """Return the finished jobs that `result` stands for. Raise `Unavailable` to have this retried."""

    def claims(self, result: CiResult) -> bool:
        """True if `result` comes from this CI system."""
        return isinstance(result, Check | Status) and self.job_from_url(link_of(result)) is not None

    def owns(self, job: CiJob) -> bool:
        return job.provider == self.name

    def origin_of(self, result: CiResult, sha: str, branches: Sequence[str]) -> Origin | None:
        """Return the branch or PR that `result` is for, or None if the bot follows neither."""
        return origins.of_commit(self.repo, sha, branches, search=conclusion_of(result) in FAILED)

    def linked_jobs(self, ref: JobRef, at_head: Callable[[], Sequence[CiJob]]) -> list[CiJob] | None:
        """Return the jobs behind a pasted link, or None if it is not known to be this repository's.

        `at_head` returns the jobs of the PR on which the link was pasted.
        """
        return [job for job in at_head() if ref in (job.ref, job.run)] or None

    def started_at(self, job: CiJob) -> datetime | None:
        """Return when the job started, or None if that is not known."""
        return None

    def tests_its_commit(self, job: CiJob) -> bool:
        """False if the job is reported on a commit, but may have checked out another."""
        return True

    def recent_results(self, since: datetime) -> Iterable[Run]:
        """Return past runs to learn from when the App is installed."""
        return ()

    # Reading logs.

    def settled(self, job: CiJob) -> list[CiJob] | None:
        """If the job was stored only until the CI system could be asked, remove it and return the real jobs.

        Return None for any other job. Raises `LogUnreadable` while the CI system still does not say.
        """
        return None

    @abstractmethod
    def reports(self, job: CiJob) -> Iterable[Iterator[bytes] | CheckOutput]:
        """Return the job's logs and test reports. Raises `LogNotReady`, `LogExpired` or another `LogUnreadable`."""

    def log_key(self, job: CiJob) -> str:
        """Jobs with the same key are read one at a time."""
        return f"{job.provider}:{job.external_id}"

    def has_full_log(self, job: CiJob) -> bool:
        """True if the job's reports can name tests that passed. Otherwise a successful job is not read."""
        return True

    def may_quote(self, job: CiJob) -> bool:
        """True if lines of the job's log may be shown to everyone who can see the repository."""
        return True

    def artifacts(self, result: CiResult, failed: Sequence[CiJob], job: CiJob) -> Iterable[Iterator[bytes]]:
        """Return further reports for `job`, whose log named no test. `failed` are all the failed jobs of `result`."""
        return ()

    # Re-running jobs. Every request that starts one must first pass `repo.guard`.

    def rerun(self, jobs: Sequence[CiJob], pull: Pull) -> RerunOutcome:
        """Re-run these failed jobs, which all belong to one run. This may be called twice. Raises `RerunRefused`."""
        return RerunOutcome.UNSUPPORTED

    def resume_reruns(self, sha: str | None) -> Iterable[LateRefusal]:
        """Start the re-runs that `rerun` left waiting at this commit, or at any commit if `sha` is None."""
        return ()

    def repeat(self, job: CiJob, spend: Callable[[], bool]) -> RerunOutcome:
        """Run a job once more, even if it passed, provided that `spend` then returns True. Raises `RerunRefused`."""
        return RerunOutcome.UNSUPPORTED

    def runner_labels(self, job: CiJob) -> list[str]:
        """Return the labels of the machine that ran the job, if the CI system has any."""
        return []

    def job_of(self, result: Check | Status, sha: str, origin: Origin) -> CiJob:
        """Return `result` as a single job of this provider. Override its fields with `dataclasses.replace`."""
        if isinstance(result, Check):
            name, url, finished_at = result.name, result.html_url, result.completed_at or self.repo.now()
        else:
            name, url, finished_at = result.context, result.target_url, result.updated_at
        platform, failed = platforms.of_job(name).platform, conclusion_of(result) in FAILED
        job = CiJob(self.name, str(result.id), name, platform, sha, failed, finished_at, url)
        return origin.applied_to(replace(job, source=source_of(result), result_id=result.id))


def conclusion_of(result: CiResult) -> str:
    return result.state if isinstance(result, Status) else result.conclusion


def link_of(result: Check | Status) -> str:
    """Return the address that the CI system gave for `result`."""
    return result.details_url if isinstance(result, Check) else result.target_url


def source_of(result: Check | Status) -> ResultSource:
    return ResultSource.CHECK if isinstance(result, Check) else ResultSource.STATUS
