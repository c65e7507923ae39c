"""The disables that share a trial PR, and how its commit follows them when one leaves."""

from collections.abc import Sequence

from bot.context import comments
from bot.context.repo import Repo
from bot.events import Reconcile
from bot.exclusions import Plan, Refusal
from bot.github import Pull
from bot.model.disable import AppliedChange, ChangeRequest, Disable, State, undoing
from bot.pulls import branches, run_budget, tracking_issues, trial_bumps
from bot.pulls.description import PullContext
from bot.pulls.plan import is_in_force, plan_edits
from bot.pulls.sync import Outcome, sync_pull
from bot.wording import Markdown, say


def holds_of(members: Sequence[Disable]) -> list[tuple[int, str]]:
    return sorted({(member.number, change.subject) for member in members for change in member.on_trial})


def request_of(members: Sequence[Disable]) -> ChangeRequest:
    """The request that the PR is described by."""
    request = undoing(members[0].request, [change for member in members for change in member.on_trial])
    jobs = sorted({name for member in members for name in member.request.jobs})
    tracker = next((member.request.tracker for member in members if member.request.tracker), "")
    return request.model_copy(update={"jobs": jobs, "tracker": tracker})


def plan_of(repo: Repo, members: Sequence[Disable], base: str = "") -> Plan | Refusal:
    """Each disable is reverted in its own files, so that nobody else's entry goes with it."""
    requests = (member.undo(member.on_trial) for member in members)
    return plan_edits(repo, *(request.retargeted(base or request.edited.branch) for request in requests))


def save(repo: Repo, members: Sequence[Disable]) -> list[Disable]:
    """Store the disables in one step, show them on their trackers, and return those that are still on trial."""
    repo.disables.save_together(members)
    for member in members:
        tracking_issues.show(repo, member)
    return [member for member in members if member.trial]


def leave(repo: Repo, disable: Disable, reason: Markdown) -> None:
    """Take a disable out of its trial, before it is stored without one. The last to leave closes the PR."""
    if not disable.trial:
        return
    pull = repo.github.pulls.one(disable.trial.number)
    if all(other.number == disable.number for other in repo.disables.in_trial(pull.number)):
        if pull.is_open:
            branches.withdraw(repo, pull, reason)
        trial_bumps.close(repo, disable)
    elif pull.is_open:
        repo.later(Reconcile(repo=repo.ref))  # by then all that leave together have left


def _gone(members: Sequence[Disable]) -> set[tuple[int, str]]:
    trials = [(member.number, member.trial) for member in members if member.trial]
    # A trial that an earlier release opened holds all of its one disable.
    held = {pair for number, trial in trials for pair in trial.holds or ((number, subject) for subject in trial.left)}
    return held - {*holds_of(members)}


def has_leavers(members: Sequence[Disable]) -> bool:
    """True if the PR's commit re-enables a test that is no longer on trial."""
    return bool(_gone(members))


def _must_stay_off(repo: Repo, members: Sequence[Disable]) -> list[tuple[Disable, AppliedChange]]:
    """The changes that have left the trial and are still in force on its base."""
    return [
        (disable, change)
        for number, subject in sorted(_gone(members))
        if (disable := repo.disables.get(number)) and disable.state is State.DISABLED
        for change in disable.applied
        if change.subject == subject
    ]


def refresh(repo: Repo, members: list[Disable], pull: Pull) -> tuple[list[Disable], Pull]:
    """Make the PR re-enable just its members, on its current base. Returns no members if it cannot go on."""
    left, is_own = _must_stay_off(repo, members), branches.is_untouched(repo, pull)
    if is_own or pull.mergeable is False:
        plan = plan_of(repo, members, pull.base_branch)
        if isinstance(plan, Plan):
            if is_own and pull.base_branch == members[0].request.edited.branch:
                members = _keep_runs(repo, members, pull)
            request = request_of(members).retargeted(pull.base_branch)
            if sync_pull(repo, request, plan, PullContext(), pull).outcome is Outcome.UPDATED:
                run_budget.spend(repo)  # the commit starts CI, and cannot wait for tomorrow's budget
                return _settle(repo, members, pull, left), branches.with_current_head(repo, pull)
            if is_own:  # the PR has just changed, and the next look will tell how
                return [], pull
    if not has_leavers(members):
        return members, pull
    head = repo.clone.tree_at(pull.head_sha)
    if stuck := [change for disable, change in left if not is_in_force(repo, disable.request, change, head)]:
        branches.withdraw(repo, pull, say("reenable", "cannot_take_out", changes=stuck, is_own=is_own))
        trial_bumps.close(repo, members[0])
        return save(repo, [member.trial_abandoned() for member in members]), pull
    return _settle(repo, members, pull, []), pull


def _keep_runs(repo: Repo, members: Sequence[Disable], pull: Pull) -> list[Disable]:
    bump = trial_bumps.find(repo, members[0])
    heads = [pull.head_sha, *([bump.head_sha] if bump and trial_bumps.pins(repo, members[0], bump, pull) else [])]
    return save(repo, [member.trial_keeps(heads, repo.now()) for member in members])


def _settle(
    repo: Repo, members: Sequence[Disable], pull: Pull, left: Sequence[tuple[Disable, AppliedChange]]
) -> list[Disable]:
    if pinned := [change for disable, change in left if disable.pinned]:
        comments.say_once(repo, pull.number, say("reenable", "pinned_left", changes=pinned), "left", pull.head_sha)
    return save(repo, [member.trial_holds(holds_of(members)) for member in members])
