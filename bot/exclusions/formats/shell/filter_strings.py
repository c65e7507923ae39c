"""googletest filters in shell strings: `FILTER[gfx942]="$SHARED:A.B:"\\` and `--gtest_filter=-A.B:C.D`.

Words are scanned here, because tree-sitter ends a word at a backslash and line break, where bash does not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import Item, NameList, Slot, is_list, key_truth, reach_of, says_skip
from bot.exclusions.matching import Matching
from bot.exclusions.syntax import placement
from bot.exclusions.syntax.brackets import comment_above, named_note, without_comment_above
from bot.exclusions.syntax.text import SourceText, Unreadable
from bot.exclusions.workspace import Workspace
from bot.platforms import PlatformSet, mentioned_in
from bot.testnames import glob_matches

_FILES = ("*.exclude", "*.sh")
_VALUE = r'((?:"[^"]*"|\\\r?\n|[^\s"\'\\;()`])*)'
_ASSIGNMENT = re.compile(rf"(?m)^[ \t\ufeff]*(?:export +)?(\w+(?:\[\w+\])?)\+?={_VALUE}")
_FLAG = re.compile(rf"(?m)^(?![ \t]*#).*?(--gtest_filter)={_VALUE}")
_PART = re.compile(r"\$\{(\w+(?:\[\w+\])?)\}|\$(\w+)|(-)|([\w*?/.]+)|\$\{[^}]*\}|\$\(.*\)|`[^`]*`|\$.")
_JOINT = re.compile(r'"\\\r?\n"')


def _search(workspace: Workspace) -> list[str]:
    return [
        *workspace.select("*.exclude"),
        *workspace.search(["gtest_filter", "GTEST_FILTER"], workspace.select("*.sh")),
    ]


@dataclass(frozen=True)
class _String:
    source: SourceText
    name: str
    statement: int
    parts: list[re.Match[str]]

    @property
    def uses(self) -> list[str]:
        return [name for part in self.parts if (name := part[1] or part[2])]

    @property
    def _minus(self) -> int:
        return next((part.start() for part in self.parts if part[3]), -1)

    @cached_property
    def patterns(self) -> list[re.Match[str]]:
        """Return the negative patterns that are written out in full. The `.*` of `$SUITE.*` is not one of them."""
        glued = {
            part
            for left, right in pairwise(self.parts)
            if not (left[3] or right[3] or re.search("[: ]", self.source.text[left.end() : right.start()]))
            for part in (left, right)
            if part is left or not re.match(r"\w[\w/]*\.", part[0])  # a variable may end in a colon
        }
        negative = (part for part in self.parts if part[4] and part.start() > self._minus and part not in glued)
        return [part for part in negative if re.search(r"[.*]", part[4])]

    def selects(self, name: str) -> bool:
        """True if the test may match the patterns before the minus. Otherwise it cannot have failed in this run."""
        positive = [part[4] for part in self.parts if part.start() < self._minus]
        return not positive or any(
            not pattern or glob_matches(pattern, name) or glob_matches(name, pattern) for pattern in positive
        )

    def add(self, entry: str, note: str) -> str | None:
        if not re.fullmatch(r"[\w*?/.]+", entry):
            return None
        source, last = self.source, self.parts[-1]
        quoted = source.text.count('"', self.statement, last.start()) % 2
        pieces = quoted and source.line(last.start()) > source.line(self.statement)
        lines = [own for own in self.patterns if source.rest_of_line(own.end()) == ':"\\' or own is last]
        if pieces and lines and lines[-1] is last:
            last = lines[placement.leader(entry, [own[0] for own in lines])]
        joint = f':"\\{source.newline}"' if pieces else ":"
        return source.spliced(
            *comment_above(source, self.statement, entry, note), (last.end(), last.end(), joint + entry)
        )

    def without(self, pattern: re.Match[str]) -> str:
        source, index = self.source, self.parts.index(pattern)
        start, end = pattern.span()
        before = self.parts[index - 1] if index and not self.parts[index - 1][3] else None
        gaps = [(before.end(), start)] if before else []
        gaps += [(end, after.start()) for after in self.parts[index + 1 : index + 2]]
        clean = (gap for gap in gaps if _JOINT.sub("", source.text[slice(*gap)]) == ":")
        gap = next(clean, (end, end + (source.text[end : end + 1] == ":")))
        cut = (min(start, gap[0]), max(end, gap[1]), "")
        return source.spliced(*without_comment_above(source, self.statement, pattern[0]), cut)


def _own_platform(name: str) -> Truth:
    """Return the platforms that a variable's name or key refers to.

    A key names a chip, or spells its version, as 90402 does for gfx942. An unknown chip is kept as a condition.
    """
    key = name.partition("[")[2].removesuffix("]")
    if key.isdigit() and len(key) > 4:
        key = f"gfx{key[:-4]}{int(key[-4:-2]):x}{int(key[-2:]):x}"
    return (key_truth(key)) if key else Truth.on([mentioned_in(name)])


def _strings(source: SourceText) -> Iterator[_String]:
    for found in (*_ASSIGNMENT.finditer(source.text), *_FLAG.finditer(source.text)):
        if source.text[found.end() : found.end() + 1] == '"' or re.search(r'"[^"]*\n[^"]*"', _JOINT.sub("", found[2])):
            if source.path.endswith(".exclude"):
                raise Unreadable(source.path, source.line(found.start(2)), "a quote is not closed")
        elif parts := list(_PART.finditer(source.text, *found.span(2))):
            yield _String(source, found[1], found.start(1), parts)


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    path, strings, reach = source.path, list(_strings(source)), reach_of(workspace, source.path)
    chips = {string.name for string in strings if "[" in string.name and _own_platform(string.name).is_certain}

    def readers(name: str, seen: frozenset[str]) -> set[str]:
        """Return the variables that this one ends up in and that nothing else expands, or else its own name."""
        users = {string.name for string in strings if name in string.uses} - seen
        return {end for user in users for end in readers(user, seen | users)} or {name}

    def is_negative(string: _String) -> bool:
        has_minus = any(part[3] for part in string.parts)
        if not chips:
            return (has_minus and "filter" in string.name.lower()) or is_list(workspace, path, string.name)
        # Each chip has a filter, such as FILTER[gfx942], which may expand other variables.
        feeds_chip = any(readers(string.name, frozenset([string.name])) & chips)
        named_as_skip_list = says_skip(string.name) and "[" not in string.name
        if feeds_chip or named_as_skip_list:
            return True
        return bool(string.patterns) and has_minus and readers(string.name, frozenset()) == {string.name}

    def where_applied(string: _String) -> Truth:
        ends = readers(string.name, frozenset([string.name]))
        if chips and chips <= ends:
            return reach
        own = Truth.union(_own_platform(end) for end in sorted(ends) if "[" in end or not chips)
        return reach & (own if chips or own != ALWAYS else _own_platform(string.name))

    def rank(string: _String) -> tuple[bool, bool, int]:
        """Return a sort key that puts temporary filters first, then those not for an unknown chip, then long ones."""
        is_temporary = "TEMP" in string.name.upper()
        for_unknown_chip = "[" in string.name and string.name not in chips
        return not is_temporary, for_unknown_chip, -len(string.patterns)

    negative = [(string, where_applied(string)) for string in strings if is_negative(string)]
    items = [
        Item(
            pattern[0],
            where,
            pattern.start(),
            named_note(source, string.statement, pattern[0]),
            partial(string.without, pattern),
        )
        for string, where in negative
        for pattern in string.patterns
    ]
    names = [string.name for string in strings]
    assigned_once = [(string, where) for string, where in negative if names.count(string.name) == 1]
    assigned_once.sort(key=lambda pair: rank(pair[0]))

    def slots(_: PlatformSet, name: str) -> Iterator[Slot]:
        for string, where in assigned_once:
            if (string.patterns or (chips and string.uses)) and string.selects(name):
                yield Slot(where, string.add, string.name)

    return [NameList(source, "", "shell-filter-string", Matching.GLOB, reach, items, slots)] if items else []


MECHANISM = ListMechanism(("shell-filter-string",), "shell", _FILES, _search, _read)
