"""Which runs tell how often a disabled test failed, and which disables share a trial."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from bot.config.schema import Automatic
from bot.model.disable import Cause, Disable
from bot.model.history import CiJob, TestRun, grouped
from bot.policy import automatic, confidence

MAX_TESTS = 20  # in one trial PR
EARLY = timedelta(days=3)  # how long before its time a disable may join another's trial


def triggers_of(cause: Cause, rules: Automatic) -> int:
    """The number of failures that it took to get a test disabled."""
    return {"flaky": rules.flaky_failures, "broken": rules.broken_failures}.get(cause, 1)


def rate_of(runs: Iterable[TestRun], jobs: Sequence[CiJob], branch: str, cause: Cause, rules: Automatic) -> float:
    """The cautious rate of one test on one platform. `jobs` are all the runs of the jobs that it failed in.

    Where several jobs fail it, the one that does so most rarely decides, because any of them may run in the trial.
    """
    configurations = grouped(automatic.trusted(runs, rules), lambda run: run.job.configuration).values()
    series = (_series(own, jobs, branch, rules) for own in configurations if any(run.failed for run in own))
    return min((confidence.cautious_rate(failed, triggers_of(cause, rules)) for failed in series), default=0)


def _series(runs: Sequence[TestRun], jobs: Sequence[CiJob], branch: str, rules: Automatic) -> list[bool]:
    """Whether the test failed, for each run of one configuration."""
    failures = [run for run in runs if run.failed]
    names, first = {run.job.name for run in failures}, failures[0].job
    # A pass is stored only once a test has failed. Until then, a job that blames no test or others has passed it.
    passed = [
        job
        for job in jobs
        if job.name in names
        and job.workflow == first.workflow
        and job.platform.overlaps(first.platform)
        and not (job.fork or job.is_unreliable(rules.mass_failure))
        and (not job.failed or (job.failures and not job.may_lack_failures and job.order < first.order))
    ]
    # A test may move between shards, so each attempt of a run counts once, and its own result comes first.
    results = [*((job, False) for job in passed), *((run.job, run.failed) for run in runs)]
    by_attempt = {(job.run, job.attempt): (job, failed) for job, failed in results}
    ordered = sorted(by_attempt.values(), key=lambda result: result[0].order)
    if on_branch := [failed for job, failed in ordered if job.branch == branch]:
        return on_branch
    # The job runs only on PRs. One that breaks the test fails each time, so a PR's failures count once.
    first_failures = {job.pull: job for job, failed in reversed(ordered) if failed}
    return [failed for job, failed in ordered if job.pull and (not failed or first_failures[job.pull] is job)]


def may_join(disable: Disable, now: datetime) -> bool:
    """True if the disable is due, or nearly so. A time that a person gave with `for` is never cut short."""
    if disable.pinned or disable.trial or not disable.due_at:
        return False
    return disable.due_at <= (now if disable.wait_days else now + EARLY)


def sharing(first: Disable, others: Iterable[Disable], now: datetime) -> list[Disable]:
    """The disables of one trial PR: `first`, and those of the merged `others` that can go with it."""

    def kind(disable: Disable) -> tuple[object, ...]:
        request = disable.request
        return request.observed, request.edited, request.submodule, request.xfail

    members, tests = [first], len(first.applied)
    ready = (other for other in others if other.number != first.number and may_join(other, now))
    for other in sorted(ready, key=lambda other: other.due_at or now):
        if kind(other) == kind(first) and tests + len(other.applied) <= MAX_TESTS:
            members.append(other)
            tests += len(other.applied)
    return members
