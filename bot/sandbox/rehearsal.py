"""Plays job logs, a comment, a label and a merge to the real server, on a copy of someone's repository."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from bot import exclusions, failures
from bot.config import CONFIG_PATHS
from bot.git import CommitTree
from bot.jobs.runner import FailedJob
from bot.sandbox.github import Issue, Pull, Refusal, Repository
from bot.sandbox.stage import Stage
from bot.store import Activity, Records

# Nobody looks at a dashboard, and no failure here would go away on a retry.
SETTINGS = {"dashboard": False, "retry_hours": 1 / 3600}
WORKFLOWS = ".github/workflows"
UNKNOWN_WORKFLOW = "Rehearsal"  # a name that leads to none of the repository's own files


class RehearsalError(Exception):
    pass


@dataclass(frozen=True)
class Script:
    source: Path
    job: str
    logs: Sequence[Path]
    runner_labels: Sequence[str] = ()
    base: str | None = None
    comment: str | None = None
    labels: Sequence[str] = ()
    merge: bool = False
    workflow: str | None = None


@dataclass(frozen=True)
class Performance:
    comments: list[str]
    pulls: list[dict[str, str]]
    issues: list[dict[str, str]]
    declined: list[str]
    requests: int
    needs_workflows: bool = False  # a PR edits a workflow file, for which the App must have that permission


def _conclusion(log: Path) -> str:
    with log.open("rb") as file:
        report = failures.scan(iter(partial(file.read, 2**20), b""))
    return "failure" if report.red or report.kind is not failures.Kind.NONE else "success"


def _copy(stage: Stage, script: Script) -> Repository:
    name = re.sub(r"[^\w-]", "-", script.source.resolve().name.removesuffix(".git"), flags=re.ASCII) or "repository"
    try:
        repo = stage.github.import_repo(f"rehearsal/{name}", script.source)
    except ValueError:  # a detached head
        repo = stage.github.import_repo(f"rehearsal/{name}", script.source, script.base)
    if script.base and script.base not in repo.branches():
        raise RehearsalError(f"{script.source} has no branch {script.base}")
    for path in CONFIG_PATHS:  # a config is worth trying before it is committed
        if (file := script.source / path).is_file() and not _holds(repo, path, file.read_bytes()):
            repo.commit({path: file.read_bytes()}, message="Try a config")
    return repo


def _holds(repo: Repository, path: str, content: bytes) -> bool:
    return repo.storage.git.attempt("cat-file", "blob", f"{repo.default_branch}:{path}").stdout == content


def _workflow(repo: Repository, script: Script) -> str:
    """The path of the job's workflow file. GitHub reads workflows from one folder, so a file's name identifies it."""
    branch = script.base or repo.default_branch
    tree = CommitTree(repo.storage.git, repo.head(branch))
    if script.workflow is None:
        return exclusions.workflow_of(tree, script.job) or UNKNOWN_WORKFLOW
    given = PurePosixPath(script.workflow)
    path = f"{WORKFLOWS}/{given.name}"
    if given.parent.parts[-2:] not in ((), PurePosixPath(WORKFLOWS).parts) or path not in tree.paths():
        raise RehearsalError(f"{branch} has no workflow {script.workflow}; name a committed file in {WORKFLOWS}")
    return path


def rehearse(stage: Stage, script: Script) -> Performance:
    conclusions = [_conclusion(log) for log in script.logs]
    stage.github.app.permissions["workflows"] = "write"
    github, repo = stage.github, _copy(stage, script)
    workflow = _workflow(repo, script)
    pull: Pull | None = None
    if script.comment is not None:
        pull = repo.open_pull({"rehearsal.txt": "A contributor's change.\n"}, base=script.base)
    elif script.base:
        repo.default_branch = script.base  # which is always watched
    for log, conclusion in zip(script.logs, conclusions, strict=True):
        stage.clock.advance(hours=1)
        (pull or repo).run_job(script.job, log, conclusion, script.runner_labels, workflow=workflow)
        stage.settle(retries=True)

    requests = len(github.requests)
    if pull and script.comment is not None:
        pull.comment(script.comment)
        stage.settle(retries=True)
        since = github.requests[requests:]
        replies = [
            at
            for at, request in enumerate(since, 1)
            if request.method == "POST" and request.path.endswith(f"/{pull.number}/comments")
        ]
        requests = replies[0] if replies else len(since)
    if opened := [proposal for proposal in repo.pulls if proposal.author == github.app.login]:
        _finish(stage, opened[0], script)
    return _review(stage, repo, requests if pull else len(github.requests))


def _finish(stage: Stage, pull: Pull, script: Script) -> None:
    try:
        for label in script.labels:
            pull.add_label(label)
            stage.settle(retries=True)
        if script.merge:
            pull.merge()
            stage.settle(retries=True)
    except Refusal as refusal:
        raise RehearsalError(f"GitHub would refuse that: {refusal}") from None


def _review(stage: Stage, repo: Repository, requests: int) -> Performance:
    database, bot = stage.server.runtime.database, stage.github.app.login
    if failed := Records(database).all(FailedJob):
        raise RehearsalError(f"the bot failed: {failed[0].cause}; --verbose shows its log")
    threads: list[Issue] = [*repo.issues, *repo.pulls]
    comments = sorted(
        (comment for thread in threads for comment in thread.comments if comment.author == bot),
        key=lambda comment: comment.id,
    )
    pulls = [
        {"title": proposal.title, "body": proposal.body or "", "base": proposal.base, "patch": proposal.patch()}
        for proposal in repo.pulls
        if proposal.author == bot
    ]
    return Performance(
        comments=[comment.body for comment in comments],
        pulls=pulls,
        issues=[{"title": issue.title, "body": issue.body or ""} for issue in repo.issues],
        declined=[entry.text for entry in reversed(Activity(database, repo.id).latest(50)) if entry.outcome != "done"],
        requests=requests,
        needs_workflows=any(f"\n+++ b/{WORKFLOWS}/" in pull["patch"] for pull in pulls),
    )
