"""Takes a job out of history, when its CI system has since given a better account of it."""

import sqlalchemy as sa

from bot.model.history import JobRef
from bot.store.database import Database
from bot.store.tables import ci_jobs


def remove_job(database: Database, repo_id: int, ref: JobRef) -> None:
    """Its test results go with it."""
    same = (ci_jobs.c.repo_id == repo_id, ci_jobs.c.provider == ref.provider, ci_jobs.c.external_id == ref.id)
    database.execute(sa.delete(ci_jobs).where(*same))
