"""A read-only view of a repository's files, which is all that the pure code knows of one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import translate
from typing import Protocol

MAX_FILE_BYTES = 8 * 2**20


class Tree(Protocol):
    def paths(self) -> Sequence[str]:
        """Every regular file, sorted. Links and submodules are left out. Cheap."""

    def read(self, path: str) -> bytes | None:
        """None when there is no such file, the clone lacks it, or it is over `MAX_FILE_BYTES`."""

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        """Those of the files `among` that hold any of the literals, sorted. Case counts.

        A blobless clone downloads all of `among` in one batch, so start with few files and then widen.
        """

    def prefetch(self, paths: Collection[str]) -> None:
        """Download these files in one batch, ahead of reading them one by one."""


def select(paths: Iterable[str], *globs: str) -> list[str]:
    """The paths that match a glob. `*` also crosses folders; a glob with no `/` is for the file's name."""
    pattern = "|".join(("" if "/" in glob or glob.startswith("*") else "(?:.*/)?") + translate(glob) for glob in globs)
    endings = tuple(re.split(r"[*?\]]", glob)[-1] for glob in globs)  # many times quicker than the pattern
    return list(filter(re.compile(pattern).match, [path for path in paths if path.endswith(endings)]))


class MemoryTree:
    """Files held in memory, by themselves or laid over another tree to show it after an edit."""

    def __init__(self, files: Mapping[str, bytes | str], below: Tree | None = None) -> None:
        self._files = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
        self._below = below
        self._paths = sorted({*self._files, *(below.paths() if below else ())})

    def paths(self) -> Sequence[str]:
        return self._paths

    def read(self, path: str) -> bytes | None:
        if path in self._files:
            return self._files[path]
        return self._below.read(path) if self._below else None

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        needles = [literal.encode() for literal in literals]
        here = [path for path in among if path in self._files and any(n in self._files[path] for n in needles)]
        rest = [path for path in among if path not in self._files]
        return sorted(here + (self._below.search(literals, rest) if self._below else []))

    def prefetch(self, paths: Collection[str]) -> None:
        if self._below:
            self._below.prefetch(paths)
