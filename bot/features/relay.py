"""Connects the two repositories of a disable. Only jobs of the edited one follow it, so news is passed on to those."""

from bot.context import comments
from bot.context.repo import Repo
from bot.events import CommitRead, ReadElsewhere, Reconcile
from bot.pulls import tracking_issues
from bot.pulls.isolation import Isolation
from bot.store import Repositories
from bot.wording import say


def on_results(repo: Repo, event: CommitRead) -> None:
    for repo_id in {disable.request.edited.repo_id for disable in repo.disables.sent()}:
        if ref := Repositories(repo.runtime.database).if_active(repo_id):
            repo.later(
                ReadElsewhere(repo=ref, sender_id=repo.ref.id, sha=event.sha, pull=event.pull, branch=event.branch)
            )


def cut_off_unreachable(repo: Repo, _event: Reconcile) -> None:
    """Go on alone with the disables whose sender the App has left, or may no longer speak of here."""
    with Isolation(repo) as isolation:
        for disable in repo.disables.live():
            if not repo.can_reach(disable.request.observed):
                with isolation.of(disable.number):
                    comments.say_once(repo, disable.number, say("other_repositories", "cut_off"), "cut-off")
                    tracking_issues.update(repo, disable.cut_off())
