"""Opens a trial PR for the disables that are due together."""

from datetime import timedelta

from bot import markers
from bot.context.repo import Repo
from bot.exclusions import Plan, Refusal
from bot.features.reenable import report, results
from bot.features.reenable.report import Ending
from bot.model.disable import Disable, State, TrialPull
from bot.policy import trials
from bot.pulls import branches, lifecycle, run_budget, tracking_issues, trial_bumps, trial_members, trial_pulls
from bot.pulls.description import PullContext
from bot.pulls.isolation import Isolation
from bot.wording import say

RETRY_AFTER = timedelta(days=1)


def start_due(repo: Repo, isolation: Isolation) -> None:
    running = {own.trial.number for own in repo.disables.on_trial() if own.trial and not own.trial.done}
    room, taken = max(1, repo.config.automatic.max_open) - len(running), set[int]()
    for disable in repo.disables.due(repo.now()) if room > 0 else ():
        if room <= 0:
            return
        if disable.pinned or disable.number in taken or not run_budget.is_left(repo, _key_of(disable)):
            continue
        with isolation.of(disable.number):
            if members := _start(repo, disable):
                room, taken = room - 1, taken | {member.number for member in members}
        if disable.number in isolation.stuck and (stuck := repo.disables.get(disable.number)) and not stuck.trial:
            # Each attempt spends writes, which the others need.
            repo.save_disable(stuck.made_due(repo.now() + RETRY_AFTER))


def _key_of(first: Disable) -> str:
    return f"probe-{first.number}-{first.trials}"


def _start(repo: Repo, disable: Disable) -> list[Disable]:
    """Returns the members of the new trial, if one could be opened."""
    if isinstance(plan := trial_members.plan_of(repo, [disable]), Refusal):
        text = say("reenable", "cannot_start", refusal=plan)
        tracking_issues.tell(repo, disable, text, "no-probe", disable.number)
        tracking_issues.update(repo, disable.trial_failed(repo.now(), repo.config.reenable.after_days))
    elif run_budget.spend(repo, _key_of(disable)):
        members, plan = _with_company(repo, disable, plan)
        _open(repo, members, plan)
        return members
    return []


def _with_company(repo: Repo, first: Disable, alone: Plan) -> tuple[list[Disable], Plan]:
    """The disables that one PR can revert with `first`, and that the same repository's CI runs."""
    ci = _ci_of(repo, first)
    others = [
        other
        for other in repo.disables.edited_on(first.request.edited.branch)
        if other.state is State.DISABLED and other.request.observed == first.request.observed
        if trials.may_join(other, repo.now()) and _ci_of(repo, other) == ci
    ]
    while (members := trials.sharing(first, others, repo.now()))[1:]:
        if refused := [other for other in members[1:] if isinstance(trial_members.plan_of(repo, [other]), Refusal)]:
            others = [other for other in others if other not in refused]
        elif isinstance(together := trial_members.plan_of(repo, members), Plan):
            return members, together
        else:
            break
    return [first], alone


def _ci_of(repo: Repo, disable: Disable) -> tuple[bool, bool]:
    """Whether the trial PR's own CI runs the tests, and whether a bump in the superproject does."""
    is_here = not disable.request.edits_other_repository or trial_bumps.runs_here(repo, disable)
    return is_here, not is_here and trial_bumps.is_wanted(repo, disable)


def _open(repo: Repo, members: list[Disable], plan: Plan) -> None:
    first = members[0]
    is_here, wants_bump = _ci_of(repo, first)
    key, holds = _key_of(first), trial_members.holds_of(members)
    context = PullContext(
        key,
        report.why(repo, members, has_ci=is_here or wants_bump),
        # Tests may leave the PR, so a branch that is named after them would be taken for a PR that enables them all.
        branch=f"{branches.BRANCH_PREFIX}enable-due-{markers.digest(key)}" if holds[1:] else "",
        as_draft=all(trial_pulls.may_be_draft(repo, member) for member in members),
        is_trial=True,
    )
    pull = lifecycle.propose(repo, trial_members.request_of(members), plan, context).pull
    if not pull.draft:
        trial_pulls.mark_by_title(repo, pull)
    trial = TrialPull(number=pull.number, url=pull.html_url, branch=pull.head_branch, opened_at=repo.now(), holds=holds)
    members = [member.trial_started(trial) for member in members]
    if bump := trial_bumps.open_for(repo, members, pull) if wants_bump else None:
        members = [member.trial_bumped(bump.number, bump.html_url) for member in members]
    ending = None if is_here or bump else Ending.NO_CI
    if bump or ending or holds[1:]:
        report.show(repo, members, pull, results.of(repo, members, []), ending, bump)
    trial_members.save(repo, [member.trial_finished() if ending else member for member in members])
