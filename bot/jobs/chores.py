"""Scheduled tasks that belong to no repository."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from bot.features.context import Runtime
from bot.jobs.engine import Queue
from bot.store import forget_old

# A finished job is what makes a repeated delivery do nothing, and Enterprise Server can repeat one for 7 days.
KEEP_JOBS = timedelta(days=8)


def sweep(runtime: Runtime, jobs: Queue) -> None:
    forget_old(runtime.database, runtime.now(), runtime.settings.history_days)
    jobs.forget_finished(datetime.now(UTC) - KEEP_JOBS)


# Each with the seconds between its runs.
CHORES: dict[str, tuple[Callable[[Runtime, Queue], None], int]] = {"sweep": (sweep, 6 * 3600)}
