"""Keywords that leave a backend or a system out of one call: `SKIP_BACKENDS hip`, `NO_WINDOWS` or `DISABLED`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.terms import platforms_of_value
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery.cmake_project import cmake_files, commands_of
from bot.exclusions.discovery.cmake_reading.folder import Keyword
from bot.exclusions.discovery.cmake_reading.names import fillings
from bot.exclusions.formats.cmake import wrappers
from bot.exclusions.formats.cmake.guards import guards
from bot.exclusions.formats.cmake.wrappers import Call
from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, PlanRefused, Preference, ResolvedTest, messages
from bot.exclusions.model import RefusalKind
from bot.exclusions.syntax.brackets import comment_above, named_note, without_comment_above
from bot.exclusions.syntax.cmake import Command
from bot.exclusions.syntax.text import Splice
from bot.exclusions.workspace import Workspace
from bot.platforms import Platform
from bot.testnames import Framework

_ID = "cmake-keyword"
_VALUE = re.compile(r"[\w.+-]+")

_message = messages("cmake")


class Mark(NamedTuple):
    keyword: str
    value: str  # empty for a flag
    where: Truth

    def __str__(self) -> str:
        return f"{self.keyword} {self.value}".strip()


@dataclass(frozen=True, kw_only=True)
class Marked(Entry):
    call: Call
    mark: Mark
    index: int  # of the flag or the value among the call's arguments


def _flag(call: Call, keyword: str) -> Mark | None:
    where = wrappers.flag_meaning(keyword) if call.keywords[keyword] is Keyword.FLAG else None
    return Mark(keyword, "", where) if where and call.obeys(keyword) else None


def _takes_platforms(call: Call, keyword: str) -> bool:
    return call.keywords[keyword] is not Keyword.FLAG and wrappers.takes_platforms(keyword) and call.obeys(keyword)


def _marks(call: Call) -> Iterator[tuple[int, Mark]]:
    words = call.command.values
    for keyword in filter(words.__contains__, call.keywords):
        if flag := _flag(call, keyword):
            yield words.index(keyword), flag
        elif _takes_platforms(call, keyword):
            for at in call.values_of(keyword):
                values = filter(_VALUE.fullmatch, words[at].split(";"))
                yield from ((at, Mark(keyword, value, wrappers.value_meaning(value))) for value in values)


def _values_in_use(workspace: Workspace, keyword: str) -> list[str]:
    """The words that follow the keyword in any of the project's calls."""
    sources = workspace.sources(workspace.search([keyword], workspace.learned(cmake_files)))
    runs = re.compile(rf"\b{keyword}((?:[\s\";]+(?![A-Z]+_|[A-Z]{{5}})[\w.+-]+)+)")
    return [value for source in sources for run in runs.findall(source.text) for value in _VALUE.findall(run)]


def _spellings(workspace: Workspace, call: Call, keyword: str, goal: Goal) -> list[str]:
    """The values that the keyword is known to take, the surest first."""
    used = workspace.learned(_values_in_use, keyword)
    name = goal.subject.name
    in_name = [*call.variants.get(name, ()), *(text for own in call.variants for text in fillings(own, name) or ())]
    compared = [value for use in call.uses(keyword) for value in use.values]
    chips = {own.vendor for value in used for own in platforms_of_value(value) if own.gpu != own.vendor}
    alike = [gpu for own in goal.platforms if own.vendor in chips for gpu in own.architectures if gpu == own.gpu]
    return list(dict.fromkeys(filter(_VALUE.fullmatch, [*used, *in_name, *compared, *alike])))


def _offers(workspace: Workspace, call: Call, goal: Goal) -> Iterator[Mark]:
    for keyword, kind in call.keywords.items():
        if flag := _flag(call, keyword):
            yield flag
        elif _takes_platforms(call, keyword) and not (kind is Keyword.ONE_VALUE and call.values_of(keyword)):
            for value in _spellings(workspace, call, keyword, goal):
                yield Mark(keyword, value, wrappers.value_meaning(value))


def _with(call: Call, mark: Mark, note: str) -> dict[str, str]:
    command, source = call.command, call.command.source
    if mark.value and mark.keyword in command.values:
        end = command.spans[call.values_of(mark.keyword).stop - 1][1]
        splices = [(end, end, f" {mark.value}")]
    else:
        splices = command.brackets.add(str(mark))
    return {source.path: source.spliced(*comment_above(source, command.start, str(mark), note), *splices)}


def _without(entry: Marked) -> list[Splice]:
    command, mark, at = entry.call.command, entry.mark, entry.index
    if others := [value for value in command.values[at].split(";") if mark.value and value != mark.value]:
        return [(*command.spans[at], '"' + ";".join(others) + '"')]
    if not mark.value or len(entry.call.values_of(mark.keyword)) > 1:
        return command.brackets.remove(at)
    spans = (*command.spans[: at - 1], (command.spans[at - 1][0], command.spans[at][1]), *command.spans[at + 1 :])
    return replace(command.brackets, spans=spans).remove(at - 1)


class Backends(Mechanism[Marked]):
    ids = (_ID,)

    def __init__(self, is_read_elsewhere: re.Pattern[str]) -> None:
        self._is_read_elsewhere = is_read_elsewhere

    def _is_ours(self, mark: Mark) -> bool:
        """False for a flag of one GPU or system that comes with a default and an opposite, as `GFX908_DISABLED` may."""
        is_narrow = any(own.os or own.gpu != own.vendor for own in mark.where.possible)
        # HIP_DISABLED and the like choose a backend, and do not name a GPU.
        is_other = is_narrow or mark.keyword.endswith("_DISABLED")
        return bool(mark.value) or not (is_other and self._is_read_elsewhere.fullmatch(mark.keyword))

    def _may_have_marks(self, command: Command) -> bool:
        flags = (Mark(word, "", where) for word in command.words if (where := wrappers.flag_meaning(word)))
        return not command.function and (
            any(map(wrappers.takes_platforms, command.words)) or any(map(self._is_ours, flags))
        )

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return subject.files(Framework.CTEST)
        return workspace.search(wrappers.LITERALS, workspace.learned(cmake_files))

    def read(self, workspace: Workspace, path: str) -> Iterator[Marked]:
        builtin = ("set", "list", "if", "elseif", "option", "set_tests_properties", "set_property")
        own = (command for command in commands_of(workspace, path) if command.name not in builtin)
        for call in wrappers.calls_in(workspace, path) if any(map(self._may_have_marks, own)) else ():
            command = call.command
            for at, mark in (pair for pair in _marks(call) if self._is_ours(pair[1])):
                note = named_note(command.source, command.start, str(mark))
                for test in call.left_out(mark.where, mark.value):
                    yield Marked(
                        test=test,
                        where=mark.where,
                        mechanism=_ID,
                        file=path,
                        line=command.source.line(command.spans[at][0]),
                        note=note if str(note) else command.note,
                        what=str(mark),
                        call=call,
                        mark=mark,
                        index=at,
                    )

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        name = goal.subject.name
        for path in () if goal.subject.is_pattern else self.files(workspace, goal.subject):
            starts = {
                found.body_span[0] for found in goal.subject.definitions if found.file == path and found.body_span
            }
            calls = [
                own
                for own in wrappers.calls_in(workspace, path, name)
                if any(fillings(t, name) is not None for t in own.variants)
            ]
            # The test would stay in the configurations that take another call.
            for call in calls if len(starts) == len(calls) == 1 else ():
                for mark in filter(self._is_ours, _offers(workspace, call, goal)):
                    where = own_words.named(mark.where, workspace.own_words)
                    is_asked = any(map(where.certain.covers, goal.platforms)) and (
                        where != ALWAYS or where <= goal.platforms
                    )
                    if is_asked and call.left_out(mark.where, mark.value) == [name]:
                        how = _message("keyword_added", keyword=str(mark), test=name)
                        apply = partial(_with, call, mark, str(goal.note))
                        yield Candidate(_ID, path, where, apply, how, preference=_preference(workspace, path, goal))

    def remove(self, workspace: Workspace, entry: Marked, goal: Goal) -> Candidate:
        command, mark = entry.call.command, entry.mark
        if others := [test for test in entry.call.left_out(mark.where, mark.value) if test != entry.test]:
            words = _message("keyword_is_shared", entry=entry, others=others)
            raise PlanRefused(RefusalKind.ONLY_WIDER, words)
        text = command.source.spliced(
            *without_comment_above(command.source, command.start, str(mark)), *_without(entry)
        )
        how = _message("keyword_removed", keyword=str(mark), on="", test=entry.test)
        return Candidate(_ID, entry.file, entry.where, lambda: {entry.file: text}, how)


def _preference(workspace: Workspace, path: str, goal: Goal) -> Preference:
    """A keyword may take a whole vendor. Where a guard can name the one GPU that was asked for, the narrower wins."""
    asked = goal.platforms[0]
    guard = guards(workspace, path).for_platform(asked)
    is_narrower = asked.gpu != asked.vendor and not guard.where.possible.covers(Platform(asked.vendor))
    return Preference.FALLBACK if is_narrower else Preference.CUSTOM
