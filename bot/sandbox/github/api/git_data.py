"""Blobs, trees, commits and refs."""

import base64
import binascii
from typing import Any

from bot.sandbox.github import rulesets
from bot.sandbox.github.api.routing import REPO, Call, moment, route
from bot.sandbox.github.errors import Refusal, not_accessible, not_found
from bot.sandbox.github.shapes import commits
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.github.storage import NO_COMMIT, Entry, Person

GIT, READ, WRITE = f"{REPO}/git", "contents=read", "contents=write"
_FILE_MODES = ("100644", "100755", "120000")
_SUBMODULE = "160000"


def _require(call: Call, sha: Any, kind: str, refusal: Refusal) -> str:
    if isinstance(sha, str) and call.repo.storage.describe([sha]).get(sha, ("", 0))[0] == kind:
        return sha
    raise refusal


@route("POST", f"{GIT}/blobs", WRITE, 201)
def create_blob(call: Call) -> Json:
    content = call.field("content", str)
    try:
        data = base64.b64decode(content) if call.field("encoding", str, "utf-8") == "base64" else content.encode()
    except binascii.Error:
        raise Refusal(422, "content is not valid Base64") from None
    [sha] = call.repo.storage.write_blobs([data])
    return {"sha": sha, "url": f"{call.repo.api_url}/git/blobs/{sha}"}


@route("POST", f"{GIT}/trees", WRITE, 201)
def create_tree(call: Call) -> Json:
    storage, base = call.repo.storage, call.field("base_tree", str, None)
    if base and not (base := storage.resolve(base, "tree")):
        raise Refusal(422, "base_tree is not a valid tree oid")
    if not (items := call.field("tree", list)):
        raise Refusal(422, "Invalid tree info")
    sha = storage.write_tree(base, [_entry(call, base, item) for item in items])
    listed = [vars(entry) for entry in storage.entries(sha)]
    return {"sha": sha, "url": f"{call.repo.api_url}/git/trees/{sha}", "tree": listed, "truncated": False}


def _entry(call: Call, base: str | None, item: Json) -> Entry:
    path, mode, sha = item.get("path", ""), item.get("mode", ""), item.get("sha")
    if {"", ".", "..", ".git"} & set(path.split("/")):
        raise Refusal(422, "tree.path contains a malformed path component")
    if mode not in (*_FILE_MODES, _SUBMODULE):
        raise Refusal(422, "Must supply a valid tree.mode")
    if ("content" in item) == ("sha" in item):
        raise Refusal(422, "Must supply either tree.sha or tree.content. Request will be rejected if both are present.")
    if "content" in item:
        [sha] = call.repo.storage.write_blobs([item["content"].encode()])
    if sha is None:
        if not (base and call.repo.storage.entries(base, path)):
            raise Refusal(422, "GitRPC::BadObjectState")
        return Entry(path, mode, "blob", NO_COMMIT)
    if mode == _SUBMODULE:
        return Entry(path, mode, "commit", sha)
    return Entry(path, mode, "blob", _require(call, sha, "blob", Refusal(422, f"tree.sha {sha} is not a valid blob")))


@route("GET", f"{GIT}/commits/{{sha}}", READ)
def get_commit(call: Call) -> Json:
    sha = _require(call, call.params["sha"], "commit", not_found())
    return commits.git_commit(call.repo, call.repo.storage.commit(sha))


@route("POST", f"{GIT}/commits", WRITE, 201)
def create_commit(call: Call) -> Json:
    def person(role: str) -> Person | None:
        if (given := call.field(role, dict, None)) is None:
            return None
        if not (given.get("name") and given.get("email")):
            raise Refusal(422, f'Invalid request.\n\n"name" and "email" are needed for the {role}.')
        return Person(given["name"], given["email"], moment(given["date"]) if "date" in given else now)

    repo, now = call.repo, call.github.now()
    tree = _require(call, call.field("tree", str), "tree", Refusal(422, "Tree SHA does not exist"))
    no_parent = Refusal(422, "Parent SHA does not exist or is not a commit object")
    parents = [_require(call, sha, "commit", no_parent) for sha in call.field("parents", list, [])]
    signed = call.github.signs_commits and not {"author", "committer", "signature"} & call.body.keys()
    author = person("author") or Person.of(call.actor, now)
    committer = Person.github(now) if signed else person("committer") or author
    sha = repo.storage.write_commit(tree, parents, call.field("message", str), author, committer)
    if signed:
        repo.signed_commits.add(sha)
    return commits.git_commit(repo, repo.storage.commit(sha))


@route("GET", f"{GIT}/ref/{{ref+}}", READ)
def get_ref(call: Call) -> Json:
    if not (sha := call.repo.storage.ref(name := f"refs/{call.params['ref']}")):
        raise not_found()
    return commits.ref(call.repo, name, sha)


def _new_tip(call: Call, branch: str) -> str:
    sha = _require(call, call.field("sha", str), "commit", Refusal(422, "Object does not exist"))
    if not call.token.allows("workflows", "write") and call.repo.forbidden_workflow(sha):
        raise not_accessible("contents=write,workflows=write")
    if broken := rulesets.violations(call.repo, branch, sha):
        raise Refusal(422, "\n\n".join(["Repository rule violations found", *broken, ""]))
    return sha


def _branch(call: Call) -> tuple[str, str]:
    name = call.params["ref"]
    if not name.startswith("heads/") or not (sha := call.repo.storage.ref(f"refs/{name}")):
        raise Refusal(422, "Reference does not exist")
    return name.removeprefix("heads/"), sha


@route("POST", f"{GIT}/refs", WRITE, 201)
def create_ref(call: Call) -> Json:
    if not (name := call.field("ref", str)).startswith("refs/heads/"):
        raise Refusal(422, f"{name} is not a valid ref name: the sandbox creates only refs/heads/NAME.")
    branch = name.removeprefix("refs/heads/")
    sha = call.repo.create_branch(branch, _new_tip(call, branch), call.actor)
    return commits.ref(call.repo, name, sha)


@route("PATCH", f"{GIT}/refs/{{ref+}}", WRITE)
def update_ref(call: Call) -> Json:
    name, before = _branch(call)
    sha = _new_tip(call, name)
    if not call.field("force", bool, False) and not call.repo.storage.is_ancestor(before, sha):
        raise Refusal(422, "Update is not a fast forward")
    call.repo.move_branch(name, sha, call.actor)
    return commits.ref(call.repo, f"refs/heads/{name}", sha)


@route("DELETE", f"{GIT}/refs/{{ref+}}", WRITE)
def delete_ref(call: Call) -> None:
    call.repo.delete_branch(_branch(call)[0], call.actor)
