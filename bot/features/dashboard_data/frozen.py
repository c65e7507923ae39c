"""Notes that a repository's lists are no longer read, so that its pages do not pass them off as current."""

from datetime import datetime

from bot.context.repo import Repo
from bot.model.record import Record, Retention


class Frozen(Record):
    kind = "frozen"
    retention = Retention.UNTIL_DELETED

    key: str = "config"
    since: datetime
    fault: str = ""  # Markdown that says what is wrong with the config; empty if it says `enabled: false`


def freeze(repo: Repo, fault: str = "") -> None:
    if not (known := repo.records.get(Frozen, "config")) or known.fault != fault:
        repo.records.put(Frozen(since=known.since if known else repo.now(), fault=fault))


def thaw(repo: Repo) -> bool:
    """Returns whether the lists were frozen."""
    if was_frozen := repo.records.get(Frozen, "config") is not None:
        repo.records.delete(Frozen, "config")
    return was_frozen
