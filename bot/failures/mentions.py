"""Finds the words of an issue that may be tests. Only the repository can tell, by defining them."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from bot.failures import names, pasted_commands

MAX_NAME = 200

_WORD = re.compile(r"(?<![\w/.:@-])[A-Za-z_][\w/.:+-]*\w(?:\[[^\s\]]+\])?")
_BLOB = re.compile(r"https://\S+?/blob/[^/\s]+/([\w/.+-]+\w)\S*")
_FRAME = re.compile(r"File \"[^\"]+\", line \d+,? in (test\w+)|\S+\.py:\d+: in (test\w+)")
_WORKS = re.compile(r"(?i)\b(?:pass(?:es|ed|ing)?|works|fine|unlike|unaffected|not affected|succeeds)\b")
# A Python file or class holds many tests, and is mostly named only to say where the failing one is.
_HOLDS_MANY = re.compile(r".*\.py|(?:.*(?:\.|::))?(?:Test[A-Z]\w*|[A-Z][A-Za-z0-9]*Test(?:s|Case)?)")


class Place(Enum):
    TITLE = auto()
    LIST = auto()  # It stands alone on a line, in a table's cell or in a command.
    PROSE = auto()


class Mention(NamedTuple):
    spellings: tuple[str, ...]  # The first that the repository defines is meant.
    place: Place


def mentions_in(text: str) -> list[Mention]:
    """Return the mentions in order. The text's first line is the title."""
    found: dict[Mention, None] = {}
    is_fenced = False
    for number, line in enumerate(names.lines_of(text)):
        if line.startswith(("```", "~~~")):
            is_fenced = not is_fenced
            continue
        for spellings, place in _in_line(_BLOB.sub(r"\1", line), is_fenced):
            if kept := tuple(name for name in spellings if len(name) <= MAX_NAME and not _HOLDS_MANY.fullmatch(name)):
                found[Mention(kept, place if number else Place.TITLE)] = None
    return list(found)


def _in_line(line: str, is_fenced: bool) -> Iterator[Mention]:
    if names.says_it_passed(line):
        return
    if guesses := pasted_commands.guesses_from(line):
        yield from (Mention(guess, Place.LIST) for guess in guesses)
    elif pasted_commands.is_command(line):
        return
    elif cells := names.cells_of(line):
        # A row goes from the general to the particular, as from a binary to its case.
        yield Mention(tuple(cell for cell in reversed(cells) if _is_name(cell) or f"`{cell}`" in line), Place.LIST)
    elif _is_name(alone := line.strip("`,")) or re.fullmatch(r"`[^`]+`", line):
        yield Mention((alone,), Place.LIST)
    elif is_fenced:
        yield from (Mention((frame[1] or frame[2],), Place.PROSE) for frame in _FRAME.finditer(line))
    else:
        for clause in re.split(r"[.;] |, (?:but|while) | but |(?= unlike )", re.sub(r"https?://\S+", " ", line)):
            if not _WORKS.search(clause):
                words = [*re.findall(r"`([^`]+)`", clause), *filter(_is_name, _WORD.findall(clause))]
                yield from (Mention((word,), Place.PROSE) for word in dict.fromkeys(words))


def _is_name(word: str) -> bool:
    """True if the word is no ordinary one, as `rope_test`, `Basic/fill.cpp` and `testRope` are not."""
    return bool(_WORD.fullmatch(word) and re.search(r"[_/]|\w\.\w\w|::|^test[A-Z]", word))
