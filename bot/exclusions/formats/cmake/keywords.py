"""Keywords of a function that registers tests: `GFX908_DISABLED`, or the lack of `GFX94X_ENABLED`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery.cmake_project import cmake_files, commands_of, functions
from bot.exclusions.discovery.ctest import name_of
from bot.exclusions.formats.cmake.backends import Backends, Marked
from bot.exclusions.formats.cmake.several import Several
from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, ResolvedTest
from bot.exclusions.syntax.brackets import comment_above, without_comment_above
from bot.exclusions.syntax.cmake import Command
from bot.exclusions.syntax.text import Note, Splice
from bot.exclusions.workspace import Workspace
from bot.platforms import PlatformSet, exact
from bot.testnames import Framework
from bot.wording import Message

_ID = "cmake-keyword"
_KEYWORD = re.compile(r"\b(?:(\w+)_(?:DISABLED|ENABLED)|(?:SKIP|DISABLE|DISABLED)_(?:ON_)?(\w+))\b")


@dataclass(frozen=True)
class _Switch:
    platforms: PlatformSet
    off: str
    on: str  # empty when the function has no such keyword
    on_by_default: bool


def _switches(workspace: Workspace, path: str, function: str) -> list[_Switch]:
    body = workspace.learned(functions, path).get(function, [])
    declared = [command for command in body if command.name in ("set", "cmake_parse_arguments")]
    words = dict.fromkeys(word for command in declared for value in command.values[1:] for word in value.split(";"))
    if not any(command.name == "cmake_parse_arguments" for command in body):
        return []
    found = []
    for word in words:
        if (keyword := _KEYWORD.fullmatch(word)) and not word.endswith("ENABLED"):
            stem = keyword[1] or keyword[2]
            # HIP_DISABLED and the like choose a backend, and do not name a GPU.
            platforms = PlatformSet(
                platform for platform in exact(stem) if platform.os or platform.gpu != platform.vendor
            )
            default = re.compile(rf"(?i){stem}\w*_DEFAULT")
            off = any(
                command.name == "set"
                and command.values[1:] in (["FALSE"], ["OFF"])
                and default.fullmatch(command.values[0])
                for command in body
            )
            if platforms:
                enabling = f"{stem}_ENABLED" if f"{stem}_ENABLED" in words else ""
                found.append(_Switch(platforms, word, enabling, not off))
    return found


def _calls(workspace: Workspace, path: str) -> Iterable[tuple[Command, list[_Switch]]]:
    for command in commands_of(workspace, path):
        if name_of(command) and "${" not in name_of(command) and command.name != "add_test":
            yield command, workspace.learned(_switches, path, command.name)


def _after_keywords(command: Command) -> int:
    """Return the index of the last argument before the first keyword that takes values, such as COMMAND."""
    first = 2 if command.values[0] == "NAME" else 1
    flags = (at for at in range(first, len(command.values)) if not _KEYWORD.fullmatch(command.values[at]))
    return next(flags, len(command.values)) - 1


def _disabling(command: Command, switch: _Switch, note: str) -> list[Splice]:
    comment = comment_above(command.source, command.start, switch.off, note)
    if switch.on in command.values:  # swapped in place, so that enabling can undo it exactly
        return [*comment, (*command.spans[command.values.index(switch.on)], switch.off)]
    end = command.spans[_after_keywords(command)][1]
    return [*comment, (end, end, f" {switch.off}")]


def _enabling(command: Command, switch: _Switch) -> list[Splice]:
    comment = without_comment_above(command.source, command.start, switch.off)
    if switch.off not in command.values:
        end = command.spans[_after_keywords(command)][1]
        return [(end, end, f" {switch.on}")]
    at = command.values.index(switch.off)
    spelt = switch.on and not switch.on_by_default
    return [*comment, (*command.spans[at], switch.on)] if spelt else [*comment, *command.brackets.remove(at)]


def _is_disabled(command: Command, switch: _Switch) -> bool:
    return switch.off in command.values or not (switch.on_by_default or switch.on in command.values)


def _applied(calls: list[Command], switch: _Switch, note: str) -> dict[str, str]:
    source = calls[0].source
    return {source.path: source.spliced(*(splice for call in calls for splice in _disabling(call, switch, note)))}


@dataclass(frozen=True, kw_only=True)
class Keyword(Entry):
    command: Command
    switch: _Switch


class Keywords(Mechanism[Keyword]):
    ids = (_ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return subject.files(Framework.CTEST)
        return workspace.search(["_DISABLED", "_ENABLED", "SKIP_", "DISABLE_"], workspace.learned(cmake_files))

    def read(self, workspace: Workspace, path: str) -> Iterator[Keyword]:
        for command, switches in _calls(workspace, path):
            source = command.source
            for switch in filter(partial(_is_disabled, command), switches):
                comments = [span for span in source.comments_above(command.start) if switch.off in source.words([span])]
                yield Keyword(
                    test=name_of(command),
                    where=Truth.on(switch.platforms),
                    mechanism=_ID,
                    file=path,
                    line=source.line(command.start),
                    note=Note.read(source.words(comments).removeprefix(f"{switch.off}:")),
                    what=switch.off if switch.off in command.values else f"no {switch.on}",
                    is_intended=switch.off not in command.values,
                    command=command,
                    switch=switch,
                )

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        for path in self.files(workspace, goal.subject):
            calls = {call: own for call, own in _calls(workspace, path) if name_of(call) == goal.subject.name}
            for switch in filter(partial(_suits, goal.platforms), next(iter(calls.values()), [])):
                running = [call for call, own in calls.items() if switch in own and not _is_disabled(call, switch)]
                apply = partial(_applied, running, switch, str(goal.note))
                how = Message("exclusions/cmake", "keyword_added", {"keyword": switch.off, "test": goal.subject.name})
                yield Candidate(_ID, path, Truth.on(switch.platforms), apply, how, family=_ID)

    def remove(self, workspace: Workspace, entry: Keyword, goal: Goal) -> Candidate:
        command, switch = entry.command, entry.switch
        text = command.source.spliced(*_enabling(command, switch))
        keyword = switch.off if switch.off in command.values else ""
        how = Message("exclusions/cmake", "keyword_removed", {"keyword": keyword, "on": switch.on, "test": entry.test})
        return Candidate(_ID, entry.file, entry.where, lambda: {entry.file: text}, how)


def _suits(asked: PlatformSet, switch: _Switch) -> bool:
    """True if the keyword covers an asked platform, or is one of the GPUs in an asked family."""
    families = [platform for platform in asked if platform.gpu != platform.vendor]
    return any(map(switch.platforms.covers, asked)) or any(switch.platforms <= [family] for family in families)


MECHANISM = Several({Keyword: Keywords(), Marked: Backends(_KEYWORD)})
