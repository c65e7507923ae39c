"""The commands that fill a CMake variable, and edits to them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import takewhile
from typing import NamedTuple

from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery.cmake_project import commands_of
from bot.exclusions.formats.cmake.guards import Guards, guards
from bot.exclusions.lists.model import Item, Slot
from bot.exclusions.syntax import cmake as script
from bot.exclusions.syntax import placement, row_edits
from bot.exclusions.syntax.cmake import Block, Command
from bot.exclusions.syntax.listing import Listing
from bot.exclusions.syntax.rows import Below, Row, Rows
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace
from bot.platforms import PlatformSet

BOOLEANS = ("ON", "OFF", "TRUE", "FALSE", "YES", "NO", "0", "1")
_NOT_NAMES = ("PARENT_SCOPE", "-", *BOOLEANS)
_COMMENT = re.compile(r"(?m)^[ \t]*#(?!\[).*")
_UNDOES = re.compile(r"\b(?:REMOVE_\w+|FILTER|POP_\w+|REPLACE)\b|(?i:\b(?:unset|return)\s*\()")
# A new guard may depend on a variable that such a statement sets.
_DOES_MORE = re.compile(rf"{_UNDOES.pattern}|(?i:\b(?:set|option|include)\s*\()")


def _is_blank(text: str) -> bool:
    return not re.sub(r"#(?!\[).*|\s", "", text)


def filled_by(command: Command) -> str:
    """Return the variable that the command sets or appends to, or an empty string."""
    if command.name == "set":
        return "".join(command.values[:1])
    return (
        "".join(command.values[1:2]) if command.name in ("list", "string") and command.values[:1] == ["APPEND"] else ""
    )


def reads(command: Command, variable: str) -> bool:
    looks_up = any(
        word in ("IN_LIST", "FIND", "JOIN", "LISTS") and after == variable
        for word, after in zip(command.values, command.values[1:], strict=False)
    )
    return (
        (looks_up or f"${{{variable}}}" in command.text)
        and filled_by(command) != variable
        and command.name != "message"
    )


class _Place(NamedTuple):
    """A statement below or above which a new one may go."""

    start: int
    end: int
    is_above: bool = False


@dataclass
class Assignments:
    """The commands that fill a variable before one use of it. A filter built twice has two such groups."""

    source: SourceText
    guards: Guards
    variable: str
    function: str  # the function that appends to the variable; empty if there is none
    base: tuple[Block, ...]  # the blocks around both the filling and the use
    fills: list[Command]
    use: Command | None
    reach: Truth = ALWAYS

    def _where(self, blocks: tuple[Block, ...]) -> Truth:
        outer = self.reach & self.guards.inside(self.base).possible
        return outer & self.guards.inside(blocks[len(self.base) :])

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

    def _entries(self, command: Command, at: int) -> list[str]:
        """Return the entries in one argument. A googletest filter such as `-A.B:C.D` holds several."""
        value = command.values[at]
        is_filter = self.function or command.name == "string" or ":" in value.replace("::", "")
        entries = value.lstrip("-").split(":") if is_filter else [value]
        return [entry for entry in entries if entry]

    def _is_statement(self, command: Command) -> bool:
        """True for a command that adds one entry on a line of its own, so that the next entry gets another."""
        is_single = command.name != "set" and len(command.words) == self._first_name(command) + 1
        is_alone = self.source.starts_line(command.start) and self.source.rest_of_line(command.end).strip()[:1] in "#"
        return is_single and is_alone and bool(self._names(command)) and "\n" not in command.text

    @cached_property
    def _rows(self) -> dict[Command, tuple[Rows, int]]:
        """For each such command, the ones that follow each other around it, and its index among them."""
        source, runs = self.source, list[list[Command]]()
        for fill in filter(self._is_statement, self.fills):
            if not runs or not _is_blank(source.text[runs[-1][-1].end : fill.start]):
                runs.append([])
            runs[-1].append(fill)
        found: dict[Command, tuple[Rows, int]] = {}
        for run in runs:
            heading = [] if source.comments_above(run[0].start) else run[0].heading_lines
            rows = Rows(source, [Row(own.values[-1], own.start, own.end) for own in run], heading_lines=heading)
            found |= {own: (rows, at) for at, own in enumerate(run)}
        return found

    def _listing(self, command: Command) -> Listing:
        return Listing(command.brackets, self._first_name(command))

    def items(self) -> Iterator[Item]:
        for command in self.fills:
            listing, (rows, row) = self._listing(command), self._rows.get(command, (None, 0))
            for at in self._names(command):
                for text in self._entries(command, at):
                    note = listing.note(at, text)
                    yield Item(
                        text,
                        self._where(command.blocks),
                        command.spans[at][0],
                        note if str(note) else rows.note(row) if rows else command.note,
                        partial(self._without, command, at, text),
                    )

    def _without(self, command: Command, at: int, text: str) -> str:
        source, (start, end) = self.source, command.spans[at]
        patterns = [pattern for pattern in command.values[at].lstrip("-").split(":") if pattern]
        if len(patterns) > 1 and command.values[at] != text:
            name = re.escape(text)
            return source.spliced(
                (start, end, re.sub(rf':{name}(?=[:"]|$)|(?<![^"-]){name}:', "", command.words[at], count=1))
            )
        if len(command.words) > self._first_name(command) + 1 or (
            command.name == "set" and not command.blocks[len(self.base) :]
        ):
            return source.spliced(*self._listing(command).remove(at, text))
        if command in self._rows and len(self._rows[command][0].rows) > 1:
            return source.spliced(*row_edits.removed(*self._rows[command]))
        return source.spliced(command.removal())

    def _statement(self, entry: str) -> str | None:
        if self.function:
            return (text := script.quoted(entry)) and f"{self.function}({text})"
        if any(fill.name == "string" for fill in self.fills):
            return (text := script.quoted(":" + entry)) and f"string(APPEND {self.variable} {text})"
        quotes = any(fill.words[at].startswith('"') for fill in self.fills for at in self._names(fill))
        return (text := (script.quoted if quotes else script.word)(entry)) and f"list(APPEND {self.variable} {text})"

    def _extend(self, peers: list[Command], entry: str, note: str) -> str | None:
        """Adds the entry beside one of the commands, which all hold on the same platforms."""

        def has_note(command: Command) -> bool:
            rows, at = self._rows.get(command, (None, 0))
            return bool(note) and (
                note in (rows.shared(at), rows.trailing(at)) if rows else f"# {note}" in command.text
            )

        command = min(peers, key=lambda own: (not has_note(own), placement.draw(entry, own.values[-1])))
        if command in self._rows:
            statement, indent = self._statement(entry), self.source.indent(command.start)
            rows = self._rows[command][0]
            return statement and self.source.spliced(*row_edits.inserted(rows, entry, indent + statement, note))
        if command.name in ("set", "list") and (at := self._names(command)) and at[-1] == len(command.words) - 1:
            text = (script.quoted if command.words[-1].startswith('"') else script.word)(entry)
            return text and self.source.spliced(*self._listing(command).add(text, note, entry))
        return self._insert([_Place(command.start, command.end)], "", entry, note)

    def _insert(self, places: list[_Place], guard: str, entry: str, note: str) -> str | None:
        source = self.source

        def lot(place: _Place) -> bytes:
            return placement.draw(entry, "above" if place.is_above else source.rest_of_line(place.start))

        start, end, is_above = min(places if guard else places[:1], key=lot)
        if not (statement := self._statement(entry)) or source.rest_of_line(end).lstrip()[:1] not in ("", "#"):
            return None
        lines = script.guarded(source, start, guard, [f"# {note}", statement] if note else [statement])
        top = next(iter(source.comments_above(start)), (start,))[0]
        return source.spliced(source.lines_before(top, lines) if is_above else source.lines_after(end, lines))

    def _places_for_guard(self) -> Iterator[_Place]:
        """Yield the places around the last statements that only append to the variable, from the last one up."""
        source, extents = self.source, {fill.extent(len(self.base)): fill for fill in self.fills}
        top = None
        for (start, end), fill in reversed(extents.items()):
            if top and not _is_blank(source.text[end : top.start]):
                break
            rows, at = self._rows.get(fill, (None, 0))
            splits_group = rows and fill.start == start and rows.shared(at) and rows.below(at) is Below.ROW
            yield from () if splits_group else [_Place(start, end)]
            if _DOES_MORE.search(_COMMENT.sub("", source.text[start:end])) or (fill.start == start and fill.heading):
                return
            top = _Place(start, end, is_above=True)
        yield from [top] if top and source.starts_line(top.start) else ()

    def slots(self, asked: PlatformSet, _: str) -> Iterator[Slot]:
        resets = [fill for fill in self.fills if fill.name == "set" and f"${{{self.variable}}}" not in fill.text]
        alike: dict[tuple[Truth, str], list[Command]] = defaultdict(list)
        for command in reversed(self.fills):
            if self._names(command) and not any(reset.start > command.start for reset in resets):
                guard = " ".join(command.blocks[-1].opener.words) if command.blocks[len(self.base) :] else ""
                alike[self._where(command.blocks), guard].append(command)
        for (where, guard), commands in alike.items():
            undone = [
                found.start() for found in _UNDOES.finditer(self.source.text, commands[-1].end, commands[0].start)
            ]
            peers = [own for own in commands if not undone or own.end > undone[-1]]
            yield Slot(where, partial(self._extend, peers), guard)
        if not (beside := self.fills[-1] if self.fills else self.use):
            return
        places = [*self._places_for_guard()] or [_Place(*beside.extent(len(self.base)), is_above=not self.fills)]
        for platform in asked:
            guard, where = self.guards.for_platform(platform)
            add = partial(self._insert, places, guard)
            yield Slot(self._where(self.base) & where, add, guard)


def _reaches(fill: Command, use: Command) -> bool:
    """True if `use` can run after `fill`, which it cannot from another branch of the same `if`."""
    depth = len(script.shared_blocks(fill, use))
    rivals = depth < min(len(fill.blocks), len(use.blocks)) and fill.blocks[depth] in use.blocks[depth].earlier
    return use.start > fill.start and not rivals and (not fill.function or fill.function is use.function)


def assignments_of(
    workspace: Workspace, source: SourceText, variable: str, function: str, inside: set[str]
) -> Iterator[Assignments]:
    every = [
        command
        for command in commands_of(workspace, source.path)
        if not command.function or "".join(command.function.opener.values[:1]).lower() not in inside
    ]
    uses = [command for command in every if reads(command, variable)]
    groups: dict[tuple[tuple[Block, ...], Command | None], list[Command]] = defaultdict(list)
    for fill in every:
        if filled_by(fill) == variable or (function and fill.name == function.lower()):
            use = next((reader for reader in uses if _reaches(fill, reader)), None)
            callers = (
                command
                for command in every
                if any(
                    reader.function and command.name == "".join(reader.function.opener.values[:1]).lower()
                    for reader in uses
                )
            )
            use = use or next((command for command in callers if _reaches(fill, command)), None)
            base = (
                script.shared_blocks(fill, use)
                if use
                else tuple(takewhile(lambda block: not block.is_branch, fill.blocks))
            )
            groups[base, use].append(fill)
    for (base, use), fills in groups.items():
        yield Assignments(source, guards(workspace, source.path), variable, function, base, fills, use)
    if uses and not groups:
        yield Assignments(source, guards(workspace, source.path), variable, function, (), [], uses[0])
