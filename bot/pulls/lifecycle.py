"""Opens a PR for a request, and keeps the stored disable in step with that PR."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot import markers
from bot.context import comments
from bot.context.repo import Repo
from bot.events import Proposed
from bot.exclusions import Plan, Refusal, Why
from bot.github import Pull
from bot.model.disable import Cause, ChangeRequest, Disable, State
from bot.model.enable import EnablePull
from bot.model.history import in_order
from bot.policy import evidence, trials
from bot.pulls import branches, failing_jobs, tracking_issues
from bot.pulls.description import PullContext, history_of
from bot.pulls.plan import applied_changes, base_digest, plan_edits, with_placeholder_tracker
from bot.pulls.sync import Outcome, Synced, sync_pull
from bot.tree import Tree
from bot.wording import say


@dataclass(frozen=True)
class Terms:
    """How a new disable is to be followed. The fields are those of `Disable`."""

    cause: Cause = "asked"
    source: str = ""
    expires: bool = True
    wait_days: float = 0
    pinned: bool = False
    cautious_rate: float | None = None  # only a backport has one before its merge
    earlier_setbacks: int = 0
    in_persons_pull: bool = False


def prepare(repo: Repo, request: ChangeRequest, on: Tree | None = None) -> Plan | Refusal:
    """Plan the request and open nothing. A made-up tracker stands in where the repository's own lint demands one."""
    plan = plan_edits(repo, request, on=on)
    if isinstance(plan, Refusal) and plan.why is Why.NEEDS_TRACKER and not request.tracker:
        return plan_edits(repo, with_placeholder_tracker(repo, request), on=on)
    return plan


def with_tracker(
    repo: Repo, request: ChangeRequest, plan: Plan, on: Tree | None = None
) -> tuple[ChangeRequest, Plan | Refusal]:
    """Find or open the tracker of a prepared disable, and plan again so that the entry can name it."""
    if request.tracker or request.action != "disable":
        return request, plan
    edited = request.with_targets(change.target for change in applied_changes(request, plan.changes))
    request = request.with_tracker(tracking_issues.find_or_open(repo, edited))
    return request, plan_edits(repo, request, on=on)


def propose(repo: Repo, request: ChangeRequest, plan: Plan, context: PullContext, terms: Terms | None = None) -> Synced:
    """Open the request's PR. A disable is also stored, so that the bot follows it from now on."""
    synced = sync_pull(repo, request, plan, context)
    pull, terms = synced.pull, terms or Terms()
    if synced.outcome is Outcome.OPENED:
        # Nobody is asked to review a trial before it has passed, even where it cannot be a draft.
        branches.add_labels_and_reviewers(repo, pull.model_copy(update={"draft": pull.draft or context.is_trial}))
        repo.note("done", say("pulls", "opened_note", pull=pull), pull.html_url)
    if request.action == "disable":
        repo.disables.add(new_disable(repo, pull, request, plan, context, terms))
        failing_jobs.keep_logs(repo, request)
    elif synced.outcome is Outcome.OPENED and not (context.is_trial or request.stale_xfail):
        repo.records.put(
            EnablePull(key=str(pull.number), request=request, applied=synced.applied, opened_by=context.idempotency_key)
        )
    return synced


def new_disable(
    repo: Repo, pull: Pull, request: ChangeRequest, plan: Plan, context: PullContext, terms: Terms
) -> Disable:
    return Disable(
        number=pull.number,
        url=pull.html_url,
        branch=pull.head_branch,
        request=request,
        applied=applied_changes(request, plan.changes),
        cause=terms.cause,
        requester=context.requester,
        idempotency_key=context.idempotency_key,
        origin=context.origin,
        source=terms.source,
        expires=terms.expires,
        opened_at=repo.now(),
        base_files=base_digest(plan),
        cautious_rate=terms.cautious_rate,
        earlier_setbacks=terms.earlier_setbacks,
        wait_days=terms.wait_days,
        pinned=terms.pinned,
        in_persons_pull=terms.in_persons_pull,
    )


def context_of(repo: Repo, disable: Disable, pull: Pull) -> PullContext:
    """What the description of an open PR is written from again."""
    sender, request = repo.of(disable.request.observed), disable.request
    runs = (run for target in request.targets for run in history_of(sender, target, disable.origin))
    return PullContext(
        requester=disable.requester,
        origin=disable.origin,
        failures=in_order(run for run in runs if run.failed and run.job.name in request.jobs),
        title=pull.title if disable.cause == "backport" and not disable.last_command else "",  # after its original
    )


def refresh(repo: Repo, disable: Disable, plan: Plan, pull: Pull) -> Disable:
    """Make the edit of an open PR again, from a new plan."""
    synced = sync_pull(repo, disable.request, plan, context_of(repo, disable, pull), pull)
    return store_synced(repo, disable, plan) if synced.outcome is Outcome.UPDATED else disable


def store_synced(repo: Repo, disable: Disable, plan: Plan) -> Disable:
    if disable.expires:  # the backport of a person's own disable gets no tracking issue
        repo.later(Proposed(repo=repo.ref, number=disable.number))
    failing_jobs.keep_logs(repo, disable.request)
    applied = applied_changes(disable.request, plan.changes)
    return tracking_issues.update(repo, disable.synced(applied, base_digest(plan)))


def catch_up(repo: Repo, disable: Disable) -> tuple[Disable, Pull]:
    """Read the PR's state and base from GitHub, because its webhooks may be late or lost."""
    pull = repo.github.pulls.one(disable.number)
    current = disable.retargeted(pull.base_branch)
    if pull.is_open:
        current = current.reopened()
    elif not pull.merged_at:
        current = (current.withdrawn if _was_withdrawn(repo, current) else current.closed)(repo.now())
    elif not current.merged_at:
        repo.forget_tree(pull.base_branch)  # it may have been read before the merge
        current = current.with_cautious_rate(_cautious_rate(repo, current, pull.merged_at))
        current = current.merged(pull.merged_at, repo.config.reenable.after_days)
    if current != disable:
        tracking_issues.update(repo, current)
    return current, pull


def _was_withdrawn(repo: Repo, disable: Disable) -> bool:
    """A job may have been stopped after it closed the PR, and that must not count as a person's refusal."""
    is_ours_to_close = disable.state is State.PROPOSED and disable.automatic and not disable.last_command
    return is_ours_to_close and bool(comments.find(repo, disable.number, markers.marker("withdrawn")))


def _cautious_rate(repo: Repo, disable: Disable, merged_at: datetime) -> float | None:
    """The rate of the rarest failure, because that one takes the most passes to rule out. None if one is unknown."""
    request = disable.applied_request
    if disable.cause == "backport" and not disable.last_command:
        return disable.cautious_rate  # its original's
    if not repo.can_reach(request.observed):
        return None
    sender = repo.of(request.observed)
    rules, branch = sender.config.automatic, request.observed.branch
    since = disable.opened_at - timedelta(days=rules.flaky_days)
    by_name = sender.history.test_runs_of({name for target in request.targets for name in target.log_names}, since)
    names = {run.job.name for runs in by_name.values() for run in runs if run.failed}
    jobs = [job for job in sender.history.jobs_named(names, since) if job.finished_at <= merged_at]
    rates = (
        trials.rate_of(
            (run for run in by_name[name] if run.at <= merged_at and evidence.is_on([platform], run.job)),
            jobs,
            branch,
            disable.cause,
            rules,
        )
        for target in request.targets
        for name in target.log_names
        for platform in target.platforms
    )
    return min(rates, default=0) or None
