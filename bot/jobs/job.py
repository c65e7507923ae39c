"""A job as it is stored, and when a failed one is tried again."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import ValidationError

from bot.events import KINDS, Event, RepoEvent

FORMAT = 1
FIRST_RETRY_SECONDS = 2
MAX_RETRY_SECONDS = 600


class Unreadable(ValueError):
    """A stored job that this release does not understand: a later release may have written it."""


def backoff(retries: int, waited: float) -> float:
    """Return the delay before a retry: 2, 4 and 8 seconds, then a fifth of the outage so far."""
    return float(min(FIRST_RETRY_SECONDS * 2 ** min(retries, 10), max(8, waited / 5), MAX_RETRY_SECONDS))


@dataclass(frozen=True)
class Job:
    id: str  # A delivery's id, or an id derived from it.
    event: Event
    delivery: str = ""  # The delivery that led to this job.
    retries: int = 0
    created: float = field(default_factory=time.time)
    rate_limited: bool = False  # The job is waiting for a rate limit to end, so a restart must not retry it early.

    @property
    def queue_id(self) -> str:
        return f"{self.id}#{self.retries}" if self.retries else self.id

    @staticmethod
    def id_in(queue_id: str) -> str:
        return queue_id.partition("#")[0]

    @property
    def repo_id(self) -> int:
        return self.event.repo.id if isinstance(self.event, RepoEvent) else 0

    def again(self, *, rate_limited: bool = False) -> Self:
        return replace(self, retries=self.retries + 1, rate_limited=rate_limited)

    def to_json(self) -> dict[str, Any]:
        stored = vars(self) | {"format": FORMAT, "kind": self.event.kind, "event": self.event.model_dump(mode="json")}
        stored["patient"] = stored.pop("rate_limited")  # The stored format uses this name.
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        try:
            event = KINDS[stored["kind"]].model_validate(stored["event"])
        except (KeyError, ValidationError):
            raise Unreadable("this release cannot read the job; a later one may have stored it") from None
        return cls(stored["id"], event, stored["delivery"], stored["retries"], stored["created"], stored["patient"])
