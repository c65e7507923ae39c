"""Follows a disable again when its entries come back: a force-push was undone, or the re-enabling was reverted."""

from datetime import timedelta

from bot.context.repo import Repo
from bot.model.disable import AppliedChange, Disable, State
from bot.model.watch import WATCH_DAYS
from bot.pulls import lifecycle, tracking_issues, watches
from bot.pulls.in_force import Readings
from bot.wording import say


def candidates(repo: Repo, disable: Disable) -> list[AppliedChange]:
    """An entry that is written after the watch for a relapse has ended is taken for a person's own."""
    return disable.ended_since(repo.now() - timedelta(days=WATCH_DAYS))


def follow_again(repo: Repo, disable: Disable, readings: Readings) -> Disable:
    request, branch = disable.request, disable.request.edited.branch
    if not (ended := candidates(repo, disable)) or not repo.has_branch(branch):
        return disable
    back = [
        change
        for change in ended
        if any(entry.file in change.files for entry in readings.holding(request, change, repo.tree(branch)))
        if not change.defined or readings.definition_files(request, change.target)
        if not _is_followed_by_another(repo, disable, change)
    ]
    if not back:
        return disable
    watches.end(repo, disable, back)
    tests = [change.target.test for change in back]
    repo.note("done", say("trackers", "restored_note", tests=tests, base=branch), disable.url)
    return tracking_issues.update(repo, disable.restored(back, repo.now(), repo.config.reenable.after_days))


def _is_followed_by_another(repo: Repo, disable: Disable, change: AppliedChange) -> bool:
    """True if the entry is that of a later disable, such as the one for a relapse. Its merge may not be known yet."""
    others = (
        other
        for other in repo.disables.edited_on(disable.request.edited.branch)
        if other.number != disable.number and other.request.xfail == disable.request.xfail
        if any(other.covers(change.target.test, on, change.target.container) for on in change.target.platforms)
    )
    current = (lifecycle.catch_up(repo, other)[0] if other.state is State.PROPOSED else other for other in others)
    return any(other.state is State.DISABLED for other in current)
