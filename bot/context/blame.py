"""When, by whom and in which PR each entry was written. The server's clone is shallow, so GitHub is asked."""

import hashlib
import logging
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bot.context.repo import Repo
from bot.exclusions import Exclusion
from bot.git import CommitTree
from bot.github import GitHubError, Rejected
from bot.model.blame import Blame
from bot.store import Record
from bot.store.records import UnreadableRecord

__all__ = ["Blame", "of", "read"]

MAX_REQUESTS = 10  # in one job; each is for one file
RETRY_AFTER = timedelta(hours=1)

logger = logging.getLogger(__name__)
_requests: WeakKeyDictionary[Repo, int] = WeakKeyDictionary()  # a `Repo` lives for one job


class FileBlame(Record):
    kind = "blame"  # its key is a digest of the branch and the path
    retention = timedelta(days=180)

    content: str  # a digest of the file that was blamed
    commits: list[Blame] = []
    ranges: list[tuple[int, int, int]] = []
    failed_at: datetime | None = None

    def at(self, line: int) -> Blame | None:
        index = bisect_right(self.ranges, line, key=lambda lines: lines[0]) - 1
        return self.commits[self.ranges[index][2]] if index >= 0 and line <= self.ranges[index][1] else None


class Reading(NamedTuple):
    lines: dict[tuple[str, int], Blame]
    unasked: int  # files that are left for a later job
    failed: int  # files for which GitHub gave no blame
    has_failed_now: bool


def of(repo: Repo, branch: str, entries: Iterable[Exclusion]) -> dict[Exclusion, Blame]:
    """Entries must come from `repo.tree(branch)`. Those that could not be blamed in this job are left out."""
    places = {entry: (entry.file, entry.line) for entry in entries}
    lines = read(repo, branch, repo.tree(branch), places.values()).lines if places else {}
    return {entry: lines[place] for entry, place in places.items() if place in lines}


def read(repo: Repo, branch: str, tree: CommitTree, places: Collection[tuple[str, int]]) -> Reading:
    """Blames these lines of these files. The files with the most of them are asked about first."""
    paths = [path for path, _ in Counter(path for path, _ in places).most_common()]
    known = {path: _stored(repo, _key(branch, path), tree.blob_id(path)) for path in paths}
    started = repo.now()
    # A file that keeps failing must not use up the requests of those that were never asked about.
    for path in sorted(paths, key=lambda path: known[path] is not None):
        own = known[path]
        is_due = not own or (own.failed_at and repo.now() - own.failed_at >= RETRY_AFTER)
        if is_due and _requests.get(repo, 0) < MAX_REQUESTS:
            known[path] = _ask(repo, _key(branch, path), tree, path)
    found = ((path, line, own.at(line)) for path, line in places if (own := known[path]))
    return Reading(
        {(path, line): blame for path, line, blame in found if blame},
        unasked=sum(own is None for own in known.values()),
        failed=sum(bool(own and own.failed_at) for own in known.values()),
        has_failed_now=any(own and own.failed_at and own.failed_at >= started for own in known.values()),
    )


def _key(branch: str, path: str) -> str:
    return hashlib.sha256(f"{branch}:{path}".encode(errors="replace")).hexdigest()[:32]


def _stored(repo: Repo, key: str, content: str) -> FileBlame | None:
    try:
        found = repo.records.get(FileBlame, key)
    except UnreadableRecord:  # it is only a cache
        return None
    return found if found and found.content == content else None


def _ask(repo: Repo, key: str, tree: CommitTree, path: str) -> FileBlame:
    record = FileBlame(key=key, content=tree.blob_id(path))
    _requests[repo] = _requests.get(repo, 0) + 1
    try:
        ranges = repo.github.blames.ranges(tree.sha, path.encode(errors="replace").decode())
    except GitHubError as error:
        logger.info("no blame for a file of %s: %s", repo.ref.full_name, error)
        record.failed_at = repo.now()
        if not isinstance(error, Rejected):  # the next request would likely wait as long, and fail too
            _requests[repo] = MAX_REQUESTS
    else:
        indexes: dict[Blame, int] = {}
        for first, last, commit, pull in sorted(ranges, key=lambda own: own.first):
            blame = Blame(commit.authored_at, commit.login or commit.name, commit.oid, pull)
            record.ranges.append((first, last, indexes.setdefault(blame, len(indexes))))
        record.commits = list(indexes)
    repo.records.put(record)
    return record
