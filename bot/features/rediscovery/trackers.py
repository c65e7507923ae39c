"""A tracker's table shows what happened to a disable after its merge: a pin, failed trials, or its end."""

from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from bot import markers
from bot.context import comments
from bot.context.repo import Repo
from bot.features.rediscovery import texts
from bot.github import Issue
from bot.model.disable import Disable, State
from bot.pulls import tracking_issues
from bot.pulls.tracking_issues import TrackerDigest

MAX_LISTED = 1000
MARGIN = timedelta(hours=1)  # for a clock that is wrong


class Shown(NamedTuple):
    row: texts.Row | None = None
    ended_at: datetime | None = None
    is_open: bool = False
    is_known: bool = False  # the database remembers writing this very table


def _table_in(home: Repo, issue: Issue) -> str:
    if issue.author == home.bot:
        return markers.text_of(issue.body, "states") or ""
    own = comments.find(home, issue.number, mark := markers.marker("states"))
    return own.body.replace(mark, "").strip() if own else ""


def _tracker(repo: Repo, disable: Disable) -> tuple[Repo, int]:
    """The tracking issue's repository and its number, which is 0 if there is no such issue."""
    sender = repo.of(disable.request.observed) if repo.can_reach(disable.request.observed) else repo
    numbers = ((home, tracking_issues.number_of(home, disable.request.tracker)) for home in (sender, repo))
    return next((found for found in numbers if found[1]), (repo, 0))


def look_up(repo: Repo, disable: Disable) -> Shown:
    home, number = _tracker(repo, disable)
    if not number or not (issue := home.github.issues.one(number)):
        return Shown()
    row = texts.row_of(table := _table_in(home, issue), disable.number, repo.is_called)
    known = home.records.get(TrackerDigest, number)
    is_known = bool(known and known.digest == markers.digest(table))
    return Shown(row, None if row else texts.ended_on(table, disable), issue.is_open, is_known)


def as_answered(repo: Repo, disable: Disable, since: datetime | None = None) -> Disable:
    """Without a table, a pin shows only in the bot's answers on the PR."""
    answers = (own.body for own in repo.github.issues.comments(disable.number, since) if own.author == repo.bot)
    pins = [pinned for answer in answers for pinned in texts.pins_in(answer, disable)]
    return disable.with_pin(pins[-1]) if pins else disable


def as_shown(disable: Disable, row: texts.Row) -> Disable:
    failed = max(disable.failed_trials, row.failed_trials)
    after = disable.with_pin(row.pinned).model_copy(update={"failed_trials": failed})
    if row.due_at and (not after.due_at or after.due_at.date() != row.due_at.date()):
        return after.made_due(row.due_at)
    return after


def catch_up(home: Repo, since: datetime) -> list[Disable]:
    """Brings stored disables up to the tables that were written after the database's time, and returns those."""
    listed = islice(home.github.issues.changed_since(since - MARGIN), MAX_LISTED)
    tracked = {own.url: own for issue in listed for own in tracking_issues.disables_at(home, issue.number)}
    changed = []
    for disable in tracked.values():
        owner = home.of(disable.request.edited)
        if (after := _later_state(owner, disable, since)) != disable:
            owner.save_disable(after)
            changed.append(after)
    return changed


def _later_state(owner: Repo, disable: Disable, since: datetime) -> Disable:
    if (shown := look_up(owner, disable)).is_known:
        return disable
    if shown.row:
        return as_shown(disable, shown.row)
    if not shown.ended_at:
        return as_answered(owner, disable, since)
    if disable.state is State.PROPOSED and (merged_at := owner.github.pulls.one(disable.number).merged_at):
        disable = disable.merged(merged_at, owner.config.reenable.after_days)
    return disable.reenabled(disable.applied, shown.ended_at)
