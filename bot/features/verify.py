"""Checks that a disable works: in its own PR's CI, after the merge, and in the CI of the repository that sent it."""

from collections.abc import Sequence
from functools import cache

from bot.ci import head_status, merge_queue
from bot.ci.providers import registry
from bot.ci.start_times import started_after
from bot.context import comments
from bot.context.repo import Repo
from bot.events import CommitRead, ReadElsewhere
from bot.github import Pull
from bot.model.disable import AppliedChange, Arrival, BranchRef, Disable, State
from bot.model.history import CiJob, TestRun, family_of, latest_jobs
from bot.policy import evidence, ineffective
from bot.pulls import branches, second_try, tracking_issues
from bot.pulls.isolation import Isolation
from bot.pulls.plan import is_in_force, tree_at_pin
from bot.pulls.proofs import Results
from bot.tree import Tree
from bot.wording import say


def on_results(repo: Repo, event: CommitRead) -> None:
    if event.pull and (disable := repo.disables.get(event.pull)) and disable.is_live and not disable.arrival:
        _check_own_ci(repo, disable, event.sha)
    failures = [run for run in repo.history.test_runs_at(event.sha) if run.failed] if event.branch else []
    with Isolation(repo) as isolation:
        for disable in repo.disables.observed_on(event.branch) if failures else ():
            if disable.state is State.DISABLED and not disable.request.edits_other_repository:
                with isolation.of(disable.number):
                    _report_failure_after_merge(repo, disable, failures)


def on_results_elsewhere(repo: Repo, event: ReadElsewhere) -> None:
    sender = BranchRef(repo_id=event.sender_id, branch=event.branch)
    runs = cache(lambda: repo.of(sender).history.test_runs_at(event.sha))
    with Isolation(repo) as isolation:
        for disable in repo.disables.received_from(event.sender_id):
            with isolation.of(disable.number):
                if disable.awaits_arrival:
                    disable = _check_senders_ci(repo, disable, event)
                if disable.state is State.DISABLED and event.branch == disable.request.observed.branch:
                    _report_failure_after_merge(repo, disable, runs())


def _check_own_ci(repo: Repo, disable: Disable, sha: str) -> None:
    pull, request = repo.github.pulls.one(disable.number), disable.request
    if disable.move and not disable.move.announced and _is_as_stored(disable, pull):
        second_try.finish_move(repo, disable, pull)
        return
    if sha not in (pull.head_sha, *merge_queue.commits_of(repo, pull)[-1:]):
        return
    head = head_status.look(repo, pull)
    results = Results(repo, disable, head.jobs, head.test_runs)
    if head.unheard or head.running_of(results.awaited()):
        return
    if request.edits_other_repository and not results.verdicts():
        sender = repo.of(request.observed).ref.full_name
        branches.revise(
            repo, pull.number, result=say("other_repositories", "awaits_bump", request=request, sender=sender)
        )
    elif not disable.in_persons_pull:
        branches.revise(repo, pull.number, result=results.text(sha))
    # Jobs read a list that is kept on another branch from that branch, and never from a PR against it.
    if disable.given_up or request.xfail or request.edits_elsewhere or not _is_as_stored(disable, pull):
        return
    found = (_miss(results, change, own) for change, own in results.proofs())
    if not (misses := [miss for miss in found if miss]):
        return
    if not disable.in_persons_pull:
        if not disable.needs_sync:
            second_try.act_on(repo, disable, pull, misses)
    elif all(is_in_force(repo, request, miss.change, repo.clone.tree_at(pull.head_sha)) for miss in misses):
        seen = say("pulls", "still_ran", misses=misses, sha=pull.head_sha)
        comments.say_once(repo, pull.number, say("here", "still_ran", seen=seen), "still-ran", disable.revision)


def _is_as_stored(disable: Disable, pull: Pull) -> bool:
    return disable.state is State.PROPOSED and pull.is_open and pull.base_branch == disable.request.edited.branch


def _miss(results: Results, change: AppliedChange, proofs: list[evidence.Proof]) -> ineffective.Miss | None:
    if not (miss := ineffective.miss_of(change, results.disable.request.jobs, proofs, results.runs_of(change))):
        return None
    jobs = tuple(job for job in miss.jobs if registry.for_job(results.repo, job).tests_its_commit(job))
    return miss._replace(jobs=jobs) if jobs else None


def _check_senders_ci(repo: Repo, disable: Disable, event: ReadElsewhere) -> Disable:
    """Report on the merged PR what the sender's first run with the edit shows, as on the next submodule bump."""
    sender = repo.of(disable.request.observed)
    if not (results := _finished_at(sender, disable, event)) or not (verdicts := results.verdicts()):
        return disable
    # A red job whose log tells nothing may have died before the test, so a later one is waited for.
    if all(works is None and job.failed for job, works in verdicts):
        return disable
    if not all(_had_edit(repo, disable, change, verdicts[0][0]) for change in disable.applied):
        return disable
    job, works = min(verdicts, key=lambda verdict: (False, None, True).index(verdict[1]))
    text = say("other_repositories", "proof", sender=sender.ref.full_name, table=results.text(event.sha))
    branches.revise(repo, disable.number, result=text)
    arrival = Arrival(url=job.url, outcome="unknown" if works is None else "works" if works else "fails")
    return tracking_issues.update(repo, disable.arrived(arrival))


def _finished_at(sender: Repo, disable: Disable, event: ReadElsewhere) -> Results | None:
    """The results of a commit on the observed branch or of a PR against it, once the awaited jobs have finished."""
    branch, families = disable.request.observed.branch, {family_of(name) for name in disable.request.jobs}
    jobs = [job for job in latest_jobs(sender.history.jobs_at(event.sha)) if not job.fork]
    if not jobs or (families and not families & {family_of(job.name) for job in jobs}):
        return None
    if not event.pull or event.branch:
        on_branch = [job for job in jobs if job.branch == branch]
        return Results(sender, disable, on_branch, sender.history.test_runs_at(event.sha))
    pull = sender.github.pulls.one(event.pull)
    if (pull.base_branch, pull.head_sha, pull.head_repository_id) != (branch, event.sha, sender.ref.id):
        return None
    head = head_status.look(sender, pull)
    results = Results(sender, disable, head.jobs, head.test_runs)
    return None if head.unheard or head.running_of(results.awaited()) else results


def _report_failure_after_merge(repo: Repo, disable: Disable, runs: Sequence[TestRun]) -> None:
    for run in runs:
        # An expected failure that passes is reported as such, and one that fails leaves its job green.
        is_news = not disable.request.xfail or (run.job.failed and not run.passed_unexpectedly)
        if run.failed and is_news and run.job.branch == disable.request.observed.branch:
            for change in disable.applied:
                if change.covers(run.test, run.job.platform, run.container) and _had_edit(
                    repo, disable, change, run.job
                ):
                    text = say("trackers", "still_fails", disable=disable, seen=run)
                    tracking_issues.tell(repo, disable, text, "still-fails", disable.number)
                    return


def _had_edit(repo: Repo, disable: Disable, change: AppliedChange, job: CiJob) -> bool:
    """True if the job could have read the edit. A job that began before the merge may end after it."""
    request, sender = disable.request, repo.of(disable.request.observed)
    tree: Tree | None = None
    if request.submodule:
        tree = tree_at_pin(repo, sender.clone.tree_at(job.sha).gitlinks().get(request.submodule, ""))
    elif not request.edits_elsewhere:
        tree = repo.clone.tree_at(job.sha)
    elif disable.merged_at and started_after(sender, job, disable.merged_at):
        tree = repo.tree(request.edited.branch)  # the job's own commit does not hold the list
    return tree is not None and is_in_force(repo, request, change, tree)
