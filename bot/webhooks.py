"""Turns webhook payloads into events. A payload that the bot has no use for becomes None."""

import re
from collections.abc import Callable
from typing import Any

from bot import events
from bot.events import Event, RepoRef
from bot.github import Check, Job, Run, Status
from bot.redaction import redact, redact_around_names

Payload = dict[str, Any]

_MAY_HOLD_A_COMMAND = re.compile(r"(?:^|\r)[\ufeff \t\xa0]{0,3}[/@]\w", re.MULTILINE)
_FIRST_KEY_IS_ACTION = re.compile(rb'\{\s*"action":\s*"(\w+)"')
_RED = ("failure", "timed_out")
_PULL_ACTIONS = ("opened", "reopened", "synchronize", "closed", "labeled", "unlabeled", "ready_for_review")


def _repo(payload: Payload, repository: Payload | None = None) -> RepoRef:
    repository = repository or payload["repository"]
    return RepoRef(
        id=repository["id"],
        full_name=repository["full_name"],
        installation_id=payload["installation"]["id"],
        default_branch=repository.get("default_branch", ""),
        private=repository.get("private", True),
    )


def _comment(payload: Payload) -> Event | None:
    comment, changes = payload["comment"], payload.get("changes") or {}
    is_new_text = payload["action"] == "created" or (payload["action"] == "edited" and "body" in changes)
    if (
        not is_new_text
        or payload["sender"].get("type") == "Bot"
        or not _MAY_HOLD_A_COMMAND.search(comment["body"] or "")
    ):
        return None
    in_review = "pull_request" in payload
    issue = payload["pull_request" if in_review else "issue"]
    thread = events.Thread(
        number=issue["number"],
        is_pull=in_review or "pull_request" in issue,
        opener=(issue.get("user") or {}).get("login", ""),
        comment_id=comment["id"],
        review_thread=(comment.get("in_reply_to_id") or comment["id"]) if in_review else 0,
        url=comment["html_url"],
        created_at=comment["created_at"],
        sender=payload["sender"]["login"],  # For an edit, this may not be the comment's author.
    )
    earlier = changes.get("body", {}).get("from") or ""
    return events.Commented(
        repo=_repo(payload),
        thread=thread,
        body=redact_around_names(comment["body"]),
        earlier_body=redact_around_names(earlier),
    )


def _pull(payload: Payload) -> Event | None:
    is_retargeted = payload["action"] == "edited" and "base" in (payload.get("changes") or {})
    if payload["action"] not in _PULL_ACTIONS and not is_retargeted:
        return None
    pull = payload["pull_request"]
    return events.PullChanged(
        repo=_repo(payload),
        number=pull["number"],
        action=payload["action"],
        sender=payload["sender"]["login"],
        head_sha=pull["head"]["sha"],
        head_branch=pull["head"]["ref"],
        head_repository_id=(pull["head"].get("repo") or {}).get("id", 0),
        label=(payload.get("label") or {}).get("name", ""),
        labels=tuple(label["name"] for label in pull.get("labels") or ()),
        merged=bool(pull.get("merged")),
        at=pull.get("updated_at"),
    )


def _issue(payload: Payload) -> Event | None:
    if payload["action"] != "closed":
        return None
    number, sender = payload["issue"]["number"], payload["sender"]["login"]
    return events.IssueChanged(repo=_repo(payload), number=number, action=payload["action"], sender=sender)


def _push(payload: Payload) -> Event | None:
    if not payload["ref"].startswith("refs/heads/"):
        return None
    branch, created = payload["ref"].removeprefix("refs/heads/"), bool(payload.get("created"))
    if payload.get("deleted"):
        return events.RefreshInventory(repo=_repo(payload), branch=branch, deleted=True)
    return events.Pushed(repo=_repo(payload), branch=branch, sha=payload["after"], created=created)


def _job(payload: Payload) -> Event | None:
    # Successful jobs are numerous, so they are fetched in one list when their run ends.
    if payload["action"] != "completed" or payload["workflow_job"]["conclusion"] not in _RED:
        return None
    job = Job.model_validate(payload["workflow_job"])
    return None if job.is_report else events.JobFailed(repo=_repo(payload), job=job)


def _run(payload: Payload) -> Event | None:
    if payload["action"] != "completed":
        return None
    return events.RunFinished(repo=_repo(payload), run=Run.model_validate(payload["workflow_run"]))


def _check(payload: Payload) -> Event | None:
    if payload["action"] != "completed" or (check := Check.model_validate(payload["check_run"])).is_actions:
        return None
    return events.CheckFinished(
        repo=_repo(payload), check=check.model_copy(update={"details_url": redact(check.details_url)})
    )


def _status(payload: Payload) -> Event | None:
    if payload["state"] == "pending":
        return None
    status = Status.model_validate(payload | {"target_url": redact(payload.get("target_url") or "")})
    branches = tuple(branch["name"] for branch in payload.get("branches") or ())
    return events.StatusFinished(repo=_repo(payload), sha=payload["sha"], status=status, branches=branches)


def _installation(payload: Payload) -> Event | None:
    added = payload.get("repositories_added") or (payload.get("repositories") if payload["action"] == "created" else ())
    return events.InstallationChanged(
        installation_id=payload["installation"]["id"],
        action=payload["action"],
        added=tuple(_repo(payload, repository) for repository in added or ()),
        removed=tuple(repository["id"] for repository in payload.get("repositories_removed") or ()),
    )


def _repository(payload: Payload) -> Event | None:
    return events.RepositoryChanged(repo=_repo(payload), action=payload["action"])


READERS: dict[str, Callable[[Payload], Event | None]] = {
    "issue_comment": _comment,
    "pull_request_review_comment": _comment,
    "pull_request": _pull,
    "issues": _issue,
    "push": _push,
    "workflow_job": _job,
    "workflow_run": _run,
    "check_run": _check,
    "status": _status,
    "installation": _installation,
    "installation_repositories": _installation,
    "repository": _repository,
}


def private_repositories(payload: object) -> set[int]:
    """The ids of the repositories that a payload of any event, used or not, says are private."""
    if not isinstance(payload, dict):
        return set()
    lists = (payload.get(name) for name in ("repositories", "repositories_added", "repositories_removed"))
    named = [payload.get("repository"), *(item for items in lists if isinstance(items, list) for item in items)]
    private = (item.get("id") for item in named if isinstance(item, dict) and item.get("private") is True)
    return {repo_id for repo_id in private if isinstance(repo_id, int)}


def is_plainly_unwanted(name: str, body: bytes) -> bool:
    """True for a job that has not failed. Most deliveries are such jobs, and this check avoids parsing them."""
    if name != "workflow_job" or not (action := _FIRST_KEY_IS_ACTION.match(body)):
        return False
    return action[1] != b"completed" or not any(f'"{word}"'.encode() in body for word in _RED)


class Malformed(ValueError):
    pass


def to_event(name: str, payload: Payload) -> Event | None:
    try:
        return READERS[name](payload) if name in READERS else None
    except KeyError as error:
        raise Malformed(f"this {name} payload lacks {error}; it must come from a GitHub App's webhook") from None
    except (TypeError, ValueError, AttributeError):
        raise Malformed(f"this {name} payload does not have GitHub's form") from None
