"""Which repositories are private. A webhook is enough to close one, and only GitHub's API can open one.

A webhook's word is stored apart from the repository, so that no job which read the repository earlier can overwrite it.
"""

import uuid

from bot.context.runtime import Runtime
from bot.events import RepoRef
from bot.model.record import Retention
from bot.store import Record
from bot.store.records import UnreadableRecord


class SeenPrivate(Record):
    kind = "seen_private"
    retention = Retention.UNTIL_DELETED

    key: str = "latest"
    stamp: str = ""  # It differs for each webhook, and is empty once GitHub has said that the repository is public.


def close(runtime: Runtime, repo_id: int) -> None:
    runtime.records(repo_id).change(SeenPrivate(), lambda _: SeenPrivate(stamp=uuid.uuid4().hex))


def closure(runtime: Runtime, repo_id: int) -> str:
    """The stamp of the latest webhook that closed the repository, or an empty string if it is not closed."""
    try:
        seen = runtime.records(repo_id).get(SeenPrivate, SeenPrivate().key)
    except UnreadableRecord:
        return "unreadable"
    return seen.stamp if seen else ""


def reopen(runtime: Runtime, repo_id: int, stamp: str) -> None:
    """`stamp` is the closure from before GitHub was asked. A newer one may be newer than the answer too, and stays."""
    runtime.records(repo_id).change(SeenPrivate(), lambda seen: SeenPrivate() if seen.stamp in (stamp, "") else None)


def as_last_seen(runtime: Runtime, repo: RepoRef) -> RepoRef:
    return repo.model_copy(update={"private": True}) if not repo.private and closure(runtime, repo.id) else repo
