"""The attempt at a job that this thread works for. GitHub's client, git and the store ask it before they act."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Deferred(BaseException):
    """Stops a job, which runs again from its start after `seconds`.

    It is no `Exception`, so that a handler that goes on after a failed read cannot take it for one.
    """

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


class Attempt:
    """Outside a job, as in a page or on the command line, nothing is held back. `jobs/attempt.py` has a job's rules."""

    reserve = 0.0  # The share of each rate limit that must be left for more urgent work.
    may_sleep = True  # It waits in place for room in the budget of writes, if that takes under a minute.

    def before_read(self) -> None:
        """Called before a request or a git command. This is where a job gives way to a command."""

    def before_write(self) -> None:
        """Called before a change to GitHub, to a branch or to a CI service."""

    def before_store(self) -> None:
        """Called before a change to a stored disable or record."""

    def take_turn(self) -> None:
        """Keep other jobs from changing the repository until this one ends."""


_current: ContextVar[Attempt] = ContextVar("attempt")
_OUTSIDE_A_JOB = Attempt()


def current() -> Attempt:
    return _current.get(_OUTSIDE_A_JOB)


@contextmanager
def working_for(attempt: Attempt) -> Iterator[None]:
    token = _current.set(attempt)
    try:
        yield
    finally:
        _current.reset(token)
