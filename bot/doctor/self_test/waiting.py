"""Asks GitHub again and again until something has happened."""

from collections.abc import Callable
from dataclasses import dataclass
from time import sleep
from typing import TypeVar

from bot.github import Unavailable

T = TypeVar("T")
POLL_SECONDS = 5


class NotSeen(Exception):
    """What was waited for did not happen. The text says so, with the time or the cause."""


@dataclass(frozen=True)
class Patience:
    seconds: float

    def until(self, what: str, look: Callable[[], T | None]) -> T:
        """Return the first true value of `look`. A temporary failure of GitHub counts as one look."""
        waited, trouble = 0.0, ""
        while True:
            pause: float = POLL_SECONDS
            try:
                if found := look():
                    return found
                trouble = ""
            except Unavailable as error:
                pause, trouble = max(pause, error.retry_after), f" ({error})"
            if (waited := waited + pause) > self.seconds:
                raise NotSeen(f"waited {self.seconds:g} seconds for {what}{trouble}")
            sleep(pause)

    def at_most(self, seconds: float) -> "Patience":
        return Patience(min(self.seconds, seconds))
