"""Starts the trials that are due, and follows each as its PR and its CI change."""

from collections.abc import Iterable

from bot.context.repo import Repo
from bot.events import CommitRead, PullChanged, ReadElsewhere, Reconcile
from bot.features.reenable import opening, progress
from bot.pulls import branches, trial_bumps, trial_members
from bot.pulls.isolation import Isolation


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    if repo.config.dry_run:
        return
    with Isolation(repo) as isolation:
        for number in sorted({disable.trial.number for disable in repo.disables.on_trial() if disable.trial}):
            with isolation.of(number):
                if repo.config.reenable.enabled:
                    progress.advance(repo, number, has_news=False)
                else:
                    _take_out_leavers(repo, number)
        if repo.config.reenable.enabled:
            opening.start_due(repo, isolation)


def _advance(repo: Repo, numbers: Iterable[int]) -> None:
    with Isolation(repo) as isolation:
        for number in numbers:
            with isolation.of(number):
                progress.advance(repo, number, has_news=True)


def _take_out_leavers(repo: Repo, number: int) -> None:
    """Even with trials switched off, an open PR must not go on re-enabling a test that was pinned."""
    members = repo.disables.in_trial(number)
    if trial_members.has_leavers(members) and (pull := repo.github.pulls.one(number)).is_open:
        trial_members.refresh(repo, members, pull)


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.pull:
        _advance(repo, [event.pull])


def on_results_elsewhere(repo: Repo, event: ReadElsewhere) -> None:
    trials = (disable.trial for disable in repo.disables.received_from(event.sender_id))
    _advance(repo, {trial.number for trial in trials if trial and event.pull and trial.bump == event.pull})


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.head_branch.startswith(trial_bumps.BRANCH_PREFIX):
        if event.action in ("closed", "reopened") and event.sender != repo.bot:
            trial_bumps.tell_receiver(repo, event)
    elif event.action in ("closed", "ready_for_review") and event.head_branch.startswith(branches.BRANCH_PREFIX):
        _advance(repo, [event.number])
