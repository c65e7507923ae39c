"""Issues, pull requests and comments as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote

from bot.sandbox.github.accounts import user_id
from bot.sandbox.github.shapes.accounts import Json, app, links, repository, stamp, user

if TYPE_CHECKING:
    from bot.sandbox.github.issues import Comment, Event, Issue
    from bot.sandbox.github.pulls import Pull
    from bot.sandbox.github.repository import Repository

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


def label(repo: Repository, name: str) -> Json:
    return {
        "id": user_id(name),
        "node_id": f"LA_{user_id(name)}",
        "url": f"{repo.api_url}/labels/{quote(name, safe='')}",
        "name": name,
        "color": "ededed",
        "default": False,
        "description": "",
        "archived_at": None,
        "archived_by": None,
    }


def _authorship(repo: Repository, login: str) -> Json:
    association = "COLLABORATOR" if repo.access.get(login.lower(), "none") != "none" else "NONE"
    return {"user": user(repo.github, login), "author_association": association}


def _via_app(repo: Repository, login: str) -> Json:
    slug = login.removesuffix("[bot]")
    return {"performed_via_github_app": app(repo.github, slug) if slug != login else None}


def _reactions(url: str, given: list[str]) -> Json:
    return {"url": f"{url}/reactions", "total_count": len(given), **{name: given.count(name) for name in REACTIONS}}


def _topic(item: Issue) -> Json:
    return {
        "id": item.id,
        "node_id": f"{'PR' if item.pull else 'I'}_{item.id}",
        "number": item.number,
        "html_url": item.url,
        "title": item.title,
        "body": item.body or None,
        "state": item.state,
        "labels": [label(item.repo, name) for name in item.labels],
        **_authorship(item.repo, item.author),
        "assignee": None,
        "assignees": [],
        "milestone": None,
        "locked": False,
        "active_lock_reason": None,
        "created_at": stamp(item.created_at),
        "updated_at": stamp(item.updated_at),
        "closed_at": stamp(item.closed_at),
    }


def _pull_links(item: Pull) -> Json:
    return {
        "url": f"{item.repo.api_url}/pulls/{item.number}",
        "html_url": item.url,
        "diff_url": f"{item.url}.diff",
        "patch_url": f"{item.url}.patch",
        "merged_at": stamp(item.closed_at) if item.merged else None,
    }


def issue(item: Issue) -> Json:
    url = f"{item.repo.api_url}/issues/{item.number}"
    return {
        **_topic(item),
        "url": url,
        "repository_url": item.repo.api_url,
        **links(url, "comments events labels"),
        "comments": len(item.comments),
        "state_reason": None if item.pull else item.state_reason,
        "closed_by": user(item.github, item.closed_by) if item.closed_by else None,
        "reactions": _reactions(url, []),
        **({"pull_request": _pull_links(item.pull), "draft": item.pull.draft} if item.pull else {}),
    }


def listed_pull(item: Pull) -> Json:
    """What lists give: no `merged`, no `mergeable` and no counts."""

    def side(repo: Repository, ref: str, sha: str) -> Json:
        owner = user(repo.github, repo.owner)
        return {"label": f"{repo.owner}:{ref}", "ref": ref, "sha": sha, "user": owner, "repo": repository(repo)}

    api, number = item.repo.api_url, item.number
    related = {
        "issue": f"{api}/issues/{number}",
        "comments": f"{api}/issues/{number}/comments",
        "commits": f"{api}/pulls/{number}/commits",
        "review_comments": f"{api}/pulls/{number}/comments",
        "review_comment": f"{api}/pulls/comments{{/number}}",
        "statuses": f"{api}/statuses/{item.head_sha}",
    }
    every_link = related | {"self": f"{api}/pulls/{number}", "html": item.url}
    return {
        **_topic(item),
        **_pull_links(item),
        **{f"{name}_url": url for name, url in related.items()},
        "_links": {name: {"href": url} for name, url in every_link.items()},
        "head": side(item.head_repo, item.branch, item.head_sha),
        "base": side(item.repo, item.base, item.base_sha),
        "draft": item.draft,
        "merge_commit_sha": item.merge_commit_sha,
        "auto_merge": None,
        "requested_reviewers": [user(item.github, login) for login in item.reviewers],
        "requested_teams": [],
    }


def pull(item: Pull, mergeable: bool | None = None) -> Json:
    """GitHub works out `mergeable` only when one pull request is read."""
    return {
        **listed_pull(item),
        "merged": item.merged,
        "merged_by": user(item.github, item.closed_by) if item.merged and item.closed_by else None,
        "mergeable": mergeable,
        "mergeable_state": {True: "clean", False: "dirty", None: "unknown"}[mergeable],
        "maintainer_can_modify": False,
        "comments": len(item.comments),
        "review_comments": len(item.review_comments),
        "commits": len(item.commits),
        "changed_files": len(item.changed_paths),
        "additions": 0,
        "deletions": 0,
    }


def comment(item: Comment) -> Json:
    repo, parent = item.issue.repo, item.issue.pull if item.path else None
    url = f"{repo.api_url}/{'pulls' if parent else 'issues'}/comments/{item.id}"
    common = {
        "id": item.id,
        "node_id": f"C_{item.id}",
        "url": url,
        "html_url": item.url,
        "body": item.body,
        **_authorship(repo, item.author),
        "created_at": stamp(item.created_at),
        "updated_at": stamp(item.updated_at),
        "reactions": _reactions(url, item.reactions),
    }
    if not parent:
        return {**common, "issue_url": f"{repo.api_url}/issues/{item.issue.number}", **_via_app(repo, item.author)}
    pull_url = f"{repo.api_url}/pulls/{parent.number}"
    return {
        **common,
        **({"in_reply_to_id": item.reply_to} if item.reply_to else {}),
        "pull_request_review_id": item.id,
        "pull_request_url": pull_url,
        "path": item.path,
        "diff_hunk": "@@ -1 +1 @@",
        "side": "RIGHT",
        **dict.fromkeys(("line", "original_line", "position", "original_position"), 1),
        **dict.fromkeys(("start_line", "original_start_line", "start_side")),
        **dict.fromkeys(("commit_id", "original_commit_id"), parent.head_sha),
        "_links": {"self": {"href": url}, "html": {"href": item.url}, "pull_request": {"href": pull_url}},
    }


def comment_event(item: Comment) -> Json:
    if item.path and item.issue.pull:
        return {"comment": comment(item), "pull_request": listed_pull(item.issue.pull)}
    return {"comment": comment(item), "issue": issue(item.issue)}


def reaction(item: Comment, login: str, content: str) -> Json:
    number = item.reacted[login, content]
    about = {"user": user(item.github, login), "content": content, "created_at": stamp(item.github.now())}
    return {"id": number, "node_id": f"RE_{number}", **about}


def event(item: Issue, happened: Event) -> Json:
    return {
        "id": happened.id,
        "node_id": f"E_{happened.id}",
        "url": f"{item.repo.api_url}/issues/events/{happened.id}",
        "event": happened.kind,
        "actor": user(item.github, happened.actor),
        "commit_id": item.pull.merge_commit_sha if item.pull and happened.kind == "merged" else None,
        "commit_url": None,
        "created_at": stamp(happened.created_at),
        **_via_app(item.repo, happened.actor),
        **({"label": {"name": happened.label, "color": "ededed"}} if happened.label else {}),
    }
