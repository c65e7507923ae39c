"""Stores jobs in DBOS's tables, and answers questions about them. A process can do so without running any."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from datetime import datetime
from typing import Any

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus, _migration

from bot.jobs.job import Job
from bot.store import Database

# Queued jobs are stored under these two. DBOS never runs a job of another version, so neither may change.
WORKFLOW = "job"
VERSION = "1"
_WAITING = ["ENQUEUED", "PENDING"]
_MAX_PER_COMMIT = 500

_Entry = tuple[Job, float, Future[None]]


def _options(job: Job, delay: float) -> EnqueueOptions:
    options = EnqueueOptions(
        workflow_name=WORKFLOW,
        queue_name=job.event.queue,
        workflow_id=job.queue_id,
        app_version=VERSION,
        # Commands come first, then older jobs. SQLite before 3.42 stores a job's age only to the second.
        priority=1 + (0 if job.event.urgent else 2**30) + int(time.time() * 100) % 2**29,
    )
    if job.event.queue == "write":
        options["queue_partition_key"] = str(job.repo_id)
    if delay:
        options["delay_seconds"] = delay
    return options


def has_newer_tables(database: Database) -> bool:
    """True if a later version of DBOS has migrated its tables. DBOS itself would go on without a word."""
    if database.is_sqlite:
        stored, known = _migration.get_sqlite_migration_versions(database.engine)
    else:
        stored, known = _migration.get_migration_versions(database.engine, "dbos", use_listen_notify=False)
    return stored > known


class Queue:
    """One thread stores all waiting jobs in one transaction. That is several times faster than one for each job."""

    def __init__(self, database: Database) -> None:
        self._database = database
        dbos_log = logging.getLogger("dbos")
        dbos_log.handlers, dbos_log.propagate = [logging.NullHandler()], True
        dbos_log.setLevel(logging.WARNING)
        with database.migration_lock():
            DBOS.migrate(database.url)
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )
        self._entries: queue.SimpleQueue[_Entry | None] = queue.SimpleQueue()
        self._closed, self._closing = False, threading.Lock()
        self.on_stored: Callable[[str], None] = lambda queue_name: None
        self._writer = threading.Thread(target=self._write, name="queue-writer", daemon=True)
        self._writer.start()

    def submit(self, job: Job, delay: float = 0) -> Future[None]:
        """Return a future that completes once the job is on disk. A job whose id is already known is dropped."""
        stored: Future[None] = Future()
        stored.set_running_or_notify_cancel()  # Nobody may cancel it while the writer holds it.
        with self._closing:
            if self._closed:
                raise RuntimeError("the queue is closed")
            self._entries.put((job, delay, stored))
        return stored

    def _write(self) -> None:
        while first := self._entries.get():
            batch = [first]
            while len(batch) < _MAX_PER_COMMIT and not self._entries.empty():
                if (entry := self._entries.get()) is None:
                    self._entries.put(None)
                    break
                batch.append(entry)
            self._commit(batch)

    def _commit(self, batch: list[_Entry]) -> None:
        try:
            with self._database.engine.begin() as connection:
                for job, delay, _ in batch:
                    self._client.enqueue_in_transaction(connection, _options(job, delay), job.to_json())
        except Exception as error:
            for _, _, stored in batch:
                stored.set_exception(error)
            return
        for _, _, stored in batch:
            stored.set_result(None)
        for queue_name in {job.event.queue for job, _, _ in batch}:
            self.on_stored(queue_name)

    def _list(self, *, load_input: bool = False, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(load_input=load_input, load_output=False, **filters)

    def knows(self, job_ids: list[str]) -> set[str]:
        batches = (job_ids[start : start + _MAX_PER_COMMIT] for start in range(0, len(job_ids), _MAX_PER_COMMIT))
        return {found.workflow_id for batch in batches for found in self._list(workflow_ids=batch)}

    def has_unfinished(self, id_prefix: str) -> bool:
        return bool(self._list(workflow_id_prefix=id_prefix, status=_WAITING, limit=1))

    def is_running(self, queue_id: str, start: int) -> bool:
        """True while the job still belongs to the worker that started it for the `start`-th time."""
        return any(found.recovery_attempts == start for found in self._list(workflow_ids=[queue_id], status="PENDING"))

    def backlog(self, within: float = 0) -> list[float]:
        """Return the creation time of each job that is running, waiting, or due in the next `within` seconds."""
        due = (time.time() + within) * 1000
        found = self._list(status=[*_WAITING, "DELAYED"] if within else _WAITING)
        return [
            (job.created_at or 0) / 1000
            for job in found
            if job.status != "DELAYED" or (job.delay_until_epoch_ms or 0) <= due
        ]

    def hurry_retries(self) -> None:
        """Make delayed retries due now, because a restart may have fixed the cause. Rate limits are still awaited."""
        for found in self._list(status="DELAYED", load_input=True):
            stored = found.input["args"][0] if found.input else {}
            if stored.get("retries") and not stored.get("patient"):
                self._client.set_workflow_delay(found.workflow_id, delay_seconds=0)

    def forget_finished(self, before: datetime) -> None:
        done: dict[str, Any] = {
            "status": ["SUCCESS", "ERROR", "CANCELLED"],
            "completed_before": before.isoformat(),
            "limit": 500,
        }
        while old := self._list(**done):
            self._client.delete_workflows([found.workflow_id for found in old])

    def close(self) -> None:
        with self._closing:
            self._closed = True
            self._entries.put(None)
        self._writer.join()
        self._client.destroy()
