"""pytest marks in a YAML file that is itself a test, as Tensile has: `marks: [skip-gfx942]`."""

import re
from collections.abc import Iterable

from bot.exclusions.conditions.truth import ALWAYS, NEVER, Truth
from bot.exclusions.discovery.definition import Definition, Finder
from bot.exclusions.lists.platform_lists import Case, PlatformLists
from bot.exclusions.mechanism import ResolvedTest
from bot.exclusions.model import Effect
from bot.exclusions.syntax.text import Splice
from bot.exclusions.syntax.yaml import read
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, Platform, exact
from bot.testnames import Framework, TestId, glob_matches

_SECTION = "TestParameters"
_SIGNS = (f"{_SECTION}:", "BenchmarkProblems:")


def _candidates(workspace: Workspace) -> list[str]:
    return [path for path in workspace.select("*.yaml", "*.yml") if "test" in path.rpartition("/")[0].lower()]


def _definitions(workspace: Workspace, paths: list[str]) -> list[Definition]:
    return [Definition(TestId(Framework.PYTEST, path, ()), path, path) for path in workspace.search(_SIGNS, paths)]


class _FileFinder(Finder):
    framework = Framework.PYTEST

    def find(self, workspace: Workspace, name: str) -> list[Definition]:
        """Return the files meant by a path, the end of a path, or a pytest node id with the path as its parameter."""
        if not (found := re.search(r"([^\s\[\]]+\.ya?ml)\]?$", name)):
            return []
        paths, file = workspace.learned(_candidates), found[1]
        whole = [path for path in paths if f"/{file}".endswith(f"/{path}")]
        return _definitions(workspace, whole or [path for path in paths if path.endswith(f"/{file}")])

    def matching(self, workspace: Workspace, pattern: str) -> list[Definition]:
        paths = workspace.learned(_candidates) if "/" in pattern or pattern.endswith(".yaml") else []
        return _definitions(workspace, [path for path in paths if glob_matches(f"*/{pattern}", f"/{path}")])


class Marks(PlatformLists):
    ids = ("yaml-marks", "yaml-marks-xfail")
    finder = _FileFinder()
    key = "marks"
    writes_expected_failures = True

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return [definition.file for definition in subject.definitions if definition.is_whole_file]
        return workspace.search([f"{_SECTION}:"], workspace.learned(_candidates))

    def is_case_of(self, test: str, subject: ResolvedTest) -> bool:
        return any(definition.name == test for definition in subject.definitions)

    def effect(self, word: str) -> Effect:
        return Effect.EXPECT_FAILURE if word.startswith("xfail") else Effect.SKIP

    def as_failure(self, word: str) -> str:
        return word.replace("skip", "xfail", 1)

    def cases(self, workspace: Workspace, path: str) -> Iterable[Case]:
        source = workspace.source(path) if path.endswith((".yaml", ".yml")) else None
        if source and any(sign in source.text for sign in _SIGNS) and (document := workspace.parsed(read, path)):
            section = document.root.values.get(_SECTION)
            yield Case(document, path, section or document.root, section.values.get(self.key) if section else None)

    def meaning(self, word: str) -> Truth:
        effect, _, where = word.partition("-")
        if effect not in ("skip", "xfail"):
            return NEVER
        # The runner compares whole names, so a mark for a family has no effect that we know.
        named = Truth.on(platform for platform in exact(where) if platform.architectures == (where,) or platform.os)
        return (named or Truth.unknown(word)) if where else ALWAYS

    def spell(self, platform: Platform) -> list[str]:
        if platform in (ALL, Platform("rocm")):
            return ["skip"]
        return (
            [f"skip-{architecture}" for architecture in platform.architectures]
            if platform.gpu.startswith("gfx")
            else []
        )

    def with_key(self, workspace: Workspace, case: Case, lines: list[str]) -> list[Splice] | None:
        document, node = case.document, case.node
        if node.flow or not (node.kind == "map" or node.is_null):
            return None
        if node is document.root:
            section = [f"{_SECTION}:", *(document.step + line for line in lines), ""]
            return [document.source.lines_before(document.head(node.children[0]), section)]
        return [document.source.lines_after(node.end, [document.indent_below(node) + line for line in lines])]

    def without_key(self, case: Case, removal: Splice) -> list[Splice]:
        source, node = case.document.source, case.node
        if len(node.children) > 1:
            return [removal]
        below = source.next_line(node.end)
        blank = below < len(source.text) and not source.rest_of_line(below).strip()
        return [source.without_lines(case.document.head(node), below if blank else node.end)]


MECHANISM = Marks()
