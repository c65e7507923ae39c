"""Finds the commands that register a CTest test."""

import re

from bot.exclusions.discovery.cmake_project import cmake_files, commands_of
from bot.exclusions.discovery.cmake_reading.folder import LIST_FILE, Folder, Registration, other_calls, read_folder
from bot.exclusions.discovery.cmake_reading.names import likely_folders, registered_as
from bot.exclusions.discovery.cmake_reading.values import HOLE
from bot.exclusions.discovery.definition import Definition, Finder
from bot.exclusions.syntax.cmake import Command
from bot.exclusions.workspace import Workspace, folder_of
from bot.testnames import Framework, TestId, glob_matches

_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip")
_TARGET = re.compile(r"[\w.+-]+")


def name_of(command: Command) -> str:
    """Return the name of the test that a command may register, as it is written."""
    if "test" not in command.name or command.name.startswith(("set_", "get_", "gtest_")) or not command.values:
        return ""
    return "".join(command.values[1:2]) if command.values[0] == "NAME" else command.values[0]


def _written_out(workspace: Workspace, name: str) -> list[Command]:
    """The calls that spell the name out. They serve where the call cannot be followed to `add_test`."""
    files = workspace.sources(workspace.search([name], workspace.learned(cmake_files)))
    return [
        command
        for source in files
        for command in commands_of(workspace, source.path)
        if name_of(command) == name and command.name.startswith("add_") and command.name.endswith("_test")
    ]


def registrations(workspace: Workspace, name: str) -> list[Command]:
    """The commands after which a test of this name may exist, in the directory scope that has it."""
    sites = [test.site for test in registered_as(workspace, name)]
    plain = [command for command in _written_out(workspace, name) if command.name == "add_test"]
    return list(dict.fromkeys([*sites, *(command for command in plain if not (sites and command.function))]))


def program_sources(workspace: Workspace, test: Registration, folder: Folder | None = None) -> list[str]:
    folder = folder or read_folder(workspace, test.list_file)
    programs = folder.programs
    words = (word for argument in test.arguments for word in _TARGET.findall(argument))
    named = next((programs[word] for word in words if programs.get(word)), [])
    # Where another project's function builds the program, the call's own arguments name its sources.
    given = (folder_of(test.list_file) + value for value in test.site.values)
    paths = named or [path for path in given if workspace.has(path)][: 1 if test.site.name == "add_test" else None]
    is_shared = paths and not named and len(folder.names_from(test.site)) > 1
    wanted = (path for path in paths if path.endswith(_SOURCES) and (not is_shared or _stem(path) in test.name))
    return list(dict.fromkeys(wanted))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def sources_of(workspace: Workspace, name: str) -> list[str]:
    """The C and C++ source files of the program that a CTest test runs."""
    found: list[str] = []
    for test in registered_as(workspace, name):
        folder = read_folder(workspace, test.list_file, other_calls(workspace, test.list_file, name))
        found += program_sources(workspace, test, folder)
    return list(dict.fromkeys(found))


def running(workspace: Workspace, source_file: str) -> list[str]:
    """Return the tests that run a program built from this file."""
    above = [path for path in workspace.learned(cmake_files) if source_file.startswith(folder_of(path))]
    naming = workspace.search([_stem(source_file), "GLOB"], [path for path in above if path.endswith(LIST_FILE)])
    tests = (test for path in naming for test in read_folder(workspace, path).tests if HOLE not in test.name)
    return list(dict.fromkeys(test.name for test in tests if source_file in program_sources(workspace, test)))


def _definition(name: str, command: Command) -> Definition:
    spans = (span for span, value in zip(command.spans, command.values, strict=True) if _stem(value) in name)
    path, name_span = command.source.path, next(spans, (command.start, command.end))
    return Definition(TestId(Framework.CTEST, path, (name,)), name, path, name_span, (command.start, command.end))


class CTestFinder(Finder):
    framework = Framework.CTEST

    def find(self, workspace: Workspace, name: str) -> list[Definition]:
        is_written = workspace.search([name], workspace.learned(cmake_files))
        return self.find_computed(workspace, name) if is_written else []

    def find_computed(self, workspace: Workspace, name: str) -> list[Definition]:
        commands = registrations(workspace, name) or _written_out(workspace, name)
        return [_definition(name, command) for command in commands]

    def matching(self, workspace: Workspace, pattern: str) -> list[Definition]:
        paths = workspace.search([max(pattern.split("*"), key=len)], workspace.learned(cmake_files))
        names = {
            name_of(command) for source in workspace.sources(paths) for command in commands_of(workspace, source.path)
        }
        folders = workspace.learned(likely_folders, pattern.replace("*", " "))
        names |= {test.name for path in folders for test in read_folder(workspace, path).tests if HOLE not in test.name}
        literal = sorted(name for name in names if name and "${" not in name and glob_matches(pattern, name))
        return [definition for name in literal for definition in self.find_computed(workspace, name)]

    def containers(self, workspace: Workspace, definition: Definition) -> list[str]:
        is_compiled = definition.id.framework in (Framework.GTEST, Framework.CATCH2)
        return running(workspace, definition.file) if is_compiled else []


FINDER = CTestFinder()
