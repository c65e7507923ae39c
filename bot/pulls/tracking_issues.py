"""Finds or opens a disable's tracking issue, and shows there how the disable stands on each branch."""

import re
from collections.abc import Collection
from contextlib import suppress

from bot import exclusions, markers, testnames
from bot.context import comments
from bot.context.repo import Repo
from bot.github import Issue, Rejected
from bot.github.closings import closer_of
from bot.model.disable import ChangeRequest, Disable, State
from bot.model.record import Record, Retention
from bot.policy import owners
from bot.pulls import standing, template
from bot.pulls.plan import planner_test, trees_with_tests
from bot.wording import Markdown, Message, say

MAX_OWNERS = 10
MAX_ISSUE_CHARACTERS = 20_000  # a longer issue is a report that lists many tests, and tracks none of them


class TrackerDigest(Record):
    """A digest of the table that the issue shows, which saves requests while nothing changes."""

    kind = "tracker"  # its key is the issue's number
    retention = Retention.WITH_HISTORY

    digest: str


def number_of(repo: Repo, tracker: str) -> int:
    """The issue's number, or 0 if the tracker is a ticket or an issue of another repository."""
    found = re.fullmatch(rf"(?i){re.escape(repo.runtime.settings.github_url)}/(.+)/issues/(\d{{1,9}})", tracker)
    return int(found[2]) if found and repo.is_called(found[1]) else 0


def _home(repo: Repo, request: ChangeRequest) -> tuple[Repo, int]:
    """The repository of the request's tracking issue and its number, or 0 if the bot may not write there."""
    if request.edits_other_repository and repo.can_reach(request.observed):
        sender = repo.of(request.observed)
        if (number := number_of(sender, request.tracker)) and repo.may_tell(sender):
            return sender, number
    return repo, number_of(repo, request.tracker)


def _home_for_new(repo: Repo, request: ChangeRequest) -> Repo:
    """A new issue goes where the tests failed, unless it could not show the PR there."""
    sender = repo.of(request.observed)
    return sender if repo.may_tell(sender) else repo


def _tracked_by(repo: Repo, number: int) -> list[Disable]:
    tracked = [disable for disable in repo.disables.tracked_by(number) if number_of(repo, disable.request.tracker)]
    return [disable for disable in tracked if repo.can_reach(disable.request.edited)]


def disables_at(repo: Repo, number: int) -> list[Disable]:
    """The live disables, here or elsewhere, that this issue tracks, or whose own PR or trial PR this is."""
    of_pull = [own] if (own := repo.disables.get(number)) else repo.disables.in_trial(number)
    return [disable for disable in of_pull or _tracked_by(repo, number) if disable.is_live]


def is_needed(repo: Repo, number: int) -> bool:
    """True if the issue tracks a live disable, even one that cannot be read."""
    tracked = (disable for disable in repo.disables.tracked_by(number) if number_of(repo, disable.request.tracker))
    return any(disable.is_live for disable in tracked) or bool(repo.disables.unreadable(number))


def _marker(tests: Collection[str]) -> str:
    return markers.marker("tracker", markers.digest(sorted(tests)))


def look_ahead(repo: Repo, request: ChangeRequest) -> None:
    """Search for the tracking issue while the edit is being planned."""
    home = _home_for_new(repo, request)
    repo.ahead.begin(home.github.issues.search, request.tests[0])
    repo.ahead.begin(_find, home, tuple(request.tests))


def _find(repo: Repo, tests: tuple[str, ...]) -> Issue | None:
    """The bot's own open issue for these tests, or else an open issue that names the first in its title or text."""
    mark, test = _marker(tests), tests[0]
    if own := next((issue for issue in repo.github.issues.opened_by(repo.bot) if mark in issue.body), None):
        return own
    found = repo.ahead.take(repo.github.issues.search, test)
    in_title = (issue for issue in found if testnames.is_named_in(test, issue.title))
    in_text = (
        issue for issue in found if len(issue.body) < MAX_ISSUE_CHARACTERS and testnames.is_named_in(test, issue.body)
    )
    return next(in_title, None) or next(in_text, None)


def find_or_open(repo: Repo, request: ChangeRequest, news: Markdown | None = None) -> str:
    """The issue's URL, or "" if none may be opened. `news` replaces the usual text of a new issue."""
    home = _home_for_new(repo, request)
    try:
        if found := repo.ahead.take(_find, home, tuple(request.tests)):
            return found.html_url
        if not home.config.trackers.create:
            return ""
        owners = _owners(repo, request) if home.config.trackers.mention_owners else []
        body = say("trackers", "issue", request=request, news=news, owners=owners)
        issue = home.github.issues.create(_title(request), comments.fitted(body, _marker(request.tests)))
    except Rejected as error:
        home.note("declined", say("trackers", "no_issue", request=request, cause=str(error)))
        return ""
    home.note("done", say("trackers", "opened_note", issue=issue), issue.html_url)
    return issue.html_url


def _title(request: ChangeRequest) -> str:
    return template.as_title(Message("trackers", "title", {"request": request}))


def _owners(repo: Repo, request: ChangeRequest) -> list[Markdown]:
    tree = trees_with_tests(repo, request)[0]
    files = [file for target in request.targets[:5] for file in exclusions.definition_files(tree, planner_test(target))]
    return [Markdown(handle) for handle in owners.owners(tree, files)[:MAX_OWNERS]]


def _own_open_issue(repo: Repo, request: ChangeRequest) -> tuple[Repo, Issue | None]:
    """The request's tracking issue, if the bot opened it for just these tests."""
    home, number = _home(repo, request)
    issue = home.github.issues.one(number) if number else None
    is_own = issue and issue.is_open and issue.author == repo.bot and _marker(request.tests) in issue.body
    return home, issue if is_own else None


def release(repo: Repo, request: ChangeRequest, why: Markdown) -> None:
    """Close the bot's own issue for a request that no longer needs it, unless another disable does."""
    home, issue = _own_open_issue(repo, request)
    if issue and not is_needed(home, issue.number):
        with suppress(Rejected):  # it is locked
            comments.say_once(home, issue.number, why, "released")
            home.github.issues.update(issue.number, state="closed", state_reason="not_planned")


def follow_amendment(repo: Repo, before: ChangeRequest, after: ChangeRequest) -> None:
    """Make the bot's own words in its issue name the tests that the PR has now."""
    home, issue = _own_open_issue(repo, before)
    if not issue or len(disables_at(home, issue.number)) > 1:
        return
    old, new = (say("trackers", "issue", request=request, news=None, owners=[]) for request in (before, after))
    body = issue.body.replace(old, new).replace(_marker(before.tests), _marker(after.tests))
    if old not in issue.body and (dropped := [test for test in before.tests if test not in after.tests]):
        body = markers.revise(body, "dropped", say("trackers", "dropped", tests=dropped))
    title = _title(after) if issue.title == _title(before) else issue.title
    if (title, body) != (issue.title, issue.body):
        with suppress(Rejected):
            home.github.issues.update(issue.number, title=title, body=body)


def show(repo: Repo, disable: Disable) -> None:
    """Bring the issue's table up to date, and close the bot's own issue once all of its tests run again."""
    home, number = _home(repo, disable.request)
    if not number:
        return
    rows = [standing.of(home, tracked) for tracked in _tracked_by(home, number)]
    table = say("trackers", "states", rows=rows)
    restorations = [row.disable.restored_at for row in rows if row.disable.restored_at]
    shown, digest = home.records.get(TrackerDigest, number), markers.digest(table, *restorations)
    if (shown and shown.digest == digest) or not (issue := home.github.issues.one(number)):
        return
    try:
        if issue.author == repo.bot:
            _reopen_if_restored(home, issue, [row.disable for row in rows])
            is_over = disable.state in (State.REENABLED, State.WITHDRAWN) and not is_needed(home, number)
            closing = {"state": "closed", "state_reason": "completed"} if is_over and issue.is_open else {}
            home.github.issues.update(number, body=markers.revise(issue.body, "states", table), **closing)
        else:
            comments.keep_current(home, number, table, markers.marker("states"), 0)
    except Rejected as error:  # for example, the issue is locked
        home.note("failed", say("trackers", "not_shown", number=number, cause=str(error)), issue.html_url)
    home.records.put(TrackerDigest(key=str(number), digest=digest))


def _reopen_if_restored(home: Repo, issue: Issue, tracked: Collection[Disable]) -> None:
    """The bot undoes only its own closing. A person who closed the issue has decided."""
    restored = next((own for own in tracked if own.restored_at and own.state is State.DISABLED), None)
    if restored and not issue.is_open and closer_of(home.github.issues, issue.number) == home.bot:
        with suppress(Rejected):  # it is locked
            about = markers.digest(restored.restored_at)
            comments.say_once(home, issue.number, say("trackers", "restored", disable=restored), "restored", about)
        home.github.issues.update(issue.number, state="open")


def update(repo: Repo, disable: Disable) -> Disable:
    """Store the disable, show it on its issue, and return it."""
    repo.save_disable(disable)
    show(repo, disable)
    return disable


def reopen(repo: Repo, request: ChangeRequest, text: str, *about: object) -> bool:
    """Say something once on the request's tracking issue, and open that again. False if it could not be said there."""
    home, number = _home(repo, request)
    if not number or not (issue := home.github.issues.one(number)):
        return False
    if not issue.is_open:
        with suppress(Rejected):
            home.github.issues.update(number, state="open")
    with suppress(Rejected):  # it is locked
        comments.say_once(home, number, text, *about)
        return True
    return False


def tell(repo: Repo, disable: Disable, text: str, *about: object) -> None:
    """Say something once: on the tracking issue, or else on the PR, or else in the activity log."""
    for place, number in (_home(repo, disable.request), (repo, disable.number)):
        with suppress(Rejected):  # it is locked or deleted
            if number:
                return comments.say_once(place, number, text, *about)
    return repo.note("failed", text, disable.url)
