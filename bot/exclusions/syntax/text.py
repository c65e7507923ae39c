"""A file's text, and edits that splice it so that every other byte stays."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

BOM = "\ufeff"
MAX_REASON = 200
_TRACKER = re.compile(
    r"https?://[^\s)\]>\"']*[^\s)\]>\"'.,:;]|\bb/\d+|\b[A-Z][A-Z0-9]+-\d{2,}\b|(?<![\w./-])[\w./-]*+#\d+|#\d+"
)

Span = tuple[int, int]
Splice = tuple[int, int, str]


class Unreadable(Exception):
    """A file does not parse."""

    def __init__(self, path: str, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")
        self.path, self.line, self.problem = path, line, problem


@dataclass(frozen=True)
class Note:
    """The reason and the tracker that are written beside an entry."""

    reason: str = ""
    tracker: str = ""

    def __str__(self) -> str:
        """Return the note as one line, possibly empty. A final backslash is dropped: it could continue a comment."""
        reason, tracker = _one_line(self.reason)[:MAX_REASON].rstrip(), _one_line(self.tracker)
        words = f"{reason} ({tracker})" if reason and tracker not in reason else reason or tracker
        return words.rstrip("\\ ")

    @classmethod
    def read(cls, comment: str) -> "Note":
        words = _one_line(comment).strip("=# ")
        if not (found := _TRACKER.search(words)):
            return cls(words)
        return cls("" if words.strip("()") == found[0] else words.removesuffix(f" ({found[0]})"), found[0])


class Unshared(str):
    """The words of a note that must stand beside each of its entries."""

    __slots__ = ()


def _one_line(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


@dataclass(frozen=True)
class SourceText:
    """Offsets count the characters of `text`, which keeps its BOM, its CRs and any bytes that are not UTF-8."""

    path: str
    text: str

    @cached_property
    def newline(self) -> str:
        return "\r\n" if 2 * self.text.count("\r\n") > self.text.count("\n") else "\n"

    @cached_property
    def line_starts(self) -> list[int]:
        return [int(self.text.startswith(BOM)), *(found.end() for found in re.finditer("\n", self.text))]

    def line(self, offset: int) -> int:
        return max(1, bisect_right(self.line_starts, offset))

    def line_start(self, offset: int) -> int:
        return self.line_starts[self.line(offset) - 1]

    def line_end(self, offset: int) -> int:
        """Return the offset at which the line's text ends, before its line break."""
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end - (end > offset and self.text[end - 1] == "\r")

    def next_line(self, offset: int) -> int:
        return self.text.find("\n", offset) + 1 or len(self.text)

    def indent(self, offset: int) -> str:
        line = self.text[self.line_start(offset) : self.line_end(offset)]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.line_start(offset) : offset].strip()

    def rest_of_line(self, offset: int) -> str:
        return self.text[offset : self.line_end(offset)]

    def at_byte(self, line: int, column: int) -> int:
        """Return the offset of a parser's position: a line from 1, and a column in UTF-8 bytes after any BOM."""
        start = self.line_starts[line - 1]
        head = self.text[start : start + column]
        return start + (column if head.isascii() else len(decode(encode(head)[:column])))

    def comments_above(self, offset: int, mark: str = "#") -> list[Span]:
        """Return the comment lines right above `offset`, from top to bottom, each without its line break."""
        found: list[Span] = []
        for number in range(self.line(offset) - 2, -1, -1):
            start = self.line_starts[number]
            if not self.rest_of_line(start).lstrip().startswith(mark):
                break
            found.append((start, self.line_end(start)))
        return found[::-1]

    def words(self, comments: list[Span], mark: str = "#") -> str:
        return " ".join(self.text[start:end].strip().lstrip(mark).strip() for start, end in comments)

    def lines_after(self, offset: int, lines: list[str]) -> Splice:
        """Return a splice that adds lines below the line at `offset`. A missing final line break stays missing."""
        end = self.line_end(offset)
        return end, end, "".join(self.newline + line for line in lines)

    def lines_before(self, offset: int, lines: list[str]) -> Splice:
        start = self.line_start(offset)
        return start, start, "".join(line + self.newline for line in lines)

    def without_lines(self, start: int, end: int) -> Splice:
        """Return a splice that drops the lines from the one that holds `start` to the one that holds `end`."""
        first = self.line_start(start)
        if self.line(first) == 1:
            return first, self.next_line(end), ""
        return self.line_end(self.line_start(first - 1)), self.line_end(end), ""

    def spliced(self, *splices: Splice) -> str:
        """Return the text after the splices. Splices at the same offset keep their order, and removals may overlap."""
        pieces, position = [], 0
        for start, end, new in sorted(splices, key=lambda splice: splice[0]):
            pieces += [self.text[position:start], new]
            position = max(position, end)
        return "".join(pieces) + self.text[position:]
