"""On Postgres, workers show one another that they are alive, and take over the jobs of one that is not."""

import os
import socket
import time
import uuid
from collections.abc import Callable

import structlog

from bot.jobs.repeating import Repeating
from bot.store import Database, Record, Records

BEATS_PER_TIMEOUT = 6

log = structlog.get_logger()


class Beat(Record):
    kind = "worker"  # its key is the worker's name

    count: int = 0
    stopped: bool = False


def living(database: Database) -> set[str]:
    """The workers that nobody has taken for dead."""
    return {beat.key for beat in Records(database).all(Beat)}


class Heartbeat:
    """Death is a count that stands still while we watch it, so the machines' clocks need not agree."""

    def __init__(self, database: Database, timeout: float) -> None:
        self.name = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
        self._records, self._timeout = Records(database), timeout
        self._beat = Beat(key=self.name)
        self._watched: dict[tuple[str, int], float] = {}
        self._loop: Repeating | None = None
        self._records.put(self._beat)  # before any job is taken, or its owner could never be found dead

    def start(self, take_over: Callable[[str], int]) -> None:
        self._loop = Repeating("heartbeat", self._timeout / BEATS_PER_TIMEOUT, lambda: self._pulse(take_over))
        self._loop.start()

    def _pulse(self, take_over: Callable[[str], int]) -> None:
        # Dropped if the database fails below: while it is away, nobody else can beat either.
        watched, self._watched = self._watched, {}
        self._beat.count += 1
        self._records.put(self._beat)
        now = time.monotonic()
        for other in (beat for beat in self._records.all(Beat) if beat.key != self.name):
            still_since = watched.get((other.key, other.count), now)
            if other.stopped or now - still_since >= self._timeout:
                log.info("took over a stopped worker's jobs", worker=other.key, jobs=take_over(other.key))
                self._records.delete(Beat, other.key)
            else:
                self._watched[other.key, other.count] = still_since

    def stop(self) -> None:
        if self._loop:
            self._loop.stop()
        self._records.put(Beat(key=self.name, stopped=True))
