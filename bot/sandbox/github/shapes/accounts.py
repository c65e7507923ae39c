"""Users, repositories, apps and installations as JSON."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from bot.sandbox.github.accounts import Installation, user_id

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub
    from bot.sandbox.github.repository import Repository
    from bot.sandbox.github.webhooks import Delivery

Json = dict[str, Any]
LONG_AGO = "2020-01-01T00:00:00Z"

_USER_LINKS = "events followers following gists organizations received_events repos starred subscriptions"
_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
languages merges milestones notifications pulls releases stargazers statuses subscribers subscription
tags teams trees"""
_REPOSITORY_COUNTS = "forks forks_count size stargazers_count watchers watchers_count network_count subscribers_count"
_REPOSITORY_FLAGS = "archived disabled has_discussions has_downloads has_pages has_projects has_wiki is_template"


def stamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def links(base: str, names: str) -> Json:
    return {f"{name}_url": f"{base}/{name}" for name in names.split()}


def user(github: GitHub, login: str) -> Json:
    url = f"{github.api_url}/users/{quote(login)}"
    is_organisation = any(repo.owner == login and not repo.parent for repo in github.repositories)
    return {
        "login": login,
        "id": user_id(login),
        "node_id": f"U_{user_id(login)}",
        "type": "Bot" if login.endswith("[bot]") else "Organization" if is_organisation else "User",
        "site_admin": False,
        "url": url,
        "html_url": f"{github.url}/{quote(login)}",
        "avatar_url": f"{github.url}/avatars/{user_id(login)}",
        "gravatar_id": "",
        **links(url, _USER_LINKS),
    }


def profile(github: GitHub, login: str) -> Json:
    return {
        **user(github, login),
        **dict.fromkeys(("bio", "blog", "company", "email", "hireable", "location", "name")),
        **dict.fromkeys(("followers", "following", "public_gists", "public_repos"), 0),
        "user_view_type": "public",
        "created_at": LONG_AGO,
        "updated_at": LONG_AGO,
    }


def repository_name(repo: Repository) -> Json:
    return {
        "id": repo.id,
        "node_id": f"R_{repo.id}",
        "name": repo.name,
        "full_name": repo.full_name,
        "private": repo.private,
    }


def repository(repo: Repository) -> Json:
    still_open = sum(issue.state == "open" for issue in (*repo.issues, *repo.pulls))
    return {
        **repository_name(repo),
        "owner": user(repo.github, repo.owner),
        "url": repo.api_url,
        "html_url": repo.url,
        "svn_url": repo.url,
        **dict.fromkeys(("clone_url", "git_url", "ssh_url"), f"{repo.url}.git"),
        "default_branch": repo.default_branch,
        "fork": repo.parent is not None,
        "visibility": "private" if repo.private else "public",
        "has_issues": repo.has_issues,
        "topics": [],
        "open_issues": still_open,
        "open_issues_count": still_open,
        **dict.fromkeys(("created_at", "updated_at", "pushed_at"), stamp(repo.created_at)),
        **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
        **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(_REPOSITORY_FLAGS.split(), False),
        **links(repo.api_url, _REPOSITORY_LINKS),
    }


def app(github: GitHub, slug: str) -> Json:
    ours = slug == github.app.slug
    return {
        "id": github.app.id if ours else user_id(slug),
        "node_id": f"A_{slug}",
        "slug": slug,
        "name": "GitHub Actions" if slug == "github-actions" else slug,
        "owner": user(github, github.app.owner if ours else "github"),
        "description": None,
        "external_url": github.url,
        "html_url": f"{github.url}/apps/{slug}",
        "permissions": dict(github.app.permissions) if ours else {"checks": "write"},
        "events": list(github.app.events) if ours else [],
        "created_at": LONG_AGO,
        "updated_at": LONG_AGO,
        **({"client_id": github.app.client_id, "installations_count": len(github.installations)} if ours else {}),
    }


def installation(github: GitHub, home: Installation) -> Json:
    return {
        "id": home.id,
        "app_id": github.app.id,
        "app_slug": github.app.slug,
        "account": user(github, home.account),
        "target_id": user_id(home.account),
        "target_type": "Organization",
        "repository_selection": "selected",
        "single_file_name": None,
        "permissions": dict(home.permissions),
        "events": list(github.app.events),
        "access_tokens_url": f"{github.api_url}/app/installations/{home.id}/access_tokens",
        "repositories_url": f"{github.api_url}/installation/repositories",
        "html_url": f"{github.url}/organizations/{home.account}/settings/installations/{home.id}",
        "created_at": stamp(home.created_at),
        "updated_at": stamp(home.created_at),
        "suspended_at": stamp(home.suspended_at),
        "suspended_by": user(github, "maintainer") if home.suspended_at else None,
    }


def installation_event(repo: Repository, home: Installation, action: str) -> tuple[str, Json]:
    github, names = repo.github, [repository_name(repo)]
    payload = {"action": action, "installation": installation(github, home), "sender": user(github, "maintainer")}
    if action in ("added", "removed"):
        lists = {"repositories_added": [], "repositories_removed": [], f"repositories_{action}": names}
        return "installation_repositories", {**payload, **lists, "repository_selection": "selected", "requester": None}
    return "installation", {**payload, **({"repositories": names} if action in ("created", "deleted") else {})}


def hook_config(github: GitHub) -> Json:
    address = {"url": github.webhook_url} if github.webhook_url else {}
    return {"content_type": "json", "insecure_ssl": "0", "secret": "********", **address}


def ping(github: GitHub) -> Json:
    hook = {"type": "App", "id": 1, "name": "web", "active": True, "app_id": github.app.id}
    hook |= {"events": list(github.app.events), "config": hook_config(github)}
    return {"zen": "Hello.", "hook_id": 1, "hook": hook | {"created_at": LONG_AGO, "updated_at": LONG_AGO}}


def delivery(attempt: Delivery) -> Json:
    return {
        "id": attempt.id,
        "guid": attempt.guid,
        "event": attempt.event,
        "action": attempt.action,
        "delivered_at": stamp(attempt.delivered_at),
        "redelivery": attempt.redelivery,
        "duration": attempt.duration,
        "status": attempt.status,
        "status_code": attempt.status_code,
        "installation_id": attempt.payload.get("installation", {}).get("id"),
        "repository_id": attempt.payload.get("repository", {}).get("id"),
    }
