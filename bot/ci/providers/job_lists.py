"""Services whose builds are lists of jobs. GitHub may show a result for each job, one for the build, or both."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import ClassVar, Literal

from bot import platforms
from bot.ci import retests
from bot.ci.provider import LateRefusal, RerunOutcome, RerunRefused
from bot.ci.providers.bound import BoundProvider, Place, Stopped, is_own_result
from bot.ci.providers.endpoint import ServiceError
from bot.dry_run import DryRunRefused, Write
from bot.github import Pull
from bot.model.history import CiJob, grouped
from bot.store import Record

State = Literal["running", "passed", "failed", "stopped"]


@dataclass(frozen=True)
class Attempt:
    """One attempt of a job, as the service lists it."""

    id: str  # It is unique in the build.
    part: str  # The id that links have. A service may keep it for every attempt.
    name: str  # All attempts of a job share it, and no other job of the build has it.
    state: State
    url: str
    number: int = 1
    started_at: datetime | None = None
    finished_at: datetime | None = None
    labels: Sequence[str] = ()  # What the job asked of its machine.
    machine: Sequence[str] = ()  # What the machine says of itself. It counts only where nothing else names a chip.
    retry_unit: str = ""  # The id to ask a retry for. It is empty while the service would not start one.


@dataclass(frozen=True)
class Listing:
    title: str
    state: State
    attempts: Sequence[Attempt]

    def latest(self, name: str) -> Attempt:
        return max((attempt for attempt in self.attempts if attempt.name == name), key=lambda attempt: attempt.number)


class WaitingRetry(Record):
    kind = "waiting_retry"  # The key is the build's URL.
    retention = timedelta(days=7)

    pull: int
    sha: str
    names: list[str]


class JobListProvider(BoundProvider):
    service: ClassVar[str]

    @abstractmethod
    def listing(self, url: str) -> Listing:
        """Ask the service about the build at a bound URL. Raises `ServiceError`."""

    @abstractmethod
    def log_of(self, url: str, attempt_id: str) -> Iterator[bytes]: ...

    @abstractmethod
    def may_retry(self, url: str) -> bool: ...

    @abstractmethod
    def retry(self, url: str, unit: str) -> None: ...

    def listed(self, reported: CiJob, place: Place) -> list[CiJob]:
        build = self.listing(reported.url)
        if place.part:
            attempt = self._reported_attempt(build, reported, place.part)
            return [_job(reported, place, attempt, f"{reported.source}-{reported.result_id}", reported.name)]
        finished = [attempt for attempt in build.attempts if attempt.state in ("passed", "failed")]
        if reported.failed and not any(attempt.state == "failed" for attempt in finished):
            if build.state == "stopped":
                raise Stopped
            if build.state == "running":
                raise ServiceError("unfinished", transient=True, service=self.service)
            if build.state == "failed":  # The pipeline's own definition may be broken, for example.
                return [replace(reported, run_id=place.build)]
        parts = {sibling.part for sibling in self.siblings(reported, place)}
        reported_apart = {attempt.name for attempt in build.attempts if attempt.part in parts}
        return [
            _job(reported, place, attempt, place.build, f"{build.title} ({attempt.name})")
            for attempt in finished
            if attempt.name not in reported_apart
        ]

    def _reported_attempt(self, build: Listing, reported: CiJob, part: str) -> Attempt:
        if not (attempts := [attempt for attempt in build.attempts if attempt.part == part]):
            raise ServiceError("no_such_job", service=self.service)
        # The event may be late, so that the job has been retried since. Of the attempts that agree with it, the one
        # that ended nearest to it is meant.
        states = ("failed", "stopped") if reported.failed else ("passed",)
        fitting = [attempt for attempt in attempts if attempt.state in states]
        if not fitting and any(attempt.state == "running" for attempt in attempts):
            raise ServiceError("unfinished", transient=True, service=self.service)
        end = reported.finished_at
        meant = min(fitting or attempts, key=lambda attempt: abs((attempt.finished_at or end) - end))
        if meant.state == "stopped":
            raise Stopped
        return meant

    def log(self, job: CiJob) -> Iterator[bytes]:
        if not (attempt_id := _attempt_id(job)):
            raise ServiceError("no_failed_job", service=self.service)
        return self.log_of(job.url, attempt_id)

    def _attempt_of(self, job: CiJob) -> Attempt | None:
        try:
            attempts = self.listing(job.url).attempts if _attempt_id(job) and self.place(job.url) else ()
        except ServiceError:
            return None
        return next((attempt for attempt in attempts if attempt.id == _attempt_id(job)), None)

    def started_at(self, job: CiJob) -> datetime | None:
        return attempt.started_at if (attempt := self._attempt_of(job)) else None

    def runner_labels(self, job: CiJob) -> list[str]:
        return list(attempt.labels) if (attempt := self._attempt_of(job)) else []

    def rerun(self, jobs: Sequence[CiJob], pull: Pull) -> RerunOutcome:
        place = self.place(jobs[0].url)
        if not place or not self.may_retry(jobs[0].url):
            return RerunOutcome.UNSUPPORTED
        try:
            outcome, left = self._start(jobs)
        except ServiceError as error:
            raise RerunRefused(error) from None
        if left:
            earlier = self.repo.records.get(WaitingRetry, place.build)
            names = sorted({*(job.name for job in left), *(earlier.names if earlier else ())})
            self.repo.records.put(WaitingRetry(key=place.build, pull=pull.number, sha=jobs[0].sha, names=names))
        return outcome

    def _start(self, jobs: Sequence[CiJob]) -> tuple[RerunOutcome, list[CiJob]]:
        """Retry the jobs. Also returns those that have to wait."""
        url = jobs[0].url
        build, key = self.listing(url), self.bound_place(url).build
        wanted = {attempt.name: job for job in jobs for attempt in self._attempts_behind(job, build)}
        if not wanted:
            return RerunOutcome.UNSUPPORTED, []
        latest = [attempt for attempt in map(build.latest, wanted) if attempt.state != "passed"]
        due = [attempt for attempt in latest if attempt.state != "running"]
        for unit, attempts in grouped(due, lambda attempt: attempt.retry_unit).items():
            # The service may take a moment to show a retry, so a second command must not ask for it again.
            done, marks = retests.at(self.repo, jobs[0].sha), {f"{key}#{attempt.id}" for attempt in attempts}
            if unit and not marks <= set(done.restarted_at):
                self.repo.guard.check(Write.RERUN)
                self.retry(url, unit)
                done.restarted_at += sorted(marks)
                self.repo.records.put(done)
        if left := [wanted[attempt.name] for attempt in due if not attempt.retry_unit]:
            return RerunOutcome.WAITING, left
        return RerunOutcome.STARTED if latest else RerunOutcome.NEEDLESS, []

    def _attempts_behind(self, job: CiJob, build: Listing) -> list[Attempt]:
        if job.run_id:
            return [attempt for attempt in build.attempts if attempt.id == _attempt_id(job)]
        part = self.bound_place(job.url).part  # The job is still provisional.
        return [attempt for attempt in build.attempts if attempt.state == "failed" and part in ("", attempt.part)]

    def resume_reruns(self, sha: str | None) -> Iterable[LateRefusal]:
        for waiting in self.repo.records.all(WaitingRetry):
            if sha not in (None, waiting.sha) or not self.place(waiting.key) or not self.may_retry(waiting.key):
                continue
            pull = self.repo.github.pulls.one(waiting.pull)
            stored = self.repo.history.jobs_at(waiting.sha) if pull.is_open and pull.head_sha == waiting.sha else []
            jobs = [job for job in stored if job.failed and job.run_id == waiting.key and job.name in waiting.names]
            try:
                left = self._start(jobs)[1] if jobs else []
            except DryRunRefused:
                left = []
            except ServiceError as error:
                if error.transient:
                    continue
                left = []
                yield LateRefusal(waiting.pull, waiting.key, waiting.names, str(error))
            if left:
                self.repo.records.put(waiting.model_copy(update={"names": sorted({job.name for job in left})}))
            else:
                self.repo.records.delete(WaitingRetry, waiting.key)


def _attempt_id(job: CiJob) -> str:
    return job.external_id.partition("#")[2]


def _job(reported: CiJob, place: Place, attempt: Attempt, owner: str, name: str) -> CiJob:
    # A result's own name may be a slug of the job's, and a pipeline's name may mention every GPU in it.
    readings = [
        platforms.of_job(words, labels)
        for labels in (attempt.labels, [*attempt.labels, *attempt.machine])
        for words in (f"{name} {attempt.name}", attempt.name)
    ]
    job = replace(
        reported,
        external_id=f"{owner}#{attempt.id}",
        run_id=place.build,
        name=name,
        platform=next((reading for reading in readings if len(reading.gpus) == 1), readings[0]).platform,
        failed=attempt.state == "failed",
        attempt=attempt.number,
        url=attempt.url,
    )
    # Results of one name must be ordered by one clock, and a pass that was never listed has only GitHub's.
    return job if is_own_result(job) else replace(job, finished_at=attempt.finished_at or job.finished_at)
