"""What Jenkins, Azure Pipelines and Buildkite share: GitHub shows a result, and the service says what is behind it.

A result is first a *provisional* job, which has no run. The service then lists the real jobs. If it cannot, the
provisional job is stored, and each later attempt to read its log asks the service again.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.ci import dismissals
from bot.ci.origins import Origin
from bot.ci.provider import (
    FINISHED,
    CiProvider,
    CiResult,
    LogExpired,
    LogInterrupted,
    LogNotBound,
    LogUnreadable,
    conclusion_of,
    link_of,
    source_of,
)
from bot.ci.providers.endpoint import ServiceError
from bot.github import Check, Status
from bot.model.history import CiJob, JobRef, Reading, latest_jobs
from bot.wording import Message


class Place(NamedTuple):
    """What a link points to."""

    build: str  # The build's URL, spelled in one way.
    part: str = ""  # The service's id of a job or stage in the build.


class Sibling(NamedTuple):
    """Another check run or status of the same build, finished or not."""

    name: str
    part: str


class Stopped(Exception):
    """The job or build was aborted, whatever GitHub shows. That says nothing about its tests."""


class BoundProvider(CiProvider):
    @abstractmethod
    def place(self, url: str) -> Place | None:
        """Return None unless the operator has bound `url` to this repository."""

    @abstractmethod
    def listed(self, reported: CiJob, place: Place) -> list[CiJob]:
        """Return the jobs behind a provisional job, each with a run. Raises `Stopped` or `ServiceError`."""

    @abstractmethod
    def log(self, job: CiJob) -> Iterator[bytes]:
        """Return the log of a job that `listed` gave. Raises `ServiceError`."""

    def job_from_url(self, url: str) -> JobRef | None:
        return JobRef(self.name, url) if self.place(url) else None

    def linked_jobs(self, ref: JobRef, at_head: Callable[[], Sequence[CiJob]]) -> list[CiJob] | None:
        build, part = self.bound_place(ref.id)
        places = ((job, self.place(job.url)) for job in at_head())
        return [job for job, own in places if own and own.build == build and part in ("", own.part)] or None

    def bound_place(self, url: str) -> Place:
        if not (place := self.place(url)):
            raise LogNotBound
        return place

    def owns(self, job: CiJob) -> bool:
        """A job that was stored before its address was bound becomes readable too."""
        return super().owns(job) or self.place(job.url) is not None

    def has_full_log(self, job: CiJob) -> bool:
        return self.place(job.url) is not None

    def job_of(self, result: Check | Status, sha: str, origin: Origin) -> CiJob:
        job = super().job_of(result, sha, origin)
        # GitHub numbers check runs and statuses separately.
        return replace(job, external_id=f"{source_of(result)}-{result.id}", url=link_of(result))

    def jobs(self, result: CiResult, sha: str, origin: Origin) -> Iterable[CiJob]:
        if not isinstance(result, Check | Status) or conclusion_of(result) not in FINISHED:
            return []
        reported = self.job_of(result, sha, origin)
        # A build may have hundreds of jobs that pass, and the service limits requests. Few of them are ever read.
        if not reported.failed and self.bound_place(reported.url).part:
            return [reported]
        try:
            return self._new_jobs(reported)
        except ServiceError:
            return [reported, *self._cleared_by(reported, [reported], f"{reported.name} (")]

    def settled(self, job: CiJob) -> list[CiJob] | None:
        if job.run_id:
            return None
        try:
            found = self._new_jobs(replace(job, provider=self.name, reading=Reading.NOT_TRIED, cause=""))
        except ServiceError as error:
            raise _unreadable(error) from None
        self.forget(job)
        return found

    def _new_jobs(self, reported: CiJob) -> list[CiJob]:
        try:
            found = self.listed(reported, self.bound_place(reported.url))
        except Stopped:
            dismissals.dismiss(self.repo, reported, "stopped")
            return []
        # A build reports again after a retry, with the jobs that it did not repeat.
        taken = {job.ref for job in self.repo.history.jobs_at(reported.sha) if job.result != reported.result}
        found = [job for job in found if job.ref not in taken]
        if not (found := found + self._cleared_by(reported, found)):
            dismissals.dismiss(self.repo, reported, "covered")
        return found

    def _cleared_by(self, reported: CiJob, found: Sequence[CiJob], *prefixes: str) -> list[CiJob]:
        """Return a pass for each failed job that has the name of a successful result, and that nothing supersedes."""
        names = {job.name for job in found}
        build, cause = self.bound_place(reported.url).build, str(Message("providers", "only_passed"))
        passed = replace(reported, run_id=build, reading=Reading.UNREAD, cause=cause)
        return [
            replace(passed, external_id=f"{reported.external_id}/{job.name}", name=job.name, platform=job.platform)
            for job in ([] if reported.failed else self.still_failed(reported))
            if job.name not in names and (job.name == reported.name or job.name.startswith(prefixes))
        ]

    def still_failed(self, reported: CiJob) -> list[CiJob]:
        return [job for job in latest_jobs(self.repo.history.jobs_at(reported.sha)) if job.failed and self.owns(job)]

    def siblings(self, reported: CiJob, place: Place) -> set[Sibling]:
        """GitHub lists only the latest result of each name, so history supplies those that a later build replaced."""
        checks, sha = self.repo.github.checks, reported.sha
        links = [(status.context, status.target_url) for status in checks.statuses(sha)]
        links += [(check.name, check.details_url) for check in checks.on_commit(sha)]
        links += [(job.name, job.url) for job in self.repo.history.jobs_at(sha) if is_own_result(job)]
        places = ((name, self.place(url)) for name, url in links if name != reported.name)
        return {Sibling(name, own.part) for name, own in places if own and own.build == place.build}

    def forget(self, job: CiJob) -> None:
        self.repo.history.remove(job.ref)

    def reports(self, job: CiJob) -> Iterable[Iterator[bytes]]:
        self.bound_place(job.url)
        return [self._download(job)]

    def _download(self, job: CiJob) -> Iterator[bytes]:
        try:
            yield from self.log(job)
        except ServiceError as error:
            raise _unreadable(error) from None


def is_own_result(job: CiJob) -> bool:
    """True if the job has a check run or status to itself. Such a job's id begins with that result's."""
    return job.external_id.partition("#")[0] == f"{job.source}-{job.result_id}"


def _unreadable(error: ServiceError) -> LogUnreadable:
    if error.status == 410:
        return LogExpired()
    return LogInterrupted(error) if error.transient else LogUnreadable(error)
