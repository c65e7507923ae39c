"""Tests that are a folder with a Makefile, which includes rules that skip it where a variable names the machine."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.exclusions.discovery.definition import Definition, Finder
from bot.exclusions.syntax.text import BOM, SourceText, Span
from bot.exclusions.workspace import Workspace, folder_of, is_vendored
from bot.testnames import Framework, TestId, glob_matches

SKIP_WORDS = ("UNSUPPORTED", "NOT_SUPPORTED", "SKIP", "EXCLUDE", "DISABLE", "BROKEN")
_LINE = re.compile(r"(?:[^\n\\]|\\\r?\n|\\)*\n?")
_ASSIGNMENT = re.compile(r"[ ]*(?:export +|override +)?(\w+)[ \t]*([:+?]?=)[ \t]*((?:[^#\r\n\\]|\\\r?\n|\\)*)")
_INCLUDE = re.compile(r"[ ]*-?include[ \t]+([\w./-]+)\s*(?:#.*\s*)?")
_LOOKUP = re.compile(rf"\$[({{](findstring|filter)\s+\$[({{](\w+)[)}}]\s*,\s*\$[({{](\w*(?:{'|'.join(SKIP_WORDS)})\w*)")
_MAX_DEPTH = 3


class Assignment(NamedTuple):
    variable: str
    operator: str
    span: Span
    value: Span
    conditions: tuple[str, ...]  # the `ifeq` and `ifdef` lines around it


class Makefile(NamedTuple):
    assignments: list[Assignment]
    includes: list[tuple[str, int]]  # each with the offset of its line, or of the conditional around it


class Lookup(NamedTuple):
    """A place where shared rules look for the machine in a test's variable."""

    variable: str
    machine: str  # the variable that is looked for, such as GPU
    by_word: bool  # `filter` compares whole words, while `findstring` finds any part
    rules: str
    offset: int  # of the test's `include`; a later assignment comes too late for `ifeq`


def parse(source: SourceText) -> Makefile:
    found, conditions, outermost = Makefile([], []), list[str](), 0
    for line in _LINE.finditer(source.text, int(source.text.startswith(BOM))):
        words = line[0].split("#")[0].split() or [""]
        if re.match(r"ifn?(eq|def)\b|define$", words[0]):
            outermost = outermost if conditions else line.start()
            conditions.append(" ".join(words))
        elif words[0] == "else" and conditions:
            conditions[-1] = f"not {conditions[-1]}"
        elif words[0] in ("endif", "endef"):
            del conditions[-1:]
        elif include := _INCLUDE.fullmatch(line[0]):
            found.includes.append((include[1], outermost if conditions else line.start()))
        elif own := _ASSIGNMENT.match(source.text, line.start(), line.end()):
            value = (own.start(3), own.start(3) + len(own[3].rstrip()))
            found.assignments.append(Assignment(own[1], own[2], (own.start(1), value[1]), value, tuple(conditions)))
    return found


def _included(workspace: Workspace, path: str, folder: str, depth: int) -> Iterator[tuple[SourceText, int]]:
    """make resolves every `include` from the folder in which it runs."""
    makefile = workspace.parsed(parse, path) if depth else None
    for name, offset in makefile.includes[:10] if makefile else ():
        other = posixpath.normpath(folder + name)
        if workspace.has(other) and (source := workspace.source(other)):
            yield source, offset
            yield from ((inner, offset) for inner, _ in _included(workspace, other, folder, depth - 1))


def _lookups_in(source: SourceText) -> list[tuple[str, str, str]]:
    return _LOOKUP.findall(re.sub(r"(?m)^\s*#.*", "", source.text))


def lookups(workspace: Workspace, path: str) -> list[Lookup]:
    """The variables with which this Makefile can skip its test. A Makefile without any is not taken for a test."""
    if path.rpartition("/")[2] != "Makefile" or not folder_of(path):
        return []
    return list(
        dict.fromkeys(
            Lookup(variable, machine, function == "filter", source.path, offset)
            for source, offset in _included(workspace, path, folder_of(path), _MAX_DEPTH)
            for function, machine, variable in workspace.parsed(_lookups_in, source.path) or ()
        )
    )


def makefiles(workspace: Workspace) -> list[str]:
    return [path for path in workspace.select("Makefile") if not is_vendored(path)]


def _definitions(workspace: Workspace, paths: list[str]) -> list[Definition]:
    folders = {own.path: folder_of(own.path)[:-1] for own in workspace.sources(paths) if lookups(workspace, own.path)}
    return [Definition(TestId(Framework.UNKNOWN, path, ()), folder, path) for path, folder in folders.items()]


class MakefileFinder(Finder):
    framework = Framework.UNKNOWN

    def find(self, workspace: Workspace, name: str) -> list[Definition]:
        every = workspace.learned(makefiles)
        ending = "/" + name.removesuffix("/Makefile").strip("/") + "/Makefile"
        if by_folder := _definitions(workspace, [path for path in every if f"/{path}".endswith(ending)]):
            return by_folder
        named = re.compile(rf"(?m)^\w*NAME[ \t]*:?=[ \t]*{re.escape(name)}\s*$")
        sources = workspace.sources(workspace.search([name], every) if re.fullmatch(r"[\w.+-]+", name) else [])
        return _definitions(workspace, [source.path for source in sources if named.search(source.text)])

    def matching(self, workspace: Workspace, pattern: str) -> list[Definition]:
        every = workspace.learned(makefiles)
        return _definitions(workspace, [path for path in every if glob_matches(pattern, folder_of(path)[:-1])])
