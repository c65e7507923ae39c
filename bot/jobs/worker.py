"""Runs queued jobs. Each job is a DBOS workflow of one step, so an upgrade cannot strand a job half way."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer
from dbos import error as dbos_error

from bot.jobs.queue import VERSION, WORKFLOW, Queue
from bot.jobs.recovery import Recovery
from bot.jobs.repeating import Repeating
from bot.jobs.slots import SLOTS, ready
from bot.jobs.waiting import WaitingCommands
from bot.store import DATABASE_TROUBLE, Database

NAME = "disablebot"
WATCH_SECONDS = 0.2  # A job that another process has stored starts within this time.
IDLE_WATCH_SECONDS = 1  # A lone process is told of its own jobs, and looks only for those whose delay is over.
POLL_SECONDS = 60  # DBOS's own polls cost too much to rely on, so the queues are woken instead.
RECOVERY_SECONDS = 5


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
        *,
        is_alone: bool = False,
    ) -> None:
        self._is_alone = is_alone
        self._running: set[str] = set()
        self._turn = threading.Condition()
        self._name, self._run, self._jobs, self._waiting = name, run, jobs, waiting
        self._watching = Repeating("watch", WATCH_SECONDS, self._watch)
        engine = DBOS(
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

        # No job of ours is in DBOS's own queue, whose polls have no setting and are a sixth of an idle server's work.
        engine._registry.get_internal_queue()._polling_interval_sec = POLL_SECONDS
        DBOS.launch()
        for queue_name, slots in SLOTS.items():
            DBOS.register_queue(queue_name, polling_interval_sec=POLL_SECONDS, **slots.as_options())
        jobs.on_stored = self._watching.hurry
        jobs.hurry_retries()
        self._recovery = Recovery(database, jobs, name, self._running.copy)
        self._loops = [self._watching, Repeating("recovery", RECOVERY_SECONDS, self._look_over)]
        for loop in self._loops:
            loop.start()

    def _watch(self) -> None:
        # `_look_over` logs an outage, and less often. DBOS raises once it has been stopped.
        with suppress(dbos_error.DBOSException, *DATABASE_TROUBLE):
            lanes = self._jobs.table.lanes()
            self._watching.seconds = WATCH_SECONDS if lanes or not self._is_alone else IDLE_WATCH_SECONDS
            for queue_name in ready(lanes, self._name):
                DBOS.wake_queue(queue_name)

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
        """Look for the next job once this one is recorded as done. Its lane is not free before that."""
        deadline = time.monotonic() + WATCH_SECONDS
        with suppress(Exception):  # The next round of `_watch` starts it anyway.
            while time.monotonic() < deadline:
                time.sleep(0.004)
                if not (job := self._jobs.table.one(queue_id)) or job.status != "PENDING":
                    break
        self._watching.hurry()

    def stop(self, drain_seconds: int) -> None:
        """Take no more jobs, and let running jobs finish. Unfinished jobs resume at the next start."""
        for loop in self._loops:
            loop.stop()
        self._jobs.table.close()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=drain_seconds if self._running else 0)
