"""Git objects and pushes as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote

from bot.sandbox.github.shapes.accounts import Json, repository, stamp, user
from bot.sandbox.github.storage import NO_COMMIT, Commit, Person

if TYPE_CHECKING:
    from bot.sandbox.github.repository import Repository

MAX_PUSHED_COMMITS = 2048


def _person(person: Person) -> Json:
    return {"name": person.name, "email": person.email, "date": stamp(person.date)}


def ref(repo: Repository, name: str, sha: str) -> Json:
    target = {"type": "commit", "sha": sha, "url": f"{repo.api_url}/git/commits/{sha}"}
    return {"ref": name, "node_id": f"REF_{name}", "url": f"{repo.api_url}/git/{quote(name)}", "object": target}


def git_commit(repo: Repository, item: Commit) -> Json:
    def pointer(sha: str) -> Json:
        return {"sha": sha, "url": f"{repo.api_url}/git/commits/{sha}", "html_url": f"{repo.url}/commit/{sha}"}

    signed = item.sha in repo.signed_commits
    return {
        **pointer(item.sha),
        "node_id": f"C_{item.sha}",
        "author": _person(item.author),
        "committer": _person(item.committer),
        "message": item.message,
        "tree": {"sha": item.tree, "url": f"{repo.api_url}/git/trees/{item.tree}"},
        "parents": [pointer(sha) for sha in item.parents],
        "verification": {
            "verified": signed,
            "reason": "valid" if signed else "unsigned",
            "verified_at": stamp(item.committer.date) if signed else None,
            "signature": None,
            "payload": None,
        },
    }


def commit(repo: Repository, item: Commit) -> Json:
    inner, url = git_commit(repo, item), f"{repo.api_url}/commits/{item.sha}"
    outer = {name: inner.pop(name) for name in ("sha", "node_id", "html_url", "parents")}
    return {
        **outer,
        "url": url,
        "comments_url": f"{url}/comments",
        "commit": inner | {"comment_count": 0},
        "author": user(repo.github, item.author.login) if item.author.login else None,
        "committer": user(repo.github, item.committer.login) if item.committer.login else None,
    }


def changed_files(repo: Repository, base: str, head: str) -> list[Json]:
    """Lines are not counted, and only a submodule has its patch."""
    fields = repo.storage.text("diff-tree", "-r", "-z", "--no-renames", base, head).split("\0")
    files: list[Json] = []
    for about, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, old, new, status = about.removeprefix(":").split()
        sides = (("-", old_mode, old), ("+", new_mode, new))
        pins = [f"{sign}Subproject commit {sha}" for sign, mode, sha in sides if mode == "160000"]
        files.append(
            {
                "sha": old if status == "D" else new,
                "filename": path,
                "status": {"A": "added", "D": "removed"}.get(status, "modified"),
                **dict.fromkeys(("additions", "deletions", "changes"), 0),
                "blob_url": f"{repo.url}/blob/{head}/{quote(path)}",
                "raw_url": f"{repo.url}/raw/{head}/{quote(path)}",
                "contents_url": f"{repo.api_url}/contents/{quote(path)}?ref={head}",
                **({"patch": "\n".join(["@@ -1 +1 @@", *pins])} if pins else {}),
            }
        )
    return files


def simple_commit(item: Commit) -> Json:
    return {
        "id": item.sha,
        "tree_id": item.tree,
        "message": item.message,
        "timestamp": stamp(item.committer.date),
        "author": {"name": item.author.name, "email": item.author.email},
        "committer": {"name": item.committer.name, "email": item.committer.email},
    }


def push_event(repo: Repository, branch: str, before: str, after: str, by: str) -> Json:
    def pushed(item: Commit) -> Json:
        against = [item.parents[0], item.sha] if item.parents else ["--root", "--no-commit-id", item.sha]
        fields = repo.storage.text("diff-tree", "-r", "-z", "--name-status", *against).split("\0")
        files = list(zip(fields[::2], fields[1::2], strict=False))
        kinds = {"added": "A", "removed": "D", "modified": "MT"}
        lists = {kind: [path for status, path in files if status in letters] for kind, letters in kinds.items()}
        return {**simple_commit(item), **lists, "distinct": True, "url": f"{repo.url}/commit/{item.sha}"}

    created, deleted = before == NO_COMMIT, after == NO_COMMIT
    if created:
        added = repo.storage.commits(f"-{MAX_PUSHED_COMMITS}", after, "--not", f"--exclude={branch}", "--branches")
    else:
        added = [] if deleted else repo.storage.added(before, after, MAX_PUSHED_COMMITS)
    new = [pushed(item) for item in added]
    # In this one event, GitHub gives two of the repository's times as numbers.
    times = {"created_at": int(repo.created_at.timestamp()), "pushed_at": int(repo.github.now().timestamp())}
    return {
        "ref": f"refs/heads/{branch}",
        "before": before,
        "after": after,
        "created": created,
        "deleted": deleted,
        "forced": not (created or deleted or repo.storage.is_ancestor(before, after)),
        "base_ref": None,
        "compare": f"{repo.url}/compare/{before[:12]}...{after[:12]}",
        "commits": new,
        "head_commit": None if deleted else new[-1] if new else pushed(repo.storage.commit(after)),
        "pusher": {"name": by, "email": None},
        "repository": repository(repo) | times,
    }
