"""Stores jobs in DBOS's tables, and answers questions about them. A process can do so without running any."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime
from typing import Any

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus, _migration

from bot.jobs.job import Job, Unreadable
from bot.jobs.slots import stored_name
from bot.store import Database
from bot.store.queued_jobs import QueuedJob, QueuedJobs

# Queued jobs are stored under these two. DBOS never runs a job of another version, so neither may change.
WORKFLOW = "job"
VERSION = "1"
_MAX_PER_COMMIT = 500

_Entry = tuple[Job, float, Future[None]]


def _options(job: Job, delay: float) -> EnqueueOptions:
    options = EnqueueOptions(
        workflow_name=WORKFLOW,
        queue_name=stored_name(job.event.queue),
        workflow_id=job.queue_id,
        app_version=VERSION,
        # Urgent jobs come first, then older ones, and a retry keeps its place. SQLite before 3.42 has only seconds.
        priority=1 + (0 if job.event.urgent else 2**30) + int(job.created * 100) % 2**29,
    )
    if job.event.queue != "chore":
        options["queue_partition_key"] = job.event.lane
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
        self.table = QueuedJobs(database)
        self._entries: queue.SimpleQueue[_Entry | None] = queue.SimpleQueue()
        self._closed, self._closing = False, threading.Lock()
        self.on_stored: Callable[[], None] = lambda: None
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
        self.on_stored()

    def _list(self, *, load_input: bool = False, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(load_input=load_input, load_output=False, **filters)

    def knows(self, job_ids: list[str]) -> set[str]:
        batches = (job_ids[start : start + _MAX_PER_COMMIT] for start in range(0, len(job_ids), _MAX_PER_COMMIT))
        return {found.workflow_id for batch in batches for found in self._list(workflow_ids=batch)}

    def stored(self, queue_id: str) -> Job | None:
        """None if there is no such job, or if this release cannot read it."""
        for found in self._list(workflow_ids=[queue_id], load_input=True):
            with suppress(Unreadable):
                return Job.from_json(found.input["args"][0] if found.input else {})
        return None

    def has_unfinished(self, id_prefix: str) -> bool:
        return any(queued.status != "DELAYED" for queued in self.table.unfinished(id_prefix))

    def has_waiting(self, id_prefix: str) -> bool:
        """True if such a job has not started yet, and waits only for a slot or for a rate limit."""
        waiting = (queued for queued in self.table.unfinished(id_prefix) if queued.status != "PENDING")
        return any(queued.status == "ENQUEUED" or self._is_rate_limited(queued) for queued in waiting)

    def _is_rate_limited(self, queued: QueuedJob) -> bool:
        return bool((job := self.stored(queued.id)) and job.rate_limited)

    def held_before(self, job: Job) -> float | None:
        """The seconds until each older job of this one's lane that a rate limit has put off is due. None if none is."""
        waiting = self.table.waiting_in(stored_name(job.event.queue), job.event.lane)
        retried = ((queued, self.stored(queued.id)) for queued in waiting if queued.id != Job.id_in(queued.id))
        dues = [queued.due for queued, other in retried if other and other.rate_limited and other.created < job.created]
        return max(0, max(dues) - time.time()) if dues else None

    def is_running(self, queue_id: str, start: int) -> bool:
        """True while the job still belongs to the worker that started it for the `start`-th time."""
        return bool((found := self.table.one(queue_id)) and found.status == "PENDING" and found.starts == start)

    def backlog(self, within: float = 0) -> list[float]:
        """Return the creation time of each job that is running, waiting, or due in the next `within` seconds."""
        due = time.time() + within if within else 0
        return [job.created for job in self.table.unfinished() if job.status != "DELAYED" or job.due <= due]

    def hurry_retries(self) -> None:
        """Make delayed retries due now, because a restart may have fixed the cause. Rate limits are still awaited."""
        for queued in self._delayed():
            if (job := self.stored(queued.id)) and job.retries and not job.rate_limited:
                self._client.set_workflow_delay(queued.id, delay_seconds=0)

    def bring_forward(self, seconds: float) -> None:
        """Make delayed jobs due this much sooner. Their delays are in real time, so a moved clock needs this."""
        for queued in self._delayed():
            self._client.set_workflow_delay(queued.id, delay_seconds=max(0, queued.due - seconds - time.time()))

    def _delayed(self) -> list[QueuedJob]:
        return [queued for queued in self.table.unfinished() if queued.status == "DELAYED"]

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
