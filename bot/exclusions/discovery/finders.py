"""Chooses the finders that may know a name. Each is imported only when it is needed, so that commands start fast."""

from collections.abc import Iterable, Sequence
from importlib import import_module

from bot.exclusions.discovery.definition import Definition, Finder
from bot.exclusions.workspace import Workspace, is_vendored
from bot.testnames import Framework, Shape, shape

_CASES = (Framework.GTEST, Framework.PYTEST, Framework.CATCH2)
_BUILD_SYSTEMS = (Framework.CTEST, Framework.BAZEL, Framework.LIT)
_CASES_BY_SHAPE = {
    Shape.CASE: (Framework.GTEST, Framework.PYTEST, Framework.CATCH2),
    Shape.FUNCTION: (Framework.PYTEST, Framework.CATCH2),
    Shape.WORD: (Framework.CATCH2, Framework.PYTEST),
    Shape.PATH: (Framework.PYTEST, Framework.CATCH2),
    Shape.FILE: (Framework.PYTEST,),
}


def _finder(framework: Framework) -> Finder:
    finder: Finder = import_module(f"bot.exclusions.discovery.{framework}").FINDER
    return finder


def _own(definitions: Iterable[Definition]) -> list[Definition]:
    """The definitions outside vendored folders, if there are any."""
    found = list(definitions)
    return [definition for definition in found if not is_vendored(definition.file)] or found


def find_case(workspace: Workspace, name: str) -> list[Definition]:
    """The test cases of this name in source files, from the first framework that has one."""
    found = (_own(_finder(framework).find(workspace, name)) for framework in _CASES_BY_SHAPE.get(shape(name), ()))
    return next(filter(None, found), [])


def find(workspace: Workspace, name: str, framework: Framework, extra: Sequence[Finder] = ()) -> list[Definition]:
    """The definitions of a test. `extra` holds the finders that formats bring for their own kinds of test."""
    if shape(name) is Shape.LABEL:
        return list(_finder(Framework.BAZEL).find(workspace, name))
    # CTest can print any name, because it also registers the cases of the other frameworks one by one.
    if framework not in (Framework.UNKNOWN, Framework.CTEST):
        finders = [*(finder for finder in extra if finder.framework is framework), _finder(framework)]
        ways = (*(finder.find for finder in finders), finders[-1].find_computed)
        return next(filter(None, (_own(way(workspace, name)) for way in ways)), [])
    # Build files are few and small, so they are searched before the sources, unless the name is plainly a case's.
    if shape(name) is Shape.CASE and (cases := find_case(workspace, name)):
        return cases
    finders = [*map(_finder, _BUILD_SYSTEMS), *extra]
    written = [found for finder in finders for found in finder.find(workspace, name)] or find_case(workspace, name)
    computing = (*finders, _finder(Framework.GTEST), _finder(Framework.CATCH2))
    return written or [found for finder in computing for found in finder.find_computed(workspace, name)]


def matching(workspace: Workspace, pattern: str, extra: Sequence[Finder] = ()) -> list[Definition]:
    frameworks = (Framework.BAZEL,) if shape(pattern) is Shape.LABEL else (*_BUILD_SYSTEMS, *_CASES)
    return [found for finder in (*map(_finder, frameworks), *extra) for found in finder.matching(workspace, pattern)]


def cases_in(workspace: Workspace, path: str) -> list[Definition]:
    return [case for framework in _CASES for case in _finder(framework).defined_in(workspace, path)]


def containers(workspace: Workspace, definition: Definition) -> list[str]:
    """The Bazel targets and CTest tests that run a case."""
    if definition.id.framework in (Framework.BAZEL, Framework.CTEST):
        return []
    return [name for system in _BUILD_SYSTEMS for name in _finder(system).containers(workspace, definition)]
