"""Reading a repository: who has access, and how two commits compare."""

from bot.sandbox.github.accounts import LEVELS, UserToken
from bot.sandbox.github.api.routing import REPO, Call, route
from bot.sandbox.github.errors import Refusal, not_accessible
from bot.sandbox.github.shapes import accounts, commits
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.loopback import Response

MAX_COMMITS, MAX_FILES = 250, 300


@route("GET", REPO, "metadata=read")
def get_repository(call: Call) -> Json:
    level = LEVELS[call.repo.role(call.actor)] if isinstance(call.caller, UserToken) else 0
    return accounts.repository(call.repo) | {"permissions": {"pull": level > 0, "push": level > 1, "admin": level > 2}}


@route("GET", f"{REPO}/collaborators/{{login}}/permission", "metadata=read")
def get_permission(call: Call) -> Json:
    if not call.token.covers(call.repo):
        raise not_accessible("metadata=read")
    role = call.repo.role(login := call.params["login"])
    permission = ("none", "read", "write", "admin")[LEVELS[role]]
    return {
        "permission": permission,
        "role_name": role,
        "user": accounts.user(call.github, login) | {"role_name": role},
    }


@route("GET", f"{REPO}/commits", "contents=read")
def list_commits(call: Call) -> Response:
    head = call.commit(call.query.get("sha", call.repo.default_branch), 404)
    paths = [call.query["path"]] if "path" in call.query else []
    shas = call.repo.storage.text("rev-list", head, "--", *paths).split()
    return call.page(shas, lambda sha: commits.commit(call.repo, call.repo.storage.commit(sha)))


@route("GET", f"{REPO}/compare/{{range+}}", "contents=read")
def compare(call: Call) -> Json:
    repo, storage = call.repo, call.repo.storage
    left, _, right = call.params["range"].partition("...")
    base, head = (call.commit(side.removeprefix(f"{repo.owner}:"), 404) for side in (left, right))
    if not (common := storage.merge_base(base, head)):
        raise Refusal(404, f"No common ancestor between {left} and {right}.")
    behind, ahead = map(int, storage.text("rev-list", "--count", "--left-right", f"{base}...{head}").split())
    page = f"{repo.url}/compare/{base}...{head}"
    return {
        "status": "diverged" if ahead and behind else "ahead" if ahead else "behind" if behind else "identical",
        "ahead_by": ahead,
        "behind_by": behind,
        "total_commits": ahead,
        "base_commit": commits.commit(repo, storage.commit(base)),
        "merge_base_commit": commits.commit(repo, storage.commit(common)),
        "commits": [commits.commit(repo, each) for each in storage.commits(f"-{MAX_COMMITS}", f"{base}..{head}")],
        "files": commits.changed_files(repo, common, head)[:MAX_FILES],
        "url": f"{repo.api_url}/compare/{base}...{head}",
        "html_url": page,
        "permalink_url": page,
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
    }
