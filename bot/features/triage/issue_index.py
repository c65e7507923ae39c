"""A copy of the repository's open issues, so that a summary needs no request and no search to link one."""

import re
import threading
from datetime import datetime, timedelta
from itertools import islice

import structlog

from bot.context.repo import Repo
from bot.events import IssueChanged
from bot.github import Rejected, Unavailable
from bot.github.issues import REPORT, ListedIssue
from bot.model.record import Record
from bot.policy import known_issues
from bot.policy.known_issues import Candidate
from bot.redaction import redact_around_names

FRESH = timedelta(minutes=1)
REBUILD_AFTER = timedelta(days=1)  # a deleted or transferred issue appears in no list of changes
MOST_LISTED = 2000  # which is 20 requests; GitHub lists PRs among the issues

_SUSPECT = re.compile(r"^- \[.*", re.MULTILINE)  # the title of a PR that the bot lists may name any test
_LOCKS = [threading.Lock() for _ in range(16)]
log = structlog.get_logger()


class OpenIssue(Record):
    kind = "open_issue"  # its key is the issue's number
    retention = timedelta(days=30)

    title: str
    text: str = ""
    is_own: bool = False


class IssueIndex(Record):
    kind = "issue_index"
    retention = timedelta(days=30)

    revision: int = 0  # goes up whenever an issue's copy changes
    asked_at: datetime | None = None
    built_at: datetime | None = None
    since: datetime | None = None  # the latest change that was seen, by GitHub's clock


def state_of(repo: Repo) -> IssueIndex:
    return next(iter(repo.records.all(IssueIndex)), None) or IssueIndex(key="open")


def is_stale(repo: Repo, index: IssueIndex) -> bool:
    return not index.asked_at or repo.now() - index.asked_at >= FRESH


def candidates(repo: Repo) -> list[Candidate]:
    return [Candidate(int(issue.key), issue.title, issue.text, issue.is_own) for issue in repo.records.all(OpenIssue)]


def on_issue(repo: Repo, event: IssueChanged) -> None:
    if event.action == "closed":
        repo.records.delete(OpenIssue, event.number)


def refresh(repo: Repo) -> IssueIndex:
    """Ask GitHub what has changed, at most once a minute. If it does not answer, the copy stays as it is."""
    with _LOCKS[repo.ref.id % len(_LOCKS)]:
        index = state_of(repo)
        if is_stale(repo, index):
            try:
                _read(repo, index)
            except (Rejected, Unavailable) as error:
                log.warning("the open issues could not be read", cause=str(error))
            index.asked_at = repo.now()
            repo.records.put(index)
        return index


def _read(repo: Repo, index: IssueIndex) -> None:
    since = index.since if index.built_at and repo.now() - index.built_at < REBUILD_AFTER else None
    listed = list(islice(repo.github.issues.changed_since(since), MOST_LISTED))
    before = {issue.key: issue for issue in repo.records.all(OpenIssue)}
    after = dict(before) if since else {}
    for issue in reversed(listed):
        after.pop(str(issue.number), None)
        if copy := _copy_of(repo, issue):
            after[copy.key] = copy
    for key in before.keys() - after.keys():
        repo.records.delete(OpenIssue, key)
    for key, copy in after.items():
        if copy != before.get(key):
            repo.records.put(copy)
    index.revision += after != before
    index.since = max((issue.updated_at for issue in listed), default=since)
    if not since:
        repo.records.renew(OpenIssue, list(after))
        index.built_at = repo.now()
    elif len(listed) == MOST_LISTED:  # some changes were missed
        index.built_at = None


def _copy_of(repo: Repo, issue: ListedIssue) -> OpenIssue | None:
    is_own = issue.author == repo.bot
    if not issue.is_open or issue.pull_request is not None or (is_own and REPORT in issue.body):
        return None
    body = _SUSPECT.sub("", issue.body) if is_own else issue.body
    text = redact_around_names(known_issues.searchable(body))
    return OpenIssue(key=str(issue.number), title=redact_around_names(issue.title), text=text, is_own=is_own)
