"""Commits and branches made through the API, which GitHub signs."""

import base64
from collections.abc import Iterable
from typing import NamedTuple

from bot.github.errors import Rejected
from bot.github.resource import Resource, segment


class File(NamedTuple):
    path: str
    mode: str
    content: bytes


class Commits(Resource):
    def create(self, *, parent: str, parent_tree: str, files: Iterable[File], message: str) -> str:
        entries = [{"path": file.path, "mode": file.mode, "type": "blob"} | self._blob(file.content) for file in files]
        tree = self.write("POST", "/git/trees", base_tree=parent_tree, tree=entries)
        # With an author or a committer, GitHub would not sign it.
        return str(self.write("POST", "/git/commits", message=message, tree=tree["sha"], parents=[parent])["sha"])

    def _blob(self, content: bytes) -> dict[str, str]:
        try:
            return {"content": content.decode()}
        except UnicodeDecodeError:
            blob = self.write("POST", "/git/blobs", content=base64.b64encode(content).decode(), encoding="base64")
            return {"sha": blob["sha"]}

    def is_signed_by(self, sha: str, login: str) -> bool:
        """A name alone can be forged, and survives a person's amend or rebase; the signature does not."""
        commit = self.get(f"/git/commits/{segment(sha)}")
        return bool(commit["author"]["name"] == login and commit["verification"]["verified"])

    def holds(self, head: str, sha: str) -> bool:
        """Whether `sha` is in the history of `head`."""
        found = self.find(f"/compare/{segment(head)}...{segment(sha)}")  # none without a common ancestor
        return bool(found and found["status"] in ("behind", "identical"))

    def head(self, branch: str) -> str | None:
        found = self.find(f"/git/ref/heads/{segment(branch, '/')}")
        return found["object"]["sha"] if found else None

    def create_branch(self, branch: str, sha: str) -> None:
        self.write("POST", "/git/refs", ref=f"refs/heads/{branch}", sha=sha)

    def move_branch(self, branch: str, sha: str) -> None:
        self.write("PATCH", f"/git/refs/heads/{segment(branch, '/')}", sha=sha, force=True)

    def delete_branch(self, branch: str) -> None:
        try:
            self.write("DELETE", f"/git/refs/heads/{segment(branch, '/')}")
        except Rejected as error:
            if error.status not in (404, 422):  # gone already, or protected
                raise
