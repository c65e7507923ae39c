"""How CI reports on a repository: runs of Actions, other apps' check runs, and commit statuses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bot.sandbox.github.actions import Artifacts, Job, Run
from bot.sandbox.github.checks import CheckRun, Status
from bot.sandbox.github.locking import locked
from bot.sandbox.github.pulls import Pull
from bot.sandbox.github.shapes import ci
from bot.sandbox.loopback import Content

if TYPE_CHECKING:
    from bot.sandbox.github.repository import Repository


@locked
def start_run(
    repo: Repository,
    branch: str | None = None,
    pull: Pull | None = None,
    event: str | None = None,
    workflow: str = "CI",
) -> Run:
    if pull:
        run = Run(repo, pull.head_repo, pull.branch, pull.head_sha, event or "pull_request", workflow, pull.author)
        run.title = pull.title
    else:
        branch = branch or repo.default_branch
        run = Run(repo, repo, branch, repo.head(branch), event or "push", workflow, "maintainer")
    repo.runs.append(run)
    run.announce("requested")
    return run


@locked
def run_job(
    repo: Repository,
    name: str,
    log: Content = b"",
    conclusion: str = "failure",
    labels: Iterable[str] = (),
    branch: str | None = None,
    event: str = "push",
    workflow: str = "CI",
    artifacts: Artifacts | None = None,
) -> Job:
    """A whole run of one job."""
    return start_run(repo, branch, None, event, workflow).play(name, log, conclusion, labels, artifacts)


@locked
def set_status(
    repo: Repository,
    sha: str,
    context: str,
    state: str,
    target_url: str | None = None,
    description: str = "",
    by: str = "jenkins",
) -> Status:
    status = Status(repo.github.next_id(), sha, context, state, target_url, description, by, repo.github.now())
    repo.statuses.append(status)
    repo.fire("status", by, lambda: ci.status_event(repo, status))
    return status


@locked
def add_check_run(
    repo: Repository,
    sha: str,
    name: str,
    conclusion: str | None = "failure",
    title: str | None = None,
    summary: str | None = None,
    text: str | None = None,
    annotations: Sequence[Mapping[str, Any]] = (),
    details_url: str | None = None,
    app: str = "other-ci",
) -> CheckRun:
    """Another app's check run, still in progress if it has no conclusion."""
    check = CheckRun(repo, sha, name, app, title, summary, text, list(annotations), details_url)
    repo.check_runs.append(check)
    check.announce_check("created")
    if conclusion:
        check.conclude(conclusion)
    return check
