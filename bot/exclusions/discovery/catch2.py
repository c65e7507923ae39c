"""Finds the cases that a `TEST_CASE` macro defines: those of Catch2, doctest, Boost.Test and harnesses like them."""

import re
from dataclasses import dataclass, replace

from bot import testnames
from bot.exclusions.discovery import cpp_sources
from bot.exclusions.discovery.definition import Definition, Finder, Parameter
from bot.exclusions.syntax.cpp import SUFFIXES, MacroCall, macro_calls
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, TestId, glob_matches

_SCENARIO = "Scenario: "  # what the runner puts before a scenario's name
_PLAIN = re.compile(r"BOOST_\w+|(CATCH_|DOCTEST_)?(TEMPLATE_|TEST_CASE|SCENARIO)\w*")
_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"')


@dataclass(frozen=True, kw_only=True)
class Case(Definition):
    call: MacroCall


def is_boost(macro: str) -> bool:
    return macro.startswith("BOOST_")


def _suites(source: SourceText, offset: int) -> list[str]:
    """The Boost.Test suites that are open at this offset."""
    found: list[str] = []
    for call in macro_calls(source, "_TEST_SUITE"):
        if call.start < offset and is_boost(call.name):
            found = found[:-1] if call.name.endswith("_END") else [*found, call.argument(0)]
    return found


def _boost(call: MacroCall) -> Case | None:
    at = int(call.name.endswith("_F"))  # BOOST_DATA_TEST_CASE_F takes a fixture first
    if not call.body or not call.argument(at).isidentifier():
        return None
    name, path = "/".join([*_suites(call.source, call.start), call.argument(at)]), call.source.path
    has_instances = "TEMPLATE" in call.name or "DATA" in call.name
    parameters = (Parameter(call.argument(at + 1), call.arguments[-1]),) if has_instances else ()
    return Case(
        TestId(Framework.CATCH2, path, (name,)), name, path, call.arguments[at], call.body, parameters, call=call
    )


def _is_named(case: Case, name: str) -> bool:
    """A name may hold ` - ` itself, so only a template is tried without what follows that."""
    joints = ("<", "/_") if is_boost(case.call.name) else (" - ", "<")
    return case.name == name or (bool(case.parameters) and name.startswith(tuple(case.name + own for own in joints)))


def _definition(call: MacroCall) -> Case | None:
    if is_boost(call.name):
        return _boost(call)
    # TEST_CASE_METHOD takes a fixture first. A project's own macro may take the name without quotes.
    at = 1 if call.argument(1).startswith('"') and not call.argument(0).startswith('"') else 0
    written = call.argument(at)
    written = re.sub(r'"\s*\*\s*doctest::.*', '"', written, flags=re.DOTALL)  # its decorators may hold strings too
    name = re.sub(r"\\(.)", r"\1", "".join(_STRING.findall(written))) if written.startswith('"') else written
    if not name or not (written.startswith('"') or written.isidentifier()):
        return None
    name = _SCENARIO + name if "SCENARIO" in call.name else name
    rest = [(call.argument(index), call.arguments[index]) for index in range(at + 1, len(call.arguments))]
    types = [Parameter(text, span) for text, span in rest if "TEMPLATE" in call.name and not text.startswith('"')]
    path = call.source.path
    return Case(
        TestId(Framework.CATCH2, path, (name,)), name, path, call.arguments[at], call.body, tuple(types), call=call
    )


def _read(source: SourceText) -> list[Case]:
    found = [*macro_calls(source, "TEST_CASE"), *macro_calls(source, "SCENARIO")]
    # googletest has macros such as INSTANTIATE_TEST_CASE_P and TYPED_TEST_CASE, which define no test.
    calls = (call for call in found if not re.search(r"TYPED_|_P$", call.name))
    return list(filter(None, map(_definition, calls)))


def _longest_piece(name: str) -> str:
    """The longest part of a printed name that the source is sure to spell in the same way."""
    return max(re.split(r'["\\/]', name.removeprefix(_SCENARIO).partition("<")[0] or name), key=len)


class Catch2Finder(Finder):
    framework = Framework.CATCH2

    def defined_in(self, workspace: Workspace, path: str) -> list[Case]:
        return (workspace.parsed(_read, path) or []) if path.endswith(SUFFIXES) else []

    def find(self, workspace: Workspace, name: str) -> list[Case]:
        if not (test := testnames.parse(name, self.framework)):
            return []
        for paths in cpp_sources.likeliest_first(workspace, _longest_piece(test.path[0])):
            cases = [case for path in paths for case in self.defined_in(workspace, path)]
            if found := [case for case in cases if _is_named(case, name)]:
                return [replace(case, name=name) for case in found]
        return []

    def find_computed(self, workspace: Workspace, name: str) -> list[Case]:
        """A project's own macro may make one case for each backend, and add the backend to the name."""
        stem, _, backend = name.rpartition(".")
        cases = self.find(workspace, stem) if stem and backend.isidentifier() else []
        return [replace(case, name=name) for case in cases if not _PLAIN.fullmatch(case.call.name)]

    def matching(self, workspace: Workspace, pattern: str) -> list[Case]:
        paths = cpp_sources.holding(workspace, *testnames.words_of_glob(pattern))
        return [case for path in paths for case in self.defined_in(workspace, path) if glob_matches(pattern, case.name)]


FINDER = Catch2Finder()
