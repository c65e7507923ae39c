"""Makes one list of the commands in a file that leave tests out with the same option on the same platforms."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery import finders
from bot.exclusions.formats.runner_options.options import GTEST, KINDS, Command, Kind, Name, commands_in, is_anchored
from bot.exclusions.formats.runner_options.scripts import scripts_in
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import Item, NameList, Slot
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference, ResolvedTest
from bot.exclusions.model import Test
from bot.exclusions.syntax.brackets import comment_above, named_note, without_comment_above
from bot.exclusions.syntax.text import SourceText, Splice
from bot.exclusions.workspace import Workspace, is_vendored
from bot.platforms import PlatformSet
from bot.testnames import Framework

_FILES = ("*.sh", "*.bash", "*.yml", "*.yaml")
_CI_YAML = re.compile(r"^\.github/workflows/|gitlab-ci|azure-?pipelines|(^|/)\.(buildkite|circleci|gitlab|azure|ci)/")
_LITERALS = ("ctest", "CTEST", "pytest", "PYTEST", "py.test", "--deselect", "--filter-out", "--gtest_filter")
# `--ignore=build` and `-k "not distributed"` choose a kind of run, and disable no test.
_NAMES_A_TEST = {Matching.BELOW: r"(^|/)test_[^/]*$|_test\.py$", Matching.SUBSTRING: r"^test|[A-Z_\[]"}
_DISCOVERS = ("gtest_discover_tests", "gtest_add_tests", "catch_discover_tests")


def _search(workspace: Workspace) -> list[str]:
    paths = [path for path in workspace.select(*_FILES) if path.endswith("sh") or _CI_YAML.search(path)]
    return workspace.search(_LITERALS, [path for path in paths if not is_vendored(path)])


def _commands(workspace: Workspace, source: SourceText) -> list[Command]:
    scripts = scripts_in(workspace, source)
    likely = (own for own in scripts if any(word in source.text[own.start : own.end] for word in _LITERALS))
    return [command for script in likely for command in commands_in(script)]


def _where(command: Command) -> Truth:
    return command.script.reach & command.script.guard(command.start)


def _holds(path: str, file: str) -> bool:
    """True if a path that pytest is given, from a folder that is not known, may hold the file."""
    parts = [part for part in path.partition("::")[0].split("/") if part not in ("", ".", "..")]
    return not parts or fnmatchcase(f"/{file}/", f"*/{'/'.join(parts)}/*")


def _runs(workspace: Workspace, kind: Kind, command: Command, subject: ResolvedTest) -> bool:
    """False if the command's runner, paths or own choice of tests show that it would not run this test."""
    frameworks = {found.id.framework for found in subject.definitions} or {subject.test.framework}
    if kind.framework is Framework.CTEST and frameworks & {Framework.GTEST, Framework.CATCH2}:
        is_registered = workspace.search(_DISCOVERS, workspace.select("CMakeLists.txt", "*.cmake"))
        frameworks |= {Framework.CTEST} if is_registered or subject.test.container == subject.name else set()
    if not frameworks & {kind.framework, Framework.UNKNOWN}:
        return False
    selected = command.selected(kind)
    if selected and not any(kind.matching.matches(pattern, name) for pattern in selected for name in subject.names):
        return False
    files = subject.files() or [file for file in [subject.name.partition("::")[0]] if file.endswith(".py")]
    paths = command.paths if kind.framework is Framework.PYTEST and files else []
    # A computed word beside written paths is more often an option, as `"$@"` is.
    written = [path.text for path in paths if not path.is_computed]
    return not written or any(_holds(path, file) for path in written for file in files)


def _is_run_elsewhere(workspace: Workspace, kind: Kind, name: str, command: Command, where: Truth) -> bool:
    """True if another command picks just this name on the same platforms, so the option only shares tests out."""
    word = max(re.findall(r"[\w-]+", name), key=len, default=name)
    for path in workspace.search([word], workspace.learned(_search)):
        for other in workspace.interpreted(_commands, path) or []:
            if (path, other.start) == (command.script.source.path, command.start) or not other.is_for(kind):
                continue
            picked = [part for own in other.selected(kind) for part in own.strip("^$()").split("|")]
            picked += [own.text for own in other.paths] if not kind.separator else []
            is_picked = any(f"/{own.strip('^$/')}".endswith(f"/{name.strip('^$/')}") for own in picked)
            if is_picked and where <= _where(other).possible:
                return True
    return False


@dataclass(frozen=True)
class _Group:
    workspace: Workspace
    source: SourceText
    kind: Kind
    where: Truth
    commands: list[Command]

    def _anchor(self, command: Command) -> int:
        """A comment goes above the command, or above the key of a scalar whose lines YAML joins."""
        node = command.script.node
        return command.start if command.script.is_literal or not node else (node.key or node).start

    def _without(self, command: Command, name: Name) -> str:
        return self.source.spliced(*without_comment_above(self.source, self._anchor(command), name.text), name.removal)

    def items(self) -> Iterator[Item]:
        for command in self.commands:
            for name in command.names(self.kind):
                is_test = re.search(_NAMES_A_TEST.get(self.kind.matching, ""), name.text)
                if is_test and not _is_run_elsewhere(self.workspace, self.kind, name.text, command, self.where):
                    note = named_note(self.source, self._anchor(command), name.text)
                    yield Item(name.text, self.where, name.offset, note, partial(self._without, command, name))

    def runs(self, subject: ResolvedTest) -> bool:
        return any(_runs(self.workspace, self.kind, command, subject) for command in self.commands)

    def _add(self, commands: list[Command], entry: str, note: str) -> str | None:
        splices: list[Splice] = []
        for command in commands:
            added = command.addition(self.kind, entry)
            if not added or not command.script.survives(self.source.spliced(*added), entry):
                return None
            splices += [*comment_above(self.source, self._anchor(command), entry, note), *added]
        return self.source.spliced(*splices)

    def slots(self, _: PlatformSet, name: str) -> list[Slot]:
        subject = ResolvedTest(Test(name), partial(self.workspace.learned, finders.find_case, name))
        running = (
            own for own in self.commands if len(self.commands) > 1 and _runs(self.workspace, self.kind, own, subject)
        )
        return [Slot(self.where, partial(self._add, list(running) or self.commands))]


def _anchored(entry: str) -> str:
    """CTest looks for a regex anywhere in a name, and the names that it would catch are known only to the build."""
    return entry if entry.startswith("^") else f"^{entry}$"


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    grouped: dict[tuple[Kind, Truth, bool, bool], list[Command]] = defaultdict(list)
    for command in workspace.interpreted(_commands, source.path) or []:
        # A googletest filter in a shell script is one of its filter strings.
        for kind in (kind for kind in KINDS if command.is_for(kind) and (kind is not GTEST or command.script.node)):
            has_names = any(command.names(kind))
            if has_names or (kind.program and kind.separator and not command.options(kind, kind.flags)):
                grouped[kind, _where(command), has_names, is_anchored(kind, command)].append(command)
    found = []
    for (kind, where, has_names, is_whole), commands in grouped.items():
        group = _Group(workspace, source, kind, where, commands)
        items = list(group.items())
        if has_names and not items:
            continue
        is_for_a_gpu = all(platform.gpu or platform.features for platform in where.possible)
        names = NameList(
            source,
            kind.flags[0],
            kind.mechanism,
            Matching.WHOLE_REGEX if is_whole else kind.matching,
            Truth.on(where.possible),
            items,
            group.slots,
            # The option of a job that is not about a GPU leaves the test running in all other jobs.
            Preference.FALLBACK
            if items and (is_for_a_gpu or kind.matching is Matching.NODE)
            else Preference.LAST_RESORT,
            home="",
            respell=_anchored if kind.framework is Framework.CTEST and not is_whole else str,
            runs=group.runs,
            jobs=frozenset(command.script.job for command in commands) - {""},
        )
        found.append(names)
    return found


MECHANISM = ListMechanism(tuple(kind.mechanism for kind in KINDS), "shell", ("*.sh", "*.bash"), _search, _read)
