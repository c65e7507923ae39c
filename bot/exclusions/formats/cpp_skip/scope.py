"""The names that a test's body can use: those of its file, of its fixture and of the headers that it includes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from bot.exclusions.formats.cpp_skip.bodies import MAX_BASES, Body
from bot.exclusions.syntax.cpp import Branch, code_of
from bot.exclusions.syntax.cpp_outline import Declaration, Macro, outline_of
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import MAX_PARSED, Workspace, folder_of, shared_folder

MAX_HEADERS = 60
MAX_DEPTH = 5

_HEADERS = ("*.h", "*.hh", "*.hpp", "*.hxx", "*.cuh", "*.inc", "*.inl")


class Include(NamedTuple):
    name: str  # as it is written
    header: SourceText | None  # None when the repository does not hold it, or it was not followed
    guards: tuple[tuple[SourceText, Branch], ...]  # the conditions on the way to it
    offset: int  # of the directive in the test's own file that leads to it
    is_external: bool


def _headers_by_name(workspace: Workspace) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for path in workspace.select(*_HEADERS):
        names.setdefault(path.rpartition("/")[2], []).append(path)
    return names


def _resolved(workspace: Workspace, name: str, includer: str) -> str | None:
    """The header that is meant: the one beside the includer, or else the nearest whose path ends with the name."""
    if workspace.has(beside := posixpath.normpath(folder_of(includer) + name)):
        return beside
    paths = workspace.learned(_headers_by_name).get(name.rpartition("/")[2], [])
    fitting = (path for path in paths if f"/{path}".endswith(f"/{name}"))
    return max(fitting, key=lambda path: len(shared_folder([path, includer])), default=None)


def _direct(workspace: Workspace, source: SourceText) -> list[tuple[str, str | None, int]]:
    code = code_of(source)
    names = ((code.text(own.argument).strip('<>"'), own.start) for own in code.directives if own.name == "include")
    return [(name, _resolved(workspace, name, source.path), start) for name, start in names]


def _includes(workspace: Workspace, source: SourceText) -> list[Include]:
    """What a file includes. Beyond its own directives only test headers are followed: the rest can be thousands."""
    found: list[Include] = []
    level, seen = [Include("", source, (), -1, False)], {source.path}
    for depth in range(MAX_DEPTH):
        following = []
        for parent in level:
            includer = parent.header or source
            for name, path, start in workspace.interpreted(_direct, includer.path) or ():
                guards = (*parent.guards, *((includer, branch) for branch in code_of(includer).branches_around(start)))
                is_wanted = path and (not depth or "test" in path.lower() or folder_of(path) == folder_of(source.path))
                follows = is_wanted and path not in seen and len(seen) <= MAX_HEADERS
                seen |= {path} if path and follows else set()
                include = Include(name, None, guards, parent.offset if depth else start, path is None)
                following.append((include, path if follows else None))
        headers = {header.path: header for header in workspace.sources([path for _, path in following if path])}
        level = []
        for include, path in following:
            header = headers.get(path or "")
            found.append(include._replace(header=header) if header and len(header.text) < MAX_PARSED else include)
            level += found[-1:] if found[-1].header else []
    return found


class Scope:
    """Reading asks what a name may mean. Writing asks, with `sure`, whether it is declared in every build."""

    def __init__(self, workspace: Workspace, body: Body) -> None:
        self.workspace, self.body = workspace, body

    @cached_property
    def includes(self) -> list[Include]:
        includes = self.workspace.interpreted(_includes, self.body.source.path) or []
        return [include for include in includes if include.offset < self.body.start]

    @cached_property
    def _own_branches(self) -> set[tuple[SourceText, Branch]]:
        return {(self.body.source, branch) for branch in self.body.code.branches_around(self.body.start)}

    def open_guards(self, include: Include) -> list[tuple[SourceText, Branch]]:
        """The conditions of an include under which the test itself is not."""
        return [guard for guard in include.guards if guard not in self._own_branches]

    def sources(self, word: str, *, sure: bool = False) -> Iterator[SourceText]:
        """The file and its headers, if they hold this word."""
        if word in self.body.source.text:
            yield self.body.source
        for include in self.includes:
            if include.header and word in include.header.text and not (sure and self.open_guards(include)):
                yield include.header

    def _precedes(self, found: Macro | Declaration) -> bool:
        return found.code.source != self.body.source or found.start < self.body.start

    def _is_unconditional(self, found: Sequence[Macro | Declaration]) -> bool:
        """True if one of them is always compiled, or if each branch of an `#if` with an `#else` has one."""
        places = [
            [
                branch
                for branch in own.code.branches_around(own.start)
                if (own.code.source, branch) not in self._own_branches
            ]
            for own in found
        ]
        taken = {place[0] for place in places if len(place) == 1}
        return not all(places) or any(
            chain[-2].name == "else" and all(Branch(chain, at) in taken for at in range(len(chain) - 1))
            for chain, _ in taken
        )

    def macros(self, name: str, *, sure: bool = False) -> list[Macro]:
        for source in self.sources(name, sure=sure):
            if found := list(filter(self._precedes, outline_of(source).macros.get(name, []))):
                return found if not sure or self._is_unconditional(found) else []
        return []

    @cached_property
    def namespaces(self) -> frozenset[str]:
        return outline_of(self.body.source).namespaces_at(self.body.start)

    @cached_property
    def classes(self) -> list[str]:
        """The fixture and its bases."""
        names = [self.body.fixture] if self.body.fixture.isidentifier() else []
        for name in names:
            for outline in map(outline_of, self.sources(name)) if len(names) < MAX_BASES else ():
                bases = [base for region in outline.regions if region.name == name for base in region.bases]
                bases += re.findall(rf"using\s+{name}\s*=\s*(?:\w*::)*(\w+)", outline.text)
                names += [base for base in bases if base not in names]
        return names

    def declarations(self, name: str, *, sure: bool = False) -> list[Declaration]:
        """The declarations that a name, which may be qualified, can refer to."""
        *qualifiers, last = name.split("::")

        def is_visible(found: Declaration) -> bool:
            named = (region for region in found.regions if region.kind != "enum" or region.name in qualifiers)
            parts = [part for region in named for part in region.name.split("::") if part]
            reached = {*qualifiers, *self.namespaces, *(self.classes if found.regions else ())}
            return {*parts} <= reached and {*filter(None, qualifiers)} <= {*parts} and not found.is_private

        for source in self.sources(last, sure=sure):
            if found := [
                own for own in outline_of(source).declarations(last) if self._precedes(own) and is_visible(own)
            ]:
                return found if not sure or self._is_unconditional(found) else []
        return []
