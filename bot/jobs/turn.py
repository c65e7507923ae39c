"""Lets one job at a time change a repository, and lets a command go before background work.

A command takes the turn before it reads anything that it will change. A background job takes it only at its first
write, so its reading and planning hold up nobody; if someone has had the turn since the job began, the job starts
again. A turn ends with the job that holds it, so a dead worker leaves nothing to clean up.
"""

import threading
import time
from collections.abc import Callable
from datetime import timedelta

from bot.attempt import Deferred
from bot.store import Record, Records

CHECK_SECONDS = 0.025
FINISH_SECONDS = 0.25  # A short background job ends sooner than it could start again.
GIVE_WAY_SECONDS = 10  # GitHub cuts a request off after this long, so the holder's last write is over by then.
SLOT_SECONDS = 5  # A background job waits this long for a command before it frees its slot.
GAVE_WAY = "a command goes first"

Holder = tuple[str, int]  # A job's id in the queue, and how often it has been started.


class Turn(Record):
    kind = "turn"
    retention = timedelta(days=30)

    key: str = "repository"
    holder: Holder | None = None
    gives_way: bool = False  # The holder is a background job.
    wanted_by: Holder | None = None
    count: int = 0  # How often the turn has been taken.


class TurnTaker:
    """One attempt's side of one repository's turn. Any of the job's threads may call it."""

    def __init__(self, records: Records, me: Holder, is_running: Callable[[str, int], bool]) -> None:
        self._records, self._me, self._is_running = records, me, is_running
        self._lock = threading.RLock()
        self._count_at_start: int | None = None  # Only a background job has one.
        self._holds = False
        self._checked_at = 0.0
        self._leaves_at: float | None = None

    def _stored(self) -> Turn:
        return self._records.get_or(Turn())

    def _is_another(self, holder: Holder | None) -> bool:
        return holder is not None and holder != self._me and self._is_running(*holder)

    def _replace(self, seen: Turn, **changes: object) -> bool:
        """False if another job has changed the turn since it was `seen`."""
        return self._records.change(Turn(), lambda now: now.model_copy(update=changes) if now == seen else None)

    def _take(self, seen: Turn, *, gives_way: bool) -> bool:
        self._holds = self._replace(seen, holder=self._me, gives_way=gives_way, wanted_by=None, count=seen.count + 1)
        return self._holds

    def begin_in_background(self) -> None:
        """Wait until no command is at work, since what it changes would make this job start again."""
        deadline = time.monotonic() + SLOT_SECONDS
        while self._is_another((turn := self._stored()).holder) or self._is_another(turn.wanted_by):
            if time.monotonic() > deadline:
                raise Deferred(GAVE_WAY)
            time.sleep(CHECK_SECONDS)
        self._count_at_start = turn.count

    def take_for_command(self) -> None:
        with self._lock:
            if self._count_at_start is not None:  # A background job takes it as it does for a write.
                self.before_change()
            deadline = time.monotonic() + GIVE_WAY_SECONDS
            while not self._holds:
                turn = self._stored()
                if not self._is_another(turn.holder) or (turn.gives_way and time.monotonic() > deadline):
                    self._take(turn, gives_way=False)
                elif turn.gives_way and turn.wanted_by != self._me and not self._is_another(turn.wanted_by):
                    self._replace(turn, wanted_by=self._me)
                else:
                    time.sleep(CHECK_SECONDS)

    def before_change(self) -> None:
        with self._lock:
            if self._holds:
                is_ours = self._stored().holder == self._me
            elif self._count_at_start is not None:
                turn = self._stored()
                is_ours = turn.count == self._count_at_start and self._take(turn, gives_way=True)
            else:
                return
        if not is_ours:
            raise Deferred(GAVE_WAY)

    def give_way(self) -> None:
        """Stop this background job if it holds the turn and a command waits for that."""
        if not self._holds or self._count_at_start is None:
            return
        now = time.monotonic()
        if self._leaves_at is None and now > self._checked_at + CHECK_SECONDS:
            self._checked_at, turn = now, self._stored()
            if turn.holder != self._me or self._is_another(turn.wanted_by):
                self._leaves_at = now + FINISH_SECONDS
        if self._leaves_at is not None and now > self._leaves_at:
            raise Deferred(GAVE_WAY)
