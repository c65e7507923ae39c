"""Reading a repository: access, files, branches and commits."""

import base64
import posixpath
from typing import Any
from urllib.parse import quote

from bot.sandbox.github.accounts import LEVELS, UserToken
from bot.sandbox.github.api.routing import REPO, Call, route
from bot.sandbox.github.errors import Refusal, not_accessible, not_found
from bot.sandbox.github.shapes import accounts, commits
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.github.storage import EMPTY_TREE, Entry
from bot.sandbox.loopback import Response

MAX_INLINE_BYTES, MAX_ENTRIES, MAX_COMMITS, MAX_FILES = 1024 * 1024, 1000, 250, 300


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


def _entry(call: Call, sha: str, path: str) -> Entry | None:
    path = posixpath.normpath(path)
    inside = not path.startswith(("/", "../")) and path not in (".", "..")
    return next(iter(call.repo.storage.entries(sha, path)), None) if inside else None


@route("GET", f"{REPO}/contents/?(?P<path>.*)", "contents=read")
def get_content(call: Call) -> Any:
    repo, storage, path = call.repo, call.repo.storage, call.params["path"].strip("/")
    ref = call.query.get("ref", repo.default_branch)
    if not (sha := storage.resolve(ref)):
        raise Refusal(404, f"No commit found for the ref {ref}")
    entry = _entry(call, sha, path) if path else Entry("", "040000", "tree", sha)
    if entry and entry.mode == "120000":
        target = _entry(call, sha, posixpath.join(posixpath.dirname(path), storage.blob(entry.sha).decode()))
        if not target or not target.mode.startswith("100"):
            return commits.content(repo, sha, entry, 0) | {"target": storage.blob(entry.sha).decode()}
        entry = target
    if not entry:
        raise not_found()
    if entry.type == "commit":
        return commits.content(repo, sha, entry, 0) | {"type": "submodule", "submodule_git_url": repo.url}
    if entry.type == "tree":
        entries = storage.entries(sha, *([f"{path}/"] if path else []))[:MAX_ENTRIES]
        sizes = storage.describe([each.sha for each in entries])
        return [commits.content(repo, sha, each, sizes.get(each.sha, ("", 0))[1]) for each in entries]
    data = storage.blob(entry.sha)
    if call.accepts("raw"):
        return Response(200, data, "application/vnd.github.raw")
    small = len(data) <= MAX_INLINE_BYTES
    inline = {"encoding": "base64" if small else "none", "content": base64.encodebytes(data).decode() if small else ""}
    return commits.content(repo, sha, entry, len(data)) | inline


@route("GET", f"{REPO}/branches", "contents=read")
def list_branches(call: Call) -> Response:
    def branch(name: str) -> Json:
        tip = {"sha": refs[name], "url": f"{call.repo.api_url}/commits/{refs[name]}"}
        return {"name": name.removeprefix("refs/heads/"), "commit": tip, "protected": False}

    refs = call.repo.storage.refs()
    return call.page([name for name in refs if name.startswith("refs/heads/")], branch)


@route("GET", f"{REPO}/branches/{{name+}}", "contents=read")
def get_branch(call: Call) -> Json:
    repo, name = call.repo, call.params["name"]
    url = f"{repo.api_url}/branches/{quote(name)}"
    return {
        "name": name,
        "commit": commits.commit(repo, repo.storage.commit(repo.head(name))),
        "protected": False,
        "protection": {"enabled": False},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{repo.url}/tree/{quote(name)}"},
    }


def _files(call: Call, old: str, new: str) -> list[Json]:
    return [commits.changed_file(call.repo, old, new, each) for each in call.repo.storage.changes(old, new)[:MAX_FILES]]


@route("GET", f"{REPO}/commits/(?!.*/(?:pulls|status|statuses|check-runs)$){{ref+}}", "contents=read")
def get_commit(call: Call) -> Any:
    found = call.repo.storage.commit(call.commit(call.params["ref"]))
    if call.accepts("sha"):
        return Response(200, found.sha)
    return commits.commit(call.repo, found) | {"files": _files(call, [*found.parents, EMPTY_TREE][0], found.sha)}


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
        "files": _files(call, common, head),
        "url": f"{repo.api_url}/compare/{base}...{head}",
        "html_url": page,
        "permalink_url": page,
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
    }
