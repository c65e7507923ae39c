"""Checks that a disable works: in its own PR's CI, and on the branch after the merge."""

from dataclasses import replace

from bot import exclusions
from bot.ci import head_status, merge_queue
from bot.ci.providers import registry
from bot.ci.start_times import started_after
from bot.context.repo import Repo
from bot.events import CommitRead
from bot.failures import Outcome
from bot.github import Pull
from bot.model.disable import AppliedChange, Disable, State
from bot.model.history import BY_CONTAINER, CiJob, TestRun, family_of
from bot.policy import entries, evidence, ineffective
from bot.pulls import branches, description, second_try, tracking_issues
from bot.wording import say

MAX_TESTS = 20


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.pull and (disable := repo.disables.get(event.pull)) and disable.is_live:
        _check_own_ci(repo, disable, event.sha)
    for disable in repo.disables.observed_on(event.branch) if event.branch else ():
        if disable.state is State.DISABLED:
            _report_failure_after_merge(repo, disable, event.sha)


def _check_own_ci(repo: Repo, disable: Disable, sha: str) -> None:
    pull = repo.github.pulls.one(disable.number)
    if disable.move and not disable.move.announced and _is_as_stored(disable, pull):
        second_try.finish_move(repo, disable, pull)
        return
    if sha not in (pull.head_sha, *merge_queue.commits_of(repo, pull)[-1:]):
        return
    head = head_status.look(repo, pull)
    if head.unheard or head.running_of(_awaited(disable, head)):
        return
    proofs = [(change, _prove(repo, disable, change, head)) for change in disable.applied[:MAX_TESTS]]
    by_target = [(change.target, found) for change, found in proofs]
    branches.revise(repo, disable.number, result=say("description", "result", sha=sha, proofs=by_target))
    # Jobs read a list that is kept on another branch from that branch, and never from a PR against it.
    if disable.given_up or disable.needs_sync or disable.request.edits_elsewhere or not _is_as_stored(disable, pull):
        return
    found = (_miss(repo, disable, change, own, head) for change, own in proofs)
    if misses := [miss for miss in found if miss]:
        second_try.act_on(repo, disable, pull, misses)


def _awaited(disable: Disable, head: head_status.Head) -> set[str]:
    """The families of the jobs that are known to run the tests. A merge gate may stay pending for days."""
    here = (run.job.name for change in disable.applied for run in _runs_of(change, head))
    return {family_of(name) for name in (*disable.request.jobs, *here)} if disable.request.jobs else set()


def _is_as_stored(disable: Disable, pull: Pull) -> bool:
    return disable.state is State.PROPOSED and pull.is_open and pull.base_branch == disable.request.edited.branch


def _runs_of(change: AppliedChange, head: head_status.Head) -> list[TestRun]:
    return [run for run in head.test_runs if change.is_seen_in(run) and run.job in head.jobs]


def _miss(
    repo: Repo, disable: Disable, change: AppliedChange, proofs: list[evidence.Proof], head: head_status.Head
) -> ineffective.Miss | None:
    if not (miss := ineffective.miss_of(change, disable.request.jobs, proofs, _runs_of(change, head))):
        return None
    jobs = tuple(job for job in miss.jobs if registry.for_job(repo, job).tests_its_commit(job))
    return miss._replace(jobs=jobs) if jobs else None


def _prove(repo: Repo, disable: Disable, change: AppliedChange, head: head_status.Head) -> list[evidence.Proof]:
    runs = _runs_of(change, head)
    earlier = description.history_of(repo, change.target, disable.origin)
    families = {family_of(name) for name in (*disable.request.jobs, *(run.job.name for run in earlier))}
    # A green log names a case inside a binary only if the runner is verbose.
    is_verbose = any(
        run.outcome is Outcome.PASSED and not run.job.failed and run.signature != BY_CONTAINER for run in earlier
    )
    listed = (not change.target.container or change.widened or is_verbose) and "*" not in change.watched[0]
    proofs = evidence.prove(change.platforms, families, head.jobs, runs, listed=listed)
    return [replace(own, outcome="ran_on_unknown_code") if _may_lack_edit(repo, own) else own for own in proofs]


def _may_lack_edit(repo: Repo, proof: evidence.Proof) -> bool:
    is_miss = proof.outcome == "ran" and proof.should_be_disabled
    return is_miss and not any(registry.for_job(repo, job).tests_its_commit(job) for job in proof.jobs)


def _report_failure_after_merge(repo: Repo, disable: Disable, sha: str) -> None:
    for run in repo.history.test_runs_at(sha):
        if run.failed and run.job.branch == disable.request.observed.branch:
            for change in disable.applied:
                if change.covers(run.test, run.job.platform, run.container) and _had_edit(
                    repo, disable, change, run.job
                ):
                    text = say("trackers", "still_fails", disable=disable, seen=run)
                    tracking_issues.tell(repo, disable, text, "still-fails", disable.number)
                    return


def _had_edit(repo: Repo, disable: Disable, change: AppliedChange, job: CiJob) -> bool:
    """True if the job could have read the edit. A job that began before the merge may end after it."""
    if not disable.request.edits_elsewhere:
        tree = repo.clone.tree_at(job.sha)
    elif disable.merged_at and started_after(repo, job, disable.merged_at):
        tree = repo.tree(disable.request.edited.branch)  # the job's own commit does not hold the list
    else:
        return False
    asked = change.target.platforms
    listed = exclusions.list_exclusions(tree, [change.subject], asked, repo.config.own_rules, expected_failures=False)
    return entries.in_force(listed, asked, change.platforms)
