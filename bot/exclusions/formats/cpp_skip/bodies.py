"""The functions of a C++ file that are tests, or that prepare tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import PurePosixPath

from bot.exclusions.discovery import catch2, gtest
from bot.exclusions.syntax.cpp import Code, code_of, macro_calls
from bot.exclusions.syntax.cpp_outline import Outline, outline_of
from bot.exclusions.syntax.cpp_statements import Block, block
from bot.exclusions.syntax.text import SourceText, Span
from bot.exclusions.workspace import Workspace

MAX_BASES = 8

_RUNS_A_FRAMEWORK = re.compile(r"RUN_ALL_TESTS|Catch::Session|doctest::Context|InitGoogle|RunSpecifiedBenchmarks")


class Kind(Enum):
    GTEST = auto()
    CATCH2 = auto()
    MAIN = auto()
    SET_UP = auto()


@dataclass(frozen=True)
class Body:
    kind: Kind
    test: str  # `Suite.*` for a fixture's SetUp, and the file's stem for a `main`
    source: SourceText
    start: int  # of the definition
    braces: Span
    fixture: str = ""
    macro: str = ""  # that defines it

    @cached_property
    def code(self) -> Code:
        return code_of(self.source)

    @cached_property
    def block(self) -> Block:
        return block(self.code, self.braces)


def _set_up(outline: Outline, fixture: str, depth: int = 0) -> Iterator[Span]:
    """The bodies in this file that run as the fixture's SetUp."""
    code = outline.code
    bodies = [
        found.body
        for found in outline.declarations("SetUp")
        if found.regions[-1:] and found.regions[-1].name == fixture
    ]
    # A pattern that begins with the name is searched far more quickly than one that begins with `\b`.
    outside = re.finditer(rf"{fixture}(?<!\w{fixture})(?:<[^<>]*>)?::SetUp\s*\(\s*\)", outline.text)
    bodies += [code.group(found.end(), "{") for found in outside]
    yield from filter(None, bodies)
    bases = [base for region in outline.regions if region.name == fixture for base in region.bases]
    bases += re.findall(rf"using\s+{fixture}\s*=\s*(\w+)", outline.text)
    for base in bases if depth < MAX_BASES else ():
        if not bodies or any(re.search(rf"\b{base}\b.*::SetUp", code.text(body)) for body in bodies if body):
            yield from _set_up(outline, base, depth + 1)


def _read(workspace: Workspace, source: SourceText) -> list[Body]:
    bodies = []
    for case in gtest.FINDER.defined_in(workspace, source.path):
        call = case.call
        if case.body_span:
            fixture = call.argument(0) if call.name.endswith(("_F", "_P")) or "TYPED" in call.name else ""
            bodies.append(Body(Kind.GTEST, case.name, source, call.start, case.body_span, fixture, call.name))
    for fixture in dict.fromkeys(body.fixture for body in bodies if body.fixture and "SetUp" in source.text):
        for braces in dict.fromkeys(_set_up(outline_of(source), fixture)):
            bodies.append(Body(Kind.SET_UP, f"{fixture}.*", source, braces[0], braces, fixture))
    for found in catch2.FINDER.defined_in(workspace, source.path):
        if found.body_span:
            fixture = found.call.argument(0) if "METHOD" in found.call.name else ""
            bodies.append(
                Body(Kind.CATCH2, found.name, source, found.call.start, found.body_span, fixture, found.call.name)
            )
    if bodies or _RUNS_A_FRAMEWORK.search(source.text):
        return bodies
    mains = (call for call in macro_calls(source, "main") if call.name == "main")
    stem = PurePosixPath(source.path).name.partition(".")[0]
    return [Body(Kind.MAIN, stem, source, call.start, call.body) for call in mains if call.body]


def bodies_in(workspace: Workspace, path: str) -> list[Body]:
    return workspace.interpreted(_read, path) or []
