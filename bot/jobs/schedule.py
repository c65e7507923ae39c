"""Submits the periodic jobs."""

import uuid

from bot.context.runtime import Runtime
from bot.events import Chore, Reconcile, RepoRef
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
LIST_SECONDS = 60
CATCH_UP_FACTOR = 8

_SPREAD = 1373  # It shares no factor with the hour, and keeps repositories with neighbouring ids apart.
_POLL = "deliveries-"  # begins the id of each periodic poll


class Schedule:
    def __init__(self, runtime: Runtime, jobs: Queue, *, poll: bool) -> None:
        self._runtime, self._jobs = runtime, jobs
        self._periods = {name: seconds for name, (_, seconds) in CHORES.items()} | (
            {"deliveries": POLL_SECONDS} if poll else {}
        )
        self._submitted: set[str] = set()
        self._repositories: list[RepoRef] = []
        self._listed_at = 0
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

    def _submit_due(self) -> None:
        """Submit this period's jobs. Each id holds the period, so a job runs once however many workers submit it."""
        now = int(self._runtime.now().timestamp())
        chores = {f"{name}-{now // seconds}": name for name, seconds in self._periods.items()}
        new = [Job(job_id, Chore(name=name)) for job_id, name in chores.items() if job_id not in self._submitted]
        # While a poll goes on or waits in any worker, another would only do the same again.
        new = [job for job in new if not (job.id.startswith(_POLL) and self._jobs.has_unfinished(_POLL))]
        checks = self._hourly_checks(now)
        known = self._jobs.knows([job_id for job_id in checks if job_id not in self._submitted])
        self._submitted = (self._submitted | known) & {*chores, *checks}
        # After a long stop all are due. They go in at a few times their usual rate, to leave room for other work.
        most = 1 + CATCH_UP_FACTOR * len(checks) * CHECK_SECONDS // RECONCILE_SECONDS
        due = [job_id for job_id in checks if job_id not in self._submitted][:most]
        new += [Job(job_id, Reconcile(repo=checks[job_id])) for job_id in due]
        for stored in [self._jobs.submit(job) for job in new]:
            stored.result()
        self._submitted |= {*chores, *due}

    def _hourly_checks(self, now: int) -> dict[str, RepoRef]:
        """Each repository has its own second of the hour, so that they do not all ask GitHub at once."""
        if not self._repositories or now - self._listed_at not in range(LIST_SECONDS):
            self._repositories, self._listed_at = Repositories(self._runtime.database).active(), now
        return {f"upkeep-{ref.id}-{(now + ref.id * _SPREAD) // RECONCILE_SECONDS}": ref for ref in self._repositories}

    def _tidy(self) -> None:
        """Trim the clone cache. This is not a queued job, because each machine has its own clones."""
        settings = self._runtime.settings
        cache.tidy(settings.data_dir / "clones", int(settings.clone_cache_gb * 2**30))
