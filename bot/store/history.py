"""One repository's CI jobs and test results."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import fields
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from bot import platforms
from bot.failures.model import FAILURES, Kind, Outcome, Result
from bot.model.history import CiJob, JobRef, Reading, ResultSource, TestRun
from bot.platforms import Platform
from bot.store.database import Database
from bot.store.tables import activity, ci_jobs, disables, records, results

MAX_NAME = 600  # This is in characters. An entry of a Postgres index holds about 2,700 bytes.
_NAMES_PER_QUERY = 500
_MOST_FAILED_JOBS = 2000
_JOB_FIELDS = [field.name for field in fields(CiJob)]
_JOB_COLUMNS = [ci_jobs.c[name] for name in _JOB_FIELDS]
JOB_ORDER = (ci_jobs.c.finished_at, ci_jobs.c.result_id, ci_jobs.c.attempt, ci_jobs.c.external_id)  # As `CiJob.order`.
_JOBS = sa.select(*_JOB_COLUMNS).filter_by(repo_id=sa.bindparam("repo")).order_by(*map(sa.desc, JOB_ORDER))
# These two run for each result that comes in, and building a query costs more than running it.
_JOB = _JOBS.filter_by(provider=sa.bindparam("provider"), external_id=sa.bindparam("id"))
_JOBS_AT = _JOBS.filter_by(sha=sa.bindparam("sha"))
_platform = lru_cache(1024)(platforms.from_stored)
_TYPED: dict[str, Callable[[str], Any]] = {
    "source": ResultSource,
    "platform": _platform,
    "reading": Reading,
    "kind": Kind,
}


class FailedTest(NamedTuple):
    test: str
    container: str
    name: str  # The job's name.
    platform: Platform
    branch: str
    times: int
    last: datetime


def _job(row: sa.Row[Any]) -> CiJob:
    values = dict(zip(_JOB_FIELDS, row, strict=False))
    return CiJob(**values | {name: convert(values[name]) for name, convert in _TYPED.items()})


def _is(ref: JobRef) -> sa.ColumnElement[bool]:
    return (ci_jobs.c.provider == ref.provider) & (ci_jobs.c.external_id == ref.id)


def trusted_jobs(mass_failure: int) -> sa.ColumnElement[bool]:
    """Return the SQL condition for jobs that are not from a fork, and for which `CiJob.is_unreliable` is false."""
    return ~ci_jobs.c.fork & _reliable_jobs(mass_failure)


def _reliable_jobs(mass_failure: int) -> sa.ColumnElement[bool]:
    return (ci_jobs.c.failures <= mass_failure) & ci_jobs.c.kind.not_in((Kind.INFRA, Kind.BUILD))


class History:
    def __init__(self, database: Database, repo_id: int) -> None:
        self._database, self._repo_id = database, repo_id

    def _values(self, job: CiJob) -> dict[str, Any]:
        return {name: getattr(job, name) for name in _JOB_FIELDS} | {
            "repo_id": self._repo_id,
            "platform": str(job.platform),
        }

    def add(self, jobs: Iterable[CiJob]) -> None:
        """Store new jobs. Jobs that are already stored are left unchanged."""
        if rows := [self._values(job) for job in jobs]:
            with self._database.engine.begin() as connection:
                connection.execute(self._database.insert(ci_jobs).on_conflict_do_nothing(), rows)

    def save(self, job: CiJob, found: Iterable[Result]) -> None:
        """Store a job with its test results, replacing any earlier results."""
        values = self._values(job)
        # A merge may have moved the job to its branch while its log was being read.
        changed = (name for name in values if name not in ("branch", "pull", "sha"))
        upsert = self._database.upsert(ci_jobs, ["repo_id", "provider", "external_id"], changed, returning="id")
        # If two binaries have a test of the same name, a failure replaces a pass.
        failures_last = sorted(found, key=lambda result: result.outcome in FAILURES)
        by_name = {result.test[:MAX_NAME]: result for result in failures_last}
        with self._database.engine.begin() as connection:
            job_id = connection.execute(upsert, values).scalar_one()
            connection.execute(sa.delete(results).where(results.c.job_id == job_id))
            shared = {"job_id": job_id, "repo_id": self._repo_id, "finished_at": job.finished_at}
            kept = ("outcome", "container", "signature", "excerpt", "runner")
            rows = [
                shared | {"test": test} | {key: getattr(result, key) for key in kept}
                for test, result in by_name.items()
            ]
            if rows:
                connection.execute(sa.insert(results), rows)

    def set_unread(self, ref: JobRef, cause: str) -> None:
        """Store why a log cannot be read, unless another reader has succeeded meanwhile."""
        unread = ci_jobs.c.reading.in_((Reading.NOT_TRIED, Reading.UNREAD))
        update = sa.update(ci_jobs).where(ci_jobs.c.repo_id == self._repo_id, _is(ref), unread)
        self._database.execute(update.values(reading=Reading.UNREAD, cause=cause))

    def remove(self, ref: JobRef) -> None:
        """Forget a job and its results, because its CI system has since given a better account of it."""
        self._database.execute(sa.delete(ci_jobs).where(ci_jobs.c.repo_id == self._repo_id, _is(ref)))

    def job_platforms(self) -> list[tuple[str, str]]:
        """Return each job name with each platform that it is stored with."""
        query = sa.select(ci_jobs.c.name, ci_jobs.c.platform).where(ci_jobs.c.repo_id == self._repo_id).distinct()
        return [(row.name, row.platform) for row in self._database.rows(query)]

    def set_platform(self, name: str, stored: str, platform: Platform) -> None:
        same = (ci_jobs.c.repo_id == self._repo_id, ci_jobs.c.name == name, ci_jobs.c.platform == stored)
        self._database.execute(sa.update(ci_jobs).where(*same).values(platform=str(platform)))

    def _latest(self, *conditions: sa.ColumnElement[bool]) -> CiJob | None:
        return next(iter(self._jobs(*conditions, most=1)), None)

    def _jobs(self, *conditions: sa.ColumnElement[bool], most: int | None = None) -> list[CiJob]:
        return self._found(_JOBS.where(*conditions).limit(most))

    def _found(self, query: sa.Executable, **values: object) -> list[CiJob]:
        return [_job(row) for row in reversed(self._database.rows(query, repo=self._repo_id, **values))]

    def job(self, ref: JobRef) -> CiJob | None:
        return next(iter(self._found(_JOB, provider=ref.provider, id=ref.id)), None)

    def jobs_at(self, sha: str) -> list[CiJob]:
        return self._found(_JOBS_AT, sha=sha)

    def jobs_on(self, branch: str, since: datetime) -> list[CiJob]:
        return self._jobs(ci_jobs.c.branch == branch, ci_jobs.c.finished_at >= since)

    def jobs_named(self, names: Collection[str], since: datetime) -> list[CiJob]:
        return self._jobs(ci_jobs.c.name.in_(names), ci_jobs.c.finished_at >= since)

    def latest_on(self, branch: str, name: str, since: datetime) -> CiJob | None:
        return self._latest(ci_jobs.c.branch == branch, ci_jobs.c.name == name, ci_jobs.c.finished_at >= since)

    def branches(self, since: datetime) -> list[str]:
        recent = (ci_jobs.c.repo_id == self._repo_id, ci_jobs.c.finished_at >= since, ci_jobs.c.branch != "")
        return [row.branch for row in self._database.rows(sa.select(ci_jobs.c.branch).where(*recent).distinct())]

    def failed_with_cause(self, since: datetime) -> list[CiJob]:
        """Return the latest failed jobs, other than forks', whose logs show a cause."""
        shown = (ci_jobs.c.failed, ci_jobs.c.cause != "", ci_jobs.c.reading != Reading.UNREAD)
        return self._jobs(*shown, ~ci_jobs.c.fork, ci_jobs.c.finished_at >= since, most=_MOST_FAILED_JOBS)

    def latest_working(self, names: Collection[str], since: datetime) -> list[CiJob]:
        """Return each job's last run, on each branch and among all PRs, that passed or that only tests failed."""
        if not names:
            return []
        works = ~ci_jobs.c.failed | ((ci_jobs.c.failures > 0) & (ci_jobs.c.kind == Kind.TEST))
        series = (ci_jobs.c.branch, ci_jobs.c.workflow, ci_jobs.c.name)
        age = sa.func.row_number().over(partition_by=series, order_by=[column.desc() for column in JOB_ORDER])
        recent = (ci_jobs.c.repo_id == self._repo_id, ci_jobs.c.finished_at >= since, ci_jobs.c.name.in_(list(names)))
        runs = sa.select(ci_jobs.c.id, age.label("age")).where(*recent, works, ~ci_jobs.c.fork).subquery()
        return self._jobs(ci_jobs.c.id.in_(sa.select(runs.c.id).where(runs.c.age == 1)))

    def failed_since_green(self, since: datetime) -> list[CiJob]:
        """Return the failed jobs of branches that no successful run of the same job has followed."""
        series = (ci_jobs.c.branch, ci_jobs.c.workflow, ci_jobs.c.name)
        is_green = sa.case((ci_jobs.c.failed, 0), else_=1)
        greens = sa.func.sum(is_green).over(partition_by=series, order_by=[column.desc() for column in JOB_ORDER])
        recent = (ci_jobs.c.repo_id == self._repo_id, ci_jobs.c.finished_at >= since, ci_jobs.c.branch != "")
        runs = sa.select(ci_jobs.c.id, greens.label("greens")).where(*recent, ~ci_jobs.c.fork).subquery()
        return self._jobs(ci_jobs.c.id.in_(sa.select(runs.c.id).where(runs.c.greens == 0)))

    def workflow_at(self, path: str, branch: str, since: datetime) -> str:
        """Return the name under which the branch's jobs of this workflow file are stored, if there are any."""
        found = self._latest(
            ci_jobs.c.branch == branch, ci_jobs.c.finished_at >= since, ci_jobs.c.workflow_path == path
        )
        return found.workflow if found else ""

    def move_to_branch(self, sha: str, run_id: str, branch: str, merged: str) -> None:
        """Count the jobs of a PR's run for the branch, where the code that they tested is now the commit `merged`."""
        same = (ci_jobs.c.repo_id == self._repo_id, ci_jobs.c.sha == sha, ci_jobs.c.run_id == run_id)
        self._database.execute(sa.update(ci_jobs).where(*same).values(branch=branch, pull=0, sha=merged))

    def _last_like(self, like: CiJob, *conditions: sa.ColumnElement[bool]) -> CiJob | None:
        same = (ci_jobs.c.branch == like.branch, ci_jobs.c.name == like.name, ci_jobs.c.workflow == like.workflow)
        return self._latest(*same, *conditions)

    def last_green(self, like: CiJob) -> CiJob | None:
        """Return the job's last successful run on the same branch before `like`."""
        return self._last_like(like, ~ci_jobs.c.failed, ci_jobs.c.finished_at <= like.finished_at)

    def previous(self, like: CiJob) -> CiJob | None:
        """Return the job's last run on the same branch before `like` in which any test passed."""
        return self._last_like(like, ci_jobs.c.passes > 0, ci_jobs.c.finished_at < like.finished_at)

    def _test_runs(self, *conditions: sa.ColumnElement[bool]) -> list[TestRun]:
        own = (
            results.c.job_id,
            results.c.test,
            results.c.outcome,
            results.c.container,
            results.c.signature,
            results.c.excerpt,
            results.c.runner,
        )
        query = sa.select(*_JOB_COLUMNS, *own).join_from(results, ci_jobs).where(*conditions)
        jobs: dict[int, CiJob] = {}
        found = []
        for row in self._database.rows(query):
            job_id, test, outcome, *details = row[len(_JOB_COLUMNS) :]
            job = jobs[job_id] = jobs.get(job_id) or _job(row)
            found.append(TestRun(job, test, Outcome(outcome), *details))
        return sorted(found, key=lambda test_run: (test_run.job.order, test_run.test))

    def test_runs_at(self, sha: str) -> list[TestRun]:
        return self._test_runs(ci_jobs.c.repo_id == self._repo_id, ci_jobs.c.sha == sha)

    def failed_at(self, sha: str, mass_failure: int) -> list[str]:
        """Return the tests that failed at this commit, in jobs for which `CiJob.is_unreliable` is false."""
        here = (ci_jobs.c.repo_id == self._repo_id, ci_jobs.c.sha == sha, _reliable_jobs(mass_failure))
        jobs = sa.select(ci_jobs.c.id).where(*here)
        query = sa.select(results.c.test).where(results.c.job_id.in_(jobs), results.c.outcome.in_(FAILURES))
        return [row.test for row in self._database.rows(query.distinct())]

    def test_runs_of(self, tests: Collection[str], since: datetime) -> dict[str, list[TestRun]]:
        """Return each test's runs, oldest first."""
        names = list(tests)
        found: dict[str, list[TestRun]] = {name: [] for name in names}
        for start in range(0, len(names), _NAMES_PER_QUERY):
            among = results.c.test.in_(names[start : start + _NAMES_PER_QUERY])
            for seen in self._test_runs(results.c.repo_id == self._repo_id, among, results.c.finished_at >= since):
                found[seen.test].append(seen)
        return found

    # `History` is exported, so its earlier method names keep working.
    sightings_at, sightings_of = test_runs_at, test_runs_of

    def failed_tests(self, since: datetime, mass_failure: int) -> list[FailedTest]:
        """Return the tests that failed in trusted jobs, grouped by job name, platform and branch."""
        alike = (results.c.test, results.c.container, ci_jobs.c.name, ci_jobs.c.platform, ci_jobs.c.branch)
        tally = (sa.func.count().label("times"), sa.func.max(results.c.finished_at).label("last"))
        query = sa.select(*alike, *tally).join_from(results, ci_jobs).group_by(*alike)
        recent = (results.c.repo_id == self._repo_id, results.c.outcome.in_(FAILURES), results.c.finished_at >= since)
        rows = self._database.rows(query.where(*recent, trusted_jobs(mass_failure)))
        return [
            FailedTest(row.test, row.container, row.name, _platform(row.platform), row.branch, row.times, row.last)
            for row in rows
        ]


def forget_old(database: Database, now: datetime, days: int) -> None:
    """Delete expired rows. Jobs go in small batches, so that the webhook endpoint never waits long for the database."""
    cutoff = now - timedelta(days=days)
    old = sa.select(ci_jobs.c.id).where(ci_jobs.c.finished_at < cutoff).limit(200)
    while database.execute(sa.delete(ci_jobs).where(ci_jobs.c.id.in_(old))):
        pass
    database.execute(sa.delete(activity).where(activity.c.at < cutoff))
    for table in (records, disables):
        database.execute(sa.delete(table).where(table.c.expires_at < now, ~table.c.unreadable))
