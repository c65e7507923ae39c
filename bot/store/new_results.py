"""Which tests have got results since an earlier look at the history, so that hourly work can leave the others alone."""

from collections.abc import Collection
from datetime import datetime, timedelta

import sqlalchemy as sa

from bot.model.history import Reading
from bot.model.record import Stored
from bot.store.database import Database
from bot.store.flakiness import Flakiness
from bot.store.tables import ci_jobs, results

READING_TIME = timedelta(hours=6)  # a job is stored when it ends, and its results once its log has been read
MAX_WAITING = 2000


class Mark(Stored):
    """How far the history went at one moment."""

    last_job: int = 0
    waiting: list[int] = []  # the jobs up to that one whose results were still to come


def mark(database: Database, repo_id: int, now: datetime) -> Mark:
    """Take it before reading the history, so that what comes meanwhile counts as new."""
    last = database.rows(sa.select(sa.func.max(ci_jobs.c.id)))[0][0] or 0
    is_unread = ci_jobs.c.reading.in_((Reading.NOT_TRIED, Reading.UNREAD))
    # The sum keeps the database on the index of times, where the index of repositories would give every job.
    recent = (ci_jobs.c.finished_at >= now - READING_TIME, ci_jobs.c.repo_id + 0 == repo_id, is_unread)
    waiting = sa.select(ci_jobs.c.id).where(*recent).order_by(ci_jobs.c.finished_at.desc()).limit(MAX_WAITING)
    return Mark(last_job=last, waiting=[row.id for row in database.rows(waiting)])


def tests_since(database: Database, repo_id: int, earlier: Mark) -> set[str]:
    """The names of the tests, and of their containers."""
    is_new = (ci_jobs.c.id > earlier.last_job) | ci_jobs.c.id.in_(earlier.waiting)
    jobs = sa.select(ci_jobs.c.id).where(is_new, ci_jobs.c.repo_id + 0 == repo_id)
    query = sa.select(results.c.test, results.c.container).where(results.c.job_id.in_(jobs)).distinct()
    return {name for row in database.rows(query) for name in row if name}


class FlakinessOf(Flakiness):
    """Counts only some tests."""

    def __init__(
        self, database: Database, repo_id: int, since: datetime, mass_failure: int, tests: Collection[str]
    ) -> None:
        super().__init__(database, repo_id, since, mass_failure)
        self._recent = (self._recent[0], self._recent[1] & results.c.test.in_(tests))
