"""Stores CI results. Every failed job's log is read, and a successful job's only if it may name a watched test."""

from collections.abc import Iterator, Sequence

from bot.ci import dismissals, job_platforms, merge_queue, pending, reading
from bot.ci.attempts import WANTED, Attempts
from bot.ci.origins import Origin
from bot.ci.provider import CiProvider, CiResult, LogInterrupted, source_of
from bot.ci.providers import registry
from bot.ci.providers.checks import OtherStatuses
from bot.context.repo import Repo
from bot.events import CheckFinished, CommitRead, Installed, JobFailed, LogDue, RunFinished, StatusFinished
from bot.failures import Kind
from bot.failures.watch import any_name_with
from bot.github import Check, Status
from bot.lazy import cached_property
from bot.model.disable import Disable, State
from bot.model.history import CiJob, JobRef, Reading, family_of
from bot.model.sweep import Item, Sweep
from bot.policy import evidence, sweep_rounds
from bot.store.history import FailedTest

ARTIFACT_SECONDS = (5, 60, 600)  # These are the pauses before a run's artifacts are tried again.
MAX_GREEN_LOGS = 100  # The limit applies to one commit and one event.


class Intake:
    """Stores and reads the jobs of one commit. If it is `quiet`, their results are not announced."""

    def __init__(self, repo: Repo, sha: str, origin: Origin, *, quiet: bool = False) -> None:
        self.repo, self.sha, self.origin = repo, sha, origin
        self.attempts, self._quiet = Attempts(repo, self._read, quiet=quiet), quiet
        self.owes_artifacts = False

    @cached_property
    def _recent_failures(self) -> list[FailedTest]:
        rules = self.repo.config.automatic
        return self.repo.history.failed_tests(self.repo.days_ago(rules.flaky_days), rules.mass_failure)

    @cached_property
    def _disables(self) -> list[Disable]:
        return [*self.repo.disables.live(), *self.repo.disables.sent()]

    @cached_property
    def _swept(self) -> list[Item]:
        sweep = self.repo.records.get(Sweep, self.origin.pull) if self.origin.pull else None
        return sweep.items if sweep else []

    def watch(self) -> set[str]:
        """Return the tests whose passes should be stored."""
        return {
            *self.repo.history.failed_at(self.sha, self.repo.config.automatic.mass_failure),
            *(row.test for row in self._recent_failures),
            *(name for disable in self._disables for name in disable.watched),
            *(item.test for item in self._swept),
            *(any_name_with(sweep_rounds.sure_part(item.test)) for item in self._swept),
        }

    def _read(self, job: CiJob) -> CiJob:
        # A container's pass counts for a case only if that case has failed in this job before, and is not disabled.
        disabled = [
            change
            for disable in self._disables
            if disable.state is State.DISABLED or self._is_about(disable)
            for change in disable.applied
        ]
        cases = {
            (row.test, row.container)
            for row in self._recent_failures
            if row.container
            and family_of(row.name) == family_of(job.name)
            and job.platform.covers(row.platform)
            and not any(change.is_about(row.test) for change in disabled)
        }
        return reading.read(self.repo, job, self.watch(), cases)

    def read_artifacts(self, job: CiJob, artifacts: Sequence[Iterator[bytes]]) -> None:
        if job.reading is Reading.NOT_TRIED:  # Its log is still to be read, and would replace what they show.
            self.owes_artifacts = True
            return
        try:
            reading.read_artifacts(self.repo, job, artifacts, self.watch())
        except LogInterrupted:
            self.owes_artifacts = True

    def _is_about(self, disable: Disable) -> bool:
        if disable.request.edited.repo_id != self.repo.ref.id:
            return bool(self.origin.pull and disable.trial and disable.trial.bump == self.origin.pull)
        return self.origin.pull in (disable.number, disable.trial and disable.trial.number)

    def take(self, jobs: Sequence[CiJob]) -> list[CiJob]:
        """Store the jobs, read the logs that are needed, and return the failed jobs among them."""
        failed = [self.attempts.make(job) if job.reading in WANTED else job for job in self._store(jobs)]
        self.read_greens()
        return failed

    def read_greens(self) -> None:
        greens = self._greens_to_read()
        queued = pending.among(self.repo, greens)
        for job in greens:
            if job.ref not in queued:
                self.attempts.make(job)

    def request(self, jobs: Sequence[CiJob]) -> None:
        """Store the jobs, and leave their logs to the log queue."""
        for job in [*self._store(jobs), *self._greens_to_read()]:
            if job.reading is Reading.NOT_TRIED:
                pending.request(self.repo, job)

    def _store(self, jobs: Sequence[CiJob]) -> list[CiJob]:
        self.repo.history.add(job_platforms.with_configured(self.repo, jobs))
        given = {job.ref for job in jobs}
        return [job for job in self.repo.history.jobs_at(self.sha) if job.failed and job.ref in given]

    def _greens_to_read(self) -> list[CiJob]:
        """Return the unread successful jobs that probably ran a watched test."""
        jobs = self.repo.history.jobs_at(self.sha)
        limit = self.repo.config.automatic.mass_failure
        names = {job.name for job in jobs if job.failures and not job.is_unreliable(limit)}
        greens = [job for job in jobs if not job.failed and job.reading is Reading.NOT_TRIED]
        greens = [job for job in greens if registry.for_job(self.repo, job).has_full_log(job)]
        if not greens:
            return []
        if self._swept:  # No job is known to run these tests, so those on their platforms are read first.
            where = [item.platform for item in self._swept]
            return sorted(greens, key=lambda job: not evidence.is_on(where, job))[:MAX_GREEN_LOGS]
        if self.origin.branch:
            names |= {row.name for row in self._recent_failures if row.branch}
            names |= {
                name for disable in self._disables if disable.state is State.PROPOSED for name in disable.request.jobs
            }
        else:
            for own in filter(self._is_about, self._disables):  # Several disables may share a trial PR.
                known = own.request.jobs if own.request.observed.repo_id == self.repo.ref.id else []
                if not {family_of(name) for name in known} & {family_of(job.name) for job in jobs}:
                    return greens[:MAX_GREEN_LOGS]  # No job is known to run the test, so any of them might.
                names |= set(own.request.jobs)
        names |= {
            name for disable in self._disables if self._may_arrive(disable, greens) for name in disable.request.jobs
        }
        families = {family_of(name) for name in names}
        return [job for job in greens if family_of(job.name) in families][:MAX_GREEN_LOGS]

    def _may_arrive(self, disable: Disable, greens: Sequence[CiJob]) -> bool:
        """True if these jobs may be the first here to run with an edit that was merged in another repository."""
        request = disable.request
        if not disable.awaits_arrival or request.observed.repo_id != self.repo.ref.id or self.origin.fork:
            return False
        if self.origin.branch or not request.submodule:
            return self.origin.branch in ("", request.observed.branch)
        if not {family_of(name) for name in request.jobs} & {family_of(job.name) for job in greens}:
            return False
        trees = (self.repo.clone.tree_at(self.sha), self.repo.tree(request.observed.branch))
        return len({tree.gitlinks().get(request.submodule) for tree in trees}) > 1  # the PR may be a bump

    def announce(self) -> None:
        if not self._quiet and (self.origin.pull or self.origin.branch):
            self.repo.later(
                CommitRead(repo=self.repo.ref, sha=self.sha, pull=self.origin.pull, branch=self.origin.branch)
            )
        self.attempts.close()


def jobs_of(repo: Repo, provider: CiProvider, result: CiResult, sha: str, origin: Origin) -> list[CiJob]:
    """Return the jobs that `result` stands for. A status in which its provider finds none counts as one job.

    A provider dismisses a result that is to count as none, such as an aborted build's.
    """
    if isinstance(result, Check | Status) and dismissals.why(repo, result):
        return []
    jobs = list(provider.jobs(result, sha, origin))
    if jobs or not isinstance(result, Status) or dismissals.why(repo, result):
        return jobs
    return list(OtherStatuses(repo).jobs(result, sha, origin))


def _ingest(
    repo: Repo, result: CiResult, sha: str, branches: Sequence[str] = (), *, quiet: bool = False
) -> Intake | None:
    """Store and read the jobs of `result`. Return None if it is for no branch or PR that the bot follows."""
    provider = registry.for_result(repo, result)
    if not (origin := provider.origin_of(result, sha, branches)):
        return None
    sha = origin.commit or sha
    intake, known = Intake(repo, sha, origin, quiet=quiet), []
    if isinstance(result, Check | Status):
        # A binding may have changed since the result was stored. Asking another provider would count its jobs twice.
        known = [job for job in repo.history.jobs_at(sha) if job.result == (source_of(result), result.id)]
    failed = intake.take(known or jobs_of(repo, provider, result, sha, origin))
    for job in failed:
        names_no_test = job.kind in (Kind.NONE, Kind.TEST) and not job.failures
        if names_no_test and (artifacts := list(provider.artifacts(result, failed, job))):
            intake.read_artifacts(job, artifacts)
    return intake


def on_job_failed(repo: Repo, event: JobFailed) -> None:
    if intake := _ingest(repo, event.job, event.job.head_sha):
        intake.announce()


def on_check(repo: Repo, event: CheckFinished) -> None:
    if intake := _ingest(repo, event.check, event.check.head_sha):
        intake.announce()


def on_status(repo: Repo, event: StatusFinished) -> None:
    merge_queue.link_if_queued(repo, event.branches, event.sha)  # The status may overtake the queue's push.
    if intake := _ingest(repo, event.status, event.sha, event.branches):
        intake.announce()


def on_run(repo: Repo, event: RunFinished) -> None:
    if intake := _ingest(repo, event.run, event.run.head_sha):
        if intake.owes_artifacts and event.tries < len(ARTIFACT_SECONDS):
            repo.later(event.model_copy(update={"tries": event.tries + 1}), ARTIFACT_SECONDS[event.tries])
        intake.announce()


def on_log_due(repo: Repo, event: LogDue) -> None:
    ref = JobRef(event.provider, event.job)
    job, log = repo.history.job(ref), pending.of(repo, ref)
    is_wanted = log.tries <= event.tries if log else job and job.reading is Reading.NOT_TRIED
    if not is_wanted:
        return  # Another event has made this try, and has announced its result.
    origin = Origin.of_job(job) if job else Origin(key=event.sha, pull=event.pull, branch=event.branch)
    intake = Intake(repo, origin.key, origin, quiet=event.quiet)
    if job and job.reading in WANTED:
        after = intake.attempts.make(job, due=event)
        now = pending.of(repo, ref)
        if after == job and now and log and now.cause == log.cause and repo.history.job(ref):
            intake.attempts.close()  # There is nothing new to announce.
            return
    else:
        intake.attempts.end(ref)
    if not job or job.failed:
        intake.read_greens()
    intake.announce()


def on_installed(repo: Repo, _event: Installed) -> None:
    """Learn from recent runs, without commenting on them."""
    for provider in registry.providers(repo):
        for run in provider.recent_results(repo.days_ago(repo.config.automatic.flaky_days)):
            _ingest(repo, run, run.head_sha, quiet=True)
