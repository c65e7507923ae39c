"""Brings one of the bot's open PRs in line with a request that a person has changed."""

from collections.abc import Sequence
from dataclasses import replace

from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.events import TrackerReplaced
from bot.exclusions import Edit, Plan, Refusal
from bot.git import CommitTree
from bot.github import Pull
from bot.model.disable import AppliedChange, ChangeRequest, Disable, undoing
from bot.model.enable import EnablePull
from bot.platforms import PlatformSet
from bot.pulls import branches, lifecycle, tracking_issues
from bot.pulls.description import PullContext
from bot.pulls.plan import NOTHING_TO_DO, is_in_force, plan_edits
from bot.pulls.proposals import Proposal
from bot.pulls.sync import Outcome, sync_pull
from bot.tree import MemoryTree, Tree
from bot.wording import Message, say


def amend(
    repo: Repo, proposal: Proposal, request: ChangeRequest, plan: Plan, invocation: Invocation, wait_days: float
) -> None:
    """`plan` is the request's plan on the PR's base. Nothing is stored unless the PR has changed."""
    pull, stored = branches.with_current_head(repo, proposal.pull), proposal.stored
    head, key = repo.clone.tree_at(pull.head_sha), invocation.key
    if branches.is_untouched(repo, pull):
        is_pushed = _holds(head, proposal, plan)  # a push would restart GPU CI for nothing
    else:
        edits = _edits_of_own_files(repo, head, proposal.request, plan)
        if edits := edits_on_top(repo, head, stored.request, stored.applied, request) if edits is None else edits:
            message = str(Message("amend", "commit", {"request": request}))
            branches.add_commit(repo, pull.head_branch, head, edits, message, key)
        is_pushed = True
    if isinstance(stored, EnablePull):
        applied = _sync(repo, request, plan, PullContext(), pull, is_pushed=is_pushed)
        repo.records.put(stored.model_copy(update={"request": request, "applied": applied, "last_command": key}))
        return
    disable = stored.commanded(request, key, wait_days)
    lost = [change for change in stored.applied if not _is_kept(change, request)]
    context = lifecycle.context_of(repo, disable, pull)
    if stored.cause == "backport" or (stored.automatic and lost):  # what it was opened for is no longer what it does
        context = replace(context, why=say("amend", "why", thread=invocation.thread, disable=stored))
    _sync(repo, request, plan, context, pull, is_pushed=is_pushed)
    if stored.given_up and pull.draft:  # the bot made it a draft, for an edit that is gone now
        repo.github.pulls.mark_ready(pull)
    if request.tracker != stored.request.tracker:  # This comes first, since a stored command is not carried out again.
        repo.later(TrackerReplaced(repo=repo.ref, before=stored.to_json()))
    disable = lifecycle.store_synced(repo, disable.with_dropped(lost, repo.now()), plan)
    if request.tracker == stored.request.tracker:
        tracking_issues.follow_amendment(repo, stored.applied_request, disable.applied_request)


def _sync(
    repo: Repo, request: ChangeRequest, plan: Plan, context: PullContext, pull: Pull, *, is_pushed: bool
) -> list[AppliedChange]:
    synced = sync_pull(repo, request, plan, context, pull, is_pushed=is_pushed)
    if synced.outcome is not Outcome.UPDATED:
        raise Declined(say("amend", "changed_meanwhile"))
    return synced.applied


def _closing(invocation: Invocation) -> str:
    return f"{invocation.key}/closes"


def closed_by(repo: Repo, invocation: Invocation) -> Proposal | None:
    """The PR that the command was written on, if an earlier attempt at this command has closed it."""
    if not (pull := invocation.pull) or pull.is_open or pull.merged_at:
        return None
    stored = repo.disables.get(pull.number) or repo.records.get(EnablePull, pull.number)
    return Proposal(pull, stored) if stored and stored.last_command == _closing(invocation) else None


def close(repo: Repo, proposal: Proposal, invocation: Invocation) -> None:
    """The PR has lost its last test. A branch that a person has pushed to stays, with their commits."""
    pull, stored = proposal.pull, proposal.stored.model_copy(update={"last_command": _closing(invocation)})
    is_untouched = branches.is_untouched(repo, pull)
    if isinstance(stored, Disable):
        repo.save_disable(stored := stored.reopened())  # the webhook of the closing may have come before this attempt
    else:
        repo.records.put(stored)
    if pull.is_open:
        repo.github.pulls.update(pull.number, state="closed")
    if is_untouched:
        repo.github.commits.delete_branch(pull.head_branch)
    if isinstance(stored, Disable):
        # An automatic PR counts as closed by a person, so that it is not proposed again at once.
        tracking_issues.update(repo, stored.closed(repo.now()) if stored.automatic else stored.withdrawn(repo.now()))


def _holds(head: Tree, proposal: Proposal, plan: Plan) -> bool:
    """True if the PR's head is what the plan would make of it."""
    files = {file for change in proposal.stored.applied for file in change.files}
    is_retargeted = isinstance(proposal.stored, Disable) and proposal.stored.needs_sync
    is_same = files <= {edit.path for edit in plan.edits} and all(head.read(e.path) == e.after for e in plan.edits)
    return is_same and not is_retargeted and proposal.pull.mergeable is not False


def _is_kept(change: AppliedChange, request: ChangeRequest) -> bool:
    """True if the request still wants all that the change was made for."""
    old = change.target
    same = (new for new in request.targets if (new.test, new.container) == (old.test, old.container))
    return any(PlatformSet(old.platforms) <= new.platforms for new in same)


def _edits_of_own_files(repo: Repo, head: Tree, before: ChangeRequest, plan: Plan) -> list[Edit] | None:
    """The plan's files as they are, if the person's commits have touched none of them. Otherwise None."""
    if not isinstance(old := plan_edits(repo, before), Plan):
        return None
    shown = {edit.path: edit.before for edit in plan.edits} | {edit.path: edit.after for edit in old.edits}
    if any(head.read(path) != data for path, data in shown.items()):
        return None
    wanted = {edit.path: edit.before for edit in old.edits} | {edit.path: edit.after for edit in plan.edits}
    return [Edit(path, shown[path], data) for path, data in wanted.items() if data != shown[path]]


def edits_on_top(
    repo: Repo, head: CommitTree, before: ChangeRequest, applied: Sequence[AppliedChange], after: ChangeRequest
) -> list[Edit]:
    """The edits that turn `before` into `after` on a branch with people's commits, and that touch nothing else."""
    lost = [change for change in applied if not _is_kept(change, after)]
    is_rewritten = any(
        getattr(before, name) != getattr(after, name) for name in ("reason", "tracker", "files", "xfail")
    )
    if before.action == "enable" and lost:
        raise Declined(say("amend", "cannot_put_back"))
    texts: dict[str, bytes] = {}
    undone = []
    for change in applied if is_rewritten and before.action == "disable" else lost:
        undo = undoing(before, [change])
        undo = undo.with_files(file for file in undo.files if file in head.paths())
        if isinstance(plan := plan_edits(repo, undo, on=MemoryTree(texts, head)), Plan):
            texts |= {edit.path: edit.after for edit in plan.edits}
            undone.append(change)
    for change in lost:
        gone = PlatformSet(change.target.platforms) - [
            platform for new in after.targets if new.test == change.target.test for platform in new.platforms
        ]
        alone = change.model_copy(update={"target": change.target.model_copy(update={"on": list(map(str, gone))})})
        if is_in_force(repo, before, alone, MemoryTree(texts, head)):
            raise Declined(say("amend", "person_disabled", test=change.target.test))
    # An entry that a person has taken out stays out, unless the command is about its test.
    subjects = {change.subject for change in undone}
    settled = [change.target for change in applied if change.subject not in subjects]
    if wanted := [target for target in after.targets if target not in settled]:
        match plan_edits(repo, after.with_targets(wanted), on=MemoryTree(texts, head)):
            case Plan() as plan:
                texts |= {edit.path: edit.after for edit in plan.edits}
            case Refusal() as refusal if refusal.why not in NOTHING_TO_DO:
                raise Declined(say("amend", "refused", refusal=refusal, suggestions=[]))
    edits = (Edit(path, head.read(path) or b"", data) for path, data in texts.items())
    return [edit for edit in edits if edit.before != edit.after]
