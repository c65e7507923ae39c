"""Plays job logs, a comment, a label and a merge to the real server, on a copy of someone's repository."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from bot import exclusions, failures
from bot.git import CommitTree
from bot.jobs.runner import FailedJob
from bot.sandbox import checkouts
from bot.sandbox.checkouts import Other, RehearsalError
from bot.sandbox.github import Issue, Pull, Refusal, Repository
from bot.sandbox.stage import Stage
from bot.store import Activity, Records

__all__ = ["SETTINGS", "Other", "Performance", "RehearsalError", "Script", "rehearse"]

# Nobody looks at a dashboard, and no failure here would go away on a retry.
SETTINGS = {"dashboard": False, "retry_hours": 1 / 3600}
WORKFLOWS = ".github/workflows"
UNKNOWN_WORKFLOW = "Rehearsal"  # a name that leads to none of the repository's own files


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
    others: Sequence[Other] = ()


@dataclass(frozen=True)
class Performance:
    comments: list[str]
    pulls: list[dict[str, str]]
    issues: list[dict[str, str]]
    declined: list[str]
    requests: int
    needs_workflows: bool = False  # a PR edits a workflow file, for which the App must have that permission
    repo: str = ""  # the repository whose job ran; each PR and issue names its own
    commented_on: list[str] = field(default_factory=list)  # the thread of each comment, as `OWNER/NAME#1`


def _conclusion(log: Path) -> str:
    with log.open("rb") as file:
        report = failures.scan(iter(partial(file.read, 2**20), b""))
    return "failure" if report.red or report.kind is not failures.Kind.NONE else "success"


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
    github = stage.github
    repo = checkouts.copy(github, script.source, script.base, script.others)
    repos = [repo]
    if script.others:
        neighbours = checkouts.Neighbours(repo, script.source, script.base, script.comment or "")
        repos += map(neighbours.add, sorted(script.others, key=lambda other: not other.name))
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
            if request.method == "POST" and request.path.endswith(f"{repo.full_name}/issues/{pull.number}/comments")
        ]
        requests = replies[0] if replies else len(since)
    if opened := _opened(stage, repos):
        _finish(stage, opened[0], script)
    return _review(stage, repos, requests if pull else len(github.requests))


def _opened(stage: Stage, repos: list[Repository]) -> list[Pull]:
    pulls = (pull for repo in repos for pull in repo.pulls if pull.author == stage.github.app.login)
    return sorted(pulls, key=lambda pull: pull.id)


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


def _review(stage: Stage, repos: list[Repository], requests: int) -> Performance:
    database, bot = stage.server.runtime.database, stage.github.app.login
    if failed := Records(database).all(FailedJob):
        raise RehearsalError(f"the bot failed: {failed[0].cause}; --verbose shows its log")
    issues = sorted((issue for repo in repos for issue in repo.issues), key=lambda issue: issue.id)
    threads: list[Issue] = [*issues, *(pull for repo in repos for pull in repo.pulls)]
    comments = sorted(
        ((comment, thread) for thread in threads for comment in thread.comments if comment.author == bot),
        key=lambda pair: pair[0].id,
    )
    pulls = [
        {
            "title": pull.title,
            "body": pull.body or "",
            "base": pull.base,
            "patch": pull.patch(),
            "repo": pull.repo.full_name,
        }
        for pull in _opened(stage, repos)
    ]
    activity = [entry for repo in repos for entry in reversed(Activity(database, repo.id).latest(50))]
    return Performance(
        comments=[comment.body for comment, _ in comments],
        pulls=pulls,
        issues=[{"title": issue.title, "body": issue.body or "", "repo": issue.repo.full_name} for issue in issues],
        declined=[entry.text for entry in activity if entry.outcome != "done"],
        requests=requests,
        needs_workflows=any(f"\n+++ b/{WORKFLOWS}/" in pull["patch"] for pull in pulls),
        repo=repos[0].full_name,
        commented_on=[f"{thread.repo.full_name}#{thread.number}" for _, thread in comments],
    )
