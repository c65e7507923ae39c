"""Submits the periodic jobs."""

import uuid
from collections.abc import Iterator

from bot.context.runtime import Runtime
from bot.events import Chore, Reconcile
from bot.git import cache
from bot.jobs.chores import CHORES
from bot.jobs.job import Job
from bot.jobs.queue import Queue
from bot.jobs.repeating import Repeating
from bot.store import Repositories

RECONCILE_SECONDS = 3600
POLL_SECONDS = 10
CHECK_SECONDS = 5
TIDY_SECONDS = 600

_POLL = "deliveries-"  # begins the id of each periodic poll


class Schedule:
    def __init__(self, runtime: Runtime, jobs: Queue, *, poll: bool) -> None:
        self._runtime, self._jobs = runtime, jobs
        self._periods = {name: seconds for name, (_, seconds) in CHORES.items()} | (
            {"deliveries": POLL_SECONDS} if poll else {}
        )
        self._submitted: set[str] = set()
        self._loops = [
            Repeating("schedule", CHECK_SECONDS, self._submit_due),
            Repeating("clones", TIDY_SECONDS, self._tidy),
        ]

    def start(self) -> None:
        # Fetch the deliveries missed while the server was down, even if this period's job has already run.
        self._jobs.submit(Job(uuid.uuid4().hex, Chore(name="deliveries"))).result()
        for loop in self._loops:
            loop.start()

    def stop(self) -> None:
        for loop in self._loops:
            loop.stop()

    def _due(self) -> Iterator[Job]:
        """Yield this period's jobs. Each id holds the period, so a job runs once however many workers submit it."""
        now = int(self._runtime.now().timestamp())
        for name, seconds in self._periods.items():
            yield Job(f"{name}-{now // seconds}", Chore(name=name))
        for repo in Repositories(self._runtime.database).active():
            # Each repository has its own minute, so that they do not all ask GitHub at once.
            yield Job(f"upkeep-{repo.id}-{(now + repo.id) // RECONCILE_SECONDS}", Reconcile(repo=repo))

    def _submit_due(self) -> None:
        due = list(self._due())
        new = [job for job in due if job.id not in self._submitted]
        # While a poll goes on or waits in any worker, another would only do the same again.
        new = [job for job in new if not (job.id.startswith(_POLL) and self._jobs.has_unfinished(_POLL))]
        for stored in [self._jobs.submit(job) for job in new]:
            stored.result()
        self._submitted = {job.id for job in due}

    def _tidy(self) -> None:
        """Trim the clone cache. This is not a queued job, because each machine has its own clones."""
        settings = self._runtime.settings
        cache.tidy(settings.data_dir / "clones", int(settings.clone_cache_gb * 2**30))
