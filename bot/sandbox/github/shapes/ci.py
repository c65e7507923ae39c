"""Runs, jobs, check runs and statuses as JSON."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from bot.sandbox.github.accounts import user_id
from bot.sandbox.github.shapes import commits
from bot.sandbox.github.shapes.accounts import LONG_AGO, Json, app, links, repository, stamp, user

if TYPE_CHECKING:
    from bot.sandbox.github.actions import Artifact, Job, Run
    from bot.sandbox.github.checks import CheckRun, Status
    from bot.sandbox.github.repository import Repository


def _open_pulls(repo: Repository, branch: str | None) -> list[Json]:
    """The PRs that are open on this branch now, whichever of them caused the run. A fork's PR is never listed."""
    home = {"id": repo.id, "url": repo.api_url, "name": repo.name}
    return [
        {
            "id": pull.id,
            "number": pull.number,
            "url": f"{repo.api_url}/pulls/{pull.number}",
            "head": {"ref": pull.branch, "sha": pull.head_sha, "repo": home},
            "base": {"ref": pull.base, "sha": pull.base_sha, "repo": home},
        }
        for pull in repo.pulls
        if pull.state == "open" and pull.head_repo is repo and pull.branch == branch
    ]


def _workflow(item: Run) -> Json:
    number, name = user_id(f"{item.repo.id} {item.workflow}"), re.sub(r"\W+", "-", item.workflow.lower())
    is_path = item.workflow.startswith(".github/workflows/")  # GitHub calls a workflow without a name by its path
    return {
        "id": number,
        "node_id": f"W_{number}",
        "name": item.workflow,
        "path": item.workflow if is_path else f".github/workflows/{name}.yml",
        "state": "active",
        "url": f"{item.repo.api_url}/actions/workflows/{number}",
        "html_url": f"{item.repo.url}/actions/workflows/{number}",
        "badge_url": f"{item.repo.url}/actions/workflows/{number}/badge.svg",
        "created_at": LONG_AGO,
        "updated_at": LONG_AGO,
    }


def run(item: Run) -> Json:
    repo, workflow, url = item.repo, _workflow(item), f"{item.repo.api_url}/actions/runs/{item.id}"
    return {
        "id": item.id,
        "node_id": f"WFR_{item.id}",
        "name": item.run_name or item.workflow,
        "display_title": item.run_name or item.title or item.head_commit.message.partition("\n")[0],
        "event": item.event,
        "status": item.status,
        "conclusion": item.conclusion,
        "run_number": item.number,
        "run_attempt": item.attempt,
        "head_branch": item.branch,
        "head_sha": item.head_sha,
        "head_commit": commits.simple_commit(item.head_commit),
        "head_repository": repository(item.head_repo),
        "repository": repository(repo),
        "pull_requests": _open_pulls(repo, item.branch) if item.head_repo is repo else [],
        "actor": user(item.github, item.actor),
        "triggering_actor": user(item.github, item.triggering_actor),
        "path": workflow["path"],
        "workflow_id": workflow["id"],
        "workflow_url": workflow["url"],
        "check_suite_id": item.suite_id,
        "check_suite_node_id": f"CS_{item.suite_id}",
        "check_suite_url": f"{repo.api_url}/check-suites/{item.suite_id}",
        "url": url,
        "html_url": item.url,
        "previous_attempt_url": f"{url}/attempts/{item.attempt - 1}" if item.attempt > 1 else None,
        **links(url, "artifacts cancel jobs logs rerun"),
        "created_at": stamp(item.created_at),
        "run_started_at": stamp(item.started_at),
        "updated_at": stamp(item.updated_at),
    }


def run_event(item: Run) -> Json:
    return {"workflow_run": run(item), "workflow": _workflow(item)}


def _progress(item: CheckRun) -> Json:
    times = {"started_at": stamp(item.started_at), "completed_at": stamp(item.completed_at)}
    return {"name": item.name, "status": item.status, "conclusion": item.conclusion, **times}


def job(item: Job) -> Json:
    api, ran = item.repo.api_url, item.status != "queued" and item.conclusion != "skipped" and not item.is_report
    runner = {"runner_id": 1, "runner_name": item.runner_name, "runner_group_id": 1, "runner_group_name": "Default"}
    return {
        "id": item.id,
        "node_id": f"CR_{item.id}",
        **_progress(item),
        "created_at": stamp(item.started_at),
        "run_id": item.run.id,
        "run_attempt": item.attempt,
        "workflow_name": item.run.run_name or item.run.workflow,
        "head_sha": item.head_sha,
        "head_branch": item.run.branch,
        "labels": list(item.labels),
        **(runner if ran else dict.fromkeys(runner)),
        "steps": [{**_progress(item), "name": "Run", "number": 1}] if ran else [],
        "url": f"{api}/actions/jobs/{item.id}",
        "html_url": item.url,
        "run_url": f"{api}/actions/runs/{item.run.id}",
        "check_run_url": f"{api}/check-runs/{item.id}",
    }


def artifact(home: Run, item: Artifact) -> Json:
    url = f"{home.repo.api_url}/actions/artifacts/{item.id}"
    return {
        "id": item.id,
        "node_id": f"AR_{item.id}",
        "name": item.name,
        "size_in_bytes": len(item.archive),
        "url": url,
        "archive_download_url": f"{url}/zip",
        "expired": home.github.now() >= item.expires_at,
        "created_at": stamp(item.created_at),
        "updated_at": stamp(item.created_at),
        "expires_at": stamp(item.expires_at),
        "workflow_run": {"id": home.id, "head_branch": home.branch, "head_sha": home.head_sha},
    }


def check_run(item: CheckRun) -> Json:
    url, pulls = f"{item.repo.api_url}/check-runs/{item.id}", _open_pulls(item.repo, item.head_branch)
    output = {"title": item.title, "summary": item.summary, "text": item.text}
    suite = {"id": item.suite_id, "head_branch": item.head_branch, "head_sha": item.head_sha, "pull_requests": pulls}
    return {
        "id": item.id,
        "node_id": f"CR_{item.id}",
        **_progress(item),
        "head_sha": item.head_sha,
        "external_id": "",
        "url": url,
        "html_url": item.url,
        "details_url": item.details_url or item.url,
        "output": {**output, "annotations_count": len(item.annotations), "annotations_url": f"{url}/annotations"},
        "check_suite": suite,
        "app": app(item.github, item.app),
        "pull_requests": pulls,
    }


def annotation(item: CheckRun, given: Mapping[str, Any]) -> Json:
    path, line = given.get("path", ".github"), given.get("start_line", 1)
    return {
        **dict.fromkeys(("start_column", "end_column", "title", "message", "raw_details")),
        "path": path,
        "start_line": line,
        "end_line": line,
        "annotation_level": "failure",
        "blob_href": f"{item.repo.url}/blob/{item.head_sha}/{quote(path)}",
        **given,
    }


def status(repo: Repository, item: Status) -> Json:
    return {
        "id": item.id,
        "node_id": f"SC_{item.id}",
        "url": f"{repo.api_url}/statuses/{item.sha}",
        "context": item.context,
        "state": item.state,
        "description": item.description or None,
        "target_url": item.target_url,
        "avatar_url": None,
        "created_at": stamp(item.created_at),
        "updated_at": stamp(item.created_at),
    }


def status_event(repo: Repository, item: Status) -> Json:
    holders = repo.storage.text("branch", "--contains", item.sha, "--format=%(refname:lstrip=2) %(objectname)")
    branches = [
        {"name": name, "commit": {"sha": sha, "url": f"{repo.api_url}/commits/{sha}"}, "protected": False}
        for name, sha in map(str.split, holders.splitlines()[:10])
    ]
    about = {name: value for name, value in status(repo, item).items() if name not in ("node_id", "url")}
    commit = commits.commit(repo, repo.storage.commit(item.sha))
    return {**about, "sha": item.sha, "name": repo.full_name, "commit": commit, "branches": branches}
