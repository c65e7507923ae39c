"""Matches a failure to the open issues that name its test or quote its error. A match is never a verdict."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bot.lazy import cached_property
from bot.testnames import Shape, shape

MAX_TEXT = 20_000  # the characters of an issue that are searched
ERROR_LINES = 6
MOST_MATCHES = 2

# A pasted log also names the tests that passed.
_NO_FAILURE = re.compile(
    r"\[ +(?:RUN|OK|SKIPPED|PASSED|DISABLED) +\]|\b(?:PASS|UNSUPPORTED|XFAIL): "
    r"|\S {1,200}(?:PASSED|SKIPPED)(?: +\[| in |\s*$)|\.\.\. *(?:ok|Passed)\b|\bStart +\d+: "
)
_RESULT = re.compile(r"\[ +FAILED +\]|Test +#\d+: |^FAIL: |^(?:FAILED|TIMEOUT) in ")  # says only that it failed
_ERROR = re.compile(
    r"(?i)error|fail|fault|fatal|exception|mismatch|assert|abort|expected|wrong|incorrect|timed? ?out|hang"
)
_PLACE = re.compile(r"(?<!\S)\S+\.\w+(?::\d+|\(\d+\))[:\d]*")
_FOLDERS = re.compile(r"(?<![^\s'\"`(=])[^\s'\"`(=]*[\\/]")
_WORD = re.compile(r"[a-z_]\w*")
_ID = re.compile(r"\b(?:0x[0-9a-f]+|(?=[a-f]*\d)[0-9a-f]{7,}|\d[\w.+-]*)")
# Test runners print these words for any failure.
_STOCK = re.compile(
    r"a|aborted|actual|an|and|assert|assertion|assertionerror|at|be|between|call|check|code|command|completed|core"
    r"|difference|due|dumped|e|equal|equality|error|evaluates|exceeds|exit|expansion|expected|fail|failed|failure|false"
    r"|file|for|in|is|last|line|most|ms|not|of|process|recent|require|sec|status|test|tests|the|these|to|traceback|true"
    r"|executed|note|output|run|script|stderr|stdout|value|values|vs|where|which|with"
)


def _words(text: str) -> list[str]:
    """The words of a message, without the places, paths, ids and numbers that differ from run to run."""
    return _WORD.findall(_ID.sub(" ", _FOLDERS.sub(" ", _PLACE.sub(" ", text)).lower()))


def searchable(body: str) -> str:
    """The part of an issue's text that can speak of a failure."""
    lines = (line for line in body.splitlines() if line.strip() and not _NO_FAILURE.search(line[:1000]))
    return "\n".join(lines)[:MAX_TEXT]


@dataclass(frozen=True)
class Candidate:
    number: int
    title: str
    text: str
    is_own: bool = False  # the bot opened it

    @cached_property
    def lower_case(self) -> str:
        return f"{self.title}\n{self.text}".lower()

    @cached_property
    def words(self) -> str:
        return " ".join(["", *_words(self.lower_case), ""])


class Match(NamedTuple):
    issue: Candidate
    has_error: bool
    in_title: bool = False


def _phrase(line: str) -> str:
    """The line's words, or "" if they would fit almost any failure."""
    words = _words(line)
    telling = [word for word in words if not _STOCK.fullmatch(word)]
    return f" {' '.join(words)} " if len(telling) > 1 or any(len(word) >= 10 for word in telling) else ""


def _message(test: str, excerpt: str) -> list[str]:
    """The lines of a failure's message. What the test printed before it failed is left out."""
    lines = [line.replace(test, " ") for line in excerpt.splitlines() if not _NO_FAILURE.search(line)]
    raised = [line[1:] for line in lines if line.startswith("E  ")]  # pytest prints the test's source first
    start = next((at for at, line in enumerate(lines) if _ERROR.search(line)), max(0, len(lines) - 1))
    return (raised or lines[start:])[:ERROR_LINES]


def error_phrases(test: str, excerpt: str) -> list[str]:
    """The telling lines of a failure's message, also without a prefix such as `RuntimeError: `."""
    parts = (part for line in _message(test, excerpt) for part in (line, line.partition(": ")[2]))
    return list(dict.fromkeys(filter(None, map(_phrase, parts))))


def _quotes_whole(test: str, excerpt: str, issue: Candidate) -> bool:
    """A message with no telling word, such as `REQUIRE( rc==0 )`, must be there in full and with its values."""
    lines = (" ".join(line.split()) for line in _message(test, excerpt))
    wanted = [line for line in lines if line and not _RESULT.search(line)]
    text = " ".join(["", *issue.text.replace(test, " ").replace("`", " ").split(), ""])
    return bool(wanted) and all(f" {_PLACE.sub('', line).strip()} " in text for line in wanted)


def of_test(test: str, excerpt: str, issues: Iterable[Candidate]) -> list[Match]:
    """The issues that name the test, best first. Those that also quote its error hide those that do not."""
    phrases = error_phrases(test, excerpt)
    name = test.rpartition(" :: ")[2] if shape(test) is Shape.PATH else test  # a lit test's suite may be left out
    whole_name = re.compile(rf"(?<![\w/.])(?<!\w-){re.escape(name)}(?![\w/]|[.-]\w|::\w|\[[^\]\s]+\](?!\())")
    is_plain_word = bool(re.fullmatch(r"[A-Za-z][a-z]*", test))  # any sentence may have it
    matches = []
    for issue in issues:
        in_title = name in issue.title and bool(whole_name.search(issue.title))
        if in_title or (name in issue.text and whole_name.search(issue.text)):
            has_error = any(phrase in issue.words for phrase in phrases)
            has_error |= not phrases and _quotes_whole(test, excerpt, issue)
            is_long_report = not in_title and len(issue.text) >= MAX_TEXT
            if has_error or not (is_plain_word or is_long_report):
                matches.append(Match(issue, has_error, in_title))
    matches.sort(key=lambda match: (match.has_error, match.issue.is_own, match.in_title, match.issue.number))
    best = [match for match in reversed(matches) if match.has_error or match.issue.is_own]
    return best[:MOST_MATCHES] or matches[-1:]


def of_cause(line: str, issues: Iterable[Candidate]) -> Match | None:
    """The newest issue that quotes the line which shows why a job failed."""
    if not (phrase := _phrase(line)):
        return None
    rarest = max(phrase.split(), key=len)
    quoting = (issue for issue in issues if rarest in issue.lower_case and phrase in issue.words)
    newest = max(quoting, key=lambda issue: issue.number, default=None)
    return Match(newest, has_error=True) if newest else None
