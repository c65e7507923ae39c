"""`--here`: commits the edit to the PR that the command was written on, or replies with a patch."""

from copy import copy

from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.events import Proposed
from bot.exclusions import Plan
from bot.features.disable import answers, requests
from bot.features.disable.proposing import Asked
from bot.github import Pull, Rejected
from bot.model.disable import ChangeRequest, Disable, State
from bot.pulls import branches, failing_jobs, lifecycle, own_commits, tracking_issues
from bot.pulls.plan import applied_changes, is_in_force, plan_edits
from bot.tree import MemoryTree
from bot.wording import Markdown, Message, defused, say


def as_written(repo: Repo, invocation: Invocation) -> Invocation:
    """The invocation with its PR at the head that the asker saw, where the jobs failed. A retry finds a later one."""
    pull, earlier = invocation.pull, copy(invocation)
    if pull and (added := own_commits.added_for(repo, pull.head_sha, invocation.thread.comment_id)):
        vars(earlier)["pull"] = pull.model_copy(update={"head_sha": added[-1].on_top_of})
    return earlier


def commit(repo: Repo, request: ChangeRequest, asked: Asked) -> Markdown:
    pull, key = asked.invocation.pull, asked.invocation.key
    if not pull or not pull.is_open:
        raise Declined(say("here", "no_pull"))
    if repo is not asked.invocation.repo or request.edited.branch != pull.base_branch:
        raise Declined(say("here", "belongs_elsewhere", request=request))
    earlier = repo.disables.get(pull.number)
    if earlier and request.action == "disable":
        if earlier.request.xfail != request.xfail:
            raise Declined(say("here", "other_kind", xfail=earlier.request.xfail))
        request = request.with_tracker(request.tracker or earlier.request.tracker)
    asked.check(repo, request)
    if pull.head_repository_id == repo.ref.id:
        pull = branches.with_current_head(repo, pull)
    added = own_commits.added_for(repo, pull.head_sha, asked.invocation.thread.comment_id)
    done = next((own for own in added if own.command == key), None)
    head = repo.clone.tree_at(done.on_top_of if done else pull.head_sha)
    obstacle = _obstacle(repo, pull)
    # A patch is not followed, so it gets no tracking issue, and must not name a made-up one.
    plan = plan_edits(repo, request, on=head) if obstacle else lifecycle.prepare(repo, request, head)
    if isinstance(plan, Plan) and not obstacle and not repo.config.dry_run:
        request, plan = lifecycle.with_tracker(repo, request, plan, head)
    if not isinstance(plan, Plan):
        raise asked.refusal(request, plan)
    if repo.config.dry_run:
        return answers.dry_run(asked.facts(request, plan), plan)
    sha = done.key if done else ""
    if not obstacle and not done:
        try:
            message = defused(Message("here", "commit", {"request": request}))
            sha = branches.add_commit(repo, pull.head_branch, head, plan.edits, message, key)
        except Rejected as error:
            obstacle = say("here", "push_refused", cause=str(error))
    if obstacle:
        return say("here", "patch", obstacle=obstacle, diff=answers.diff(plan), **asked.facts(request, plan))
    _follow(repo, pull, earlier, request, plan, asked)
    return say("here", "committed", sha=sha, url=f"{repo.url}/commit/{sha}", **asked.facts(request, plan))


def _obstacle(repo: Repo, pull: Pull) -> Markdown | None:
    if pull.head_repository_id != repo.ref.id:
        return say("here", "fork")
    # A commit there would land without a review.
    return say("here", "long_lived", branch=pull.head_branch) if repo.watches(pull.head_branch) else None


def _follow(repo: Repo, pull: Pull, earlier: Disable | None, request: ChangeRequest, plan: Plan, asked: Asked) -> None:
    """Keep track of the disable as of any other, so that the test is tried again after the merge."""
    applied, key = applied_changes(request, plan.changes), asked.invocation.key
    if request.action == "enable":
        if earlier and earlier.state is State.PROPOSED:
            tree = MemoryTree({edit.path: edit.after for edit in plan.edits}, repo.clone.tree_at(pull.head_sha))
            kept = [change for change in earlier.applied if is_in_force(repo, earlier.request, change, tree)]
            after = earlier.synced(kept, "") if kept else earlier.withdrawn(repo.now())
            tracking_issues.update(repo, after)
        return
    if not earlier:
        terms = lifecycle.Terms(wait_days=requests.wait_days(asked.command), in_persons_pull=True)
        repo.disables.add(lifecycle.new_disable(repo, pull, request, plan, asked.context(request), terms))
    elif key not in (earlier.idempotency_key, earlier.last_command):
        applied = [*(earlier.applied if earlier.is_live else ()), *applied]
        # The PR has one disable, which keeps its tracker and reason. The new entry names its own.
        both = (
            (earlier.request if earlier.is_live else request)
            .with_targets(change.target for change in applied)
            .with_own_jobs()
        )
        repo.save_disable(earlier.reopened().commanded(both, key).synced(applied, ""))
    failing_jobs.keep_logs(repo, request)
    repo.later(Proposed(repo=repo.ref, number=pull.number))
