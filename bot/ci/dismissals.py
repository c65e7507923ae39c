"""Remembers the check runs and statuses that stand for no job, so that their CI system is asked only once."""

from typing import Literal

from bot.context.repo import Repo
from bot.github import Check, Status
from bot.model.history import CiJob, ResultSource
from bot.model.record import Record, Retention

# A result is `stopped` if its job was aborted, and `covered` if other results have reported all its jobs.
Why = Literal["stopped", "covered"]


class Dismissal(Record):
    kind = "dismissal"  # The key is the result's source and id.
    retention = Retention.WITH_HISTORY

    why: str


def dismiss(repo: Repo, reported: CiJob, why: Why) -> None:
    repo.records.put(Dismissal(key=f"{reported.source}-{reported.result_id}", why=why))


def why(repo: Repo, result: Check | Status) -> str:
    """Return why the result was dismissed, or "" if it was not."""
    source = ResultSource.CHECK if isinstance(result, Check) else ResultSource.STATUS
    found = repo.records.get(Dismissal, f"{source}-{result.id}")
    return found.why if found else ""
