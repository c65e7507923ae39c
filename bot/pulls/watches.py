"""Starts watching tests that run again, whoever re-enabled them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from bot import markers
from bot.context.repo import Repo
from bot.model.disable import AppliedChange, ChangeRequest, Disable, Target
from bot.model.sweep import Sweep
from bot.model.watch import Watch


def after_disable(repo: Repo, disable: Disable, ended: Sequence[AppliedChange]) -> None:
    """These changes of one of the bot's disables are no longer in force."""
    for watch in _watches(repo, disable.request, ended, disable.merged_at or disable.opened_at, disable.url):
        watch.setbacks, watch.wait_days = disable.setbacks, disable.wait_days
        repo.of(disable.request.observed).records.put(watch)


def end(repo: Repo, disable: Disable, changes: Sequence[AppliedChange]) -> None:
    """These changes are in force again, so there is no relapse to watch for."""
    for watch in _watches(repo, disable.request, changes, repo.now(), disable.url):
        repo.of(disable.request.observed).records.delete(Watch, watch.key)


def after_enable(
    repo: Repo, request: ChangeRequest, changes: Sequence[AppliedChange], listed_at: datetime, url: str
) -> None:
    """The PR at `url` has removed entries that were there at `listed_at`. Those may be people's own."""
    fields = {"action": "disable", "undoing": False, "force": False, "reason": ""}
    for watch in _watches(repo, request.model_copy(update=fields), changes, listed_at, url):
        watch.was_followed = False
        repo.of(request.observed).records.put(watch)


def after_sweep(repo: Repo, sweep: Sweep, base: str, listed_at: datetime) -> None:
    changes = [
        AppliedChange(
            target=Target(test=item.test, on=[item.on]), subject=item.test, on=[item.edit_on or item.on, *item.also_on]
        )
        for item in sweep.running
    ]
    request = ChangeRequest(action="enable", observed=repo.branch(base), edited=repo.branch(base), targets=[])
    after_enable(repo, request, changes, listed_at, sweep.url)


def _watches(
    repo: Repo, request: ChangeRequest, changes: Sequence[AppliedChange], listed_at: datetime, url: str
) -> Iterator[Watch]:
    for change in changes if repo.can_reach(request.observed) else ():
        for platform in change.target.on:
            target = change.target.model_copy(update={"on": [platform]})
            yield Watch(
                key=markers.digest(url, target.test, target.container, platform),
                request=request.with_targets([target]),
                change=change.model_copy(update={"target": target}),
                listed_at=listed_at,
                since=repo.now(),
                url=url,
            )
