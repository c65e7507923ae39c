"""Whether the issues that entries name as their trackers are closed."""

import logging
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bot.context.repo import Repo
from bot.github import GitHubError, Rejected
from bot.github.repository import Repository
from bot.store import Record

MAX_REQUESTS = 40  # in one job
ASK_AGAIN_AFTER = timedelta(hours=1)
BELIEVE_FOR = timedelta(days=1)  # an older answer is unknown, because the issue may have been reopened

_NAME = r"[\w-]{1,39}/(?!\.\.?[/#])[\w.-]{1,100}"

logger = logging.getLogger(__name__)
_requests: WeakKeyDictionary[Repo, int] = WeakKeyDictionary()  # a `Repo` lives for one job


class TrackerState(Record):
    kind = "tracker_state"  # its key is `owner/name#12`, in lower case
    retention = timedelta(days=60)

    is_closed: bool | None  # None for a PR, and for an issue that is missing or may not be told here
    asked_at: datetime


class _Issue(NamedTuple):
    repository: str
    number: int

    @property
    def key(self) -> str:
        return f"{self.repository}#{self.number}"


class _OutOfRequests(Exception):
    pass


def closed(repo: Repo, trackers: Iterable[str]) -> set[str]:
    """Those of the trackers that are known to be closed issues."""
    return {tracker for tracker, is_closed in states(repo, trackers).items() if is_closed}


def states(repo: Repo, trackers: Iterable[str], max_requests: int = MAX_REQUESTS) -> dict[str, bool]:
    """Whether each tracker is closed. A ticket, and an issue that could not be looked up in this job, is left out."""
    issues = {tracker: issue for tracker in dict.fromkeys(trackers) if (issue := _issue(repo, tracker))}
    known = {state.key: state for state in repo.records.all(TrackerState)} if issues else {}
    now, public = repo.now(), dict[str, bool]()

    def age(issue: _Issue) -> timedelta:
        return now - known[issue.key].asked_at if issue.key in known else timedelta.max

    def spend() -> None:
        if _requests.get(repo, 0) >= max_requests:
            raise _OutOfRequests
        _requests[repo] = _requests.get(repo, 0) + 1

    def ask(issue: _Issue) -> bool | None:
        github = repo.github
        if issue.repository != repo.ref.full_name.lower():
            github = Repository(github.installation, issue.repository)
            if issue.repository not in public:  # the App may also see private ones, whose state is not ours to tell
                spend()
                about = github.describe()
                public[issue.repository] = bool(about and not about["private"])
            if not public[issue.repository]:
                return None
        spend()
        found = github.issues.one(issue.number)
        return None if not found or found.pull_request is not None else not found.is_open

    for issue in sorted(dict.fromkeys(issues.values()), key=age, reverse=True):
        if age(issue) < ASK_AGAIN_AFTER:
            break
        try:
            is_closed = ask(issue)
        except Rejected:
            is_closed = None
        except _OutOfRequests:
            break
        except GitHubError as error:
            logger.info("the trackers of %s could not be looked up: %s", repo.ref.full_name, error)
            break
        known[issue.key] = TrackerState(key=issue.key, is_closed=is_closed, asked_at=now)
        repo.records.put(known[issue.key])
    answers = ((tracker, known[issue.key].is_closed) for tracker, issue in issues.items() if age(issue) < BELIEVE_FOR)
    return {tracker: is_closed for tracker, is_closed in answers if is_closed is not None}


def _issue(repo: Repo, tracker: str) -> _Issue | None:
    """Only issues on the App's own GitHub are looked up."""
    host = re.escape(repo.runtime.settings.github_url.partition("://")[2])
    forms = (rf"({_NAME})?#(\d{{1,9}})", rf"https?://(?:www\.)?{host}/({_NAME})/issues/(\d{{1,9}})(?:[/#?]\S*)?")
    if not (
        found := next(filter(None, (re.fullmatch(form, tracker, re.ASCII | re.IGNORECASE) for form in forms)), None)
    ):
        return None
    is_own = not found[1] or repo.is_called(found[1])
    return _Issue((repo.ref.full_name if is_own else found[1]).lower(), int(found[2]))
