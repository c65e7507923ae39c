"""Commits and branches made through the API, which GitHub signs."""

import base64
from collections.abc import Iterable
from typing import NamedTuple

from bot.dry_run import Write
from bot.github.errors import Rejected
from bot.github.resource import Resource, segment

SUBMODULE = "160000"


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
