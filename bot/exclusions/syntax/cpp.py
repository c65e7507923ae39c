"""The lexical structure of C++, CUDA and HIP sources: brackets, directives, and calls such as `TEST(Rnn, Backward)`.

A grammar cannot parse these files before the preprocessor has run: a test is a macro with a body, and `#if` may cut
through any statement. So comments, strings and directives are blanked out, and the rest is read by its brackets.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from bot.exclusions.syntax.text import SourceText, Span

SUFFIXES = (".cc", ".cpp", ".cxx", ".cu", ".hip", ".h", ".hpp", ".cuh", ".inc")
STRING = re.compile(r'"((?>[^"\\\n]|\\.)*+)"')

_LEXEME = re.compile(
    r"""//(?>\\\r?\n|[^\r\n])*+ | /\*.*?(?:\*/|\Z) | R"(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
    | "(?>[^"\\\n]|\\\r?.)*+"? | '(?:\\.[^'\n]{0,8}|[^'\\\n])'""",
    re.DOTALL | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"^[ \t\ufeff]*+(#[ \t]*(\w*))((?>\\\r?\n|[^\r\n])*+)", re.MULTILINE)
_BRACKET = re.compile(r"[(){}\[\]]")
_SEPARATOR = re.compile(r"[,({\[]")
_NOT_SPACE = re.compile(r"\S")


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


class Directive(NamedTuple):
    name: str
    start: int  # of the `#`
    end: int
    argument: Span


class Branch(NamedTuple):
    """The lines between two directives of one `#if`."""

    chain: tuple[Directive, ...]  # from `#if` to `#endif`
    at: int  # the index of the directive that begins the branch

    @property
    def span(self) -> Span:
        return self.chain[self.at].end, self.chain[self.at + 1].start


class Code:
    """A source in two more forms. Both have the offsets of the original."""

    def __init__(self, source: SourceText) -> None:
        self.source = source
        bare, masked, position = [], [], 0
        for found in _LEXEME.finditer(source.text):
            before, text, position = source.text[position : found.start()], found[0], found.end()
            is_comment = text[0] == "/"
            bare += [before, blank(text) if is_comment else text]
            masked += [before, bare[-1] if is_comment else f'"{" " * (len(text) - 2)}"'[: len(text)]]
        self.bare = "".join(bare) + source.text[position:]  # without comments
        text = "".join(masked) + source.text[position:]
        self.directives = [
            Directive(found[2], found.start(1), found.end(), found.span(3)) for found in _DIRECTIVE.finditer(text)
        ]
        self.masked = _DIRECTIVE.sub(lambda found: blank(found[0]), text)  # also without directives and strings' text

    def text(self, span: Span) -> str:
        """Return the code in a span on one line, without comments."""
        return re.sub(r"\s*\\?\r?\n\s*", " ", self.bare[slice(*span)]).strip()

    def next_code(self, offset: int) -> int:
        found = _NOT_SPACE.search(self.masked, offset)
        return found.start() if found else len(self.masked)

    @cached_property
    def branches(self) -> list[Branch]:
        """The branches of every `#if`, outer ones first, without a header's include guard."""
        open_chains: list[list[Directive]] = []
        chains = []
        for directive in self.directives:
            if directive.name in ("if", "ifdef", "ifndef"):
                open_chains.append([directive])
            elif open_chains and directive.name.startswith(("el", "endif")):
                open_chains[-1].append(directive)
                if directive.name == "endif":
                    chains.append(tuple(open_chains.pop()))
        kept = (chain for chain in sorted(chains, key=lambda chain: chain[0].start) if not self._is_guard(chain))
        return [Branch(chain, at) for chain in kept for at in range(len(chain) - 1)]

    def _is_guard(self, chain: tuple[Directive, ...]) -> bool:
        if chain[0].name != "ifndef" or len(chain) != 2 or chain[0] not in self.directives[:2]:
            return False
        following = self.directives[self.directives.index(chain[0]) + 1]
        return following.name == "define" and self.text(following.argument).split()[:1] == [
            self.text(chain[0].argument)
        ]

    def branches_around(self, offset: int) -> list[Branch]:
        return [branch for branch in self.branches if branch.span[0] <= offset < branch.span[1]]

    def is_dead(self, offset: int) -> bool:
        """True inside `#if 0`."""
        openings = (branch.chain[branch.at] for branch in self.branches_around(offset))
        return any(opening.name == "if" and self.text(opening.argument) in ("0", "false") for opening in openings)

    @cached_property
    def closers(self) -> dict[int, int]:
        """The offset after the closing bracket, for each opening one. Each branch of an `#if` starts afresh."""
        starts = {branch.chain[branch.at].start: branch.chain[0].start for branch in self.branches}
        events = sorted([*(found.start() for found in _BRACKET.finditer(self.masked)), *starts])
        closers, saved, opened = {}, dict[int, list[int]](), list[int]()
        for offset in events:
            if offset in starts:
                opened = list(saved.setdefault(starts[offset], opened[-200:]))
            elif (sign := self.masked[offset]) in "({[":
                opened.append(offset)
            elif opened and self.masked[opened[-1]] + sign in ("()", "{}", "[]"):
                closers[opened.pop()] = offset + 1
        return closers

    def group(self, offset: int, opener: str) -> Span | None:
        """Return the brackets of this kind that come next, if they do and are closed."""
        start = self.next_code(offset)
        return (start, self.closers[start]) if self.masked.startswith(opener, start) and start in self.closers else None

    def arguments(self, brackets: Span) -> tuple[Span, ...]:
        """Return the parts between the commas, without the space around them."""
        cuts, position = [brackets[0]], brackets[0] + 1
        while found := _SEPARATOR.search(self.masked, position, brackets[1]):
            cuts += [found.start()] if found[0] == "," else []
            position = self.closers.get(found.start(), found.end())
        parts = zip(cuts, [*cuts[1:], brackets[1] - 1], strict=True)
        spans = ((self.next_code(start + 1), start + len(self.masked[start:end].rstrip())) for start, end in parts)
        return tuple((start, end) for start, end in spans if start < end)


@lru_cache(maxsize=256)
def code_of(source: SourceText) -> Code:
    return Code(source)


def fragment(text: str) -> Code:
    """Return code that is in no file, such as a macro's expansion."""
    return Code(SourceText("", text))


def string_value(text: str) -> str:
    """Return the text of the string literals in some code, joined."""
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "nrt" else found[1], "".join(STRING.findall(text)))


def string_literal(text: str) -> str:
    """Return a literal for one line of text. A second question mark is escaped, because it could begin a trigraph."""
    return '"' + re.sub(r'["\\]|(?<=\?)\?', r"\\\g<0>", text) + '"'


@dataclass(frozen=True)
class MacroCall:
    source: SourceText
    name: str
    start: int
    arguments: tuple[Span, ...]
    body: Span | None  # with its braces

    def argument(self, index: int) -> str:
        """Return the text of an argument, or an empty string if the call has too few."""
        return self.source.text[slice(*self.arguments[index])] if index < len(self.arguments) else ""


def _names_with(text: str, part: str) -> Iterator[Span]:
    """Yield the words that hold `part`. Searching for a literal is many times faster than matching every word."""
    end = 0
    for found in re.finditer(rf"{part}\w*", text):
        start = found.start()
        while start > end and (text[start - 1].isalnum() or text[start - 1] == "_"):
            start -= 1
        yield start, (end := found.end())


def macro_calls(source: SourceText, part: str) -> list[MacroCall]:
    """Return the calls whose names hold `part`, leaving out comments, strings, `#define` and `#if 0`."""
    if part not in source.text:
        return []
    code = code_of(source)
    return [
        MacroCall(source, source.text[start:end], start, code.arguments(brackets), code.group(brackets[1], "{"))
        for start, end in _names_with(code.masked, part)
        if (brackets := code.group(end, "(")) and not code.is_dead(start)
    ]
