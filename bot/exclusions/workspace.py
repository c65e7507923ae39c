"""A tree with the edits planned so far, and a memory of what was read and learned from it."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os.path import commonprefix
from typing import TYPE_CHECKING, Any, TypeVar, cast

from bot.exclusions.model import CiRepository, Edit, Job
from bot.exclusions.syntax.text import SourceText, Unreadable, decode, encode
from bot.tree import Tree

if TYPE_CHECKING:
    from bot.exclusions.rules import Rule

T = TypeVar("T")

MAX_PARSED = 2 * 2**20  # a syntax tree can take hundreds of times the memory of its text
_HOLDERS_OF_PROJECTS = ("projects", "shared", "packages", "libs", "components")
_LICENCES = ("LICENSE", "LICENSE.md", "LICENSE.txt")
_VENDORED = ("third_party", "third-party", "3rdparty", "thirdparty", "vendor", "node_modules", "testdata")


@dataclass(frozen=True)
class Workspace:
    tree: Tree
    rules: Sequence["Rule"] = ()
    named_files: tuple[str, ...] = ()  # the files that the requester named
    own_words: frozenset[str] = frozenset()  # the asked platforms that only this repository knows
    ci: CiRepository | None = None  # the repository whose workflows ran the failing jobs, if it is another one
    ci_jobs: tuple[Job, ...] = ()  # those jobs
    edited: Mapping[str, str] = field(default_factory=dict)
    unreadable: dict[str, Unreadable] = field(default_factory=dict)
    _memory: dict[Hashable, Any] = field(default_factory=dict)

    def after(self, texts: Mapping[str, str]) -> "Workspace":
        return replace(self, edited={**self.edited, **texts})

    def edits(self) -> tuple[Edit, ...]:
        edits = (Edit(path, self.tree.read(path) or b"", encode(text)) for path, text in sorted(self.edited.items()))
        return tuple(edit for edit in edits if edit.before != edit.after)

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = compute()
        return cast(T, self._memory[key])

    @property
    def commit(self) -> str:
        """The id of the tree's commit, or an empty string for a work tree or for files in memory."""
        return getattr(self.tree, "sha", "")

    @property
    def ci_prefix(self) -> str:
        """What `source` takes in front of a path of the CI repository, as in `ROCm/TheRock:ci/test.sh`."""
        return f"{self.ci.name or 'CI repository'}:" if self.ci else ""

    def has(self, path: str) -> bool:
        return path in self.tree.paths()

    def select(self, *globs: str) -> list[str]:
        """The paths that match these globs, as `bot.tree.select` reads them. No file is read."""
        return self._once(("select", globs), lambda: self.tree.paths().select(*globs))

    def search(self, literals: Collection[str], among: Collection[str]) -> list[str]:
        """The files in `among` that hold any of the literals, fetched in one batch."""
        key = ("search", frozenset(literals), frozenset(among))
        found = self._once(key, lambda: self.tree.search(literals, among) if among else [])
        now = [path for path, text in self.edited.items() if path in among and any(word in text for word in literals)]
        return sorted({*found, *now})

    def source(self, path: str) -> SourceText | None:
        if path in self.edited:
            return self._once(("source", path, self.edited[path]), lambda: SourceText(path, self.edited[path]))
        return self._once(
            ("source", path), lambda: None if (data := self._read(path)) is None else SourceText(path, decode(data))
        )

    def _read(self, path: str) -> bytes | None:
        if self.ci and path.startswith(self.ci_prefix) and not self.has(path):
            return self.ci.tree.read(path.removeprefix(self.ci_prefix))
        return self.tree.read(path)

    def sources(self, paths: Collection[str]) -> list[SourceText]:
        """These files, fetched in one batch."""
        self.tree.prefetch([path for path in paths if ("source", path) not in self._memory])
        return [source for path in paths if (source := self.source(path))]

    def parsed(self, parse: Callable[[SourceText], T], path: str) -> T | None:
        """The result of `parse` on the file as it is now, computed once.

        It is None when the file is missing. It is also None when the file does not parse, which `unreadable` records.
        """
        source = self.source(path)
        return self._attempt(parse, source, partial(parse, source)) if source else None

    def interpreted(self, read: Callable[["Workspace", SourceText], T], path: str) -> T | None:
        """Like `parsed`, for a reader that also looks at other files."""
        source = self.source(path)
        return self._attempt(read, source, partial(read, self, source)) if source else None

    def _attempt(self, reader: Hashable, source: SourceText, read: Callable[[], T]) -> T | None:
        def attempt() -> T | None:
            try:
                if len(source.text) > MAX_PARSED:
                    raise Unreadable(source.path, 1, "it is over 2 MiB")
                return read()
            except Unreadable as problem:
                self.unreadable[source.path] = problem
            except RecursionError:
                self.unreadable[source.path] = Unreadable(source.path, 1, "nested too deeply")
            return None

        return self._once((reader, source), attempt)

    def learned(self, learn: Callable[..., T], *arguments: Hashable) -> T:
        """`learn(workspace, *arguments)` on the unedited tree, computed once. Edits do not change conventions."""
        return self._once((learn, arguments), lambda: learn(replace(self, edited={}), *arguments))

    def project_of(self, path: str) -> str:
        """The folder of the monorepo's project that holds this file, or an empty string outside a monorepo."""
        holder, _, rest = path.partition("/")
        project = f"{holder}/{rest.partition('/')[0]}"
        if "/" not in rest or holder in _VENDORED:
            return ""
        stands_alone = not self.has(f"{holder}/CMakeLists.txt") and self.has(f"{project}/CMakeLists.txt")
        is_licensed = any(self.has(f"{project}/{name}") for name in _LICENCES)
        return project if holder in _HOLDERS_OF_PROJECTS or (stands_alone and is_licensed) else ""


def is_vendored(path: str) -> bool:
    return any(part in _VENDORED for part in path.split("/"))


def folder_of(path: str) -> str:
    """The file's folder with its last slash, so that it is a prefix of all paths below it. The root is empty."""
    return path[: path.rfind("/") + 1]


def shared_folder(paths: Sequence[str]) -> str:
    """The deepest folder that holds all of these files."""
    return folder_of(commonprefix(paths))  # noqa: RUF071 (the result is cut back to a folder)
