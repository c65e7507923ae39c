"""Finds the branch or PR that a CI result is for, and whether its code came from a fork."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from bot.context.repo import Repo
from bot.events import PullChanged, Pushed
from bot.github import Pull
from bot.model.history import CiJob
from bot.store import Record


class Origin(Record):
    kind = "origin"  # The key is a commit, or a run's id.
    retention = timedelta(days=35)  # A run can be re-run for 30 days.

    branch: str = ""
    pull: int = 0
    fork: bool = False
    workflow: str = ""
    workflow_path: str = ""
    # For a run:
    event: str = ""
    commit: str = ""  # The commit that it counts for, if GitHub reports it on another, such as the PR's base.
    # For a PR's head:
    since: datetime | None = None
    queued: list[str] = []  # The commits that the merge queue made of it, oldest first.
    queue_branches: dict[str, str] = {}  # The branch on which each of those was.

    @classmethod
    def of_job(cls, job: CiJob) -> "Origin":
        return cls(
            key=job.sha,
            branch=job.branch,
            pull=job.pull,
            fork=job.fork,
            workflow=job.workflow,
            workflow_path=job.workflow_path,
        )

    def applied_to(self, job: CiJob) -> CiJob:
        return replace(
            job,
            branch=self.branch,
            pull=self.pull,
            fork=self.fork,
            workflow=self.workflow,
            workflow_path=self.workflow_path,
        )


def on_pull(repo: Repo, event: PullChanged) -> None:
    if event.action not in ("opened", "reopened", "synchronize"):
        return
    fork = event.head_repository_id != repo.ref.id
    origin = Origin(key=event.head_sha, pull=event.number, fork=fork, since=event.at)

    def renewed(known: Origin) -> Origin | None:
        if known.branch:  # Anyone can open a PR whose head is a commit of the branch itself.
            return None
        return origin.model_copy(update={"queued": known.queued, "queue_branches": known.queue_branches})

    repo.records.change(origin, renewed)  # A job that reads a merge queue's run may be changing it too.


def on_push(repo: Repo, event: Pushed) -> None:
    if repo.watches(event.branch):
        repo.records.put(Origin(key=event.sha, branch=event.branch))


def of_pull(repo: Repo, pull: Pull) -> Origin:
    return Origin(key=pull.head_sha, pull=pull.number, fork=pull.head_repository_id != repo.ref.id)


def was_head_at(repo: Repo, pull: Pull, moment: datetime | None) -> bool:
    """False if the PR has been pushed to since then, so that a run from then tested an older head."""
    since = pushed_at(repo, pull)
    return not (since and moment and since > moment)


def pushed_at(repo: Repo, pull: Pull) -> datetime | None:
    return known.since if (known := repo.records.get(Origin, pull.head_sha)) else None


def of_commit(repo: Repo, sha: str, branches: Sequence[str] = (), *, search: bool) -> Origin | None:
    """Return the origin of a result that names only its commit. `search` allows requests to find the commit's PR."""
    if known := repo.records.get(Origin, sha):
        return known
    for branch in sorted(branches, key=lambda name: name != repo.ref.default_branch):
        if repo.watches(branch):
            return Origin(key=sha, branch=branch)
    listings = (partial(repo.github.pulls.with_commit, sha), repo.github.pulls.recently_updated)
    for listing in listings if search else ():
        for pull in listing():
            if pull.head_sha == sha and pull.is_open:
                repo.records.add(origin := of_pull(repo, pull))  # One stored meanwhile knows more.
                return origin
    return None
