"""Compares one disable with its branches: resolves its PR's conflict, or notices that its tests run again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bot import markers
from bot.context import comments
from bot.context.repo import Repo
from bot.exclusions import Plan, Refusal
from bot.git.clone import NoSuchBranch
from bot.model.disable import AppliedChange, ChangeRequest, Disable, State
from bot.policy import touches
from bot.pulls import lifecycle, open_evidence, tracking_issues, trial_members, watches
from bot.pulls.in_force import Readings
from bot.pulls.plan import NOTHING_TO_DO, base_digest, is_in_force, plan_again, plan_undo, trees_with_tests
from bot.wording import say


@dataclass
class Checked:
    """The disable as it is now, and what that depends on."""

    disable: Disable
    paths: set[str] = field(default_factory=set)
    names: list[list[str]] = field(default_factory=list)
    is_undecided: bool = False  # GitHub has not said yet whether the PR conflicts, or the branch moved meanwhile


def check(
    repo: Repo, disable: Disable, readings: Readings, known_paths: Collection[str] = (), is_thorough: bool = True
) -> Checked:
    """`known_paths` are those that the last check gave. A thorough check plans an open PR's edit in any case."""
    checked = Checked(disable, {file for change in disable.applied for file in change.files})
    try:
        if not disable.is_live or (disable.state is State.PROPOSED and disable.in_persons_pull):
            return checked
        if _has_unread_file(repo, disable.request, {*checked.paths, *known_paths}):
            checked.paths.update(known_paths)
        elif disable.state is State.PROPOSED:
            _keep_edit_current(repo, checked, readings, is_thorough)
        else:
            _end_if_reenabled(repo, checked, readings)
    except NoSuchBranch as error:
        # `_keep_edit_current` may have stored a newer state before it raised.
        checked.disable = _follow_missing_branch(repo, repo.disables.get(disable.number) or disable, error.branch)
        checked.paths.update(known_paths)
    if _is_reenabled_at_source(repo, checked, readings):
        checked.disable = tracking_issues.update(repo, checked.disable.source_reenabled(repo.now()))
    return checked


def _has_unread_file(repo: Repo, request: ChangeRequest, paths: Collection[str]) -> bool:
    """A file that is too large to read may still hold the entry or the test."""
    trees = [repo.tree(request.edited.branch), *trees_with_tests(repo, request)]
    return any(path in tree.paths() and tree.read(path) is None for tree in trees for path in paths)


def _keep_edit_current(repo: Repo, checked: Checked, readings: Readings, is_thorough: bool) -> None:
    disable = checked.disable
    if is_thorough or not _is_plainly_needed(repo, disable, readings) or _is_outdated(repo, checked):
        plan = plan_again(repo, checked.disable.request)
        if not isinstance(plan, Plan) or base_digest(plan) != disable.base_files or checked.disable.needs_sync:
            plan = _follow_base(repo, checked, plan)
        checked.paths.update(edit.path for edit in (plan.edits if isinstance(plan, Plan) else ()))
    request = checked.disable.request
    checked.paths.update(file for target in request.targets for file in readings.definition_files(request, target))
    # Someone else's entry, in any file, would make the PR needless.
    names = {*request.tests, *(change.subject for change in disable.applied)}
    checked.names = [touches.words_of(name) for name in sorted(names)]


def _is_plainly_needed(repo: Repo, disable: Disable, readings: Readings) -> bool:
    """True if the PR's tests exist and nothing disables them. That takes a fraction of the time of a plan."""
    request, tree = disable.request, repo.tree(disable.request.edited.branch)
    return not (disable.needs_sync or request.edits_elsewhere) and all(
        change.files
        and all(file in tree.paths() for file in change.files)
        and readings.defined_in(tree, change.target)
        and not readings.may_be_disabled(request, change, tree)
        for change in disable.applied
    )


def _is_outdated(repo: Repo, checked: Checked) -> bool:
    """GitHub is asked only if the base has changed the files that the PR edits."""
    tree = repo.tree(checked.disable.request.edited.branch)
    if markers.digest(*((path, tree.read(path)) for path in sorted(checked.paths))) == checked.disable.base_files:
        return False
    checked.disable, pull = lifecycle.catch_up(repo, checked.disable)
    checked.is_undecided = pull.is_open and pull.mergeable is None
    return pull.is_open and (pull.mergeable is False or checked.disable.needs_sync)


def _follow_base(repo: Repo, checked: Checked, plan: Plan | Refusal) -> Plan | Refusal:
    planned = checked.disable.revision
    disable, pull = lifecycle.catch_up(repo, checked.disable)
    checked.disable = disable
    if not pull.is_open:
        return plan
    if disable.revision != planned:  # the PR turns out to have another base now
        plan = plan_again(repo, disable.request)
    # A retargeted PR is remade even without a conflict, because its branch holds all of the old base's commits.
    is_outdated = pull.mergeable is False or disable.needs_sync
    if isinstance(plan, Refusal) and plan.why in NOTHING_TO_DO:
        reason = say("pulls", "obsolete", refusal=plan, base=pull.base_branch)
        checked.disable = open_evidence.withdraw(repo, disable, pull, reason)
    elif is_outdated and isinstance(plan, Refusal):
        comments.say_once(repo, pull.number, say("pulls", "cannot_refresh", refusal=plan, pull=pull), "conflict")
    elif is_outdated and isinstance(plan, Plan):
        checked.disable = lifecycle.refresh(repo, disable, plan, pull)
    checked.is_undecided = pull.mergeable is None
    return plan


def _end_if_reenabled(repo: Repo, checked: Checked, readings: Readings) -> None:
    disable, base = checked.disable, checked.disable.request.edited.branch
    ended = [change for change in disable.applied if _has_ended(repo, checked, change, readings)]
    if ended and repo.github.commits.head(base) != repo.tree(base).sha:
        # Another job may have stored the merge after this one read the branch.
        repo.forget_tree(base)
        ended = [change for change in ended if _has_ended(repo, checked, change, readings)]
    if ended:
        checked.disable = _end(repo, checked.disable, ended)


def _end(repo: Repo, disable: Disable, ended: Sequence[AppliedChange]) -> Disable:
    tests, base = [change.target.test for change in ended], disable.request.edited.branch
    repo.note("done", say("trackers", "reenabled_note", tests=tests, base=base), disable.url)
    watches.after_disable(repo, disable, ended)
    after = disable.reenabled(ended, repo.now())
    if not after.trial:
        trial_members.leave(repo, disable, say("reenable", "needless", xfail=disable.request.xfail))
    return tracking_issues.update(repo, after)


def _has_ended(repo: Repo, checked: Checked, change: AppliedChange, readings: Readings) -> bool:
    """True if the test was deleted, or if nothing disables it any more."""
    disable = checked.disable
    if change.defined:
        checked.paths.update(files := readings.definition_files(disable.request, change.target))
        if not files:
            return True
    tree = repo.tree(disable.request.edited.branch)
    if holding := readings.holding(disable.request, change, tree):
        checked.paths.update(held_in := sorted({entry.file for entry in holding}))
        if change.files and not {*held_in} & {*change.files}:  # a person has moved it, and a trial must find it
            checked.disable = disable.entry_moved(change, held_in)
            repo.save_disable(checked.disable)
        return False
    plan = plan_undo(repo, disable.undo([change]))
    checked.paths.update(edit.path for edit in (plan.edits if isinstance(plan, Plan) else ()))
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


def _is_reenabled_at_source(repo: Repo, checked: Checked, readings: Readings) -> bool:
    """True if a backported disable's tests run again on the branch that it came from."""
    disable = checked.disable
    if disable.state is not State.DISABLED or not disable.source or not repo.has_branch(disable.source):
        return False
    tree = repo.tree(disable.source)
    for change in disable.applied:
        if holding := readings.holding(disable.request, change, tree, change.target.test):
            checked.paths.update(entry.file for entry in holding)
            return False
        if change.target.literal and not readings.defined_in(tree, change.target):
            checked.names.append(touches.words_of(change.target.test))
            return False
    return not any(path in tree.paths() and tree.read(path) is None for path in checked.paths)
