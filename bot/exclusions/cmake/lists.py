"""Skip lists in CMake variables, and googletest filters that a helper function builds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from bot.exclusions import scope, steering
from bot.exclusions.cmake import script
from bot.exclusions.cmake.guards import Guards, guards
from bot.exclusions.cmake.script import Block, Command, commands_of
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import SKIP_LITERALS, Item, NameList, Slot, is_list, matching_of, says_skip
from bot.exclusions.matching import Matching
from bot.exclusions.repository import Repository, folder_of
from bot.exclusions.scope import Scope
from bot.exclusions.source import Source
from bot.exclusions.table import CMAKE_FILES
from bot.platforms import ALL

_FILTER_FLAG = re.compile(r"(?i)g?test_filter")
_FILLED = re.compile(r"(?i)(?:\bset\s*\(|APPEND\s|IN_LIST\s|FIND\s|function\s*\()\s*(\w+)")
_COPY_AT = {("string", "REPLACE"): 3, ("string", "JOIN"): 2, ("list", "JOIN"): 3}  # where the result's name stands
_BOOLEANS = ("ON", "OFF", "TRUE", "FALSE", "YES", "NO", "0", "1")
_NOT_NAMES = ("PARENT_SCOPE", "-", *_BOOLEANS)


def _search(repo: Repository) -> list[str]:
    found = repo.sources(repo.search([*SKIP_LITERALS, "filter", "FILTER"], repo.learned(script.cmake_files)))
    likely = [
        one.path for one in found if _FILTER_FLAG.search(one.text) or any(map(_holds_tests, _FILLED.findall(one.text)))
    ]
    helpers = {name for path in likely for name in _own_helpers(repo, path)}
    return sorted({*likely, *(repo.search(helpers, repo.learned(script.cmake_files)) if helpers else ())})


def _holds_tests(name: str) -> bool:
    return says_skip(name) and bool(re.search("(?i)tests|test_?(list|names)|cases|filter", name))


def _target(command: Command) -> str:
    """The variable that a command fills."""
    if command.name == "set":
        return "".join(command.values[:1])
    return (
        "".join(command.values[1:2]) if command.name in ("list", "string") and command.values[:1] == ["APPEND"] else ""
    )


def _is_switch(command: Command) -> bool:
    """Whether it makes its variable one that is on or off, as DISABLE_SLOW_TESTS is."""
    value = [word.upper() for word in command.values[1:] if word != "PARENT_SCOPE"]
    plain = bool(value) and value[0] in _BOOLEANS and value[1:2] in ([], ["CACHE"])
    return command.name in ("option", "cmake_dependent_option") or (
        command.name == "set" and (plain or "BOOL" in value)
    )


def _reads(command: Command, variable: str) -> bool:
    looks_up = any(
        word in ("IN_LIST", "FIND", "JOIN", "LISTS") and after == variable
        for word, after in zip(command.values, command.values[1:], strict=False)
    )
    return (
        (looks_up or f"${{{variable}}}" in command.text) and _target(command) != variable and command.name != "message"
    )


def _is_only_shown(every: list[Command], variable: str) -> bool:
    """Whether the list ends up in a message and nowhere else, perhaps by way of a prettier copy."""
    copies = {
        one.values[at]: one
        for one in every
        if len(one.values) > 3 and (at := _COPY_AT.get((one.name, one.values[0]))) and _reads(one, variable)
    }
    names = [variable, *copies]
    shown = any(one.name == "message" and f"${{{name}}}" in one.text for one in every for name in names)
    exported = any(_target(one) in names and {"PARENT_SCOPE", "CACHE"} & {*one.values} for one in every)
    used = any(_reads(one, name) for one in every if one not in copies.values() for name in names)
    return shown and not used and not exported


def _own_helpers(repo: Repository, path: str) -> dict[str, str]:
    """The functions here that add their argument to a negative filter, each with the variable that it grows."""
    found, every = {}, commands_of(repo, path)
    for head in (one for one in every if one.name in ("function", "macro") and 1 <= len(one.values) <= 2):
        body = [one for one in every if one.function and one.function.opener is head]
        text = "\n".join(one.text for one in body)
        kept = [
            _target(one)
            for one in body
            if head.name == "macro" or "PARENT_SCOPE" in one.values or "CACHE" in one.values
        ]
        grown = next((name for name in kept if name and (f"${{{name}}}" in text or f"APPEND {name}" in text)), "")
        if not grown or len(body) > 15:
            continue
        whole = head.source.text
        minus = re.search(r'"-[":$]', text) or f"-${{{grown}}}" in whole or says_skip(f"{head.values[0]} {grown}")
        filters = ":" in text or "filter" in f"{head.values[0]} {grown}".lower() or _FILTER_FLAG.search(whole)
        if is_list(
            repo, path, head.values[0], by_name=bool(minus and filters and re.search("(?i)gtest|filter", whole))
        ):
            found[head.values[0]] = grown
    return found


@dataclass
class _Stretch:
    """The commands that fill a variable before one use of it. A filter that is built twice has two."""

    source: Source
    guards: Guards
    variable: str
    helper: str
    base: tuple[Block, ...]  # the blocks around both the filling and the use
    fills: list[Command]
    use: Command | None
    reach: Scope = (ALL,)

    def _where(self, blocks: tuple[Block, ...]) -> Scope:
        outer = scope.both(map(scope.unconditional, self.guards.of(self.base)), self.reach)
        return scope.both(outer, self.guards.of(blocks[len(self.base) :]))

    def _first_name(self, command: Command) -> int:
        return {"set": 1, "list": 2, "string": 2}.get(command.name, 0)

    def _names(self, command: Command) -> list[int]:
        indices = takewhile(
            lambda at: command.words[at] != "CACHE", range(self._first_name(command), len(command.words))
        )
        return [
            at
            for at in indices
            if command.values[at] not in _NOT_NAMES and command.values[at] and "${" not in command.words[at]
        ]

    def items(self) -> Iterator[Item]:
        for command in self.fills:
            for at in self._names(command):
                for text in filter(
                    None,
                    command.values[at].lstrip("-").split(":")
                    if self.helper or command.name == "string" or ":" in command.values[at].replace("::", "")
                    else [command.values[at]],
                ):
                    note = command.brackets.note(at, text)
                    yield Item(
                        text,
                        self._where(command.blocks),
                        command.spans[at][0],
                        note if str(note) else command.note,
                        partial(self._without, command, at, text),
                    )

    def _without(self, command: Command, at: int, text: str) -> str:
        source, (start, end) = self.source, command.spans[at]
        if len([one for one in command.values[at].lstrip("-").split(":") if one]) > 1 and command.values[at] != text:
            name = re.escape(text)
            return source.spliced(
                (start, end, re.sub(rf':{name}(?=[:"]|$)|(?<![^"-]){name}:', "", command.words[at], count=1))
            )
        if len(command.words) > self._first_name(command) + 1 or (
            command.name == "set" and not command.blocks[len(self.base) :]
        ):
            return source.spliced(*command.brackets.remove(at, text))
        return source.spliced(command.removal())

    def _statement(self, entry: str) -> str | None:
        if self.helper:
            return (text := script.quoted(entry)) and f"{self.helper}({text})"
        if any(one.name == "string" for one in self.fills):
            return (text := script.quoted(":" + entry)) and f"string(APPEND {self.variable} {text})"
        quotes = any(one.words[at].startswith('"') for one in self.fills for at in self._names(one))
        return (text := (script.quoted if quotes else script.word)(entry)) and f"list(APPEND {self.variable} {text})"

    def _extend(self, command: Command, entry: str, note: str) -> str | None:
        if command.name in ("set", "list") and (at := self._names(command)) and at[-1] == len(command.words) - 1:
            text = (script.quoted if command.words[-1].startswith('"') else script.word)(entry)
            return text and self.source.spliced(*command.brackets.add(text, note, entry))
        return self._insert((command.start, command.end), "", entry, note, after=True)

    def _insert(self, beside: tuple[int, int], guard: str, entry: str, note: str, *, after: bool) -> str | None:
        source = self.source
        if not (statement := self._statement(entry)) or source.rest_of_line(beside[1]).lstrip()[:1] not in ("", "#"):
            return None
        block = next((one.blocks for one in self.fills if one.end == beside[1]), None)
        notes = [words for one in self.fills if one.blocks == block and (words := str(one.note))]
        said = after and not guard and notes[-1:] == [note]
        lines = script.guarded(source, beside[0], guard, [f"# {note}"] * bool(note and not said) + [statement])
        top = next(iter(source.comments_above(beside[0])), beside)[0]
        return source.spliced(source.lines_after(beside[1], lines) if after else source.lines_before(top, lines))

    def slots(self, asked: Scope, _: str) -> Iterator[Slot]:
        resets = [one for one in self.fills if one.name == "set" and f"${{{self.variable}}}" not in one.text]
        for command in reversed(self.fills):
            if self._names(command) and not any(reset.start > command.start for reset in resets):
                guard = " ".join(command.blocks[-1].opener.words) if command.blocks[len(self.base) :] else ""
                yield Slot(self._where(command.blocks), partial(self._extend, command), guard)
        if not (beside := self.fills[-1] if self.fills else self.use):
            return
        for one in asked:
            guard, platforms = self.guards.for_platform(one)
            add = partial(self._insert, beside.extent(len(self.base)), guard, after=bool(self.fills))
            yield Slot(scope.both(self._where(self.base), platforms), add, guard)


def _reaches(fill: Command, use: Command) -> bool:
    """Whether the use can come after it, and not only in another branch."""
    depth = len(script.shared_blocks(fill, use))
    rivals = depth < min(len(fill.blocks), len(use.blocks)) and fill.blocks[depth] in use.blocks[depth].earlier
    return use.start > fill.start and not rivals and (not fill.function or fill.function is use.function)


def _stretches(repo: Repository, source: Source, variable: str, helper: str, inside: set[str]) -> Iterator[_Stretch]:
    every = [
        one
        for one in commands_of(repo, source.path)
        if not one.function or "".join(one.function.opener.values[:1]).lower() not in inside
    ]
    uses = [one for one in every if _reads(one, variable)]
    groups: dict[tuple[tuple[Block, ...], Command | None], list[Command]] = defaultdict(list)
    for fill in every:
        if _target(fill) == variable or (helper and fill.name == helper.lower()):
            use = next((one for one in uses if _reaches(fill, one)), None)
            callers = (
                one
                for one in every
                if any(u.function and one.name == u.function.opener.values[0].lower() for u in uses)
            )
            use = use or next((one for one in callers if _reaches(fill, one)), None)
            base = (
                script.shared_blocks(fill, use)
                if use
                else tuple(takewhile(lambda block: not block.is_branch, fill.blocks))
            )
            groups[base, use].append(fill)
    for (base, use), fills in groups.items():
        yield _Stretch(source, guards(repo, source.path), variable, helper, base, fills, use)
    if uses and not groups:
        yield _Stretch(source, guards(repo, source.path), variable, helper, (), [], uses[0])


def _read(repo: Repository, source: Source) -> list[NameList]:
    path, every = source.path, commands_of(repo, source.path)
    helpers = (
        {
            grown: name
            for file in reversed(repo.learned(script.in_view, path))
            for name, grown in _own_helpers(repo, file).items()
        }
        if every
        else {}
    )
    names = dict.fromkeys(
        name for name in _FILLED.findall(source.text) if is_list(repo, path, name, by_name=_holds_tests(name))
    )
    switches = {one.values[0] for one in every if one.values and _is_switch(one)}
    switches -= {_target(one) for one in every if one.name in ("list", "string")}
    lists = [name for name in names if name not in switches and not _is_only_shown(every, name)]
    found = []
    for variable in dict.fromkeys([*lists, *helpers]):
        helper = helpers.get(variable, "")
        stretches = list(_stretches(repo, source, variable, helper, {name.lower() for name in helpers.values()}))
        ruled = [rule for rule in steering.describing(repo.rules, path) if rule.platforms and not rule.guard]
        reach = steering.platforms_of(ruled[0]) if ruled else (ALL,)
        stretches = [replace(one, reach=reach) for one in stretches]
        joined = any(one.use and ('":"' in one.use.text or _FILTER_FLAG.search(one.use.text)) for one in stretches)
        globs = bool(helper) or joined or "FILTER" in variable.upper()
        matching = matching_of(repo, path, helper or variable, Matching.GLOB if globs else Matching.EXACT)
        # Of two arms that build the filter, the one that already tells GPUs apart is the one that GPU jobs take.
        read = [(stretch, list(stretch.items())) for stretch in stretches]
        read.sort(
            key=lambda pair: (
                -sum(any(one.gpu for one in item.platforms) for item in pair[1]),
                not pair[0].use,
                -len(pair[1]),
            )
        )
        items = [item for _, own in read for item in own]
        if read and (items or read[0][0].use):
            mechanism, home = (
                "cmake-gtest-filter" if globs else "cmake-skip-list",
                None if path.endswith(".cmake") else folder_of(path),
            )
            found.append(
                NameList(source, helper or variable, mechanism, matching, reach, items, read[0][0].slots, home=home)
            )
    return found


MECHANISM = ListMechanism("cmake", CMAKE_FILES, _search, _read)
