"""What one CMakeLists.txt may register, given what the folders above it define."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import NamedTuple

from bot.exclusions.discovery.cmake_project import cmake_files, commands_of, is_cmake
from bot.exclusions.discovery.cmake_reading.builtins import absolute, relative
from bot.exclusions.discovery.cmake_reading.machine import MAX_CALL_DEPTH, Machine, Statement, Variables, statements
from bot.exclusions.discovery.cmake_reading.values import HOLE, UNKNOWN, expansions, items
from bot.exclusions.syntax.cmake import Command
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace, folder_of, shared_folder

LIST_FILE = "CMakeLists.txt"
SOURCE, BUILD = "/source", "/build"  # stand for the roots of the two trees
_DEFINITION = re.compile(r"(?im)^[ \t]*(?:function|macro)\s*\(\s*(\w+)")
_BUILDS_PROGRAM = re.compile(r"(?:\w+_)?add_executable|target_sources|add_custom_target")
_MAY_REGISTER = re.compile(r"(?!set_|get_|gtest_|enable_).*(?:test|example|sample|bench|check_run|executable)")


class Keyword(Enum):
    """The kinds of keyword, in the order in which `cmake_parse_arguments` takes them."""

    FLAG = auto()
    ONE_VALUE = auto()
    MANY_VALUES = auto()


def _site(calls: tuple[Command, ...]) -> Command:
    """The innermost call outside any function. What follows it is in the test's own directory scope."""
    return next(call for call in reversed(calls) if not call.function)


class Registration(NamedTuple):
    name: str  # it may have holes
    calls: tuple[Command, ...]  # from the folder's own command down to `add_test`
    arguments: tuple[str, ...]  # the test's command line
    list_file: str

    @property
    def site(self) -> Command:
        return _site(self.calls)


class Setting(NamedTuple):
    """A property that is given to a test."""

    test: str
    key: str
    value: str
    calls: tuple[Command, ...]
    appends: bool

    @property
    def site(self) -> Command:
        return _site(self.calls)


class _State(NamedTuple):
    variables: Variables
    functions: dict[str, Statement]


@dataclass
class Folder:
    tests: list[Registration] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    programs: dict[str, list[str]] = field(default_factory=dict)  # the source files of each target
    keywords: dict[Command, dict[str, Keyword]] = field(default_factory=dict)  # that each call's functions parse
    below: dict[str, _State] = field(default_factory=dict)  # at each `add_subdirectory`, and under "" at the end

    def names_from(self, site: Command) -> set[str]:
        """All that one call registers."""
        return {test.name for test in self.tests if test.site is site}


def _as_tree(workspace: Workspace, source: SourceText) -> list[Statement]:
    return statements(commands_of(workspace, source.path))


def _statements(workspace: Workspace, path: str) -> list[Statement]:
    return (workspace.interpreted(_as_tree, path) or []) if path else []


def defining_files(workspace: Workspace) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for source in workspace.sources(workspace.learned(cmake_files)):
        for name in _DEFINITION.findall(source.text):
            found.setdefault(name.lower(), []).append(source.path)
    return found


def _modules(workspace: Workspace) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in workspace.learned(cmake_files):
        found.setdefault(path.rpartition("/")[2], []).append(path)
    return found


def _files_below(workspace: Workspace, folder: str) -> list[str]:
    return [f"{SOURCE}/{path}" for path in workspace.tree.paths() if path.startswith(folder)]


def _in_tree(path: str) -> str:
    return path.removeprefix(SOURCE + "/")


class _Reader(Machine):
    def __init__(self, workspace: Workspace, path: str, state: _State) -> None:
        super().__init__(*state)
        self.workspace, self.path, self.found = workspace, path, Folder()
        self.here = f"{SOURCE}/{folder_of(path)}".rstrip("/")
        folders = {"SOURCE": self.here, "LIST": self.here, "BINARY": BUILD + self.here.removeprefix(SOURCE)}
        self.variables.update({f"CMAKE_CURRENT_{kind}_DIR": (own,) for kind, own in folders.items()})
        for kind in ("SOURCE", "BINARY"):
            self.variables.setdefault(f"CMAKE_{kind}_DIR", (folders[kind],))
        self.handlers = {
            "add_test": self._add_test,
            "add_subdirectory": self._add_subdirectory,
            "include": self._include,
            "project": self._project,
            "file": self._file,
            "set_tests_properties": self._set_properties,
            "set_property": self._set_properties,
        }

    @property
    def results(self) -> int:
        return len(self.found.tests) + len(self.found.settings)

    def _nearest(self, paths: list[str]) -> str:
        return max(paths, key=lambda path: len(shared_folder([path, self.path])), default="")

    def call_unknown(self, command: Command) -> None:
        if _BUILDS_PROGRAM.fullmatch(command.name):
            for arguments in expansions(command.words, self.variables):
                self._add_program(arguments)
        elif _MAY_REGISTER.match(command.name):
            # Functions are global, so another folder may have defined it.
            path = self._nearest(self.workspace.learned(defining_files).get(command.name, []))
            own = (one for one in _statements(self.workspace, path) if one.command.name in ("function", "macro"))
            self.functions = {"".join(one.command.values[:1]).lower(): one for one in own} | self.functions
            if command.name in self.functions:
                self.call(command)
            elif "test" in command.name and command.values[:1] == ["NAME"] and "COMMAND" in command.values:
                self.each(command, self._add_test)  # another project's wrapper with the signature of `add_test`

    def _add_test(self, command: Command, arguments: list[str]) -> None:
        name, *rest = (arguments[1:] if arguments[:1] == ["NAME"] else arguments) or [""]
        if name:
            self.found.tests.append(Registration(name, (*self.calls, command), tuple(rest), self.path))

    def _add_program(self, arguments: list[str]) -> None:
        sources = self.found.programs.setdefault("".join(arguments[:1]), [])
        sources += self.workspace.learned(_existing, ";".join(arguments[1:]), self.here)

    def _set_properties(self, command: Command, arguments: list[str]) -> None:
        keyword = "PROPERTY" if command.name == "set_property" else "PROPERTIES"
        if keyword not in arguments[:-1] or (keyword == "PROPERTY" and arguments[0] != "TEST"):
            return
        names, rest = arguments[: arguments.index(keyword)], arguments[arguments.index(keyword) + 1 :]
        pairs = [(rest[0], ";".join(rest[1:]))] if keyword == "PROPERTY" else zip(rest[::2], rest[1::2], strict=False)
        self.found.settings += [
            Setting(name, key, value, (*self.calls, command), "APPEND" in names)
            for key, value in pairs
            if key in ("LABELS", "DISABLED")
            for name in names
            if name not in ("TEST", "APPEND")
        ]

    def _add_subdirectory(self, _: Command, arguments: list[str]) -> None:
        path = _in_tree(absolute(f"{''.join(arguments[:1])}/{LIST_FILE}", self.here))
        self.found.below.setdefault(path, _State(dict(self.variables), dict(self.functions)))

    def _include(self, command: Command, arguments: list[str]) -> None:
        name = "".join(arguments[:1])
        path = _in_tree(absolute(name, self.here))
        if not self.workspace.has(path):
            module = name.rpartition("/")[2].removesuffix(".cmake") + ".cmake"
            path = self._nearest(self.workspace.learned(_modules).get(module, []))
        if is_cmake(path) and len(self.calls) < MAX_CALL_DEPTH and command not in self.calls:
            before = self.variables["CMAKE_CURRENT_LIST_DIR"]
            self.variables["CMAKE_CURRENT_LIST_DIR"] = (f"{SOURCE}/{folder_of(path)}".rstrip("/"),)
            self.calls.append(command)
            self.run(_statements(self.workspace, path))
            self.calls.pop()
            self.variables["CMAKE_CURRENT_LIST_DIR"] = before

    def _project(self, _: Command, arguments: list[str]) -> None:
        name = "".join(arguments[:1])
        self.assign("PROJECT_NAME", (name,))
        self.assign("CMAKE_PROJECT_NAME", self.variables.get("CMAKE_PROJECT_NAME", (name,)))
        for kind in ("SOURCE", "BINARY"):
            for prefix in ("PROJECT", name):
                self.assign(f"{prefix}_{kind}_DIR", self.variables[f"CMAKE_CURRENT_{kind}_DIR"])

    def _glob(self, glob: str, *, recursive: bool) -> list[str]:
        glob = absolute(glob, self.here)
        if HOLE in glob or not glob.startswith(SOURCE + "/"):
            return [HOLE]
        parts, found = glob.split("/"), dict[str, None]()
        for path in self.workspace.learned(_files_below, folder_of(_in_tree(re.split(r"[*?\[]", glob)[0]))):
            own = path.split("/")
            # A plain glob also finds folders. A recursive one looks for the file's name at any depth.
            compared = [*own[: len(parts) - 1], own[-1]] if recursive else own[: len(parts)]
            if len(own) >= len(parts) and all(map(fnmatchcase, compared, parts)):
                found[path if recursive else "/".join(compared)] = None
        return sorted(found)

    def _file(self, _: Command, arguments: list[str]) -> None:
        match arguments:
            case ["GLOB" | "GLOB_RECURSE" as how, result, *rest]:
                base = rest.pop(rest.index("RELATIVE") + 1) if "RELATIVE" in rest[:-1] else ""
                globs = (glob for glob in rest if not re.fullmatch(r"[A-Z_]+|true|false", glob))
                paths = [path for glob in globs for path in self._glob(glob, recursive=how != "GLOB")]
                self.assign(result, (";".join(relative(path, base) if base else path for path in paths),))
            case ["RELATIVE_PATH", result, folder, path]:
                self.assign(result, (relative(path, folder),))
            case ["TO_CMAKE_PATH" | "TO_NATIVE_PATH" | "REAL_PATH", path, result, *_]:
                self.assign(result, (path,))
            case ["READ" | "STRINGS", _, result, *_]:
                self.assign(result, UNKNOWN)

    def note_keywords(self, command: Command) -> None:
        for arguments in expansions(command.words, self.variables)[:1]:
            kinds = arguments[3:6] if arguments[:1] == ["PARSE_ARGV"] else arguments[1:4]
            for call in self.calls:
                own = self.found.keywords.setdefault(call, {})
                own.update({word: kind for kind, words in zip(Keyword, kinds, strict=False) for word in items(words)})


def _existing(workspace: Workspace, listed: str, folder: str) -> list[str]:
    return list(filter(workspace.has, (_in_tree(absolute(item, folder)) for item in items(listed))))


def _above(workspace: Workspace, path: str) -> list[str]:
    parts = folder_of(path).split("/")[:-1]
    paths = ("/".join([*parts[:depth], LIST_FILE]) for depth in range(len(parts) - 1, -1, -1))
    return list(filter(workspace.has, paths))


def _read(workspace: Workspace, path: str, edits: tuple[tuple[str, str], ...], ignored: frozenset[int]) -> Folder:
    parents = [workspace.learned(_read, parent, (), frozenset()).below for parent in _above(workspace, path)]
    start = next((below[path] for below in parents if path in below), parents[0][""] if parents else _State({}, {}))
    edited = workspace.after(dict(edits))
    reader = _Reader(edited, path, start)
    reader.ignored = {command for command in commands_of(edited, path) if command.start in ignored}
    try:
        reader.run(_statements(edited, path))
    except RecursionError:
        del reader.scopes[2:]  # what was found so far stays true
    reader.found.below[""] = _State(reader.variables, reader.functions)
    return reader.found


def list_file_of(workspace: Workspace, path: str) -> str:
    """The CMakeLists.txt itself, or the nearest one, which is likely to include this module."""
    beside = folder_of(path) + LIST_FILE
    return beside if workspace.has(beside) else next(iter(_above(workspace, path)), path)


def read_folder(workspace: Workspace, list_file: str, ignored: Iterable[Command] = ()) -> Folder:
    """Follows a CMakeLists.txt as it is now, but for the `ignored` calls. The folders above it are read unedited."""
    edits = tuple(sorted((path, text) for path, text in workspace.edited.items() if is_cmake(path)))
    return workspace.learned(_read, list_file, edits, frozenset(command.start for command in ignored))


def other_calls(workspace: Workspace, list_file: str, name: str) -> list[Command]:
    """If a call spells out this test, the other calls of the same function. Ignoring them saves time."""
    calls = [own for own in commands_of(workspace, list_file) if "test" in own.name and not own.function]
    naming = {call.name for call in calls if name in call.values[:2]}
    return [call for call in calls if call.name in naming and name not in call.values]
