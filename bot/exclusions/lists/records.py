"""Splits the lines of a list into fixed text and fields, and writes a new line with a neighbour's fixed text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os.path import commonprefix

from bot.exclusions.model import Effect
from bot.exclusions.syntax.text import SourceText
from bot.platforms import exact

MAX_LINE = 2000
MIN_SHARE = 0.8  # of a file's lines that one form must fit
SAMPLE_SIZE = 50  # lines on which the forms are tried

_SKIPS = ("skip", "skipped", "disabled", "disable", "waive", "waived", "wontfix", "exclude", "ignore")
_FAILURES = ("fail", "failure", "xfail", "crash", "flaky", "flake", "retryonfailure")
_PLAIN_FAILURES = _FAILURES[:3]
_NEITHER = ("pass", "slow", "timeout", "missing", "warn", "unexpectedpass")
_WORD = rf"(?i:{'|'.join((*_SKIPS, *_FAILURES, *_NEITHER))})"
_OUTCOME = rf"(?P<outcome>{_WORD}(?: +{_WORD})*)\b"
_TICKET = r"(?:[\w.:/-]*[/:#-])?\d+"
_LINE = re.compile(r"(?m)^[ \t\ufeff]*(?!#|//)([^\s\ufeff][^\r\n]*)")


@dataclass(frozen=True)
class Form:
    """The groups `cite`, `guard` and `remark` hold `ticket`, `tags` and `reason` with the text that goes with them."""

    pattern: re.Pattern[str]
    joint: str = " "  # between tags
    is_positional: bool = False  # each place among the tags has its own meaning, as in `SYSTEM/CPU/name`


def _form(pattern: str, joint: str = " ", *, is_positional: bool = False) -> Form:
    return Form(re.compile(pattern.replace(" ", r"[ \t]")), joint, is_positional)


_FORMS = (
    _form(
        rf"(?P<cite>(?P<ticket>{_TICKET}) +)?(?P<guard>(?P<tags>[\w.-]+(?: +[\w.-]+)*) +)?"
        rf": +(?P<name>\S+) += +{_OUTCOME}"
    ),
    _form(
        rf"(?P<cite>(?P<ticket>{_TICKET})(?: +{_TICKET})* +)?(?P<guard>\[ *(?P<tags>[\w.-]+(?: +[\w.-]+)*) *\] +)?"
        rf"(?P<name>\S+) +\[ *{_OUTCOME} *\]"
    ),
    _form(
        rf"(?P<guard>\w+:(?P<tags>[\w.-]+)/)?(?P<name>[^\s\[]+(?:\[.*\])?) +{_OUTCOME}(?P<remark> *\((?P<reason>.*)\))?"
    ),
    _form(rf"(?P<name>[^\s,]+),{_OUTCOME}"),
    _form(rf"{_OUTCOME}:? +(?P<name>\S+)"),
)
_QUALIFIED = tuple(
    _form(rf"(?P<tags>[^\s{joint}]+(?:{joint}[^\s{joint}]+)*){joint}(?P<name>[\w-]+)", joint, is_positional=True)
    for joint in ":/"
)


@dataclass(frozen=True)
class Record:
    form: Form
    start: int
    line: str
    match: re.Match[str]

    def field(self, name: str) -> str:
        return self.match[name] or "" if name in self.form.pattern.groupindex else ""

    @property
    def end(self) -> int:
        return self.start + len(self.line)

    @property
    def name(self) -> str:
        return self.match["name"]

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(filter(None, self.field("tags").replace("\t", " ").split(self.form.joint)))

    @property
    def comment(self) -> str:
        return self.line[self.match.end() :].strip().lstrip("#/").strip()

    @property
    def is_plain_failure(self) -> bool:
        """False for an outcome such as `Crash` or `Failure Pass`, which forgives something else or more."""
        return self.field("outcome").lower() in ("", *_PLAIN_FAILURES)

    def declared_failure(self, text: str) -> str:
        """The word for a failure that a comment lists with this outcome, as in `# results: [ Failure Skip ]`."""
        own = self.field("outcome")
        rows = (re.findall(r"\w+", row) for row in re.findall(r"(?m)^[ \t\ufeff]*(?:#|//)(.*)", text))
        words = (word for row in rows if own in row and not own.islower() for word in row)
        alike = (word for word in words if (word.isupper(), word.istitle()) == (own.isupper(), own.istitle()))
        return next((word for word in alike if word.lower() in _PLAIN_FAILURES), "")

    def effect(self, default: Effect) -> Effect | None:
        """None for an outcome such as `Slow`, which neither stops a test nor forgives it."""
        if not (words := {*self.field("outcome").lower().split()}):
            return default
        return Effect.SKIP if words & {*_SKIPS} else Effect.EXPECT_FAILURE if words & {*_FAILURES} else None

    def rewritten(self, values: Mapping[str, str], comment: str = "") -> str | None:
        """This line with other values in its fields, or None if it would not be read back as just those values."""
        around = {"ticket": "cite", "tags": "guard", "reason": "remark"}
        groups, text = self.form.pattern.groupindex, SourceText("", self.match[0])
        spans = {name: name if value else around.get(name, name) for name, value in values.items() if self.field(name)}
        line = text.spliced(*((*self.match.span(to), values[name]) for name, to in spans.items() if to in groups))
        if comment:
            column = len(self.line) - len(self.line[self.match.end() :].lstrip())
            line = f"{line} ".ljust(column) + f"{'//' if self.line[column:].startswith('//') else '#'} {comment}"
        new = _record(self.form, 0, line)
        return line if new and all(new.field(name) == value for name, value in values.items()) else None


def _record(form: Form, start: int, line: str) -> Record | None:
    if len(line) > MAX_LINE:
        return None
    ends = (len(line), *(found.start() for found in re.finditer(r"(?<=\S)[ \t]+(?:#|//)", line)))
    match = next(filter(None, (form.pattern.fullmatch(line, 0, end) for end in ends)), None)
    return match and Record(form, start, line, match)


def _learned(lines: list[str]) -> Iterator[Form]:
    """The form of lines that differ in one word only, such as `--deselect NAME` or `NAME off`."""
    rows = [re.split(r"[ \t]+#", line)[0].split() for line in lines]
    head, tail = len(commonprefix(rows)), len(commonprefix([row[::-1] for row in rows]))  # noqa: RUF071 (not paths)
    if len(rows) > 1 and head + tail and all(len(row) == head + tail + 1 for row in rows) and "::" not in rows[0]:
        words = [re.escape(word) if at != head else r"(?P<name>\S+)" for at, word in enumerate(rows[0])]
        is_in_name = tail == 1 and not head and rows[0][-1].startswith("(")  # as in `a.slang (vk)`
        yield from [] if is_in_name else [_form(" +".join(words))]


def _fits(form: Form, lines: list[str]) -> bool:
    records = [record for line in lines if (record := _record(form, 0, line))]
    if form.is_positional:  # a path such as `cuda/scan_test` has the same form, so the first part must be a system
        first = (exact(record.tags[0]) for record in records)
        is_by_system = all(found and (form.joint == ":" or found[0].os) for found in first)
        return len(records) == len(lines) and is_by_system and len({len(record.tags) for record in records}) == 1
    return len(records) >= MIN_SHARE * len(lines)


def read_records(source: SourceText) -> list[Record]:
    """The file's entries, or none if its lines share no form with fields."""
    lines = [(found.start(1), found[1].rstrip()) for found in _LINE.finditer(source.text)]
    sample = [line for _, line in lines[:: len(lines) // SAMPLE_SIZE + 1]]
    forms = (*_FORMS, *_QUALIFIED, *_learned(sample)) if sample else ()
    if not (form := next((form for form in forms if _fits(form, sample)), None)):
        return []
    return [record for start, line in lines if (record := _record(form, start, line))]
