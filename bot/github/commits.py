"""Commits and branches made through the API, which GitHub signs."""

import base64
import re
from collections.abc import Iterable
from typing import NamedTuple

from bot.dry_run import Write
from bot.github.errors import Rejected
from bot.github.resource import Resource, segment

SUBMODULE = "160000"
MAX_COMPARED_FILES = 300
_PIN = re.compile(r"^[-+]Subproject commit ([0-9a-f]{40,64})$", re.MULTILINE)


class File(NamedTuple):
    path: str
    mode: str
    content: bytes


class Link(NamedTuple):
    """A path whose blob GitHub has already, or a submodule's commit. Without an id, the path is deleted."""

    path: str
    mode: str
    sha: str | None


class NewCommit(NamedTuple):
    sha: str
    tree: str
    is_signed: bool


class ListedCommit(NamedTuple):
    sha: str
    parents: list[str]
    subject: str
    author: str  # A login, or else the name in the commit.


class ChangedFile(NamedTuple):
    filename: str
    pins: list[str]  # For a submodule, its commits before and after.


class Comparison(NamedTuple):
    status: str
    total_commits: int
    commits: list[ListedCommit]  # GitHub lists at most 250, and the newest is among them.
    files: list[ChangedFile]
    has_all_files: bool


class Commits(Resource):
    def create(self, *, parent: str, parent_tree: str, files: Iterable[File | Link], message: str) -> str:
        return self.create_described(parent=parent, parent_tree=parent_tree, files=files, message=message).sha

    def create_described(
        self, *, parent: str, parent_tree: str, files: Iterable[File | Link], message: str
    ) -> NewCommit:
        entries = [self._entry(file) for file in files]
        tree = self.write(Write.PUSH, "POST", "/git/trees", base_tree=parent_tree, tree=entries)["sha"]
        # With an author or a committer, GitHub would not sign it.
        made = self.write(Write.PUSH, "POST", "/git/commits", message=message, tree=tree, parents=[parent])
        return NewCommit(made["sha"], tree, made["verification"]["verified"])

    def _entry(self, file: File | Link) -> dict[str, str | None]:
        place = {"path": file.path, "mode": file.mode, "type": "commit" if file.mode == SUBMODULE else "blob"}
        return {**place, "sha": file.sha} if isinstance(file, Link) else {**place, **self._blob(file.content)}

    def _blob(self, content: bytes) -> dict[str, str]:
        try:
            return {"content": content.decode()}
        except UnicodeDecodeError:
            blob = self.write(
                Write.PUSH, "POST", "/git/blobs", content=base64.b64encode(content).decode(), encoding="base64"
            )
            return {"sha": blob["sha"]}

    def is_signed_by(self, sha: str, login: str) -> bool:
        """True if GitHub signed the commit for `login`. An author's name can be forged, and survives an amend."""
        return self.message_signed_by(sha, login) is not None

    def message_signed_by(self, sha: str, login: str) -> str | None:
        """The commit's message, or None unless GitHub signed the commit for `login`."""
        commit = self.get(f"/git/commits/{segment(sha)}")
        return (
            str(commit["message"]) if commit["author"]["name"] == login and commit["verification"]["verified"] else None
        )

    def holds(self, head: str, sha: str) -> bool:
        """True if `sha` is in the history of `head`."""
        found = self.find(f"/compare/{segment(head)}...{segment(sha)}")  # 404 means no common ancestor.
        return bool(found and found["status"] in ("behind", "identical"))

    def compare(self, base: str, head: str) -> Comparison | None:
        """None if a commit is gone, or the two have no common ancestor."""
        if not (found := self.find(f"/compare/{segment(base)}...{segment(head)}")):
            return None
        commits = [
            ListedCommit(
                item["sha"],
                [parent["sha"] for parent in item["parents"]],
                item["commit"]["message"].partition("\n")[0],
                (item["author"] or {}).get("login") or (item["commit"]["author"] or {}).get("name", ""),
            )
            for item in found["commits"]
        ]
        files = [ChangedFile(item["filename"], _PIN.findall(item.get("patch", ""))) for item in found.get("files", ())]
        has_all_files = "files" in found and len(files) < MAX_COMPARED_FILES
        return Comparison(found["status"], found["total_commits"], commits, files, has_all_files)

    def touching(self, head: str, path: str) -> list[str]:
        """The last 100 commits up to `head` that changed a file or a folder."""
        query = {"sha": head, "path": path, "per_page": 100}
        return [item["sha"] for item in self.installation.send("GET", f"{self.root}/commits", params=query).json()]

    def head(self, branch: str) -> str | None:
        found = self.find(f"/git/ref/heads/{segment(branch, '/')}")
        return found["object"]["sha"] if found else None

    def create_branch(self, branch: str, sha: str) -> None:
        self.write(Write.PUSH, "POST", "/git/refs", ref=f"refs/heads/{branch}", sha=sha)

    def move_branch(self, branch: str, sha: str, *, force: bool = True) -> None:
        self.write(Write.PUSH, "PATCH", f"/git/refs/heads/{segment(branch, '/')}", sha=sha, force=force)

    def delete_branch(self, branch: str) -> None:
        try:
            self.write(Write.PUSH, "DELETE", f"/git/refs/heads/{segment(branch, '/')}")
        except Rejected as error:
            if error.status not in (404, 422):  # The branch is already gone, or is protected.
                raise
