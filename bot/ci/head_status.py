"""The state of CI at a PR's head. GitHub says which jobs there are, and history says what their logs showed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from bot import platforms
from bot.ci import dismissals, merge_queue, origins, pending
from bot.ci.ingest import Intake, jobs_of
from bot.ci.provider import FAILED, FINISHED
from bot.ci.providers import actions_origins, registry
from bot.ci.providers.checks import OtherChecks, OtherStatuses
from bot.context.repo import Repo
from bot.github import Check, Pull, Status
from bot.model.history import CiJob, Reading, ResultSource, TestRun, family_of, latest_jobs
from bot.platforms import Platform

EVENT_DELAY = timedelta(minutes=5)  # After this long, we stop waiting for the event that lists a run's jobs.
_STOPPED = ("cancelled", "action_required", "stale", "startup_failure")


@dataclass(frozen=True)
class Head:
    sha: str
    attempts: list[CiJob]  # Every finished job, including re-runs and those in the merge queue.
    test_runs: list[TestRun]
    running: list[str]
    stopped: list[str]  # The jobs that were cancelled, or that wait for a person.
    unheard: bool  # A job has finished, but history lacks it or its log so far. An announcement will follow.
    skipped: Sequence[str] = ()
    gates: Sequence[str] = ()  # Those of `running` that are not known to run tests, and may wait for a person.
    queue_sha: str = ""  # The commit on which the merge queue last tested this head.
    pending: Collection[tuple[str, str]] = ()  # The commit and the name of each of `running`.

    def is_rerunning(self, job: CiJob) -> bool:
        return (job.sha, job.name) in self.pending

    def running_of(self, families: Collection[str] = ()) -> list[str]:
        """The running jobs of these families. Without any, all that may run tests."""
        if not families:
            return [name for name in self.running if name not in self.gates]
        return [name for name in self.running if is_of_families(name, families)]

    @property
    def jobs(self) -> list[CiJob]:
        """A pass on the head does not undo a failure in the merge queue, which tests other code."""
        on_each = ([job for job in self.attempts if job.sha == sha] for sha in (self.sha, self.queue_sha))
        return [job for attempts in on_each for job in latest_jobs(attempts)]

    @property
    def failed(self) -> list[CiJob]:
        return [job for job in self.jobs if job.failed]


def is_of_families(name: str, families: Collection[str]) -> bool:
    """One status may stand for several jobs, whose names then begin with its own."""
    own = family_of(name)
    return any(family == own or family.startswith(f"{own} ") for family in families)


class _Survey(NamedTuple):
    checks: list[Check]
    statuses: list[Status]
    fresh: list[CiJob]  # The jobs that are not in history, or not read yet.
    unheard: bool


def look(repo: Repo, pull: Pull, near: Sequence[Platform] = (), *, quick: bool = False, thorough: bool = False) -> Head:
    """Return the state of CI, after storing any failures whose webhooks were missed.

    Only a command reads their logs itself. Other callers may be in the write lane, so the log queue does it for them.

    If `near` is given, only jobs on those platforms are fetched and read. `quick` does not ask GitHub for commit
    statuses. `thorough` retries unread logs, and fetches successful jobs too.
    """
    origin, sha = origins.of_pull(repo, pull), pull.head_sha
    checks, statuses, fresh, unheard = repo.ahead.take(_survey, repo, pull, tuple(near), quick=quick, thorough=thorough)
    if fresh and repo.interactive:
        Intake(repo, sha, origin).take(fresh)
    elif fresh:
        Intake(repo, sha, origin).request(fresh)
    stored = repo.history.jobs_at(sha)
    known = {job.result_id for job in stored if job.source is ResultSource.CHECK}
    unfinished = {sha: _pending(checks, statuses)}
    stopped = [check.name for check in checks if check.conclusion in _STOPPED and check.id not in known]
    red: list[Check | Status] = [check for check in checks if check.conclusion in FAILED and not check.is_actions]
    red += [status for status in statuses if status.state in FAILED]
    stopped += [_name(result) for result in red if dismissals.why(repo, result) == "stopped"]
    test_runs = repo.history.test_runs_at(sha)
    queue_sha = ""
    for queue_sha in merge_queue.commits_of(repo, pull):
        stored, test_runs = stored + repo.history.jobs_at(queue_sha), test_runs + repo.history.test_runs_at(queue_sha)
    if queue_sha and pull.is_open:
        api = repo.github.checks
        unfinished[queue_sha] = _pending(api.on_commit(queue_sha), [] if quick else api.statuses(queue_sha))
    running = [(commit, _name(result)) for commit, results in unfinished.items() for result in results]
    running += [(sha, name) for name in actions_origins.running_on_base(repo, sha)]
    waiting = pending.among(repo, stored)
    unheard |= bool(waiting)
    stored = [pending.as_shown(job, waiting.get(job.ref)) for job in stored]
    return Head(
        sha,
        # A fork can run CI on any commit, this PR's head too.
        [job for job in stored if not job.fork or origin.fork],
        [seen for seen in test_runs if not seen.job.fork or origin.fork],
        sorted(name for _, name in running),
        sorted(stopped),
        unheard,
        skipped=[check.name for check in checks if check.conclusion == "skipped"],
        gates=[_name(result) for results in unfinished.values() for result in results if _may_be_a_gate(repo, result)],
        queue_sha=queue_sha,
        pending=running,
    )


def _pending(checks: Sequence[Check], statuses: Sequence[Status]) -> list[Check | Status]:
    unfinished = (check for check in checks if check.status != "completed")
    return [*unfinished, *(status for status in statuses if status.state == "pending")]


def _name(result: Check | Status) -> str:
    return result.name if isinstance(result, Check) else result.context


def _may_be_a_gate(repo: Repo, result: Check | Status) -> bool:
    """True if it comes from no CI system that the bot can read, and names no GPU."""
    is_unread = isinstance(registry.for_result(repo, result), OtherChecks | OtherStatuses)
    return is_unread and not platforms.of_job(_name(result)).platform.gpu


def look_ahead(repo: Repo, pull: Pull, near: Sequence[Platform]) -> None:
    """Prefetch the part of a quick `look` that does not need the config."""
    repo.ahead.begin(_survey, repo, pull, tuple(near), quick=True, thorough=False)


def _survey(repo: Repo, pull: Pull, near: Sequence[Platform], *, quick: bool, thorough: bool) -> _Survey:
    origin, sha = origins.of_pull(repo, pull), pull.head_sha
    stored = repo.history.jobs_at(sha)
    known = {job.result for job in stored}
    checks = repo.github.checks.on_commit(sha)
    statuses = [] if quick else repo.github.checks.statuses(sha)

    retry = (Reading.NOT_TRIED, Reading.UNREAD) if thorough else (Reading.NOT_TRIED,)
    fresh = [job for job in stored if job.failed and job.reading in retry]
    if near and not thorough:
        fresh = [job for job in fresh if any(platform.overlaps(job.platform) for platform in near)]
    for status in statuses:
        if status.state != "pending" and (ResultSource.STATUS, status.id) not in known:
            fresh += jobs_of(repo, registry.for_result(repo, status), status, sha, origin)
    # A partial re-run gives new ids to the jobs that it did not repeat.
    heard = {(job.name, job.finished_at, job.failed) for job in stored}
    red_names = {job.name for job in stored if job.failed}
    unheard = False
    for check in checks:
        failed = check.conclusion in FAILED
        is_known = (ResultSource.CHECK, check.id) in known or (check.name, check.completed_at, failed) in heard
        if is_known or check.conclusion not in FINISHED:
            continue
        if near and not any(platform.overlaps(platforms.of_job(check.name).platform) for platform in near):
            continue
        provider = registry.for_result(repo, check)
        # A check run that a step created is in no run's list of jobs. Its address is not that of a job.
        if (
            provider.lists_jobs_later
            and "/job/" in check.html_url
            and not (failed or thorough or check.name in red_names)
        ):
            unheard |= bool(check.completed_at and repo.now() - check.completed_at < EVENT_DELAY)
        else:
            fresh += jobs_of(repo, provider, check, sha, origin)
    return _Survey(checks, statuses, fresh, unheard)
