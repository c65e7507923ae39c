"""Reads and edits the options with which one command leaves tests out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bot.exclusions.formats.runner_options.scripts import Script
from bot.exclusions.matching import Matching
from bot.exclusions.syntax import placement
from bot.exclusions.syntax.shell_words import Joined, Word, commands, is_plain, quoted
from bot.exclusions.syntax.text import Span, Splice
from bot.testnames import Framework

_SPACE = r"(?:\s|\\\r?\n)+"
_TAKES_VALUE = re.compile(r"-[kmnpcoW]|--(ignore|deselect|junit-?xml|rootdir|cov|[\w-]*(file|dir|path|report))")


class Kind(NamedTuple):
    mechanism: str
    framework: Framework
    program: str  # a regex for a word of the command; empty where the option's name is enough
    flags: tuple[str, ...]
    matching: Matching
    separator: str = ""  # a regex; empty for an option that is repeated for each name
    joint: str = ""
    selectors: tuple[str, ...] = ()  # the options that choose tests by the same kind of name


_PYTEST = r"(?i).*\bpy\.?test\w*\}?"
_CTEST = r"(?i)(.*\W)?ctest\w*(\.exe|\})?"
KEYWORD = Kind(
    "pytest-keyword", Framework.PYTEST, _PYTEST, ("-k",), Matching.SUBSTRING, f"{_SPACE}and{_SPACE}", " and ", ("-k",)
)
GTEST = Kind(
    "gtest-filter-option", Framework.GTEST, "", ("--gtest_filter",), Matching.GLOB, ":", ":", ("--gtest_filter",)
)
KINDS = (
    Kind(
        "ctest-exclude",
        Framework.CTEST,
        _CTEST,
        ("-E", "--exclude-regex"),
        Matching.REGEX,
        r"\|",
        "|",
        ("-R", "--tests-regex"),
    ),
    KEYWORD,
    Kind("pytest-deselect", Framework.PYTEST, "", ("--deselect",), Matching.NODE),
    Kind("pytest-ignore", Framework.PYTEST, _PYTEST, ("--ignore",), Matching.BELOW),
    Kind("lit-filter-out", Framework.LIT, "", ("--filter-out",), Matching.REGEX, r"\|", "|", ("--filter",)),
    GTEST,
)


class Option(NamedTuple):
    flag: Word  # it includes the value in `--ignore=a.py`
    value: Word


class Name(NamedTuple):
    text: str
    offset: int
    removal: Splice


@dataclass(frozen=True)
class Command:
    script: Script
    words: tuple[Word, ...]

    @property
    def start(self) -> int:
        return self.words[0].start

    def is_for(self, kind: Kind) -> bool:
        only_names_it = self.words[0].raw in ("echo", "printf", "pip", "pip3", "uv") and "run" not in (
            w.raw for w in self.words
        )
        return not only_names_it and self._arguments(kind) is not None

    def _arguments(self, kind: Kind) -> tuple[Word, ...] | None:
        """The words after the runner's name. An earlier `-E` or `-k` belongs to `sudo` or `timeout`."""
        if not kind.program:
            return self.words
        runners = (
            at for at, word in enumerate(self.words) if "=" not in word.raw and re.fullmatch(kind.program, word.text)
        )
        return None if (at := next(runners, None)) is None else self.words[at + 1 :]

    def options(self, kind: Kind, flags: tuple[str, ...]) -> list[Option]:
        found, words = [], self._arguments(kind) or ()
        for word, following in zip(words, (*words[1:], None), strict=False):
            flag, equals, _ = word.raw.partition("=")
            if flag in flags and equals:
                found.append(Option(word, Word(word.source, word.start + len(flag) + 1, word.end)))
            elif flag in flags and following:
                found.append(Option(word, following))
        return found

    @cached_property
    def paths(self) -> list[Word]:
        """The files and folders that pytest is given. A word after an option may be that option's value."""
        words = self._arguments(KEYWORD) or ()
        return [
            word
            for before, word in zip(("", *(own.raw for own in words)), words, strict=False)
            if _is_path(word.text, before)
        ]

    def _without(self, option: Option) -> Splice:
        """Removes the option with the space before it, so that no backslash is left on the last line."""
        index, end = self.words.index(option.flag), option.value.end
        if index:
            return self.words[index - 1].end, end, ""
        source = option.flag.source
        is_alone = source.starts_line(option.flag.start) and not source.rest_of_line(end).strip()
        return source.without_lines(option.flag.start, end) if is_alone else (option.flag.start, end, "")

    def _effective(self, kind: Kind) -> list[Option]:
        """Of an option that is not made to be repeated, the last one wins."""
        found = self.options(kind, kind.flags)
        return found[-1:] if kind.separator else found

    def names(self, kind: Kind) -> Iterator[Name]:
        for option in self._effective(kind):
            value = option.value
            if not kind.separator:
                yield from [] if value.is_computed else [Name(value.text, value.start, self._without(option))]
                continue
            for joined, part, text in _negatives(kind, value):
                yield Name(text, part[0], self._removal(kind, option, joined, part))

    def _removal(self, kind: Kind, option: Option, joined: Joined, part: Span) -> Splice:
        whole = _joined(kind, option.value)
        if len(joined.parts) > 1 or not whole:
            return joined.without(part)
        if joined != whole and len(whole.parts) > 1:  # the only name within `not (...)`
            return whole.without(next(own for own in whole.parts if own[0] <= part[0] < own[1]))
        if kind is GTEST and option.value.text.partition("-")[0] not in ("", "*", "*:"):
            return joined.start - 1, joined.end, ""
        return self._without(option)

    def selected(self, kind: Kind) -> list[str]:
        """The patterns of which a test must match one to run. There are none if any test may."""
        values = [option.value for option in self.options(kind, kind.selectors)[-1:] if not option.value.is_computed]
        if kind is GTEST:
            return [own for value in values for own in value.text.partition("-")[0].split(":") if own.strip("*")]
        if kind is KEYWORD:
            parts = (joined.text(part) for value in values if (joined := _joined(kind, value)) for part in joined.parts)
            plain = [value.text for value in values if not re.search(r"\bnot\b", value.text)]
            positive = plain or [part for part in parts if not re.match(r"not\b", part)]
            return [word for text in positive for word in re.findall(r"[^\s()]+", text) if word not in ("and", "or")]
        return [value.text for value in values]

    def addition(self, kind: Kind, entry: str) -> list[Splice] | None:
        """The splices that add a name, or None if the name or the option's present value does not allow it."""
        options, source = self._effective(kind), self.script.source
        text = f"not {entry}" if kind is KEYWORD else entry
        if not options:
            value = quoted(f"-{text}" if kind is GTEST else text, quote := '"' if kind is KEYWORD else "'")
            lead, end = kind.flags[0] + ("=" if kind.flags[0].startswith("--") else " "), self.words[-1].end
            return [(end, end, f" {lead}{quote}{value}{quote}")] if value else None
        flag, word = options[-1]
        if not kind.separator:
            if all(source.starts_line(own.flag.start) for own in options):
                flag, word = options[placement.leader(entry, [own.value.text for own in options])]
            quote = word.quote or ("" if re.fullmatch(r"[\w/.:@+-]+", entry) else "'")
            joint = " "
            if source.starts_line(flag.start):
                is_continued = self.script.is_literal and (flag != self.words[0] or word.end != self.words[-1].end)
                joint = (" \\" if is_continued else "") + source.newline + source.indent(flag.start)
            new = f"{joint}{source.text[flag.start : word.start]}{quote}{entry}{quote}"
            return [(word.end, word.end, new)] if quoted(entry, quote) else None
        joined = _joined(kind, word)
        if not joined or not quoted(entry, word.quote or "'"):
            return None
        if kind is KEYWORD and joined.parts and (group := _group(joined, joined.parts[-1])):
            return [group.append(entry, " or ")]
        splice = joined.append(text, kind.joint)
        needs_quotes = not word.quote and not re.fullmatch(r"[\w/.:*-]+", splice[2])
        if needs_quotes and word.is_computed:
            return None
        return [(word.start, word.start, "'"), splice, (word.end, word.end, "'")] if needs_quotes else [splice]


def _is_path(word: str, before: str) -> bool:
    if not re.match(r"[^-\d<>]", word) or _TAKES_VALUE.fullmatch(before) or before.endswith((">", "<")):
        return False
    # A plugin's option may take a plain word, as `--dist loadfile` does.
    return not re.fullmatch(r"--[\w-]+|-r", before) or bool(re.match(r".*[/.]|tests?$", word))


def _joined(kind: Kind, value: Word) -> Joined | None:
    """The part of the value that lists what is left out, or None if it has another structure."""
    source, (start, end) = value.source, value.inner
    if value.is_in_pieces:
        return None
    if kind is GTEST:
        minus = re.match(r"[^-$]*-", value.text)
        return minus and Joined(source, start + minus.end(), end, kind.separator)
    joined = Joined(source, start, end, kind.separator)
    if kind is KEYWORD:
        return joined if len(Joined(source, start, end, f"{_SPACE}or{_SPACE}").parts) == 1 else None
    wrapped = re.fullmatch(r"\^\(([^()]*)\)\$|\(([^()]*)\)", value.text)
    first, last = wrapped.span(wrapped.lastindex or 0) if wrapped else (0, end - start)
    return Joined(source, start + first, start + last, kind.separator)


def _group(joined: Joined, part: Span) -> Joined | None:
    """The names of a clause such as `not (a or b)`."""
    found = re.fullmatch(r"not\s*\(([^()]*)\)", joined.text(part))
    if not found or re.search(r"\b(and|not)\b", found[1]):
        return None
    return Joined(joined.source, part[0] + found.start(1), part[0] + found.end(1), f"{_SPACE}or{_SPACE}")


def _negatives(kind: Kind, value: Word) -> Iterator[tuple[Joined, Span, str]]:
    joined = _joined(kind, value)
    for part in joined.parts if joined else ():
        assert joined
        text = joined.text(part)
        if kind is KEYWORD and (group := _group(joined, part)):
            yield from ((group, own, group.text(own).strip()) for own in group.parts if is_plain(group.text(own)))
        elif kind is KEYWORD:
            found = re.fullmatch(rf"\s*not{_SPACE}([^\s()]+)\s*", text)
            yield from [(joined, part, found[1])] if found and is_plain(text) else []
        elif is_plain(text):
            yield joined, part, text.strip()


def is_anchored(kind: Kind, command: Command) -> bool:
    """True for `-E '^(a|b)$'`, whose names each match a whole test's name."""
    values = (option.value.text for option in command.options(kind, kind.flags)[-1:])
    return kind.matching is Matching.REGEX and any(re.fullmatch(r"\^\([^()]*\)\$", value) for value in values)


def commands_in(script: Script) -> Iterator[Command]:
    found = commands(script.source, script.start, script.end, is_folded=not script.is_literal)
    return (Command(script, tuple(words)) for words in found)
