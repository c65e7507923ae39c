"""Runs queued jobs. Each job is a DBOS workflow of one step, so an upgrade cannot strand a job half way."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer
from dbos import error as dbos_error

from bot.events import QueueName
from bot.jobs.queue import VERSION, WORKFLOW, Queue, stored_name
from bot.jobs.recovery import Recovery
from bot.jobs.repeating import Repeating
from bot.jobs.waiting import WaitingCommands
from bot.store import DATABASE_TROUBLE, Database

NAME = "disablebot"
WATCH_SECONDS = 0.2  # A job that another process has stored starts within this time.
POLL_SECONDS = 60  # DBOS's own polls cost too much to rely on, so the queues are woken instead.
RECOVERY_SECONDS = 5

# How many jobs of each queue run at once in a worker, and how many of them in one lane.
SLOTS: dict[QueueName, dict[str, Any]] = {
    "command": {"worker_concurrency": 16, "partition_concurrency": 1},
    "write": {"worker_concurrency": 8, "partition_concurrency": 1},
    "summary": {"worker_concurrency": 8, "partition_concurrency": 1},
    # One slot is always left for another installation.
    "log": {"worker_concurrency": 4, "partition_worker_concurrency": 3},
    "survey": {"worker_concurrency": 3, "partition_worker_concurrency": 2},
    "chore": {"worker_concurrency": 3},
}


class Worker:
    """DBOS allows one worker in a process.

    `name` must be unique among processes. A worker that restarts under the same name resumes its own jobs.
    """

    def __init__(
        self,
        database: Database,
        jobs: Queue,
        name: str,
        run: Callable[[dict[str, Any], int], None],
        waiting: WaitingCommands,
    ) -> None:
        self._running: set[str] = set()
        self._turn = threading.Condition()
        self._name, self._run, self._jobs, self._waiting = name, run, jobs, waiting
        DBOS(
            config={
                "name": NAME,
                "system_database_url": database.url,
                "enable_otlp": False,
                "log_level": "WARNING",
                "application_version": VERSION,
                "executor_id": name,
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
            }
        )

        @DBOS.step(name="run")
        def step(stored: dict[str, Any]) -> None:
            self._run_once(DBOS.workflow_id or "", stored)

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
        def workflow(stored: dict[str, Any]) -> None:
            step(stored)
            threading.Thread(target=self._wake_after, args=[DBOS.workflow_id], daemon=True).start()

        DBOS.launch()
        for queue_name, slots in SLOTS.items():
            DBOS.register_queue(stored_name(queue_name), polling_interval_sec=POLL_SECONDS, **slots)
        jobs.on_stored = self._wake
        jobs.hurry_retries()
        self._recovery = Recovery(database, jobs, name, self._running.copy)
        self._loops = [
            Repeating("watch", WATCH_SECONDS, self._watch),
            Repeating("recovery", RECOVERY_SECONDS, self._look_over),
        ]
        for loop in self._loops:
            loop.start()

    def _watch(self) -> None:
        with suppress(*DATABASE_TROUBLE):  # `_look_over` logs an outage, and less often.
            self._wake(*self._jobs.table.queues_with_work())

    def _look_over(self) -> None:
        unfinished = self._jobs.table.unfinished()
        self._recovery.run(unfinished)
        self._waiting.tell(unfinished)

    def _run_once(self, queue_id: str, stored: dict[str, Any]) -> None:
        """Run the job if it is still ours, and never twice at once.

        DBOS checks a job's owner only after a step, and may start a job again while its first run is still going.
        """
        with self._turn:
            self._turn.wait_for(lambda: queue_id not in self._running)
            self._running.add(queue_id)
        try:
            if (job := self._jobs.table.one(queue_id)) and (job.status, job.worker) == ("PENDING", self._name):
                self._run(stored, job.starts or 1)
        finally:
            with self._turn:
                self._running.remove(queue_id)
                self._turn.notify_all()

    def _wake_after(self, queue_id: str) -> None:
        """Wake the job's queue once the job is recorded as done. Its lane's next job cannot start before that."""
        deadline = time.monotonic() + WATCH_SECONDS
        with suppress(Exception):  # `_watch` starts the next job anyway.
            while time.monotonic() < deadline:
                time.sleep(0.004)
                if (job := self._jobs.table.one(queue_id)) and job.status != "PENDING":
                    self._wake(job.queue)
                    break

    def _wake(self, *queue_names: str) -> None:
        with suppress(dbos_error.DBOSException):  # DBOS has been stopped.
            for queue_name in queue_names:
                DBOS.wake_queue(queue_name)

    def stop(self, drain_seconds: int) -> None:
        """Take no more jobs, and let running jobs finish. Unfinished jobs resume at the next start."""
        for loop in self._loops:
            loop.stop()
        self._jobs.table.close()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=drain_seconds if self._running else 0)
