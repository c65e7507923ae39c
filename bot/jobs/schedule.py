"""Work that time brings about, rather than a webhook."""

import threading
from collections.abc import Iterator

import structlog

from bot.events import Chore, Upkeep
from bot.features.context import Runtime
from bot.jobs.chores import CHORES
from bot.jobs.engine import Queue
from bot.jobs.job import Job
from bot.store import Repositories

UPKEEP_SECONDS = 3600
LOOK_SECONDS = 10

log = structlog.get_logger()


def due(runtime: Runtime) -> Iterator[Job]:
    """A job's id names its period, so it runs once however many workers ask for it."""
    now = int(runtime.now().timestamp())
    for name, (_, seconds) in CHORES.items():
        yield Job(f"{name}-{now // seconds}", Chore(name=name))
    for repo in Repositories(runtime.database).active():
        # Each repository has its own minute, so that they do not all ask GitHub at once.
        yield Job(f"upkeep-{repo.id}-{(now + repo.id) // UPKEEP_SECONDS}", Upkeep(repo=repo))


class Schedule:
    def __init__(self, runtime: Runtime, jobs: Queue) -> None:
        self._runtime, self._jobs = runtime, jobs
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_time, name="schedule", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def _keep_time(self) -> None:
        submitted: set[str] = set()
        while not self._stop.is_set():
            try:
                jobs = list(due(self._runtime))
                for stored in [self._jobs.submit(job) for job in jobs if job.id not in submitted]:
                    stored.result()
                submitted = {job.id for job in jobs}
            except Exception:
                log.exception("scheduled jobs could not be stored")
            self._stop.wait(LOOK_SECONDS)

    def stop(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()
