"""A read-only view of a repository's files, which is all that the pure code knows of one."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from fnmatch import translate
from itertools import chain
from typing import Protocol

from bot.lazy import cached_property

MAX_FILE_BYTES = 8 * 2**20


def select(paths: Iterable[str], *globs: str) -> list[str]:
    """Return the paths that match a glob. `*` also crosses folders, and a glob with no `/` matches file names."""
    pattern = "|".join(("" if "/" in glob or glob.startswith("*") else "(?:.*/)?") + translate(glob) for glob in globs)
    return list(filter(re.compile(pattern).match, paths)) if globs else []


class Paths(tuple[str, ...]):
    """Sorted paths that are quick to search. A plan tries some fifty globs on what may be 100,000 files."""

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self[(at := bisect_left(self, path)) : at + 1] == (path,)

    def select(self, *globs: str) -> list[str]:
        found = [paths for glob in globs if (paths := self._matching(glob))]
        return list(found[0] if len(found) == 1 else dict.fromkeys(sorted(chain(*found))))

    @cached_property
    def _text(self) -> str:
        return "\0".join(self) + "\0"

    @cached_property
    def _matches(self) -> dict[str, list[str]]:
        return {}

    def _matching(self, glob: str) -> list[str]:
        if glob not in self._matches:
            literals = [""] if "[" in glob else re.split(r"[*?]", glob)
            ending, longest = literals[-1], max(literals, key=len)
            if longest not in self._text or f"{ending}\0" not in self._text:
                found = []
            elif glob == f"*{ending}":
                found = [path for path in self if path.endswith(ending)]
            else:
                found = select([path for path in self if longest in path], glob)
            self._matches[glob] = found
        return self._matches[glob]


class Tree(Protocol):
    def paths(self) -> Paths:
        """Return every regular file, without links and submodules. This call is cheap."""

    def read(self, path: str) -> bytes | None:
        """Return the file's bytes, or None if it does not exist. A failure to read it is raised.

        A file that `paths` lists is None too if it exceeds `MAX_FILE_BYTES`, or if a partial copy never had it.
        """

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        """Return the files in `among` that contain any of the literals, sorted. The search is case-sensitive.

        A blobless clone downloads all of `among` in one batch, so start with few files and then widen.
        """

    def prefetch(self, paths: Collection[str]) -> None:
        """Download these files in one batch, ahead of reading them one by one."""


class MemoryTree:
    """Files held in memory, by themselves or laid over another tree to show it after an edit."""

    def __init__(self, files: Mapping[str, bytes | str], below: Tree | None = None) -> None:
        self._files = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
        self._below = below
        self._paths = below.paths() if below else Paths()
        if not all(path in self._paths for path in self._files):
            self._paths = Paths(sorted({*self._files, *self._paths}))

    def paths(self) -> Paths:
        return self._paths

    def read(self, path: str) -> bytes | None:
        if path in self._files:
            return self._files[path]
        return self._below.read(path) if self._below else None

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        needles = [literal.encode() for literal in literals]
        here = [
            path for path in among if path in self._files and any(needle in self._files[path] for needle in needles)
        ]
        rest = [path for path in among if path not in self._files]
        return sorted(here + (self._below.search(literals, rest) if self._below else []))

    def prefetch(self, paths: Collection[str]) -> None:
        if self._below:
            self._below.prefetch(paths)
