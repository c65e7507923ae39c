"""Finds googletest cases."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot import testnames
from bot.exclusions.discovery import cpp_sources
from bot.exclusions.discovery.definition import Definition, Finder, Parameter
from bot.exclusions.syntax.cpp import SUFFIXES, MacroCall, macro_calls
from bot.exclusions.syntax.text import SourceText, Span
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, TestId, glob_matches

DISABLED = "DISABLED_"
MAYBE = "MAYBE_"  # a macro that stands for the name, with the other prefix on some platforms

# A project's own macro, such as `XLA_TEST_F` or `TEST_F_WITH_RETRY`, takes the suite and the case first too.
_DEFINES_A_CASE = re.compile(r"(?!\w*(?:TEST_CASE|TEST_SUITE))(?:\w*_)?G?TEST(?:_\w+)?")
_PLAIN_MACRO = re.compile(r"\w*TEST(?:_[FP])?")
_CASE_NAME = re.compile(r"(\w+)|\w+\(\s*(\w+)\s*\)")  # a macro may wrap the name, as in `MAYBE(Backward)`


@dataclass(frozen=True, kw_only=True)
class Case(Definition):
    call: MacroCall
    registration: Span | None  # where REGISTER_TYPED_TEST_SUITE_P repeats the name
    instantiations: tuple[MacroCall, ...] = ()  # those in the same file


@dataclass(frozen=True)
class _File:
    cases: list[Case]
    friends: set[tuple[str, str]]  # the suite and case of each FRIEND_TEST, as written


def _without_prefix(path: Iterable[str]) -> tuple[str, ...]:
    return tuple(name.removeprefix(DISABLED) for name in path)


def plain_name(name: str) -> str:
    """`Suite.Case`, without an instance's prefix and parameter and without `DISABLED_`."""
    test = testnames.parse(name, Framework.GTEST)
    return ".".join(_without_prefix(test.path)) if test else name


def written_name(name: str, definitions: Iterable[Definition]) -> str:
    """`Suite.Case` as the source has it. That differs from the plain name where a macro stands for the suite."""
    return next((".".join(own.id.path) for own in definitions if isinstance(own, Case)), plain_name(name))


def is_instance_name(case: Case, name: str) -> bool:
    """True if googletest itself may print this name for one instance of the case.

    CTest prints a parameter's value in place of its number, and googletest does not know the instance by that name.
    """
    macro, (suite, _, rest) = case.call.name, name.partition(".")
    if plain_name(name) != case.name and "/" not in name:
        return "TYPED" not in macro and not macro.endswith("_P")
    if "TYPED" in macro:
        return suite.count("/") == (2 if macro.endswith("_P") else 1) and "/" not in rest
    prefix, parameter = suite.rpartition("/")[0], rest.partition("/")[2]
    if not macro.endswith("_P") or not re.fullmatch(r"\w+", parameter, re.ASCII):
        return False
    own = [call for call in case.instantiations if call.argument(0) == prefix]
    if not prefix and not own:
        return False
    return parameter.isdecimal() or not any(
        call.name.startswith("INSTANTIATE_TEST_") and len(call.arguments) == 3 for call in own
    )


def _glob(macro: str, suite: str, case: str) -> str:
    if "TYPED" in macro:
        return f"*/{suite}/*.{case}" if macro.endswith("_P") else f"{suite}/*.{case}"
    return f"*/{suite}.{case}/*" if macro.endswith("_P") else ""


def _is_case(call: MacroCall) -> bool:
    if len(call.arguments) < 2 or not call.argument(0).isidentifier():
        return False
    is_plain = len(call.arguments) == 2 and _PLAIN_MACRO.fullmatch(call.name)
    return bool(is_plain or (call.body and _DEFINES_A_CASE.fullmatch(call.name)))


def _read(source: SourceText) -> _File:
    file = _File([], set())
    instantiations: dict[str, list[MacroCall]] = {}
    registered: dict[tuple[str, str], Span] = {}
    tests = []
    for call in macro_calls(source, "TEST"):
        if call.name.startswith("INSTANTIATE_"):
            # An empty prefix is no argument, so the suite comes first then.
            has_prefix = not re.match(r"\w+\s*\(\s*,", source.text[call.start : call.start + 200])
            arguments = call.arguments if has_prefix else ((call.start, call.start), *call.arguments)
            call = replace(call, arguments=arguments)
            instantiations.setdefault(call.argument(1), []).append(call)
        elif call.name.startswith("REGISTER_") and call.name.endswith("_P"):
            registered |= {(call.argument(0), source.text[slice(*span)]): span for span in call.arguments[1:]}
        elif "FRIEND" in call.name:
            file.friends.add((call.argument(0), call.argument(1)))
        elif _is_case(call):
            tests.append(call)
    for call in tests:
        if named := _CASE_NAME.fullmatch(source.text, *call.arguments[1]):
            written = call.argument(0), named[named.lastindex or 0]
            suite, case = _without_prefix(written)
            if f"define {case} " in source.text or f"define {case}\t" in source.text:
                case = case.removeprefix(MAYBE)
            calls = tuple(instantiations.get(written[0], ()))
            definition = Case(
                TestId(Framework.GTEST, source.path, (suite, case)),
                f"{suite}.{case}",
                source.path,
                named.span(named.lastindex or 0),
                call.body,
                tuple(Parameter(own.argument(0), values) for own in calls for values in own.arguments[2:3]),
                glob=_glob(call.name, suite, case),
                call=call,
                registration=registered.get(written),
                instantiations=calls,
            )
            file.cases.append(definition)
    return file


def _file(workspace: Workspace, path: str) -> _File:
    return (workspace.parsed(_read, path) if path.endswith(SUFFIXES) else None) or _File([], set())


def has_friend(workspace: Workspace, case: Case, among: list[str]) -> bool:
    """True if a FRIEND_TEST in one of these files names the case."""
    sources = workspace.sources(workspace.search(["FRIEND_TEST"], among))
    return any((case.call.argument(0), case.call.argument(1)) in _file(workspace, s.path).friends for s in sources)


def _stands_for(workspace: Workspace, macro: str, suite: str) -> bool:
    """True if a file defines the macro as the suite's name, or as something that CMake fills in."""
    definition = re.compile(rf"(?m)^\s*#\s*define\s+{macro}\s+(?:{suite}|@\w+@)\s*$")
    paths = [*workspace.learned(cpp_sources.likely_tests), *workspace.select("*pp.in", "*.h.in")]
    return any(definition.search(own.text) for own in workspace.sources(workspace.search([f"define {macro}"], paths)))


class GtestFinder(Finder):
    framework = Framework.GTEST

    def defined_in(self, workspace: Workspace, path: str) -> list[Case]:
        return _file(workspace, path).cases

    def find_in(self, workspace: Workspace, path: str, name: str) -> list[Case]:
        return [case for case in self.defined_in(workspace, path) if case.name == plain_name(name)]

    def find(self, workspace: Workspace, name: str) -> list[Case]:
        if not (test := testnames.parse(name, self.framework)):
            return []
        for paths in cpp_sources.likeliest_first(workspace, *_without_prefix(test.path)):
            if cases := [case for path in paths for case in self.find_in(workspace, path, name)]:
                return [replace(case, name=name, glob="" if "/" in name else case.glob) for case in cases]
        return []

    def find_computed(self, workspace: Workspace, name: str) -> list[Case]:
        """One header may be compiled for each backend, with `TEST(CATEGORY, Sums)` under `#define CATEGORY hip`."""
        if not (test := testnames.parse(name, self.framework)):
            return []
        suite, wanted = _without_prefix(test.path)
        cases = (case for path in cpp_sources.holding(workspace, wanted) for case in self.defined_in(workspace, path))
        found = (
            own for own in cases if own.id.path[1] == wanted and workspace.learned(_stands_for, own.id.path[0], suite)
        )
        return [replace(case, name=name, glob="") for case in found]

    def matching(self, workspace: Workspace, pattern: str) -> list[Case]:
        parts = re.fullmatch(r"(?:[^/.]*/)?([^/.]+)(?:/[^/.]*)?\.([^/]+)(?:/.*)?", pattern)
        plain = f"{parts[1]}.{parts[2]}" if parts else pattern
        paths = cpp_sources.holding(workspace, *testnames.words_of_glob(plain))
        return [case for path in paths for case in self.defined_in(workspace, path) if glob_matches(plain, case.name)]


FINDER = GtestFinder()
