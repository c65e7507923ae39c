"""Tests that do not run because their definitions are commented out. They are read and revived, and never written."""

import builtins
import re
import symtable
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from bot import testnames
from bot.exclusions.conditions.truth import ALWAYS
from bot.exclusions.discovery import cpp_sources, finders, gtest
from bot.exclusions.discovery.definition import Definition
from bot.exclusions.discovery.pytest import TEST_FILES
from bot.exclusions.formats.commented_out import blocks
from bot.exclusions.mechanism import (
    Candidate,
    Entry,
    Goal,
    Mechanism,
    PlanRefused,
    ResolvedTest,
    cannot_split,
    messages,
)
from bot.exclusions.model import RefusalKind
from bot.exclusions.syntax.cpp import SUFFIXES
from bot.exclusions.syntax.text import BOM, Note, SourceText
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL
from bot.testnames import Framework

MAX_BLOCKS = 20  # in one file, because each is parsed by itself

_ID = "commented-out"
_HAS_ONE = re.compile(
    r"""(?m)^[ \t]*(?:#\s*(?:async )?def test|#\s*if\s+(?:0|false)\b|//\s*[A-Z_]*TEST|/\*|\"\"\"|''')"""
)

_message = messages("commented_out")


@dataclass(frozen=True, kw_only=True)
class Dead(Entry):
    revived: str  # the file with the test live
    others: tuple[str, ...]  # the tests that would come back with it


def _name(case: Definition) -> str:
    return "::".join((case.file, *case.id.path)) if case.id.framework is Framework.PYTEST else case.name


def _names(workspace: Workspace, path: str, text: str) -> list[str]:
    """The tests of a text. One that does not parse has none, which says nothing about the real file."""
    trial = replace(workspace.after({path: text}), unreadable={})
    return list(dict.fromkeys(map(_name, finders.cases_in(trial, path))))


def _read(workspace: Workspace, source: SourceText) -> list[Dead]:
    found, is_python = [], source.path.endswith(".py")
    dead = list(islice((blocks.in_python if is_python else blocks.in_cpp)(source), MAX_BLOCKS))
    live = {*_names(workspace, source.path, source.text)} if dead else set()
    for block in dead:
        revived = source.spliced(*block.splices)
        names = [name for name in _names(workspace, source.path, revived) if name not in live]
        above = source.words(source.comments_above(block.span[0], "#" if is_python else "//"), "#/")
        found += [
            Dead(
                test=name,
                where=ALWAYS,
                mechanism=_ID,
                file=source.path,
                line=source.line(block.span[0]),
                note=Note.read(block.remark.strip() or above),
                what=block.what,
                revived=revived,
                others=tuple(other for other in names if other != name),
            )
            for name in names
        ]
    return found


def _undefined(text: str) -> set[str]:
    """The names that a Python file uses and does not define. The file is only parsed."""
    top = symtable.symtable(text.removeprefix(BOM), "test", "exec")
    defined = {own.get_name() for own in top.get_symbols() if own.is_assigned() or own.is_imported()}

    def used(table: symtable.SymbolTable) -> Iterator[str]:
        yield from (own.get_name() for own in table.get_symbols() if own.is_referenced() and own.is_global())
        yield from (name for child in table.get_children() for name in used(child))

    return {name for name in used(top) if name not in defined and not hasattr(builtins, name)}


def _missing(source: SourceText, revived: str) -> list[str]:
    """The names that only the revived test uses, as when its imports were removed."""
    try:
        return sorted(_undefined(revived) - _undefined(source.text)) if source.path.endswith(".py") else []
    except (SyntaxError, ValueError):  # the repository's Python is newer than ours
        return []


class CommentedOut(Mechanism[Dead]):
    ids = (_ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if not subject or subject.is_pattern or subject.definitions:
            return ()
        if python := testnames.parse(subject.name, Framework.PYTEST):
            return workspace.search([f"def {name}(" for name in python.path[-1:]], workspace.select(*TEST_FILES))
        case = testnames.parse(subject.name, Framework.GTEST)
        return cpp_sources.holding(workspace, *(case.path if case else [subject.name.rpartition("/")[2]]))

    def read(self, workspace: Workspace, path: str) -> Iterable[Dead]:
        source = workspace.source(path) if path.endswith((".py", *SUFFIXES)) and "test" in path.lower() else None
        return (workspace.interpreted(_read, path) or ()) if source and _HAS_ONE.search(source.text) else ()

    def owns(self, entry: Dead, subject: ResolvedTest) -> bool:
        if not entry.file.endswith(".py"):
            return entry.test in (subject.name, gtest.plain_name(subject.name))
        asked = testnames.parse(subject.name, Framework.PYTEST)
        is_in_file = asked and f"/{entry.file}".endswith(f"/{asked.file}" if asked.file else "")
        return bool(asked and asked.path and is_in_file and entry.test.endswith("::" + "::".join(asked.path)))

    def add(self, workspace: Workspace, goal: Goal) -> Iterable[Candidate]:
        return ()

    def remove(self, workspace: Workspace, entry: Dead, goal: Goal) -> Candidate:
        if ALL not in goal.platforms:
            raise cannot_split(entry, goal)
        asked = [ResolvedTest(test, list) for test in goal.request.tests]
        if others := [
            own for own in entry.others if not any(self.owns(replace(entry, test=own), one) for one in asked)
        ]:
            raise PlanRefused(RefusalKind.UNSUPPORTED, _message("with_others", entry=entry, others=others))
        if (source := workspace.source(entry.file)) and (missing := _missing(source, entry.revived)):
            raise PlanRefused(RefusalKind.UNSUPPORTED, _message("lacks_names", entry=entry, names=missing))
        how, texts = _message("revived", what=entry.what), {entry.file: entry.revived}
        return Candidate(_ID, entry.file, ALWAYS, lambda: texts, how, frees=entry.others)


MECHANISM = CommentedOut()
