"""Reads the unfinished jobs from DBOS's table, and never writes to it.

DBOS's own listing binds its filters, so SQLite cannot use the partial indexes and reads eight days of finished jobs.
"""

from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from bot.store.database import DATABASE_TROUBLE, Database

_COLUMNS = (
    "workflow_uuid, queue_name, status, executor_id, recovery_attempts, "
    "created_at, started_at_epoch_ms, delay_until_epoch_ms"
)
# Each is the condition of one of DBOS's indexes.
_IN_FLIGHT = "status IN ('ENQUEUED', 'PENDING')"
_DELAYED = "status = 'DELAYED'"
_FAILED = "status IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED')"

_text = cache(sa.text)


class QueuedJob(NamedTuple):
    id: str
    queue: str
    status: str  # ENQUEUED waits for a slot, PENDING is running, and DELAYED waits for `due`.
    worker: str
    starts: int
    created: float
    started: float
    due: float


class Lane(NamedTuple):
    """How many of a lane's jobs one worker runs. Without a worker, how many wait for a slot."""

    queue: str
    name: str | None
    worker: str | None
    jobs: int


def _job(row: sa.Row[Any]) -> QueuedJob:
    times = (row.created_at, row.started_at_epoch_ms, row.delay_until_epoch_ms)
    created, started, due = ((milliseconds or 0) / 1000 for milliseconds in times)
    starts = row.recovery_attempts or 0
    return QueuedJob(
        row.workflow_uuid, row.queue_name, row.status, row.executor_id or "", starts, created, started, due
    )


class QueuedJobs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._table = "workflow_status" if database.is_sqlite else "dbos.workflow_status"
        self._watching: sa.Connection | None = None

    def _where(self, *choices: str, also: str = "", **values: object) -> list[QueuedJob]:
        each = (f"SELECT {_COLUMNS} FROM {self._table} WHERE {choice} {also}" for choice in choices)
        return [_job(row) for row in self._database.rows(_text(" UNION ALL ".join(each)), **values)]

    def one(self, queue_id: str) -> QueuedJob | None:
        return next(iter(self._where("workflow_uuid = :id", id=queue_id)), None)

    def unfinished(self, id_prefix: str = "") -> list[QueuedJob]:
        has_prefix = "AND substr(workflow_uuid, 1, :length) = :prefix"
        return self._where(_IN_FLIGHT, _DELAYED, also=has_prefix, length=len(id_prefix), prefix=id_prefix)

    def waiting_in(self, queue: str, lane: str) -> list[QueuedJob]:
        in_lane = "AND status != 'PENDING' AND queue_name = :queue AND queue_partition_key = :lane"
        return self._where(_IN_FLIGHT, _DELAYED, also=in_lane, queue=queue, lane=lane)

    def dropped(self) -> list[QueuedJob]:
        """The jobs that DBOS marked as failed, which it does only when it cannot use the database."""
        return self._where(_FAILED, also="AND status = 'ERROR'")

    def lanes(self) -> list[Lane]:
        """One thread asks this several times a second, so it keeps a connection."""
        running = "CASE WHEN status = 'PENDING' THEN executor_id END"
        query = (
            f"SELECT queue_name, queue_partition_key, {running}, count(*) FROM {self._table} "
            f"WHERE {_IN_FLIGHT} GROUP BY 1, 2, 3"
        )
        if not self._watching:
            self._watching = self._database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            return [Lane(*row) for row in self._watching.exec_driver_sql(query)]
        except DATABASE_TROUBLE:
            self.close()
            raise

    def close(self) -> None:
        if connection := self._watching:
            self._watching = None
            connection.invalidate()  # The pool must not hand out a connection that commits by itself.
            connection.close()
