"""CTest's own `DISABLED` property, for a project with no list or keyword of its own."""

import re
from collections.abc import Iterable
from functools import partial

from bot.exclusions import scope
from bot.exclusions.cmake import registrations, script
from bot.exclusions.cmake.guards import conjunction, guards
from bot.exclusions.cmake.script import Command, commands_of
from bot.exclusions.matching import glob_matches, shape
from bot.exclusions.mechanism import Ask, Cannot, Definition, Entry, Mechanism, Offer, Standing, Subject, cannot_split
from bot.exclusions.model import Why
from bot.exclusions.repository import Repository
from bot.exclusions.scope import Scope
from bot.wording import Message

_ID = "cmake-disabled-property"
_MOST_GUARDS = 4
_GENERATED = re.compile(r"(?i)#.*(auto-?generated|do not edit)")


def _names(command: Command) -> range:
    """Where the tests' names stand, in a command that sets their properties."""
    values = command.values
    if command.name == "set_tests_properties" and "PROPERTIES" in values:
        return range(values.index("PROPERTIES"))
    if command.name == "set_property" and values[:1] == ["TEST"] and "PROPERTY" in values:
        return range(1, values.index("PROPERTY"))
    return range(0)


def _property(command: Command, name: str) -> str | None:
    values = command.values
    return values[values.index(name) + 1] if _names(command) and name in values[:-1] else None


def _last_word(repo: Repository, registration: Command, name: str) -> Command:
    """The command that ours must follow: a later `DISABLED ${SOMETIMES}` would switch the test on again."""
    later = [
        one
        for one in commands_of(repo, registration.source.path)
        if one.start > registration.start
        and one.function is registration.function
        and (_property(one, "DISABLED") or "ON").upper() not in script.TRUE
        and any(one.values[at] == name or "${" in one.values[at] for at in _names(one))
    ]
    return later[-1] if later else registration


def _dependents(repo: Repository, path: str, name: str) -> list[str]:
    commands = (one for one in commands_of(repo, path) if name in (_property(one, "DEPENDS") or "").split(";"))
    return [one.values[at] for one in commands for at in _names(one)]


def _with_property(repo: Repository, places: list[Command], name: str, guard: str, note: str) -> dict[str, str]:
    source, splices = places[0].source, []
    if not (word := script.word(name)):
        raise Cannot(Why.UNSUPPORTED, Message("exclusions/lists", "cannot_spell", {"test": name, "file": source.path}))
    for command in places:
        looped, last = registrations.name_of(command) != name, _last_word(repo, command, name)
        shared = script.shared_blocks(command, last)
        depth = next((at for at, one in enumerate(shared) if looped and not one.is_branch), len(shared))
        start, end = last.extent(depth)
        # A wrapper may leave the test out, and naming a test that does not exist stops CMake.
        exists = command.name == "add_test" and not looped and shared == command.blocks
        condition = guard if exists else conjunction(guard, f"TEST {word}")
        lines = [f"# {note}"] * bool(note) + [f"set_tests_properties({word} PROPERTIES DISABLED TRUE)"]
        splices.append(source.lines_after(end, script.guarded(source, start, condition, lines)))
    return {source.path: source.spliced(*dict.fromkeys(splices))}


class DisabledProperty(Mechanism):
    def files(self, repo: Repository, subject: Subject | None) -> Iterable[str]:
        named = subject and not subject.is_pattern
        found = repo.search(["DISABLED"], repo.learned(script.cmake_files))
        return repo.search([subject.name], found) if subject and named else found

    def definitions(self, repo: Repository, name: str) -> Iterable[Definition]:
        return [Definition(name, one.source.path) for one in registrations.registrations(repo, name)]

    def known(self, repo: Repository, pattern: str) -> Iterable[str]:
        files = repo.search([max(pattern.split("*"), key=len)], repo.learned(script.cmake_files))
        names = (registrations.name_of(one) for source in repo.sources(files) for one in commands_of(repo, source.path))
        return {name for name in names if name and "${" not in name and glob_matches(pattern, name)}

    def containers(self, repo: Repository, definition: Definition) -> Iterable[str]:
        is_case = not script.is_cmake(definition.file) and shape(definition.name) in ("case", "word")
        return registrations.running(repo, definition.file) if is_case else []

    def entries(self, repo: Repository, path: str) -> Iterable[Entry]:
        for command in commands_of(repo, path):
            for at in _names(command) if (_property(command, "DISABLED") or "").upper() in script.TRUE else ():
                if "${" not in command.words[at] and (platforms := self._where(repo, command, command.values[at])):
                    line = command.source.line(command.start)
                    yield Entry(
                        command.values[at],
                        platforms,
                        _ID,
                        path,
                        line,
                        command.note,
                        what="DISABLED",
                        handle=(command, at),
                    )

    def _where(self, repo: Repository, command: Command, name: str) -> Scope:
        """The conditions that the test's registration shares do not narrow it."""
        path = command.source.path
        shared = {
            block for one in commands_of(repo, path) if registrations.name_of(one) == name for block in one.blocks
        }
        return guards(repo, path).of([block for block in command.blocks if block not in shared])

    def offers(self, repo: Repository, ask: Ask) -> Iterable[Offer]:
        name = ask.subject.name
        if not any(script.is_cmake(one.file) for one in ask.subject.definitions) or ask.subject.is_pattern:
            return
        found = [one for one in registrations.registrations(repo, name) if registrations.keeps_name(repo, one)]
        for path in dict.fromkeys(one.source.path for one in found if not _GENERATED.search(one.source.text[:1000])):
            guard, platforms = guards(repo, path).for_platform(ask.platforms[0])
            if guard or scope.covers(ask.platforms, platforms):
                apply = partial(
                    _with_property, repo, [one for one in found if one.source.path == path], name, guard, str(ask.note)
                )
                facts = {"test": name, "guard": guard, "dependents": _dependents(repo, path, name)}
                how = Message("exclusions/cmake", "property_set", facts)
                yield Offer(_ID, path, platforms, apply, how, standing=Standing.FALLBACK)

    def lift(self, repo: Repository, entry: Entry, ask: Ask) -> Offer:
        assert isinstance(entry.handle, tuple)
        command, at = entry.handle
        source, path, names = command.source, entry.file, _names(command)
        for_platform = guards(repo, path).for_platform
        narrowest = [one for guard, platforms in map(for_platform, ask.platforms) if guard for one in platforms]
        kept = scope.without(entry.platforms, [*ask.platforms, *narrowest])
        again = dict(map(for_platform, kept))
        sayable = len(again) <= _MOST_GUARDS and all(scope.covers(kept, one) for one in again.values())
        sets_more = len(command.values) > names.stop + 3
        if (sets_more and len(names) > 1) or not sayable:
            raise cannot_split(entry, ask)
        if sets_more:
            keyword = command.values.index("DISABLED")
            text = source.spliced((command.spans[keyword - 1][1], command.spans[keyword + 1][1], ""))
        else:
            text = source.spliced(*command.brackets.remove(at) if len(names) > 1 else [command.removal()])
        if kept:
            after = repo.after({path: text})
            places = [one for one in registrations.registrations(after, entry.test) if one.source.path == path]
            if not places:
                raise cannot_split(entry, ask)
            guard = " OR ".join(f"({one})" if " AND " in one else one for one in again)
            text = _with_property(after, places, entry.test, guard, str(entry.note))[path]
        how = Message("exclusions/cmake", "property_removed", {"test": entry.test})
        return Offer(_ID, path, scope.without(entry.platforms, kept), lambda: {path: text}, how)

    def conventions(self, repo: Repository) -> Iterable[dict[str, object]]:
        files = repo.search(["GFX", "MI2", "MI3"], repo.learned(script.cmake_files))
        known = {
            name: platforms
            for path in files
            if "test" in path
            for name, platforms in guards(repo, path).known().items()
        }
        return [{"guard": name, "platforms": list(map(str, platforms))} for name, platforms in known.items()]


MECHANISM = DisabledProperty()
