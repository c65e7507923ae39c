"""Checks that a server which gets no webhooks is fetching its events. No failed delivery would show that it is not."""

import fcntl
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.doctor.diagnosis import Diagnosis, about_server
from bot.jobs.chores import LastSuccess
from bot.jobs.heartbeat import BEATS_PER_TIMEOUT, Beat
from bot.jobs.schedule import POLL_SECONDS
from bot.settings import Settings
from bot.store import Database, Records

OVERDUE = timedelta(seconds=12 * POLL_SECONDS)


def _holds_the_file(database: Database) -> bool:
    try:
        with Path(f"{database.file}.worker").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def has_a_heartbeat(database: Database, timeout: float) -> bool:
    """A killed worker leaves its record behind, so only a counter that rises is a sign of life."""

    def beats() -> set[tuple[str, int]]:
        return {(beat.key, beat.count) for beat in Records(database).all(Beat) if not beat.stopped}

    first, deadline = beats(), time.monotonic() + timeout * 3 / BEATS_PER_TIMEOUT
    while first and time.monotonic() < deadline:
        time.sleep(0.2)
        if beats() - first:
            return True
    return False


def check(settings: Settings, database: Database) -> Diagnosis:
    timeout = settings.worker_timeout_seconds
    if not (_holds_the_file(database) if database.is_sqlite else has_a_heartbeat(database, timeout)):
        return about_server("not_polling")
    if not (last := Records(database).get(LastSuccess, "deliveries")):
        return about_server("first_poll")._replace(is_warning=True)
    age = max(timedelta(), datetime.now(UTC) - last.at)
    if age > OVERDUE:
        return about_server("poll_overdue", minutes=int(age.total_seconds() // 60))
    return about_server("polling", seconds=int(age.total_seconds()))
