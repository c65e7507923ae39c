"""Turns a change request into a plan of edits, and a plan into the changes that it applies."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bot import exclusions, markers, platforms
from bot.context.repo import Repo
from bot.exclusions import Change, Edit, Effect, Plan, Refusal, Request, Test, Why
from bot.exclusions.model import CiRepository, Evidence
from bot.exclusions.rules import Rule, base_branch
from bot.git import CommitTree, GitError
from bot.github.permissions import WORKFLOW_FOLDER
from bot.model.disable import AppliedChange, ChangeRequest, Target
from bot.model.history import grouped
from bot.policy import entries
from bot.pulls import failing_jobs
from bot.testnames import Framework
from bot.tree import MemoryTree, Tree
from bot.wording import Message

# Refusals which mean that there is nothing to do, rather than that the bot cannot do it.
NOTHING_TO_DO = (Why.ALREADY, Why.NOT_FOUND)


def planner_test(target: Target) -> Test:
    """The test without its jobs, which is enough to find its definition."""
    framework = Framework.of_runner(target.framework)
    return Test(target.test, target.literal, target.container, target.may_widen, framework)


def is_defined(tree: Tree, target: Target) -> bool:
    return exclusions.is_defined(tree, planner_test(target))


def trees_with_tests(repo: Repo, request: ChangeRequest) -> list[Tree]:
    """Where the request's tests may be defined. A branch that only holds lists defines none."""
    if request.submodule:
        return [repo.tree(request.edited.branch)]
    observed = repo.of(request.observed).tree(request.observed.branch)
    return [observed, repo.tree(request.edited.branch)] if request.edits_other_repository else [observed]


def exists(repo: Repo, request: ChangeRequest, target: Target) -> bool:
    return any(is_defined(tree, target) for tree in trees_with_tests(repo, request))


def rules_for(repo: Repo, request: ChangeRequest) -> tuple[Rule, ...]:
    """The rules about the edited repository's files: the sender's that name it, and then its own."""
    if not request.edits_other_repository:
        return repo.config.own_rules
    sent = (rule for rule in repo.of(request.observed).config.rules if repo.is_called(rule.repo))
    here = {"repo": "", "base": request.edited.branch}
    return (*(rule.model_copy(update=here) for rule in sent), *repo.config.own_rules)


def is_in_force(repo: Repo, request: ChangeRequest, change: AppliedChange, tree: Tree) -> bool:
    """True if an entry in this tree does what the change did."""
    asked, rules = change.target.platforms, rules_for(repo, request)
    listed = exclusions.list_exclusions(tree, [change.subject], asked, rules, expected_failures=request.xfail)
    return entries.in_force(listed, asked, change.platforms)


def tree_at_pin(repo: Repo, sha: str) -> CommitTree | None:
    """The repository at a commit, such as one that a superproject pins, or None if it does not have that commit."""
    try:
        return repo.clone.tree_at(sha) if sha else None
    except GitError as error:
        if f"not our ref {sha}" in error.stderr:
            return None
        raise


def _ci_repository(repo: Repo, request: ChangeRequest) -> CiRepository | None:
    if not request.edits_other_repository:
        return None
    sender = repo.of(request.observed)
    tree = sender.tree(request.observed.branch)
    return CiRepository(tree, sender.ref.full_name, request.submodule, tree_at_pin(repo, request.pinned))


def with_jobs(sender: Repo, target: Target) -> Test:
    jobs = tuple(failing_jobs.for_planner(sender, job) for job in target.jobs)
    return replace(planner_test(target), jobs=jobs, really_ran=target.really_ran)


def _test_to_edit(repo: Repo, request: ChangeRequest, target: Target) -> Test:
    """A name from a log must be defined. A branch that only holds lists defines none, so the observed one is asked."""
    test = with_jobs(repo.of(request.observed), target)
    if not request.edits_elsewhere or request.submodule or set(test.name) & set("*?"):
        return test
    return (
        replace(test, literal=False, really_ran=True)
        if is_defined(trees_with_tests(repo, request)[0], target)
        else test
    )


def _may_edit_workflows(repo: Repo) -> bool:
    return repo.github.installation.may_write("workflows")


def _planner_requests(repo: Repo, request: ChangeRequest) -> list[Request]:
    """One request for each set of platforms, so that no test is disabled where only another test failed."""
    alike = grouped(request.targets, lambda target: (target.platforms, tuple(target.ineffective)))
    ci = _ci_repository(repo, request)
    return [
        Request(
            tests=tuple(_test_to_edit(repo, request, target) for target in targets),
            platforms=where,
            reason=request.reason,
            tracker=request.tracker,
            files=tuple(request.files),
            jobs=tuple(request.jobs),
            force=request.force,
            undoing=request.undoing,
            effect=Effect.EXPECT_FAILURE if request.stale_xfail or request.xfail else None,
            tracker_in_files=repo.config.trackers.in_files,
            ineffective=ineffective,
            may_expect_failure=request.xfail,  # only when asked: it does not help with a crash, a hang or a flake
            may_edit_workflows=_may_edit_workflows(repo),
            ci=ci,
        )
        for (where, ineffective), targets in alike.items()
    ]


def with_placeholder_tracker(repo: Repo, request: ChangeRequest) -> ChangeRequest:
    """The request with a made-up tracker, to see whether a plan would work before an issue is opened for it."""
    return request.with_tracker(f"{repo.url}/issues/1")


def routed(repo: Repo, request: ChangeRequest) -> ChangeRequest:
    """The request with its edit on the branch that a rule's `base` names, if one rule covers all of its tests."""
    if not any(rule.base for rule in repo.config.own_rules):
        return request
    bases = {base_branch(repo.config.own_rules, part) for part in _planner_requests(repo, request)}
    base = bases.pop() if len(bases) == 1 else None
    return request.edited_on(base) if base else request


def plan_edits(repo: Repo, *requests: ChangeRequest, on: Tree | None = None) -> Plan | Refusal:
    """Each request is planned on top of the ones before it. All edit the first one's branch, or else the tree `on`."""
    base, rules = on or repo.tree(requests[0].edited.branch), rules_for(repo, requests[0])
    tree: Tree = base
    edits: dict[str, Edit] = {}
    changes: list[Change] = []
    notes: list[Message] = []
    components: set[str] = set()
    already: Refusal | None = None
    for action, part in [(request.action, part) for request in requests for part in _planner_requests(repo, request)]:
        planner = exclusions.plan_disable if action == "disable" else exclusions.plan_enable
        match planner(tree, part, rules):
            case Plan() as plan:
                for edit in plan.edits:
                    edits[edit.path] = Edit(edit.path, edits.get(edit.path, edit).before, edit.after)
                tree = MemoryTree({edit.path: edit.after for edit in edits.values()}, base)
                changes, notes = [*changes, *plan.changes], [*notes, *plan.notes]
                components.add(plan.component)
            case Refusal(Why.ALREADY) as already:
                notes.append(already.message)
            case refusal:
                return refusal
    if already and not edits:
        return already
    if (files := [path for path in edits if path.startswith(WORKFLOW_FOLDER)]) and not _may_edit_workflows(repo):
        patch = exclusions.patch(edits.values()).decode(errors="replace")
        return Refusal(Why.UNSUPPORTED, Message("pulls", "needs_workflows", {"files": files, "patch": patch}))
    if _may_cite_own_edit(requests, notes, edits):
        notes = _notes_on_base(repo, requests[0], base)
    return Plan(tuple(edits.values()), tuple(changes), tuple(notes), components.pop() if len(components) == 1 else "")


def _may_cite_own_edit(requests: Sequence[ChangeRequest], notes: Sequence[Message], edited: Collection[str]) -> bool:
    """The entry for one test may cover the next too, as when an issue spells one name in two ways."""
    if len(requests) > 1 or requests[0].action != "disable" or len(requests[0].targets) == 1:
        return False
    return any(path in text for text in map(str, notes) for path in edited)


def _notes_on_base(repo: Repo, request: ChangeRequest, base: Tree) -> list[Message]:
    """The notes that each target gets when it is planned alone, which can cite only what the base holds."""
    notes: dict[str, Message] = {}
    for target in request.targets:
        match plan_edits(repo, request.with_targets([target]), on=base):
            case Plan() as plan:
                notes |= {str(note): note for note in plan.notes}
            case Refusal(Why.ALREADY) as already:
                notes[str(already.message)] = already.message
    return list(notes.values())


def plan_again(repo: Repo, request: ChangeRequest) -> Plan | Refusal:
    """Plan the request of an open PR. A test that the base no longer has is left out, with a note."""
    plan = plan_edits(repo, request)
    if isinstance(plan, Plan) or plan.why is not Why.NOT_FOUND or len(request.targets) == 1:
        return plan
    remaining, notes = [], []
    for target in request.targets:
        match plan_edits(repo, request.with_targets([target])):
            case Refusal(Why.NOT_FOUND) as missing:
                notes.append(missing.message)
            case _:
                remaining.append(target)
    plan = plan_edits(repo, request.with_targets(remaining)) if remaining else plan
    return replace(plan, notes=(*plan.notes, *notes)) if isinstance(plan, Plan) else plan


def unconfirmed_lists(plan: Plan) -> list[str]:
    """The edited lists that no job is known to read. An edit at a test's definition needs no such job."""
    return list(
        dict.fromkeys(
            change.file
            for change in plan.changes
            if change.evidence is Evidence.UNKNOWN or (change.evidence is Evidence.CONSUMED and change.per_job)
        )
    )


def base_digest(plan: Plan) -> str:
    """A digest of the files that the plan edits, as they are before the edit."""
    return markers.digest(*((edit.path, edit.before) for edit in plan.edits))


def applied_changes(request: ChangeRequest, changes: Sequence[Change]) -> list[AppliedChange]:
    """What the plan does for each target. A target that needed no edit gets no entry."""
    by_test = grouped(changes, lambda change: change.test)
    applied = [
        AppliedChange(
            target=target,
            subject=own[0].subject,
            on=list(map(str, platforms.widest(platform for change in own for platform in change.platforms))),
            files=sorted({change.file for change in own}),
            widened=any(change.takes_other_tests for change in own),
            per_job=any(change.per_job for change in own),
        )
        for target in request.targets
        if (own := by_test.get(target.test))
    ]
    # A plan may report its changes under other names, as when a pattern is expanded.
    return applied or [AppliedChange(target=target, subject=target.test, on=target.on) for target in request.targets]


def plan_undo(repo: Repo, undo: ChangeRequest) -> Plan | Refusal:
    """Plan a revert in those of its files that still exist.

    A file that no longer parses lists no entries either, so only a refusal with nothing to do shows that one is gone.
    """
    paths = repo.tree(undo.edited.branch).paths()
    return plan_edits(repo, undo.with_files(file for file in undo.files if file in paths))
