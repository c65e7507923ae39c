"""CTest's own `DISABLED` property, for a project with no list or keyword of its own."""

import re
from collections.abc import Iterable
from functools import partial

from bot.exclusions import scope
from bot.exclusions.cmake import registrations, script
from bot.exclusions.cmake.guards import conjunction, guards
from bot.exclusions.cmake.script import Command, commands_of
from bot.exclusions.matching import glob_matches, shape
from bot.exclusions.mechanism import Ask, Cannot, Definition, Entry, Mechanism, Offer, Standing, Subject
from bot.exclusions.model import Why
from bot.exclusions.repository import Repository
from bot.exclusions.scope import Scope
from bot.wording import Message

_ID = "cmake-disabled-property"
_GENERATED = re.compile(r"(?i)#.*(auto-?generated|do not edit)")


def _setting(command: Command) -> tuple[range, int] | None:
    """Where the tests' names and the word DISABLED stand, in a command that sets it."""
    values = command.values
    start, keyword = {"set_tests_properties": (0, "PROPERTIES"), "set_property": (1, "PROPERTY")}.get(
        command.name, (0, "")
    )
    if not keyword or keyword not in values or "DISABLED" not in values[:-1] or (start and values[0] != "TEST"):
        return None
    at = values.index("DISABLED")
    return (
        (range(start, values.index(keyword)), at) if values[at + 1].upper() in ("TRUE", "ON", "1", "YES", "Y") else None
    )


def _with_property(repo: Repository, places: list[Command], name: str, guard: str, note: str) -> dict[str, str]:
    source, splices = places[0].source, []
    if not (word := script.word(name)):
        raise Cannot(Why.UNSUPPORTED, Message("exclusions/lists", "cannot_spell", {"test": name, "file": source.path}))
    for command in places:
        looped = registrations.name_of(command) != name
        depth = next((at for at, one in enumerate(command.blocks) if looped and not one.is_branch), len(command.blocks))
        start, end = command.extent(depth)
        # A wrapper may leave the test out, and naming a test that does not exist stops CMake.
        condition = guard if command.name == "add_test" and not looped else conjunction(guard, f"TEST {word}")
        lines = [f"# {note}"] * bool(note) + [f"set_tests_properties({word} PROPERTIES DISABLED TRUE)"]
        splices.append(source.lines_after(end, script.guarded(source, start, condition, lines)))
    return {source.path: source.spliced(*splices)}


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
            for at in setting[0] if (setting := _setting(command)) else ():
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
                how = Message("exclusions/cmake", "property_set", {"test": name, "guard": guard})
                yield Offer(_ID, path, platforms, apply, how, standing=Standing.FALLBACK)

    def lift(self, repo: Repository, entry: Entry, ask: Ask) -> Offer:
        assert isinstance(entry.handle, tuple)
        command, at = entry.handle
        names, keyword = _setting(command) or (range(0), 0)
        source, path, own = command.source, entry.file, guards(repo, entry.file)
        narrowest = [
            one
            for asked in ask.platforms
            for guard, platforms in [own.for_platform(asked)]
            if guard
            for one in platforms
        ]
        kept = scope.without(entry.platforms, [*ask.platforms, *narrowest])
        others = len(command.values) > names.stop + 3
        again = dict(own.for_platform(one) for one in kept)
        if (others and len(names) > 1) or len(again) > 4 or not all(scope.covers(kept, one) for one in again.values()):
            raise Cannot(
                Why.ONLY_WIDER,
                Message(
                    "exclusions/plan", "cannot_split", {"test": entry.test, "entry": entry, "asked": ask.platforms}
                ),
            )
        if others:
            text = source.spliced((command.spans[keyword - 1][1], command.spans[keyword + 1][1], ""))
        else:
            text = source.spliced(*command.brackets.remove(at) if len(names) > 1 else [command.removal()])
        if kept:
            after = repo.after({path: text})
            places = [one for one in registrations.registrations(after, entry.test) if one.source.path == path]
            if not places:
                raise Cannot(
                    Why.ONLY_WIDER,
                    Message(
                        "exclusions/plan", "cannot_split", {"test": entry.test, "entry": entry, "asked": ask.platforms}
                    ),
                )
            text = _with_property(
                after,
                places,
                entry.test,
                " OR ".join(f"({one})" if " AND " in one else one for one in again),
                str(entry.note),
            )[path]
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
