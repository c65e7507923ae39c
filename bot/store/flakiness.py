"""History summed up over many tests, for the dashboard."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from bot.failures.model import FAILURES, Outcome
from bot.lazy import cached_property
from bot.model.history import grouped, without_shard
from bot.store.database import Database
from bot.store.history import JOB_ORDER, trusted_jobs
from bot.store.tables import ci_jobs, results

_PASSES = (Outcome.PASSED, Outcome.FLAKY)
_LATEST_JOBS = 10_000  # the platforms of this many recent jobs become the grid's columns


@dataclass(frozen=True)
class Flake:
    test: str
    flips: int  # failures that a pass followed
    failures: int
    runs: int
    last_failure: datetime
    passed_since: bool | None = None  # in every job and on every branch where it failed


class Flakiness:
    """Counts the same runs as `policy.automatic.trusted`, which leaves out forks, unreliable jobs and skips.

    A PR may cause its own failure, so that counts only if the same job also passed the test at the same commit.
    """

    def __init__(self, database: Database, repo_id: int, since: datetime, mass_failure: int) -> None:
        self._database, self._repo_id, self._since = database, repo_id, since
        self._recent = (results.c.repo_id == repo_id, results.c.finished_at >= since)
        self._trusted = (
            *self._recent,
            results.c.outcome.not_in((Outcome.SKIPPED, Outcome.VICTIM)),
            trusted_jobs(mass_failure),
        )

    @cached_property
    def _job_name(self) -> sa.ColumnElement[str]:
        """A test may move between the shards of a job, so they have one name."""
        recent = (ci_jobs.c.repo_id == self._repo_id, ci_jobs.c.finished_at >= self._since)
        names = (row.name for row in self._database.rows(sa.select(ci_jobs.c.name).where(*recent).distinct()))
        shards = {name: without_shard(name) for name in names if without_shard(name) != name}
        whole = [(ci_jobs.c.name.in_(own), name) for name, own in grouped(shards, shards.__getitem__).items()]
        return sa.case(*whole, else_=ci_jobs.c.name) if whole else ci_jobs.c.name

    def _runs(self, tests: Collection[str] | sa.Select[Any]) -> sa.Subquery:
        """The runs that count, each with the outcome of the next run of the same job on the same code."""
        on_branch = ci_jobs.c.branch != ""
        same_code = sa.case((on_branch, ci_jobs.c.branch), else_=ci_jobs.c.sha)
        series = (results.c.test, ci_jobs.c.workflow, self._job_name, ci_jobs.c.platform, same_code)
        following = sa.func.lead(results.c.outcome).over(partition_by=series, order_by=JOB_ORDER)
        is_pass = sa.case((results.c.outcome.in_(_PASSES), 1), else_=0)
        ever_passed = sa.func.max(is_pass).over(partition_by=series, order_by=JOB_ORDER, rows=(None, None))
        columns = (results.c.test, results.c.outcome, results.c.finished_at, ci_jobs.c.platform)
        runs = (
            sa.select(*columns, following.label("following"), on_branch.label("on_branch"), ever_passed.label("passed"))
            .join_from(results, ci_jobs)
            .where(*self._trusted, results.c.test.in_(tests))
            .subquery()
        )
        return sa.select(runs).where(runs.c.on_branch | (runs.c.passed == 1)).subquery()

    def ranking(self, most: int) -> list[Flake]:
        """The flakiest tests first."""
        runs = self._runs(
            sa.select(results.c.test).where(*self._recent, results.c.outcome.in_(FAILURES)).correlate(None)
        )
        failed = runs.c.outcome.in_(FAILURES)
        flipped = (runs.c.outcome == Outcome.FLAKY) | (failed & runs.c.following.in_(_PASSES))
        is_last_word = (runs.c.outcome == Outcome.FAILED) & runs.c.on_branch & runs.c.following.is_(None)
        flips = sa.func.count().filter(flipped).label("flips")
        failures = sa.func.count().filter(failed).label("failures")
        last_failure = sa.func.max(runs.c.finished_at).filter(failed).label("last_failure")
        passed_since = (sa.func.count().filter(is_last_word) == 0).label("passed_since")
        query = (
            sa.select(runs.c.test, flips, failures, sa.func.count().label("runs"), last_failure, passed_since)
            .group_by(runs.c.test)
            .having(sa.func.count().filter(flipped | (failed & runs.c.on_branch)) > 0)
            .order_by(flips.desc(), failures.desc(), runs.c.test)
        )
        return [Flake(**row._asdict()) for row in self._database.rows(query.limit(most))]

    def failing_platforms(self, tests: Collection[str]) -> dict[str, list[str]]:
        runs = self._runs(tests)
        query = sa.select(runs.c.test, runs.c.platform).where(runs.c.outcome.in_(FAILURES)).distinct()
        found: dict[str, list[str]] = {test: [] for test in tests}
        for row in self._database.rows(query.order_by(runs.c.platform)):
            found[row.test].append(row.platform)
        return found


def platforms_in_ci(database: Database, repo_id: int, branch: str, since: datetime) -> list[str]:
    recent = (ci_jobs.c.repo_id == repo_id, ci_jobs.c.branch == branch, ci_jobs.c.finished_at >= since)
    latest = sa.select(ci_jobs.c.platform).where(*recent).order_by(ci_jobs.c.finished_at.desc()).limit(_LATEST_JOBS)
    return [row.platform for row in database.rows(sa.select(latest.subquery().c.platform).distinct())]
