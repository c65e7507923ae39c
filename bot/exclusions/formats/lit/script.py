"""The directives of one lit test, read as lit reads them, and the lines around them."""

import re
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from bot.exclusions.conditions.expression import And, Constant, Expr, Or, atoms
from bot.exclusions.conditions.infix import Malformed
from bot.exclusions.conditions.lit import LIT
from bot.exclusions.syntax.text import Note, SourceText, Splice, Unreadable

_KEYWORD = re.compile(r"(RUN:|XFAIL:|REQUIRES:|UNSUPPORTED:|ALLOW_RETRIES:|END\.|DEFINE:|REDEFINE:)(.*)")
_TRAILER = re.compile(r"\b(?:UNSUPPORTED|XFAIL)-(TRACKER|INTENDED):(.*)")
_NOT_PROSE = re.compile(r"^(?!TODO|FIXME|BUG)[A-Z][A-Z0-9_-]+:|===|---|-\*-|^!|expected-|clang-format")
_DESCRIBES = re.compile(
    r"(?i)\btests? (checks|verifies|tests|ensures|that|for)\b|^(check|test|verify)s? (?!is|fail|hang)"
    r"|copyright|spdx|licen[sc]e"
)
_EXPLAINS = re.compile(r"(?i)disabl|fail|flak|hang|crash|support|sporadic|error:|bug ?\d|/issues/")
_WIDTH = 80


@dataclass(frozen=True)
class Directive:
    keyword: str
    first: int  # lines, counted from 0; several when it goes on after a backslash
    last: int
    terms: tuple[Expr, ...]  # Any one of these is enough to keep the test from running or passing


@dataclass(frozen=True)
class Script:
    source: SourceText

    @cached_property
    def lines(self) -> list[str]:
        return [self.source.rest_of_line(start) for start in self.source.line_starts]

    @cached_property
    def keywords(self) -> dict[int, re.Match[str]]:
        found = {}
        for number, line in enumerate(self.lines):
            if keyword := _KEYWORD.search(line):
                if keyword[0].strip() == "END.":
                    break
                found[number] = keyword
        return found

    def keyword(self, number: int) -> str:
        return found[1][:-1] if (found := self.keywords.get(number)) else ""

    @cached_property
    def directives(self) -> list[Directive]:
        return [
            directive for keyword in ("UNSUPPORTED", "XFAIL", "REQUIRES") for directive in self._directives(keyword)
        ]

    def _directives(self, keyword: str) -> Iterator[Directive]:
        starts, text, first, offset = self.source.line_starts, "", 0, 0
        for number in filter(lambda number: self.keyword(number) == keyword, self.keywords):
            value = self.keywords[number]
            if not text:
                first, offset = number, starts[number] + value.start(2)
            # Blanks stand for what lies between continued lines, so that offsets stay true.
            text = text.ljust(starts[number] + value.start(2) - offset) + value[2].rstrip()
            if text.endswith("\\"):
                text = text[:-1] + " "
                continue
            try:
                yield Directive(keyword, first, number, tuple(_terms(keyword, text, offset)))
            except Malformed as problem:
                raise Unreadable(self.source.path, first + 1, f"{keyword}: {problem}") from None
            text = ""
        if text:
            raise Unreadable(self.source.path, first + 1, f"{keyword}: nothing follows the backslash")

    @cached_property
    def prefix(self) -> str:
        """Return the comment prefix that this file puts before a directive, such as `// `."""
        heads = (self.lines[number][: found.start()] for number, found in self.keywords.items())
        usable = (head for head in heads if re.fullmatch(r"\s*([^\w\s]{0,3}\s*|(?i:c|rem|dnl)\s+)", head))
        return next(usable, "// ").replace("/*", "//")

    @property
    def _mark(self) -> str:
        return self.prefix.strip() or "#"

    def _words(self, number: int) -> str | None:
        """Return a comment line's text, or None for any other line."""
        line = self.lines[number].strip() if 0 <= number < len(self.lines) else ""
        return line.lstrip(self._mark).strip() if line.startswith(self._mark) else None

    def _is_prose(self, number: int) -> bool:
        words = self._words(number) or ""
        code = self._mark == "#" and words and not self.lines[number].lstrip().lstrip("#")[:1].isspace()
        return bool(re.search(r"\w", words)) and not (code or _NOT_PROSE.search(words) or _KEYWORD.search(words))

    def _is_gap(self, number: int) -> bool:
        return 0 <= number < len(self.lines) - 1 and (not self.lines[number].strip() or self._words(number) == "")

    def _prose(self, number: int, step: int) -> list[int]:
        found = []
        while self._is_prose(number := number + step):
            found.append(number)
        return sorted(found)

    def _text(self, numbers: list[int]) -> str:
        return " ".join(self._words(number) or "" for number in numbers)

    def trailer(self, number: int) -> re.Match[str] | None:
        """Return the match for the next line, if that line gives a directive's tracker or says that it is intended."""
        return _TRAILER.search(self.lines[number + 1]) if number + 1 < len(self.lines) else None

    def _reason(self, directive: Directive) -> list[int]:
        """Return the numbers of the comment lines that explain the directive, rather than describe the test."""
        if above := self._prose(directive.first, -1):
            return [] if _is_description(self._text(above)) else above
        below = self._prose(directive.last, 1)
        apart = below and (not directive.first or self._is_gap(directive.first - 1)) and self._is_gap(below[-1] + 1)
        words = self._text(below).lower()
        named = any(name.text.lower() in words for term in directive.terms for name in atoms(term))
        return below if apart and (named or _EXPLAINS.search(words)) and not _is_description(words) else []

    def note(self, directive: Directive) -> Note:
        words = self._text(self._reason(directive))
        note, trailer = Note.read(words), self.trailer(directive.last)
        if not trailer:
            return (
                Note(words.removesuffix(note.tracker).strip(), note.tracker) if words.endswith(note.tracker) else note
            )
        said = trailer[2].strip()
        return Note(words, said) if trailer[1] == "TRACKER" else Note(said, note.tracker)

    def comment(self, note: Note, lead: str) -> list[str]:
        """Return the reason and the tracker as lines that neither lit, FileCheck nor a compiler acts on."""
        reason, tracker = _inert(str(Note(note.reason))), _inert(str(Note(tracker=note.tracker)))
        reason = f"{lead}: {reason}" if _is_description(f"{reason} {tracker}") else reason
        lines = textwrap.wrap(reason, _WIDTH - len(self._mark) - 1, break_long_words=False, break_on_hyphens=False)
        if tracker not in reason:
            lines.append(tracker)
        head = self.prefix.rstrip() or "#"
        return [f"{head} {line.lstrip('! ')}" for line in lines if re.search(r"\w", line)]

    def with_lines(self, lines: list[str], *, tracked: bool) -> str:
        """Return the file with the lines added near the directives of their kind.

        They never go where they would seem to share another directive's comment or tracker.
        """
        source, starts = self.source, self.source.line_starts
        ends = [
            directive.last + bool(self.trailer(directive.last))
            for directive in self.directives
            if directive.keyword != "REQUIRES"
        ]
        if ends and self._is_gap((end := max([max(ends), *self._prose(max(ends), 1)])) + 1):
            return source.spliced(source.lines_after(starts[end], [self.lines[end + 1], *lines]))
        if not (runs := [number for number in self.keywords if self.keyword(number) == "RUN"]) and not ends:
            return self._with_paragraph(lines)
        whole = [number for number in runs if not self.lines[number].rstrip().endswith("\\")]
        places = [
            *(end for end in sorted(ends)[-1:] if not tracked or not self.keyword(end)),
            *(directive.last for directive in reversed(self.directives) if directive.keyword == "REQUIRES"),
            *(run - 1 for run in runs[:1] if not self._is_prose(run - 1) and not self.keyword(run - 1)),
            *(run for run in whole if run + 1 not in runs),
        ] or [max(self.keywords)]

        def is_free(place: int) -> bool:
            return not self._is_prose(place + 1) and self.keyword(place + 1) not in ("UNSUPPORTED", "XFAIL")

        place = next(filter(is_free, places), max(ends, default=places[-1]))
        return source.spliced(source.lines_after(starts[place], lines) if place >= 0 else source.lines_before(0, lines))

    def _with_paragraph(self, lines: list[str]) -> str:
        """Return the file with the lines added below the licence. This is for a file with no `RUN` line."""
        source = self.source
        end = next(number for number in range(len(self.lines) + 1) if self._words(number) is None)
        if end and self._is_gap(end):
            return source.spliced(source.lines_after(source.line_starts[end - 1], [self.lines[end], *lines]))
        return source.spliced(source.lines_before(0, [*lines, ""]))

    def without(self, directive: Directive, terms: Collection[Expr]) -> str | None:
        """Return the file without these terms, or None if they are only part of a directive of several lines."""
        if all(term in terms for term in directive.terms):
            return self.source.spliced(*self._without_lines(directive))
        if directive.first != directive.last:
            return None
        kept = [index for index, term in enumerate(directive.terms) if term not in terms]
        spans, text = [term.span for term in directive.terms], self.source.text
        rest = text[slice(*spans[kept[0]])] + "".join(text[spans[at - 1][1] : spans[at][1]] for at in kept[1:])
        return self.source.spliced((spans[0][0], spans[-1][1], rest))

    def replaced(self, directive: Directive, old: Expr, new: Expr) -> str | None:
        """Return the file with one term rewritten, or None if the directive has several lines."""
        return self.source.spliced((*old.span, LIT.render(new))) if directive.first == directive.last else None

    def _without_lines(self, directive: Directive) -> list[Splice]:
        own = [at for at in range(directive.first, directive.last + 1) if self.keyword(at) == directive.keyword]
        gone = list(own)
        if self.trailer(directive.last) and self.keyword(directive.first - 1) != directive.keyword:
            gone.append(directive.last + 1)
        if self.keyword(directive.last + 1) not in ("UNSUPPORTED", "XFAIL"):
            gone += self._reason(directive)
        first, last = min(gone), max(gone)
        if self._is_gap(last + 1) and (not first or self._is_gap(first - 1)):
            gone.append(first - 1 if first else last + 1)
        runs = [(at, next(end for end in sorted(gone) if end >= at and end + 1 not in gone)) for at in gone]
        starts = self.source.line_starts
        return [self.source.without_lines(starts[at], starts[end]) for at, end in runs if at - 1 not in gone]


def _terms(keyword: str, text: str, offset: int) -> Iterator[Expr]:
    for item in re.finditer(r"[^,\s][^,]*", text):
        start = offset + item.start()
        is_star = item[0].strip() == "*"
        whole = Constant(True, text="*", span=(start, start + 1)) if is_star else LIT.parse_strictly(item[0], start)
        kind: type[And] | type[Or] = And if keyword == "REQUIRES" else Or
        # The parts of an item in brackets stay together, because removing one could take a bracket with it.
        yield from whole.parts if isinstance(whole, kind) and whole.span[0] == whole.parts[0].span[0] else [whole]


def _is_description(words: str) -> bool:
    return bool(_DESCRIBES.search(words)) and not _EXPLAINS.search(words)


def _inert(words: str) -> str:
    words = re.sub(r"(?<=[A-Z0-9_}-]):(?!\d|//)|(?<=[A-Z]):|(?<=END)\.", r" \g<0>", words.replace("\\", "/"))
    return re.sub(r"(?<=\*)(?=[/-])|(?<=/)(?=\*)|(?<=--)(?=-)|(?<===)(?==)|(?<=expected)-|(?<=clang)-(?=f)", " ", words)
