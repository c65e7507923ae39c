"""Finds the commands that must wait for over a minute, so that whoever gave them is told."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from bot.events import Commented, StillWaiting
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.store.queued_jobs import QueuedJob

PATIENCE_SECONDS = 60


class WaitingCommands:
    """The minute counts from when this process first saw a command, since one found at a restart is about to run."""

    def __init__(self, jobs: Queue, now: Callable[[], datetime]) -> None:
        self._jobs, self._now = jobs, now
        self._seen_at: dict[str, float] = {}
        self._told: set[str] = set()

    def tell(self, unfinished: list[QueuedJob]) -> None:
        now = time.time()
        commands = {Job.id_in(queued.id): queued for queued in unfinished if queued.queue == "command"}
        self._seen_at = {job_id: self._seen_at.get(job_id, now) for job_id in commands}
        self._told &= commands.keys()
        for job_id, queued in commands.items():
            delay = max(0, queued.due - now) if queued.status == "DELAYED" else 0
            if job_id in self._told or now + delay - self._seen_at[job_id] <= PATIENCE_SECONDS:
                continue
            if (job := self._jobs.stored(queued.id)) and isinstance(job.event, Commented):
                until = self._now() + timedelta(seconds=delay) if delay and job.rate_limited else None
                notice = StillWaiting(repo=job.event.repo, comment=job.event, until=until)
                self._jobs.submit(Job(f"{job.id}/waits", notice, job.delivery)).result()
            self._told.add(job_id)
