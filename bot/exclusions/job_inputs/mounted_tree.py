"""The files that a job sees when it puts one repository inside another."""

from collections.abc import Collection, Mapping

from bot.lazy import cached_property
from bot.tree import Paths, Tree

_WORKFLOWS = ".github/workflows/"


class MountedTree:
    """`outer`, with `inner` checked out in a folder, or with single files of `inner` downloaded into it."""

    def __init__(self, outer: Tree, inner: Tree, folder: str | None, downloads: Mapping[str, str]) -> None:
        self.outer, self.inner = outer, inner
        self.folder = folder  # with its last slash; empty for the root, and None if there is no checkout
        self._downloads = downloads  # the path in `inner`, by the path at which the file lands

    @cached_property
    def sha(self) -> str:
        """An id for this arrangement of two commits, or an empty string if a tree is not a commit."""
        commits = [getattr(tree, "sha", "") for tree in (self.outer, self.inner)]
        return repr((*commits, self.folder, sorted(self._downloads.items()))) if all(commits) else ""

    def inner_path(self, path: str) -> str | None:
        """The path in `inner` of this file, or None if the file does not come from there."""
        if path in self._downloads:
            return self._downloads[path]
        # A checkout at the root does not change the workflows, which GitHub has read before the job starts.
        if self.folder is None or not path.startswith(self.folder) or path.startswith(_WORKFLOWS):
            return None
        return inner if (inner := path.removeprefix(self.folder)) in self.inner.paths() else None

    def place_of(self, inner: str) -> str | None:
        """Where the job has this file of `inner`, or None if it does not have it."""
        places = [*self._downloads, f"{self.folder or ''}{inner}"]
        return next((place for place in places if self.inner_path(place) == inner), None)

    @cached_property
    def _paths(self) -> Paths:
        inside = [] if self.folder is None else [self.folder + path for path in self.inner.paths()]
        inside = [path for path in inside if not path.startswith(_WORKFLOWS)]
        return Paths(dict.fromkeys(sorted([*self.outer.paths(), *inside, *self._downloads])))

    def paths(self) -> Paths:
        return self._paths

    def read(self, path: str) -> bytes | None:
        return self.inner.read(inner) if (inner := self.inner_path(path)) else self.outer.read(path)

    def _divided(self, paths: Collection[str]) -> tuple[list[str], dict[str, str]]:
        inside = {path: inner for path in paths if (inner := self.inner_path(path))}
        return [path for path in paths if path not in inside], inside

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        outside, inside = self._divided(among)
        found = {*self.inner.search(literals, [*inside.values()])}
        return sorted([*self.outer.search(literals, outside), *(path for path in inside if inside[path] in found)])

    def prefetch(self, paths: Collection[str]) -> None:
        outside, inside = self._divided(paths)
        self.outer.prefetch(outside)
        self.inner.prefetch([*inside.values()])
