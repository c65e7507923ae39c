"""Each installation's writes to GitHub, counted in the database so that all workers share one budget."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from bot import attempt
from bot.policy import write_budget
from bot.policy.write_budget import MINUTE, Limits
from bot.settings import Settings
from bot.store import Database, Record, Records

WRITES_OF_A_JOB = 10  # A deferred job comes back when it can finish. Opening a disable PR takes about this many.
CHECK_SECONDS = 0.25
SPENT = "writing more now would pass GitHub's limit"


class RecentWrites(Record):
    kind = "recent_writes"  # The key is the installation's id.
    retention = timedelta(days=1)

    times: list[float] = []


class WriteBudget:
    def __init__(self, database: Database, settings: Settings, now: Callable[[], datetime]) -> None:
        self._records, self._clock = Records(database, now=now), now
        self.limits = Limits.at_pace(settings.writes_per_minute, settings.writes_per_hour)

    def _now(self) -> float:
        return self._clock().timestamp()

    def _times(self, installation_id: int) -> list[float]:
        return write_budget.recent(self._records.get_or(RecentWrites(key=str(installation_id))).times, self._now())

    def spend(self, installation_id: int) -> None:
        """Count one write, or raise `Deferred`. A command sleeps through a short wait, and so keeps its place."""
        job = attempt.current()

        def add(stored: RecentWrites) -> RecentWrites | None:
            times = write_budget.recent(stored.times, now := self._now())
            is_full = self.limits.wait(times, now, job.reserve)
            return None if is_full else stored.model_copy(update={"times": [*times, now]})

        while not self._records.change(RecentWrites(key=str(installation_id)), add):
            while wait := self.limits.wait(self._times(installation_id), self._now(), job.reserve):
                if wait > MINUTE or not job.may_sleep:
                    self.check(installation_id)
                time.sleep(min(wait, CHECK_SECONDS))
            job.before_write()  # Another worker may have taken over in the meantime.

    def check(self, installation_id: int) -> None:
        """Raise `Deferred` if this job may not write now."""
        times, now, reserve = self._times(installation_id), self._now(), attempt.current().reserve
        if self.limits.wait(times, now, reserve):
            raise attempt.Deferred(SPENT, self.limits.wait(times, now, reserve, WRITES_OF_A_JOB))

    def require_room(self, installation_id: int) -> None:
        """Raise `Deferred` unless a whole change fits, since one that stops half-way looks odd until it goes on."""
        job = attempt.current()
        wait = self.limits.wait(self._times(installation_id), self._now(), job.reserve, WRITES_OF_A_JOB)
        if wait > (MINUTE if job.may_sleep else 0):
            raise attempt.Deferred(SPENT, wait)

    def gap_between_updates(self, installation_id: int) -> timedelta:
        return timedelta(seconds=self.limits.gap_between_updates(self._times(installation_id), self._now()))
