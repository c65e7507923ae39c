"""A merge queue tests a commit of its own. That belongs to its PR, and to the branch once it is merged."""

import re
from collections.abc import Collection
from datetime import datetime

from bot.ci import origins
from bot.ci.origins import Origin
from bot.context.repo import Repo
from bot.events import PullChanged, Pushed, RunFinished
from bot.github import Pull
from bot.model.history import grouped

EVENT = "merge_group"
MAX_QUEUED = 20  # commits that are remembered for one head

_BRANCH = re.compile(r"gh-readonly-queue/(.+)/pr-(\d{1,9})-[0-9a-f]+")


def pull_of(branch: str) -> int:
    return int(found[2]) if (found := _BRANCH.fullmatch(branch)) else 0


def base_of(branch: str) -> str:
    return found[1] if (found := _BRANCH.fullmatch(branch)) else ""


def link(repo: Repo, branch: str, sha: str, at: datetime | None = None) -> None:
    """Remember that the queue made this commit of its PR's head. A push takes a PR out of the queue."""
    if repo.records.get(Origin, sha):
        return
    pull = repo.github.pulls.one(pull_of(branch))

    def linked(head: Origin) -> Origin | None:
        if sha in head.queued:
            return None
        queued = [*head.queued, sha][-MAX_QUEUED:]
        names = {own: name for own, name in (head.queue_branches | {sha: branch}).items() if own in queued}
        return head.model_copy(update={"queued": queued, "queue_branches": names})

    if origins.was_head_at(repo, pull, at):
        repo.records.change(origins.of_pull(repo, pull), linked)
    repo.records.add(Origin(key=sha, pull=pull.number))  # The merge may have given it to the branch meanwhile.


def commits_of(repo: Repo, pull: Pull) -> list[str]:
    """The commits on which the queue tested the PR's present head, oldest first."""
    head = repo.records.get(Origin, pull.head_sha)
    return head.queued if head and head.pull == pull.number else []


def on_push(repo: Repo, event: Pushed) -> None:
    """Other CI systems name only a commit, so the queue's push is what ties their results to the PR."""
    link_if_queued(repo, [event.branch], event.sha)


def link_if_queued(repo: Repo, branches: Collection[str], sha: str) -> None:
    """Link a commit that is on one branch, if that is the queue's."""
    queues = [branch for branch in branches if pull_of(branch) and repo.watches(base_of(branch))]
    if len(queues) == len(branches) == 1:  # The commit of a PR is also on the branches of those behind it.
        link(repo, queues[0], sha)


def stands_in_for_push(repo: Repo, branch: str, names: Collection[str]) -> bool:
    """True unless one of these jobs lately ran on the branch for a push."""
    since = repo.days_ago(repo.config.automatic.flaky_days)
    latest = filter(None, (repo.history.latest_on(branch, name, since) for name in names))
    runs = (repo.records.get(Origin, job.run_id or job.sha) for job in latest)
    return all(run and run.event not in ("", "push") for run in runs)


def on_pull(repo: Repo, event: PullChanged) -> None:
    head = repo.records.get(Origin, event.head_sha) if event.action == "closed" and event.merged else None
    if not head or not head.queued:
        return
    pull = repo.github.pulls.one(event.number)
    sha, branch = pull.merge_commit_sha, pull.base_branch
    if sha not in head.queued or not repo.watches(branch):
        return
    # The name of a queue's branch holds its base, so the commits that had the same name hold the same code.
    names = head.queue_branches
    repo.records.put(Origin(key=sha, branch=branch))
    tries = [own for own in head.queued if own == sha or (own in names and names[own] == names.get(sha))]
    moved = {run_id for own in tries for run_id in _move_runs(repo, own, branch, sha)}
    # The branch watches other tests than the PR did, so the logs are looked at again.
    for run_id in sorted(moved):
        repo.later(RunFinished(repo=repo.ref, run=repo.github.checks.run(int(run_id))))


def _move_runs(repo: Repo, sha: str, branch: str, merged: str) -> list[str]:
    moved = []
    for run_id, jobs in grouped(repo.history.jobs_at(sha), lambda job: job.run_id).items():
        run = repo.records.get(Origin, run_id) if run_id.isdecimal() else None
        if run and run.event == EVENT and stands_in_for_push(repo, branch, {job.name for job in jobs}):
            repo.records.put(run.model_copy(update={"branch": branch, "pull": 0, "commit": merged}))
            repo.history.move_to_branch(sha, run_id, branch, merged)
            moved.append(run_id)
    return moved
