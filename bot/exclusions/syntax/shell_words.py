"""The commands and words of a shell script with their offsets, and strings that join several names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from bot.exclusions.syntax import placement
from bot.exclusions.syntax.text import SourceText, Span, Splice

_EXPANSION = r"\$\{\{.*?\}\}|\$\{[^{}\n]*\}|\$\((?>[^()\n]|\([^()\n]*\))*+\)|`[^`\n]*`"
WORD = rf"""(?>{_EXPANSION}|"(?>{_EXPANSION}|[^"\\]|\\[\s\S])*+"|'[^']*'|\\[^\r\n]|[^\s"'\\;&|()<>\ufeff])++"""
_TOKEN = re.compile(rf"(?P<comment>#[^\n]*)|\\\r?\n|\d?[<>]+&?[ \t]*[^\s;&|()]*|(?P<word>{WORD})|(?P<end>[\n;&|()])")
_COMPUTED = re.compile(rf"{_EXPANSION}|\$\w+")


@dataclass(frozen=True)
class Word:
    source: SourceText
    start: int
    end: int

    @property
    def raw(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def quote(self) -> str:
        """The quote that encloses the whole word, if one does."""
        raw = self.raw
        return raw[0] if len(raw) > 1 and raw[0] == raw[-1] and raw[0] in "'\"" else ""

    @property
    def inner(self) -> Span:
        return self.start + len(self.quote), self.end - len(self.quote)

    @property
    def text(self) -> str:
        return self.source.text[slice(*self.inner)]

    @property
    def is_computed(self) -> bool:
        return "${{" in self.raw or (self.quote != "'" and bool(_COMPUTED.search(self.raw)))

    @property
    def is_in_pieces(self) -> bool:
        """True for a word such as `'a'"$b"`, whose parts are quoted differently."""
        return any(quote in _COMPUTED.sub("", self.text) for quote in self.quote or "'\"")


def commands(source: SourceText, start: int, end: int, *, is_folded: bool = False) -> Iterator[list[Word]]:
    """The simple commands between two offsets, without their redirections. In folded text no line ends a command."""
    words: list[Word] = []
    for token in _TOKEN.finditer(source.text, start, end):
        if token["word"]:
            words.append(Word(source, *token.span()))
        elif token["end"] and words and not (is_folded and token["end"] == "\n"):
            yield words
            words = []
    if words:
        yield words


def quoted(text: str, quote: str) -> str | None:
    """The text as it must be written between these quotes, or None if it cannot stand there."""
    if "${{" in text or re.search(r"""['"`]""", text):
        return None
    if quote == "'":
        return text
    return None if re.search(r"\$[\w({@*#?$!-]|\\[\\$]|\\$|!", text) else text


@dataclass(frozen=True)
class Joined:
    """A part of a word that holds several names, such as `a|b` or `not a and not b`."""

    source: SourceText
    start: int
    end: int
    separator: str  # a regex

    @cached_property
    def parts(self) -> list[Span]:
        """The spans between the separators. One within brackets or an expansion separates nothing."""
        found, depth, start = [], 0, self.start
        signs = re.compile(rf"{_EXPANSION}|(?P<joint>{self.separator})|\\.|(?P<open>[(\[])|(?P<close>[)\]])")
        for sign in signs.finditer(self.source.text, self.start, self.end):
            depth += bool(sign["open"]) - bool(sign["close"])
            if sign["joint"] and not depth:
                found.append((start, sign.start()))
                start = sign.end()
        return [(first, last) for first, last in (*found, (start, self.end)) if first < last]

    def text(self, part: Span) -> str:
        return self.source.text[slice(*part)]

    def append(self, text: str, joint: str) -> Splice:
        """Adds a part. Where the last two are on different lines, the new one gets a line of its own too."""
        if not self.parts:
            return self.end, self.end, text
        between = self.text((self.parts[-2][1], self.parts[-1][0])) if len(self.parts) > 1 else ""
        if "\n" not in between:
            return self.parts[-1][1], self.parts[-1][1], joint + text
        is_even = all(self.text((left[1], right[0])) == between for left, right in pairwise(self.parts[1:]))
        end = self.parts[placement.leader(text, [*map(self.text, self.parts)]) if is_even else -1][1]
        return end, end, between + text

    def without(self, part: Span) -> Splice:
        index = self.parts.index(part)
        if index:
            return self.parts[index - 1][1], part[1], ""
        return part[0], self.parts[1][0] if len(self.parts) > 1 else part[1], ""


def is_plain(text: str) -> bool:
    return not _COMPUTED.search(text)
