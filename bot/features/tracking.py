"""Gives each new disable a tracking issue, and takes the closing of that issue as a sign of a fix."""

from bot.context.repo import Repo
from bot.events import IssueChanged, Proposed, Reconcile, TrackerReplaced
from bot.model.disable import Disable, State
from bot.model.history import grouped
from bot.pulls import branches, description, tracking_issues
from bot.pulls.plan import exists
from bot.wording import say


def on_proposed(repo: Repo, event: Proposed) -> None:
    """This is a job of its own, so that the person who asked for the disable does not wait for it."""
    if not (disable := repo.disables.get(event.number)) or not disable.is_live:
        return
    request = disable.applied_request
    disable = disable.with_definitions([target for target in request.targets if exists(repo, request, target)])
    if not request.tracker and (tracker := tracking_issues.find_or_open(repo, request)):
        disable = disable.with_tracker(tracker)
        if not disable.in_persons_pull:
            branches.revise(repo, disable.number, tracker=description.tracker_line(tracker, repo))
    tracking_issues.update(repo, disable)


def on_issue(repo: Repo, event: IssueChanged) -> None:
    """A maintainer who closes the issue says that the fault is fixed, so its tests are due for a trial."""
    tracked = tracking_issues.disables_at(repo, event.number) if event.sender != repo.bot else []
    merged = [disable for disable in tracked if disable.state is State.DISABLED]
    for same in grouped(merged, lambda disable: disable.request.edited.repo_id).values():
        if (owner := repo.of(same[0].request.edited)).can_write(event.sender):
            for disable in same:
                owner.save_disable(disable.made_due(repo.now()))
            repo.later(Reconcile(repo=owner.ref))


def on_replaced(repo: Repo, event: TrackerReplaced) -> None:
    before = Disable.model_validate_json(event.before)
    if (disable := repo.disables.get(before.number)) and disable.request.tracker != before.request.tracker:
        tracking_issues.show(repo, before)  # which takes its row out of the old tracker
        tracking_issues.release(repo, before.applied_request, say("trackers", "replaced", disable=disable))
