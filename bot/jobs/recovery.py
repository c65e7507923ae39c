"""Finds jobs that nobody is running any more, and gets them running again.

When DBOS cannot write to the database, as on a full disk, it either leaves a job pending, which blocks that job's
repository, or marks it as failed. A worker that dies leaves its jobs pending too.
"""

import time
from collections.abc import Callable

import structlog
from dbos import DBOS

from bot.jobs.heartbeat import living
from bot.jobs.job import backoff
from bot.jobs.queue import Queue
from bot.store import Database
from bot.store.queued_jobs import QueuedJob

log = structlog.get_logger()


def take_over(dead_worker: str) -> int:
    """Give a dead worker's jobs to the living ones, and return how many there were."""
    return len(DBOS.recover_workflows([dead_worker]))


class Recovery:
    """`running` returns the ids of the jobs that the threads of `worker` are running now."""

    def __init__(self, database: Database, jobs: Queue, worker: str, running: Callable[[], set[str]]) -> None:
        self._database, self._jobs, self._worker, self._running = database, jobs, worker, running
        self._idle_last_time: set[str] = set()
        self._requeued: set[str] = set()

    def run(self, unfinished: list[QueuedJob]) -> None:
        claimed = [job for job in unfinished if job.status == "PENDING"]
        # A worker that was declared dead can still claim a job, and DBOS only logs a job that a takeover missed.
        if others := {job.worker for job in claimed} - {self._worker}:
            for owner in others - living(self._database):
                take_over(owner)
        self._resume_stranded({job.id for job in claimed if job.worker == self._worker})
        self._requeue_dropped()

    def _resume_stranded(self, ours: set[str]) -> None:
        idle = ours - self._running()
        # A job must be seen idle twice in a row, because every job is idle for a moment as it starts and ends.
        stranded, self._idle_last_time = idle & self._idle_last_time, idle - self._idle_last_time
        if stranded:
            log.warning("resuming stranded jobs", jobs=len(stranded))
            DBOS.resume_workflows(list(stranded))

    def _requeue_dropped(self) -> None:
        """Queue again the jobs that DBOS marked as failed, on any worker: the one that dropped them may be gone."""
        dropped = {job.id for job in self._jobs.table.dropped()}
        self._requeued &= dropped
        for queue_id in dropped - self._requeued:
            if job := self._jobs.stored(queue_id):  # If not, a worker of the release that stored it will requeue it.
                self._jobs.submit(job.again(), backoff(job.retries, time.time() - job.created)).result()
            self._requeued.add(queue_id)
