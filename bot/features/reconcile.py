"""Keeps disables true to the repository: follows their PRs, resolves conflicts, and notices re-enabled tests."""

from datetime import timedelta

from bot import exclusions, markers
from bot.context import comments
from bot.context.repo import Repo
from bot.dry_run import DryRunRefused
from bot.events import CommitRead, PullChanged, Pushed, ReadElsewhere, Reconcile
from bot.exclusions import Plan, Refusal
from bot.git.clone import NoSuchBranch
from bot.github import Pull
from bot.model.disable import AppliedChange, Disable, State, Target
from bot.model.enable import EnablePull
from bot.policy import automatic, entries, evidence, relapses
from bot.pulls import branches, description, failing_jobs, lifecycle, tracking_issues, trial_members, watches
from bot.pulls.plan import NOTHING_TO_DO, base_digest, exists, is_defined, is_in_force, plan_again, plan_edits
from bot.wording import Markdown, say

MERGEABILITY_SECONDS = 20  # how long GitHub may take to find out whether a PR conflicts


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.action in ("closed", "reopened", "edited") and (disable := repo.disables.get(event.number)):
        disable, _ = lifecycle.catch_up(repo, disable)
        if disable.state is State.PROPOSED and disable.needs_sync:
            disable, _ = _check(repo, disable)
        tracking_issues.show(repo, disable)
    elif event.action == "closed" and event.merged:
        repo.records.delete(EnablePull, event.number)


def delete_merged_branch(repo: Repo, event: PullChanged) -> None:
    """Delete the bot's own branch once it is merged, unless someone has pushed to it since."""
    is_ours = event.head_repository_id == repo.ref.id and event.head_branch.startswith(branches.BRANCH_PREFIX)
    was_merged = event.action == "closed" and event.merged
    if is_ours and was_merged and repo.github.commits.head(event.head_branch) == event.head_sha:
        repo.github.commits.delete_branch(event.head_branch)


def on_push(repo: Repo, event: Pushed) -> None:
    look_again = False
    for disable in repo.disables.live():
        is_pushed = repo.branch(event.branch) in (disable.request.observed, disable.request.edited)
        if is_pushed and repo.can_reach(disable.request.observed):
            disable, is_undecided = _check(repo, disable)
            look_again |= is_undecided
        if disable.source == event.branch and _is_reenabled_at_source(repo, disable):
            repo.save_disable(disable.source_reenabled(repo.now()))
            repo.later(Reconcile(repo=repo.ref))
    if look_again and not event.settled:
        repo.later(event.model_copy(update={"settled": True}), MERGEABILITY_SECONDS)


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    for disable in repo.disables.live():
        try:
            _reconcile(repo, disable)
        except DryRunRefused as refused:  # the other disables may need no write
            repo.note("declined", say("commands", "dry_run", write=refused.write), disable.url)


def _reconcile(repo: Repo, disable: Disable) -> None:
    if disable.state is State.PROPOSED:
        failing_jobs.keep_logs(repo, disable.request)
        disable, pull = lifecycle.catch_up(repo, disable)
        disable = _keep_evidence_current(repo, disable, pull)
    if disable.is_live:
        disable, _ = _check(repo, disable)
    if _is_reenabled_at_source(repo, disable):
        repo.save_disable(disable := disable.source_reenabled(repo.now()))
    tracking_issues.show(repo, disable)


def on_results(repo: Repo, event: CommitRead) -> None:
    for disable in repo.disables.observed_on(event.branch) if event.branch else ():
        if not disable.request.edits_other_repository:
            _keep_evidence_current(repo, disable)


def on_results_elsewhere(repo: Repo, event: ReadElsewhere) -> None:
    for disable in repo.disables.received_from(event.sender_id):
        if event.branch == disable.request.observed.branch:
            _keep_evidence_current(repo, disable)


def _check(repo: Repo, disable: Disable) -> tuple[Disable, bool]:
    """Compare a live disable with its branches. The flag is True while GitHub has not said whether the PR conflicts."""
    try:
        if disable.state is State.PROPOSED:
            return (disable, False) if disable.in_persons_pull else _keep_edit_current(repo, disable)
        return _end_if_reenabled(repo, disable), False
    except NoSuchBranch as error:
        # `_keep_edit_current` may have stored a newer state before it raised.
        return _follow_missing_branch(repo, repo.disables.get(disable.number) or disable, error.branch), False


def _keep_edit_current(repo: Repo, disable: Disable) -> tuple[Disable, bool]:
    plan, planned = plan_again(repo, disable.request), disable.revision
    if isinstance(plan, Plan) and base_digest(plan) == disable.base_files and not disable.needs_sync:
        return disable, False
    disable, pull = lifecycle.catch_up(repo, disable)
    if not pull.is_open:
        return disable, False
    if disable.revision != planned:  # the PR turns out to have another base now
        plan = plan_again(repo, disable.request)
    # A retargeted PR is remade even without a conflict, because its branch holds all of the old base's commits.
    is_outdated = pull.mergeable is False or disable.needs_sync
    if isinstance(plan, Refusal) and plan.why in NOTHING_TO_DO:
        disable = _withdraw(repo, disable, pull, say("pulls", "obsolete", refusal=plan, base=pull.base_branch))
    elif is_outdated and isinstance(plan, Refusal):
        comments.say_once(repo, pull.number, say("pulls", "cannot_refresh", refusal=plan, pull=pull), "conflict")
    elif is_outdated and isinstance(plan, Plan):
        disable = lifecycle.refresh(repo, disable, plan, pull)
    return disable, pull.mergeable is None


def _end_if_reenabled(repo: Repo, disable: Disable) -> Disable:
    if not (ended := [change for change in disable.applied if _has_ended(repo, disable, change)]):
        return disable
    tests, base = [change.target.test for change in ended], disable.request.edited.branch
    repo.note("done", say("trackers", "reenabled_note", tests=tests, base=base), disable.url)
    watches.after_disable(repo, disable, ended)
    after = disable.reenabled(ended, repo.now())
    if not after.trial:
        trial_members.leave(repo, disable, say("reenable", "needless", xfail=disable.request.xfail))
    return tracking_issues.update(repo, after)


def _has_ended(repo: Repo, disable: Disable, change: AppliedChange) -> bool:
    """True if the test was deleted, or if nothing disables it any more."""
    if change.defined and not exists(repo, disable.request, change.target):
        return True
    tree = repo.tree(disable.request.edited.branch)
    if is_in_force(repo, disable.request, change, tree):
        return False
    # A file that no longer parses lists nothing either, so the planner must confirm that the entry is gone.
    undo = disable.undo([change])
    plan = plan_edits(repo, undo.model_copy(update={"files": [file for file in undo.files if file in tree.paths()]}))
    return isinstance(plan, Refusal) and plan.why in NOTHING_TO_DO


def _follow_missing_branch(repo: Repo, disable: Disable, missing: str) -> Disable:
    """Decide whether a branch that has gone was renamed to today's default branch, or deleted."""
    default = repo.ref.default_branch
    if repo.has_branch(disable.request.edited.branch):  # the entry is still there, and only its tests have moved
        sender = repo.of(disable.request.observed).ref
        return tracking_issues.update(repo, disable.branch_renamed(missing, sender.default_branch, sender.id))
    if disable.state is not State.DISABLED:  # GitHub closes or retargets an open PR itself
        return disable
    tests = disable.applied_request.tests
    has_own_disable = any(other.applied_request.tests == tests for other in repo.disables.edited_on(default))
    is_listed = any(is_in_force(repo, disable.request, change, repo.own_files) for change in disable.applied)
    if is_listed and not has_own_disable and disable.cause != "backport":
        return tracking_issues.update(repo, disable.branch_renamed(missing, default))
    return tracking_issues.update(repo, disable.orphaned(repo.now()))


def _is_reenabled_at_source(repo: Repo, disable: Disable) -> bool:
    """True if a backported disable's tests run again on the branch that it came from."""
    if disable.state is not State.DISABLED or not disable.source:
        return False
    try:
        tree = repo.tree(disable.source)
    except NoSuchBranch:
        return False
    for change in disable.applied:
        target = change.target
        listed = exclusions.list_exclusions(
            tree,
            [target.test, change.subject],
            target.platforms,
            repo.config.own_rules,
            expected_failures=disable.request.xfail,
        )
        if entries.in_force(listed, target.platforms, change.platforms) or (
            target.literal and not is_defined(tree, target)
        ):
            return False
    return True


def _withdraw(repo: Repo, disable: Disable, pull: Pull, reason: Markdown) -> Disable:
    """A PR that a person asked for, amended or pushed to is theirs to close, so it only gets a comment."""
    if not disable.automatic or disable.last_command or not branches.is_untouched(repo, pull):
        comments.say_once(repo, pull.number, reason, "withdrawn")
        return disable
    branches.withdraw(repo, pull, reason)
    return tracking_issues.update(repo, disable.withdrawn(repo.now()))


def _keep_evidence_current(repo: Repo, disable: Disable, pull: Pull | None = None) -> Disable:
    """Update an open PR's table of results, and withdraw an automatic PR whose tests have recovered."""
    if disable.state is not State.PROPOSED or disable.in_persons_pull or disable.is_cut_off:
        return disable
    request, sender = disable.applied_request, repo.of(disable.request.observed)
    table = description.evidence_table(sender, request.targets, disable.origin)
    if markers.digest(table) == disable.evidence:
        return disable
    if pull is None:
        disable, pull = lifecycle.catch_up(repo, disable)
    if not pull.is_open:
        return disable
    branches.revise(repo, pull.number, evidence=table)
    repo.save_disable(disable := disable.with_evidence(markers.digest(table)))
    if disable.automatic and all(_has_recovered(sender, disable, target) for target in request.targets):
        return _withdraw(repo, disable, pull, say("pulls", "recovered", tests=request.tests))
    return disable


def _has_recovered(repo: Repo, disable: Disable, target: Target) -> bool:
    rules = repo.config.automatic
    if disable.earlier_setbacks:
        rules = rules.model_copy(update={"recovered_passes": rules.recovered_passes * relapses.RECOVERY_FACTOR})
    runs = repo.history.test_runs_of([target.test], disable.opened_at - timedelta(days=rules.flaky_days))[target.test]
    history = [run for run in automatic.trusted(runs, rules) if run.job.branch == disable.request.observed.branch]
    return all(
        automatic.has_recovered([run for run in history if evidence.is_on([platform], run.job)], rules)
        for platform in target.platforms
    )
