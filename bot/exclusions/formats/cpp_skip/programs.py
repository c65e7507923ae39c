"""Finds the source of a test that is a program of its own."""

import re

from bot.exclusions.discovery import ctest
from bot.exclusions.formats.cpp_skip.bodies import Kind, bodies_in
from bot.exclusions.mechanism import ResolvedTest
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework

_SOURCES = ("*.cc", "*.cpp", "*.cxx", "*.cu", "*.hip")


def _is_named_after(name: str, path: str) -> bool:
    """True for `wrap`, `performance_wrap` and the path itself, given test/performance/wrap.cpp."""
    wanted, words = re.findall(r"[^\W_]+", name), re.findall(r"[^\W_]+", path.rpartition(".")[0])
    stem = re.findall(r"[^\W_]+", path.rpartition("/")[2].partition(".")[0])
    return name == path or (len(wanted) >= len(stem) > 0 and words[-len(wanted) :] == wanted)


def _by_name(workspace: Workspace, name: str) -> list[str]:
    last = re.findall(r"[^\W_]+", name)[-1:]
    return [path for path in workspace.select(*_SOURCES) if last and last[0] in path and _is_named_after(name, path)]


def main_files(workspace: Workspace, subject: ResolvedTest) -> list[str]:
    """The file whose `main` is the test and nothing else, if there is exactly one."""
    if subject.is_pattern or subject.files() != subject.files(Framework.CTEST):
        return []
    built = ctest.sources_of(workspace, subject.name) if subject.definitions else []
    paths = built or workspace.learned(_by_name, subject.name)
    paths = workspace.search(("main",), paths)  # one download for them all
    mains = [path for path in paths if any(body.kind is Kind.MAIN for body in bodies_in(workspace, path))]
    # Tests that give one program different arguments would all be stopped by a skip in its `main`.
    is_shared = bool(built and mains) and bool({*ctest.running(workspace, mains[0])} - {subject.name})
    return mains if len(mains) == 1 and not is_shared else []
