"""What each disable depended on when it was last checked, so that a push costs only the disables that it touches.

Branches are compared by their trees, from the head that was last seen to the head of now. So it does not matter which
webhooks arrived or in which order, nor whether a push was forced.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime

from bot import markers
from bot.context.repo import Repo
from bot.git import CommitTree
from bot.git.clone import NoSuchBranch
from bot.model.disable import BranchRef, Disable
from bot.model.record import Record, Retention, Stored
from bot.policy import touches
from bot.pulls.plan import tree_at_pin
from bot.store.new_results import Mark
from bot.store.records import UnreadableRecord

MAX_SEARCHED_FILES = 1000  # a larger push is taken to name every test


class Footprint(Stored):
    stamp: int = 0  # of the stored disable, which shows without reading it that it has not changed
    meaning: str = ""  # a digest of the parts of the disable that a check depends on
    branches: list[str] = []
    paths: list[str] = []  # the files of its entries and of its tests
    names: list[list[str]] = []  # the words of its tests, where an entry in any other file would matter too
    is_touched: bool = True  # the next push or reconciliation checks it
    needs_visit: bool = True  # the next reconciliation reads its PR and results, and updates its tracker
    has_failed: bool = False  # the next reconciliation checks it, but a push only if it touches it
    is_watching: bool = False  # some of its changes have ended lately, and may come back
    tried_at: datetime | None = None  # when work on it last began and did not end well
    checked_at: datetime | None = None


class Head(Stored):
    sha: str  # empty while the branch does not exist
    moved_at: datetime


class Footprints(Record):
    """Only a cache: without it, every disable is checked once."""

    kind = "footprints"
    retention = Retention.WITH_HISTORY

    key: str = "disables"
    config: str = ""  # a digest
    heads: dict[str, Head] = {}
    of: dict[int, Footprint] = {}
    listed_at: datetime | None = None  # when GitHub was last asked which PRs have changed
    results: dict[int, Mark] = {}  # how far the open PRs show each repository's results


def key_of(branch: BranchRef) -> str:
    return f"{branch.repo_id}:{branch.branch}"


def branch_of(key: str) -> BranchRef:
    repo_id, _, name = key.partition(":")
    return BranchRef(repo_id=int(repo_id), branch=name)


def branches_of(disable: Disable) -> list[str]:
    request = disable.request
    source = [request.edited.sibling(disable.source)] if disable.source else []
    return list(dict.fromkeys(map(key_of, [request.edited, request.observed, *source])))


def meaning_of(disable: Disable) -> str:
    changes = [(change.subject, change.on, change.files, change.defined) for change in disable.applied]
    return markers.digest(disable.state, disable.revision, disable.needs_sync, branches_of(disable), changes)


def storable(path: str) -> str:
    """A name's stray bytes arrive as surrogates, which JSON cannot hold."""
    return path.encode(errors="replace").decode()


class Ledger:
    """One job's copy of the footprints. It is stored when the job ends in any way, so a rerun goes on from there."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self.record = repo, Footprints()
        with suppress(UnreadableRecord):
            self.record = repo.records.get(Footprints, self.record.key) or self.record
        self.is_changed = False

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def save(self) -> None:
        if self.is_changed:
            self._repo.records.put(self.record)
            self.is_changed = False

    def take_stock(self) -> None:
        """Notice the disables that are new or have changed, and a changed config. Only those disables are read."""
        record, stamps = self.record, self._repo.disables.stamps()
        if stamps and (config := markers.digest(self._repo.config.model_dump_json())) != record.config:
            record.config, self.is_changed = config, True
            for footprint in record.of.values():
                footprint.is_touched = footprint.needs_visit = True
        changed = [
            number for number, stamp in stamps.items() if number not in record.of or record.of[number].stamp != stamp
        ]
        for disable in self._repo.disables.numbered(changed):
            footprint = record.of.setdefault(disable.number, Footprint())
            footprint.stamp, footprint.needs_visit, self.is_changed = stamps[disable.number], True, True
            if footprint.meaning != meaning_of(disable):
                footprint.is_touched, footprint.branches = True, branches_of(disable)
        for number in record.of.keys() - stamps.keys():  # its tracker may not show yet that it has ended
            footprint, self.is_changed = record.of[number], True
            footprint.stamp, footprint.meaning, footprint.branches, footprint.needs_visit = 0, "", [], True

    def ask_for_visits(self, numbers: Iterable[int]) -> None:
        for number in self.record.of.keys() & numbers:
            self.record.of[number].needs_visit = True
        self.is_changed = True

    def followed_branches(self) -> list[str]:
        followed = {key for footprint in self.record.of.values() for key in footprint.branches}
        if unused := self.record.heads.keys() - followed:
            self.record.heads = {key: head for key, head in self.record.heads.items() if key not in unused}
            self.is_changed = True
        return sorted(followed)

    def advance(self, key: str) -> None:
        """Mark the disables that the branch's changes since it was last seen may concern."""
        branch, before = branch_of(key), self.record.heads.get(key)
        owner = self._repo.of(branch)
        if before and not before.sha and not owner.github.commits.head(branch.branch):
            return
        try:
            tree = owner.tree(branch.branch)
        except NoSuchBranch:
            tree = None
        if before and before.sha == (tree.sha if tree else ""):
            return
        untouched = [own for own in self.record.of.values() if key in own.branches and not own.is_touched]
        older = tree_at_pin(owner, before.sha) if before and tree and untouched else None
        for footprint in _touched(untouched, older, tree) if older and tree else untouched:
            footprint.is_touched = True
        self.record.heads[key], self.is_changed = Head(sha=tree.sha if tree else "", moved_at=owner.now()), True

    def has_moved_since_check(self, footprint: Footprint) -> bool:
        heads = (self.record.heads.get(key) for key in footprint.branches)
        return any(not head or not footprint.checked_at or head.moved_at > footprint.checked_at for head in heads)


def _touched(footprints: Collection[Footprint], older: CommitTree, tree: CommitTree) -> Iterable[Footprint]:
    changed = tree.changed_since(older)
    paths = set(map(storable, changed))
    if len(changed) > MAX_SEARCHED_FILES:
        return [own for own in footprints if own.names or not paths.isdisjoint(own.paths)]
    vocabulary = touches.Vocabulary()
    if any(own.names for own in footprints):
        tree.prefetch(changed)
        for path in changed:
            vocabulary.add(f"{path} {(tree.read(path) or b'').decode(errors='replace')}")
    return [own for own in footprints if not paths.isdisjoint(own.paths) or vocabulary.may_name(own.names)]
