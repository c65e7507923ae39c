"""Joins a trial PR to its disables again, so that no second one is opened and a failed one still counts."""

from bot import markers
from bot.context.repo import Repo
from bot.features.rediscovery import adoption, texts
from bot.features.rediscovery.texts import TrialKey
from bot.github.pulls import DatedPull
from bot.model.disable import Disable, State, TrialPull
from bot.pulls import branches, lifecycle, run_budget, trial_bumps, trial_pulls
from bot.wording import say


class BeingOpened(Exception):
    """A job was stopped after it had opened the PR, and will finish that when it starts again."""


def is_known(repo: Repo, number: int, key: TrialKey) -> bool:
    first = repo.disables.get(key.first)
    return bool(first and first.trials > key.earlier) or bool(repo.disables.in_trial(number))


def rejoin(repo: Repo, pull: DatedPull, key: TrialKey) -> list[Disable]:
    """Returns the disables that are on trial in this PR."""
    if not pull.head_branch.startswith(f"{branches.BRANCH_PREFIX}enable-"):
        return []
    members = _members(repo, pull, key)
    if not pull.is_open:
        repo.disables.save_together(_after_closed(repo, member, pull, key) for member, _ in members)
        return []
    is_unfinished = run_budget.is_paid(repo, texts.key_of(pull.body))
    if is_unfinished and members and not any(member.pinned for member, _ in members):
        raise BeingOpened
    # A test may have been pinned before its trial was stored. The PR holds it all the same, until it is taken out.
    holds = {
        (own.number, change.subject) for own, left in members for change in own.applied if change.subject not in left
    }
    if not (members := [(member, left) for member, left in members if not member.pinned]):
        if holds and not repo.config.dry_run:
            branches.withdraw(repo, pull, say("reenable", "pinned"))
        return []
    if is_unfinished and not pull.draft and not repo.config.dry_run:
        trial_pulls.mark_by_title(repo, pull)
    # Without its mark it has been offered for review. The passes that led to that are no longer known.
    is_offered = not is_unfinished and not pull.draft and not pull.title.startswith(trial_pulls.PREFIX)
    trial = TrialPull(
        number=pull.number, url=pull.html_url, branch=pull.head_branch, opened_at=pull.created_at, done=is_offered
    )
    joined = [
        _counted(member.trial_abandoned(), key).trial_started(trial.model_copy(update={"left": left}))
        for member, left in members
    ]
    if (request := joined[0].request).submodule and repo.can_reach(request.observed):
        branch = f"{trial_bumps.BRANCH_PREFIX}{markers.digest(repo.ref.id, pull.number)}"
        bumps = (own for own in repo.of(request.observed).github.pulls.from_branch(branch) if own.author == repo.bot)
        if bump := next(bumps, None):
            joined = [member.trial_bumped(bump.number, bump.html_url) for member in joined]
    repo.disables.save_together(joined := [own.trial_holds(sorted(holds)) for own in joined])
    return joined


def _members(repo: Repo, pull: DatedPull, key: TrialKey) -> list[tuple[Disable, list[str]]]:
    """Each disable that the PR reverts, with its subjects that the PR leaves alone."""
    sealed = adoption.sealed_in(repo, pull.body)
    found = []
    for disable in repo.disables.edited_on(pull.base_branch):
        if sealed and sealed.request.undoing:
            reverted = {(target.test, *target.on) for target in sealed.request.targets}
            left = [change.subject for change in disable.applied if (change.subject, *change.on) not in reverted]
        else:
            is_named = disable.number == key.first or texts.links_to(pull.body, disable.url)
            left = [] if is_named else [change.subject for change in disable.applied]
        if len(left) == len(disable.applied) or disable.number > pull.number:
            continue
        if disable.state is State.PROPOSED:
            disable, _ = lifecycle.catch_up(repo, disable)
        if disable.state is State.DISABLED and not (disable.trial and disable.trial.number >= pull.number):
            found.append((disable, left))
    return found


def _counted(member: Disable, key: TrialKey) -> Disable:
    """The disable with the trials that it had before this one, which must all have failed."""
    earlier = key.earlier if member.number == key.first else 0
    counts = {"trials": max(member.trials, earlier), "failed_trials": max(member.failed_trials, earlier)}
    return member.model_copy(update=counts)


def _after_closed(repo: Repo, member: Disable, pull: DatedPull, key: TrialKey) -> Disable:
    counted = _counted(member.trial_abandoned(), key)
    counted = counted.model_copy(update={"trials": counted.trials + 1})
    # A merged trial ends its disables by itself, and the tracker may have told of a failed one already.
    if pull.merged_at or counted.pinned or counted.failed_trials >= counted.trials:
        return counted
    return counted.trial_failed(pull.closed_at or repo.now(), repo.config.reenable.after_days)
