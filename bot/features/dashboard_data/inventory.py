"""Stores the list of each branch's disabled tests for the dashboard, whose process may have no clone."""

import time
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import NamedTuple

from bot import exclusions, markers, platforms
from bot.config.schema import Automatic, Reenable
from bot.context import blame
from bot.context.repo import Repo
from bot.events import Installed, Pushed, Reconcile, RefreshInventory
from bot.exclusions import Exclusion
from bot.features.dashboard_data.gpu_counts import KEEP_COUNTS, GpuCounts
from bot.features.dashboard_data.reads import Reads, RecordingTree
from bot.git import CommitTree
from bot.git.clone import NoSuchBranch
from bot.model.blame import Blame
from bot.model.record import Retention
from bot.policy import entries
from bot.pulls.plan import tree_at_pin
from bot.store import Record

QUICK_SECONDS = 3  # a branch that is read faster than this is read after every push
PAUSE_FACTOR = 30  # a slower branch is not read again for this many times as long as its last read took
MAX_PAUSE = timedelta(hours=1)
VERSION = 3  # a listing of another version is made again
MAX_TEXT = 1000
MAX_ASKED_HEADS = 4
LIST_AFTER = timedelta(days=1)  # a new release branch whose webhook was lost is found within this time
BLAME_PAUSE_SECONDS = 120  # between the jobs that fill in the blame of many files


class Line(NamedTuple):
    """An exclusion. It is stored as a JSON array, so anything new goes into `Listing`."""

    test: str
    platforms: tuple[str, ...]
    mechanism: str
    file: str
    line: int
    reason: str
    tracker: str
    first_seen: datetime


class Listing(Record):
    kind = "inventory"  # its key is the branch
    retention = Retention.UNTIL_DELETED

    sha: str
    lines: list[Line]
    everywhere: list[int] = []  # the positions of the lines that hold wherever their file is read
    expected_failures: list[int] = []  # the positions of the lines whose tests still run
    blames: list[Blame | None] = []
    reads: Reads | None = None


class InventoryState(Record):
    """What is known of a branch without loading its listing."""

    kind = "inventory_stock"  # its key is the branch
    retention = Retention.UNTIL_DELETED

    sha: str
    rules: str  # a digest of the config's rules, and of `VERSION`
    read_at: datetime
    seconds: float
    counts: dict[date, int]  # disabled tests at the end of each day on which the branch was read
    behind: bool = False  # a push came during the pause between reads, and a job is queued for its end
    unblamed: int | None = None  # files whose blame is still missing; None until GitHub has been asked

    @property
    def count(self) -> int:
        return self.counts[max(self.counts)]

    @property
    def paused_until(self) -> datetime:
        pause = timedelta(seconds=self.seconds * PAUSE_FACTOR if self.seconds > QUICK_SECONDS else 0)
        return self.read_at + min(pause, MAX_PAUSE)


class Policy(Record):
    """The parts of the repository's config that the dashboard needs."""

    kind = "inventory_policy"
    retention = Retention.UNTIL_DELETED

    key: str = "config"
    reenable: bool = Reenable().enabled
    mass_failure: int = Automatic().mass_failure
    globs: list[str] = []  # of the release branches, as they were at `listed_at`
    listed_at: datetime | None = None  # when all branches were last listed


def request_refresh(repo: Repo, _event: Installed | Reconcile) -> None:
    repo.later(RefreshInventory(repo=repo.ref))


def on_push(repo: Repo, event: Pushed) -> None:
    if not event.settled and (repo.watches(event.branch) or event.branch in repo.disables.edited_branches()):
        repo.later(RefreshInventory(repo=repo.ref, branch=event.branch))


def on_proposed(repo: Repo, _event: object) -> None:
    """A disable may edit a branch that the dashboard has not listed so far."""
    for branch in repo.disables.edited_branches():
        if not repo.records.get(InventoryState, branch):
            repo.later(RefreshInventory(repo=repo.ref, branch=branch))


def on_refresh(repo: Repo, event: RefreshInventory) -> None:
    if not repo.runtime.settings.dashboard:
        return
    if event.deleted:  # The webhook may be late, and the branch back.
        if repo.records.get(InventoryState, event.branch) and not repo.github.commits.head(event.branch):
            _forget(repo, event.branch)
        return
    stored = repo.records.get(Policy, "config")
    policy = (stored or Policy()).model_copy(
        update={"reenable": repo.config.reenable.enabled, "mass_failure": repo.config.automatic.mass_failure}
    )
    if policy != stored:
        repo.records.put(policy)
    if event.branch:
        _refresh(repo, event.branch)
        _add_blame(repo, event.branch)
        return
    states = repo.records.all(InventoryState)
    heads = _heads(repo, policy, [state.key for state in states])
    for state in states:
        if state.key not in heads:
            _forget(repo, state.key)
    for branch in sorted(heads, key=lambda name: name != repo.ref.default_branch):
        _refresh(repo, branch, heads[branch])
        _add_blame(repo, branch)


def _heads(repo: Repo, policy: Policy, known: Iterable[str]) -> dict[str, str]:
    """The branches to show. To list all takes git and a connection of its own, so a few are asked for by name."""
    followed, globs = repo.disables.edited_branches(), list(repo.config.release_branches)
    names = {repo.ref.default_branch, *followed, *filter(repo.watches, known)}
    is_listed = policy.globs == globs and policy.listed_at and repo.now() - policy.listed_at < LIST_AFTER
    if len(names) <= MAX_ASKED_HEADS and (is_listed or not globs):
        return {name: sha for name in names if (sha := repo.github.commits.head(name))}
    heads = {name: sha for name, sha in repo.clone.branches().items() if repo.watches(name) or name in followed}
    repo.records.put(policy.model_copy(update={"globs": globs, "listed_at": repo.now()}))
    return heads


def _forget(repo: Repo, branch: str) -> None:
    repo.records.delete(InventoryState, branch)
    repo.records.delete(Listing, branch)
    repo.records.delete(GpuCounts, branch)


def _refresh(repo: Repo, branch: str, head: str = "") -> None:
    state, now, started = repo.records.get(InventoryState, branch), repo.now(), time.monotonic()
    rules = markers.digest(VERSION, [rule.model_dump_json() for rule in repo.config.own_rules])
    if state and (state.sha, state.rules) == (head, rules):
        return
    if state and now < state.paused_until:
        if not state.behind:
            repo.later(RefreshInventory(repo=repo.ref, branch=branch), (state.paused_until - now).total_seconds() + 1)
            repo.records.put(state.model_copy(update={"behind": True}))
        return
    try:
        # After a push, that push's job has mostly fetched the head already, and then there is no second fetch.
        tree = repo.clone.tree(branch, lambda name: head or repo.github.commits.head(name))
    except NoSuchBranch:
        _forget(repo, branch)
        return
    if state and (state.sha, state.rules) == (tree.sha, rules):
        if state.behind:
            repo.records.put(state.model_copy(update={"behind": False}))
        return
    if state and state.rules == rules and _carry_over(repo, state, tree):
        return
    if state and state.seconds > QUICK_SECONDS:  # pause now, so that a push starts no second read
        repo.records.put(state.model_copy(update={"read_at": now, "behind": False}))
    found = exclusions.list_exclusions(recording := RecordingTree(tree), rules=repo.config.own_rules)
    if (latest := repo.records.get(InventoryState, branch)) and latest.read_at > now:
        return  # a job that began later has overtaken this one
    before = repo.records.get(Listing, branch)
    lines = dated(found, before.lines if before else (), now)
    counts = {day: count for day, count in (latest.counts if latest else {}).items() if now.date() - day < KEEP_COUNTS}
    counts[now.date()] = len(
        {line.test for line in lines if entries.is_certain(map(platforms.from_stored, line.platforms))}
    )
    by_gpu = repo.records.get_or(GpuCounts(key=branch, started=now.date()))
    repo.records.put(by_gpu.with_day(now.date(), ((line.test, line.platforms) for line in lines)))
    seconds = time.monotonic() - started
    everywhere = [position for position, entry in enumerate(found) if entry.is_everywhere]
    running = [position for position, entry in enumerate(found) if entry.still_runs]
    listing = Listing(
        key=branch, sha=tree.sha, lines=lines, everywhere=everywhere, expected_failures=running, reads=recording.reads
    )
    repo.records.put(listing)
    repo.records.put(InventoryState(key=branch, sha=tree.sha, rules=rules, read_at=now, seconds=seconds, counts=counts))


def _carry_over(repo: Repo, state: InventoryState, tree: CommitTree) -> bool:
    """Keep the listing, with its blame, for a commit that has changed nothing that it was made from."""
    listing = repo.records.get(Listing, state.key)
    if not listing or not listing.reads or listing.sha != state.sha or not (older := tree_at_pin(repo, state.sha)):
        return False
    if not listing.reads.are_untouched(older, tree):
        return False
    if repo.records.get(InventoryState, state.key) == state:  # or another job has overtaken this one
        counts = state.counts | {repo.now().date(): state.count}
        repo.records.put(listing.model_copy(update={"sha": tree.sha}))
        repo.records.put(state.model_copy(update={"sha": tree.sha, "behind": False, "counts": counts}))
        return True
    return False


def _add_blame(repo: Repo, branch: str) -> None:
    """Fills in what this job's requests allow, and queues another job for the rest."""
    state = repo.records.get(InventoryState, branch)
    if not state or state.unblamed == 0 or not (listing := repo.records.get(Listing, branch)):
        return
    places = [(line.file, line.line) for line in listing.lines]
    try:
        tree = repo.clone.tree(branch, lambda _: listing.sha) if places else None
    except NoSuchBranch:
        return
    if tree and tree.sha != listing.sha:  # the lines have moved, and the next read blames them
        return
    reading = blame.read(repo, branch, tree, places) if tree else blame.Reading({}, 0, 0, has_failed_now=False)
    latest = repo.records.get(InventoryState, branch)
    if not latest or (latest.sha, latest.rules) != (listing.sha, state.rules):
        return
    repo.records.put(listing.model_copy(update={"blames": [reading.lines.get(place) for place in places]}))
    repo.records.put(latest.model_copy(update={"unblamed": reading.unasked + reading.failed}))
    if reading.unasked and not reading.has_failed_now:  # after a failure, the hourly refresh is soon enough
        repo.later(RefreshInventory(repo=repo.ref, branch=branch), BLAME_PAUSE_SECONDS)


def _storable(text: str) -> str:
    """A file's stray bytes arrive as surrogates, which JSON cannot hold."""
    return text[:MAX_TEXT].encode(errors="replace").decode()


def dated(found: Iterable[Exclusion], before: Iterable[Line], now: datetime) -> list[Line]:
    """An entry keeps its date when it moves to another line or file, or gains a platform."""
    oldest_last = sorted(before, key=lambda line: line.first_seen, reverse=True)
    seen = {(line.test, platform): line.first_seen for line in oldest_last for platform in line.platforms}
    lines = []
    for entry in found:
        test, file, reason, tracker = map(_storable, (entry.test, entry.file, entry.reason, entry.tracker))
        platforms = tuple(_storable(str(platform)) for platform in entry.platforms)
        first_seen = min((seen.get((test, platform), now) for platform in platforms), default=now)
        lines.append(Line(test, platforms, entry.mechanism, file, entry.line, reason, tracker, first_seen))
    return lines
