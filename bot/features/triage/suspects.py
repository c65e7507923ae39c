"""Lists the PRs between a broken test's last pass and its first failure. What GitHub says of a range is kept."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import structlog

from bot import exclusions
from bot.context.repo import Repo
from bot.events import Breakage
from bot.features.triage import links
from bot.git import GitError
from bot.git.clone import NoSuchBranch
from bot.github import Rejected, Unavailable
from bot.model.history import CiJob, TestRun, grouped
from bot.model.record import Record, Stored
from bot.policy import suspects
from bot.policy.suspects import Lead, Nearness
from bot.redaction import redact
from bot.store.records import UnreadableRecord
from bot.testnames import Framework

RETRY_AFTER = timedelta(minutes=5)
SHOWN = 10
# These bound the requests for one range, however long it is and however many tests it broke.
MOST_TESTS = 20
MOST_PATHS = 15
MOST_PULLS = 30
MOST_SUBMODULES = 5

_LOCKS = [threading.Lock() for _ in range(16)]
log = structlog.get_logger()


class Change(Stored):
    """A commit on the branch. Once its PR is known, the title and the author are the PR's."""

    sha: str
    title: str
    author: str
    pull: int | None = None  # 0 if it has none, and None until GitHub was asked


class CommitRange(Record):
    kind = "commit_range"  # its key is `GOOD...BAD`
    retention = timedelta(days=30)

    state: Literal["unread", "read", "unrelated"] = "unread"
    failed_at: datetime | None = None
    changes: list[Change] = []  # oldest first
    unlisted: int = 0  # the commits that GitHub left out
    merged_by: dict[str, str] = {}  # the merge commit that brought in each commit of a side branch
    files: list[str] = []
    has_all_files: bool = False
    submodules: dict[str, list[str]] = {}  # the pins of each before and after, where GitHub shows them
    defined_in: dict[str, list[str]] = {}  # by test
    touching: dict[str, list[str]] = {}  # the changes that touch each path


class Suspect(NamedTuple):
    change: Change
    lead: Lead | None
    commits: int
    pins: Sequence[str]


@dataclass(frozen=True)
class Lineup:
    state: str
    url: str
    pulls_url: str  # "" where a link to a PR would leave a line on it
    suspects: Sequence[Suspect] = ()
    commits: int = 0
    is_cut: bool = False
    is_ranked: bool = False


def breakage(good: CiJob | None, first: TestRun) -> Breakage | None:
    """None where the runs show no range of commits."""
    if not good or good.sha == first.job.sha:
        return None
    return Breakage(branch=first.job.branch, good=good.sha, bad=first.job.sha, test=first.test, runner=first.runner)


def _stored(repo: Repo, broken: Breakage) -> CommitRange:
    key = f"{broken.good}...{broken.bad}"
    with suppress(UnreadableRecord):  # it is only a cache
        return repo.records.get(CommitRange, key) or CommitRange(key=key)
    return CommitRange(key=key)


def _leads(found: CommitRange, test: str) -> list[Lead]:
    leads = suspects.leads(found.defined_in.get(test, []), found.files, found.submodules)
    if not found.has_all_files:
        return leads
    return [lead for lead in leads if any(suspects.is_within(file, lead.path) for file in found.files)]


def _ranked(found: CommitRange, test: str) -> list[tuple[Change, Lead | None]]:
    changes = {change.sha: change for change in found.changes}
    return [(changes[sha], lead) for sha, lead in suspects.ranked(list(changes), _leads(found, test), found.touching)]


def _lacks_files(found: CommitRange, test: str) -> bool:
    return test not in found.defined_in and len(found.defined_in) < MOST_TESTS


def _lacking_path(found: CommitRange, test: str) -> str:
    paths = (lead.path for lead in _leads(found, test) if lead.path not in found.touching)
    return next(paths, "") if len(found.touching) < MOST_PATHS else ""


def _lacking_pull(found: CommitRange, test: str) -> Change | None:
    if sum(change.pull is not None for change in found.changes) >= MOST_PULLS:
        return None
    named: set[int | str] = set()
    for change, _ in _ranked(found, test):
        if change.pull is None:
            return change if len(named) < SHOWN else None
        named.add(change.pull or change.sha)
    return None


def is_due(repo: Repo, broken: Breakage) -> bool:
    """True if GitHub has more to tell of this range, and has not just failed to."""
    found, test = _stored(repo, broken), broken.test
    if found.state == "unrelated" or (found.failed_at and repo.now() - found.failed_at < RETRY_AFTER):
        return False
    return found.state == "unread" or bool(
        _lacks_files(found, test) or _lacking_path(found, test) or _lacking_pull(found, test)
    )


def look_up(repo: Repo, broken: Breakage) -> None:
    """Read what is not known yet. A failure keeps what was read before it."""
    with _LOCKS[repo.ref.id % len(_LOCKS)]:
        if not is_due(repo, broken):
            return
        found = _stored(repo, broken)
        try:
            _read(repo, broken, found)
        except (Rejected, Unavailable, GitError, NoSuchBranch) as error:
            log.warning("a range of commits could not be read", range=found.key, cause=str(error))
            found.failed_at = repo.now()
        repo.records.put(found)


def _read(repo: Repo, broken: Breakage, found: CommitRange) -> None:
    if found.state == "unread":
        _compare(repo, broken, found)
    if found.state != "read":
        return
    if _lacks_files(found, broken.test):
        test = exclusions.Test(broken.test, literal=True, framework=Framework.of_runner(broken.runner))
        found.defined_in[broken.test] = exclusions.definition_files(repo.tree(broken.branch), test)[:10]
    listed = {change.sha: change.sha for change in found.changes} | found.merged_by
    while path := _lacking_path(found, broken.test):
        is_plain = len(found.changes) == 1 and found.has_all_files and not found.unlisted
        commits = list(listed) if is_plain else repo.github.commits.touching(broken.bad, path)
        found.touching[path] = sorted({listed[sha] for sha in commits if sha in listed})
    while change := _lacking_pull(found, broken.test):
        # A number in a commit's subject may be that of another repository's PR, or of the PR that it was picked from.
        merged = [pull for pull in repo.github.pulls.with_commit(change.sha) if pull.merged_at]
        pull = next((pull for pull in merged if pull.base_branch == broken.branch), None)
        change.pull = pull.number if pull else 0
        if pull:
            change.title, change.author = redact(pull.title), pull.author


def _compare(repo: Repo, broken: Breakage, found: CommitRange) -> None:
    compared = repo.github.commits.compare(broken.good, broken.bad)
    if not compared or compared.status != "ahead":
        found.state = "unrelated"
        return
    commits = {commit.sha: commit for commit in compared.commits}
    landed = suspects.landed_by(broken.bad, {sha: commit.parents for sha, commit in commits.items()})
    found.changes = [
        Change(sha=sha, title=redact(commits[sha].subject)[:200], author=commits[sha].author)
        for sha, merge in landed.items()
        if sha == merge
    ]
    found.merged_by = {sha: merge for sha, merge in landed.items() if sha != merge}
    found.unlisted = compared.total_commits - len(landed)
    found.files, found.has_all_files = [file.filename for file in compared.files], compared.has_all_files
    bumps = [(file.filename, file.pins) for file in compared.files if file.pins]
    found.submodules, found.state = dict(bumps[:MOST_SUBMODULES]), "read"


def lineup(repo: Repo, broken: Breakage, *, in_summary: bool = False) -> Lineup:
    """What is known of the range, with no request."""
    found = _stored(repo, broken)
    pulls_url = "" if in_summary and not links.are_quiet(repo) else links.root_of(repo)
    if found.state != "read":
        state = "failed" if found.state == "unread" and found.failed_at else found.state
        return Lineup(state, repo.url, pulls_url)
    listed = []
    for own in grouped(_ranked(found, broken.test), lambda pair: pair[0].pull or pair[0].sha).values():
        change, lead = own[0]
        is_only_bump = lead and lead.nearness is Nearness.SUBMODULE and len(found.touching[lead.path]) == 1
        listed.append(Suspect(change, lead, len(own), found.submodules[lead.path] if lead and is_only_bump else ()))
    has_all_leads = all(lead.path in found.touching for lead in _leads(found, broken.test))
    is_ranked = bool(found.defined_in.get(broken.test)) and has_all_leads
    return Lineup("read", repo.url, pulls_url, listed[:SHOWN], len(found.changes), found.unlisted > 0, is_ranked)


def of(repo: Repo, good: CiJob | None, first: TestRun) -> Lineup | None:
    """The suspects of a failure, read from GitHub if need be."""
    if not (broken := breakage(good, first)):
        return None
    look_up(repo, broken)
    return lineup(repo, broken)
