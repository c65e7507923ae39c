"""CTest's own `DISABLED` property, for a project with no list or keyword of its own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.exclusions.conditions.expression import And, Or
from bot.exclusions.conditions.terms import TRUE
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery import ctest
from bot.exclusions.discovery.cmake_project import cmake_files, commands_of
from bot.exclusions.formats.cmake.guards import combined, guards
from bot.exclusions.formats.cmake.several import Several
from bot.exclusions.formats.cmake.unregistered import Registrations, Unregistered
from bot.exclusions.mechanism import (
    Candidate,
    Entry,
    Goal,
    Mechanism,
    PlanRefused,
    Preference,
    ResolvedTest,
    cannot_split,
)
from bot.exclusions.model import RefusalKind
from bot.exclusions.syntax import cmake as script
from bot.exclusions.syntax.cmake import Command
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework
from bot.wording import Message

_ID = "cmake-disabled-property"
_MAX_GUARDS = 4
_GENERATED = re.compile(r"(?i)#.*(auto-?generated|do not edit)")


def names_in(command: Command) -> range:
    """Return the indices of the test names in a command that sets test properties. Empty for other commands."""
    values = command.values
    if command.name == "set_tests_properties" and "PROPERTIES" in values:
        return range(values.index("PROPERTIES"))
    if command.name == "set_property" and values[:1] == ["TEST"] and "PROPERTY" in values:
        return range(1, values.index("PROPERTY"))
    return range(0)


def _property(command: Command, name: str) -> str | None:
    values = command.values
    return values[values.index(name) + 1] if names_in(command) and name in values[:-1] else None


def _resets(workspace: Workspace, path: str, name: str) -> list[Command]:
    """Return the commands that ours must follow. A later `DISABLED ${SOMETIMES}` would enable the test again."""
    return [
        command
        for command in commands_of(workspace, path)
        if (_property(command, "DISABLED") or "ON").upper() not in TRUE
        and any(command.values[at] == name or "${" in command.values[at] for at in names_in(command))
    ]


def _dependents(workspace: Workspace, path: str, name: str) -> list[str]:
    commands = (
        command for command in commands_of(workspace, path) if name in (_property(command, "DEPENDS") or "").split(";")
    )
    return [command.values[at] for command in commands for at in names_in(command)]


def after_registration(
    places: list[Command], resets: list[Command], name: str, template: str, guard: str, note: str
) -> dict[str, str]:
    """Writes a statement about a test below each call that registers it, and below any that would undo it."""
    source, splices = places[0].source, []
    if not (word := script.word(name)):
        raise PlanRefused(
            RefusalKind.UNSUPPORTED, Message("exclusions/lists", "cannot_spell", {"test": name, "file": source.path})
        )
    for command in places:
        peers = (own for own in resets if own.source.path == source.path and own.function is command.function)
        last = max([command, *peers], key=lambda own: own.start)
        shared = script.shared_blocks(command, last)
        looped = ctest.name_of(command) != name
        depth = next((at for at, block in enumerate(shared) if looped and not block.is_branch), len(shared))
        start, end = last.extent(depth)
        # A wrapper may leave the test out, and naming a test that does not exist stops CMake.
        exists = command.name == "add_test" and not looped and shared == command.blocks
        condition = guard if exists else combined(And, guard, f"TEST {word}")
        statement = template.format(word)
        lines = [f"# {note}", statement] if note else [statement]
        splices.append(source.lines_after(end, script.guarded(source, start, condition, lines)))
    return {source.path: source.spliced(*dict.fromkeys(splices))}


def _with_property(workspace: Workspace, places: list[Command], name: str, guard: str, note: str) -> dict[str, str]:
    resets = _resets(workspace, places[0].source.path, name)
    return after_registration(places, resets, name, "set_tests_properties({} PROPERTIES DISABLED TRUE)", guard, note)


@dataclass(frozen=True, kw_only=True)
class Property(Entry):
    command: Command
    index: int  # of the test's name among the command's arguments


def _where(workspace: Workspace, command: Command, name: str) -> Truth:
    """Return where the command disables the test, ignoring conditions that also guard its registration."""
    path = command.source.path
    sites = [other for other in commands_of(workspace, path) if ctest.name_of(other) == name]
    if not sites and any(len(block.children) > 1 for block in command.blocks):
        sites = ctest.registrations(workspace, name)
    shared = {block for site in sites for block in site.blocks}
    return guards(workspace, path).inside([block for block in command.blocks if block not in shared])


class DisabledProperty(Mechanism[Property]):
    ids = (_ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        found = workspace.search(["DISABLED"], workspace.learned(cmake_files))
        return workspace.search([subject.name], found) if subject and not subject.is_pattern else found

    def read(self, workspace: Workspace, path: str) -> Iterator[Property]:
        for command in commands_of(workspace, path):
            for at in names_in(command) if (_property(command, "DISABLED") or "").upper() in TRUE else ():
                if "${" not in command.words[at] and (where := _where(workspace, command, command.values[at])):
                    yield Property(
                        test=command.values[at],
                        where=where,
                        mechanism=_ID,
                        file=path,
                        line=command.source.line(command.start),
                        note=command.note,
                        what="DISABLED",
                        command=command,
                        index=at,
                    )

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        name = goal.subject.name
        if goal.subject.is_pattern or not goal.subject.files(Framework.CTEST):
            return
        places: dict[str, list[Command]] = {}
        for command in ctest.registrations(workspace, name):
            if not _GENERATED.search(command.source.text[:1000]):
                places.setdefault(command.source.path, []).append(command)
        for path, commands in places.items():
            guard, where = guards(workspace, path).for_platform(goal.platforms[0])
            if guard or where <= goal.platforms:
                apply = partial(_with_property, workspace, commands, name, guard, str(goal.note))
                facts: dict[str, object] = {
                    "test": name,
                    "guard": guard,
                    "dependents": _dependents(workspace, path, name),
                }
                facts["tests_what_is_built"] = bool(re.search("TARGETS|ARCHITECTURES", guard))
                how = Message("exclusions/cmake", "property_set", facts)
                yield Candidate(_ID, path, where, apply, how, preference=Preference.FALLBACK)

    def remove(self, workspace: Workspace, entry: Property, goal: Goal) -> Candidate:
        command, path = entry.command, entry.file
        source, names = command.source, names_in(command)
        for_platform = guards(workspace, path).for_platform
        narrowest = Truth.union(guard.where for guard in map(for_platform, goal.platforms) if guard.text)
        kept = entry.where - goal.platforms - narrowest
        again = dict(map(for_platform, kept.possible))
        can_be_kept = len(again) <= _MAX_GUARDS and all(where <= kept for where in again.values())
        sets_more = len(command.values) > names.stop + 3
        if (sets_more and len(names) > 1) or not can_be_kept:
            raise cannot_split(entry, goal)
        if sets_more:
            keyword = command.values.index("DISABLED")
            text = source.spliced((command.spans[keyword - 1][1], command.spans[keyword + 1][1], ""))
        else:
            text = source.spliced(*command.brackets.remove(entry.index) if len(names) > 1 else [command.removal()])
        if kept:
            after = workspace.after({path: text})
            places = [place for place in ctest.registrations(after, entry.test) if place.source.path == path]
            if not places:
                raise cannot_split(entry, goal)
            text = _with_property(after, places, entry.test, combined(Or, *again), str(entry.note))[path]
        how = Message("exclusions/cmake", "property_removed", {"test": entry.test})
        return Candidate(_ID, path, entry.where - kept, lambda: {path: text}, how)

    def conventions(self, workspace: Workspace) -> Iterable[dict[str, object]]:
        files = [
            path for path in workspace.search(["GFX", "MI2", "MI3"], workspace.learned(cmake_files)) if "test" in path
        ]
        known = {name: platforms for path in files for name, platforms in guards(workspace, path).known().items()}
        return [{"guard": name, "platforms": list(map(str, platforms))} for name, platforms in known.items()]


MECHANISM = Several({Property: DisabledProperty(), Unregistered: Registrations()})
