"""Reads a list whose entries have lines of their own, and the comments that explain them.

A comment explains the *group* of entries below it, as far as the next comment, blank line or other line.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from bot.exclusions.syntax import counts
from bot.exclusions.syntax.text import Note, SourceText, Span

MIN_WIDTH = 88

_COMMENTED_OUT = re.compile(r"""\s*#+\s*("[^"]*"|'[^']*'),?\s*(#.*)?""")
_FOR_A_TOOL = re.compile(r"(?i)\b(?:keep.sorted|fmt: o|shellcheck |yamllint |pylint:)")
_WANTS_ORDER = re.compile(r"(?i)\bkeep\b.{1,30}\b(?:sorted|alphabetical)")


class Row(NamedTuple):
    name: str
    start: int
    end: int  # after its comma, and before a comment on the same line


class Below(Enum):
    """What follows a row."""

    ROW = auto()
    COMMENT = auto()
    BLANK = auto()  # and then more of the list
    END = auto()  # of the list, or of a stretch of it


@dataclass(frozen=True)
class Rows:
    source: SourceText
    rows: Sequence[Row]
    mark: str = "#"
    may_trail: bool = True  # a comment may follow an entry on its line
    may_be_blank: bool = True  # neither the list's reader nor a formatter minds a blank line between two entries
    is_file: bool = False  # the list is the whole file, so a comment on its first line is about the file
    heading_lines: Sequence[Span] = ()  # a comment outside the list that explains its first group, as above a guard

    @classmethod
    def of_file(cls, source: SourceText, rows: Sequence[Row], mark: str = "#") -> "Rows":
        """A reader may take a blank line for a pattern that matches all, so a file gets only what it has already."""
        text = source.text[rows[0].start : rows[-1].end] if rows else ""
        may_trail = any(source.rest_of_line(row.end).strip() for row in rows)
        return cls(source, rows, mark, may_trail, bool(re.search(r"\n[ \t\r]*\n", text)), is_file=True)

    @cached_property
    def heading(self) -> str:
        return self.source.words([*self.heading_lines], self.mark)

    @cached_property
    def names(self) -> list[str]:
        return [row.name for row in self.rows]

    def line_below(self, at: int) -> str:
        return self.source.rest_of_line(self.source.next_line(self.rows[at].end))

    def below(self, at: int) -> Below:
        source, line = self.source, self.line_below(at).strip()
        if at + 1 == len(self.rows):
            return Below.END
        between = source.text[source.next_line(self.rows[at].end) : source.line_start(self.rows[at + 1].start)]
        if not between:
            return Below.ROW
        if any(own.strip() and not own.lstrip().startswith(self.mark) for own in between.split("\n")):
            return Below.END
        return Below.COMMENT if line else Below.BLANK

    @cached_property
    def _firsts(self) -> list[int]:
        firsts: list[int] = []
        for at in range(len(self.rows)):
            firsts.append(firsts[-1] if at and self.below(at - 1) is Below.ROW else at)
        return firsts

    @cached_property
    def runs(self) -> dict[int, range]:
        """The stretches of rows with nothing between them, each under its first row."""
        return {first: range(first, at + 1) for at, first in enumerate(self._firsts)}

    def run_of(self, at: int) -> range:
        return self.runs[self._firsts[at]]

    @cached_property
    def has_header(self) -> bool:
        """True if a comment right above the first row is part of the comment at the top of the file, or would be."""
        above = self.source.comments_above(self.rows[0].start, self.mark)
        return self.is_file and self.source.line(above[0][0] if above else self.rows[0].start) == 1

    def comments(self, at: int) -> list[Span]:
        """The comment lines that belong to the group which begins at this row."""
        source, above = self.source, self.source.comments_above(self.rows[at].start, self.mark)
        if not at and self.has_header:
            # An empty comment line sets a reason apart from the header, but a licence has such lines too.
            is_apart = len(above) > 1 and not source.words(above[-2:-1], self.mark)
            is_closed = self.line_below(self.run_of(0)[-1]).strip() == self.mark
            has_tracker = Note.read(source.words(above[-1:], self.mark)).tracker
            is_reason = len(self.rows) == 1 or len(above) == 2 or is_closed or has_tracker
            return above[-2:] if is_apart and is_reason else []
        lines = (source.text[start:end] for start, end in above)
        others = [
            number
            for number, line in enumerate(lines)
            if _COMMENTED_OUT.fullmatch(line) or _FOR_A_TOOL.search(line) or _WANTS_ORDER.search(line)
        ]
        return above[others[-1] + 1 :] if others else above

    @cached_property
    def _words(self) -> dict[int, str]:
        words = {first: self.source.words(self.comments(first), self.mark).strip() for first in self.runs}
        return words | ({0: words[0] or self.heading} if words else {})

    def shared(self, at: int) -> str:
        """The comment of the row's group, or an empty string for a row in no group."""
        return self._words[self._firsts[at]]

    def explanation(self, at: int) -> str:
        """The group's comment, unless it says that it is about fewer entries than reach to this row."""
        return self.shared(at) if counts.explains(self.shared(at), at - self._firsts[at]) else ""

    def trailing(self, at: int) -> str:
        return self.source.rest_of_line(self.rows[at].end).strip().removeprefix(self.mark).strip()

    def note(self, at: int) -> Note:
        header = self.source.comments_above(self.rows[0].start, self.mark) if not at and self.has_header else []
        return Note.read(self.trailing(at) or self.explanation(at) or self.source.words(header, self.mark))

    @cached_property
    def must_be_sorted(self) -> bool:
        """True if a comment above the entries asks for that, as `# keep-sorted start` does."""
        source, start = self.source, self.rows[0].start
        opening = source.line_start(max(source.line_start(start) - 1, 0))
        above = [*source.comments_above(start, self.mark), *source.comments_above(opening, self.mark)]
        return bool(_WANTS_ORDER.search(source.words(above, self.mark)))

    @cached_property
    def _width(self) -> int:
        return max(MIN_WIDTH, *(len(line.rstrip()) for line in self.source.text.split("\n")))

    def trails(self, line: str, note: str) -> bool:
        """True if the note can follow this line without making it the longest in the file."""
        return self.may_trail and "\n" not in line and len(f"{line}  {self.mark} {note}") <= self._width

    def text(self, at: int) -> str:
        """The row with its indentation, and without a comment."""
        return self.source.text[self.source.line_start(self.rows[at].start) : self.rows[at].end]
