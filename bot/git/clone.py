"""The server's cached copy of a repository: bare, shallow, and without blobs until they are read."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from bot.dry_run import UNGUARDED, WriteGuard
from bot.git import folder
from bot.git.folder import LAST_USE as LAST_USE
from bot.git.process import Git, GitError
from bot.git.rebuilding import FETCH, CloneGit
from bot.git.trees import CommitTree

_COMMIT_ID = re.compile(r"[0-9a-f]{40}")
_TREES_PER_JOB = 4


def _new_tree(directory: Path, url: str, token: Callable[[], str], sha: str) -> CommitTree:
    git = CloneGit(directory, token, url=url)
    git.count_on(sha)
    return CommitTree(git, sha, is_commit_id=True)


# Jobs come in bursts for one commit, so its listing and files are kept.
_opened = lru_cache(maxsize=2)(_new_tree)


@lru_cache(maxsize=1024)
def _is_valid(ref: str) -> bool:
    done = Git(Path("/")).attempt("check-ref-format", ref)
    if done.returncode not in (0, 1):
        raise GitError("check-ref-format", done.stderr.decode(errors="replace").strip())
    return not done.returncode


class NoSuchBranch(Exception):
    def __init__(self, branch: str) -> None:
        super().__init__(f"there is no branch {branch!r}")
        self.branch = branch


class Clone:
    """A `Clone` lives for one job. The folder behind it is shared, and is rebuilt whenever it turns out damaged."""

    def __init__(self, directory: Path, url: str, token: Callable[[], str], guard: WriteGuard = UNGUARDED) -> None:
        self.directory, self.url, self._token = directory, url, token
        self.git = CloneGit(directory, token, guard, url=url)
        self._tree_at = lru_cache(maxsize=_TREES_PER_JOB)(_new_tree)
        self._lacking: dict[str, GitError] = {}

    def tree(self, branch: str, head_of: Callable[[str], str | None] | None = None) -> CommitTree:
        """The branch as it is on the remote now. A fetch takes three round trips, which `head_of` may save."""
        ref = f"refs/heads/{branch}"
        if not _is_valid(ref):
            raise NoSuchBranch(branch)
        # The name is hashed, because `a` and `a/b` may both have been branches, and a file name has a length limit.
        local = f"refs/cached/{hashlib.sha256(os.fsencode(branch)).hexdigest()}"
        sha = self._cached(local) if head_of else ""
        if not (head_of and sha and sha == head_of(branch)):
            sha = self._fetch_branch(branch, local) or self._fetch_branch(branch, local)  # if it was rebuilt between
        if not sha:
            raise GitError("fetch", f"the clone did not keep the branch {branch!r}")
        self.git.count_on(sha)
        return _opened(self.directory, self.url, self._token, sha)

    def _fetch_branch(self, branch: str, local: str) -> str:
        try:
            self.fetch(f"+refs/heads/{branch}:{local}")
        except GitError as error:
            if "couldn't find remote ref" in error.stderr:
                raise NoSuchBranch(branch) from None
            raise
        return self._cached(local) or self.git.attempt("rev-parse", "--verify", "-q", local).stdout.decode().strip()

    def _cached(self, ref: str) -> str:
        """A ref is a file unless the operator's git stores refs in another way, and reading that saves a process."""
        with self.git.prepared():
            sha = folder.content(self.directory, ref).decode(errors="replace").strip()
        return sha if _COMMIT_ID.fullmatch(sha) else ""

    def tree_at(self, sha: str) -> CommitTree:
        """The remote is asked only for a commit that the clone does not have, and only once in a job."""
        if sha in self._lacking:
            raise self._lacking[sha]
        try:
            self.fetch(sha)
        except GitError as error:
            if f"not our ref {sha}" in error.stderr:
                self._lacking[sha] = error
            raise
        if not _COMMIT_ID.fullmatch(sha):
            return CommitTree(self.git, sha)
        return self._tree_at(self.directory, self.url, self._token, sha)

    def fetch(self, *refspecs: str, depth: int = 1) -> None:
        commits = list(filter(_COMMIT_ID.fullmatch, refspecs))
        with self.git.prepared():
            wanted = [spec for spec in refspecs if depth > 1 or spec not in commits or not self.git.has_fetched(spec)]
        if wanted:
            self.git.run(*FETCH, f"--depth={depth}", "--", "origin", *wanted)
        for sha in commits:
            self.git.count_on(sha, depth)

    def branches(self) -> dict[str, str]:
        """Each branch of the remote, with its head."""
        with self.git.prepared():
            pass
        rows = map(bytes.split, self.git.run("ls-remote", "--heads", "origin").splitlines())
        return {os.fsdecode(ref).removeprefix("refs/heads/"): sha.decode() for sha, ref in rows}

    def tree_id(self, sha: str) -> str:
        return self.git.text("rev-parse", f"{sha}^{{tree}}")
