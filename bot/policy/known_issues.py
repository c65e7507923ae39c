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
    r"|value|values|vs|where|which|with"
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
    def words(self) -> str:
        return " ".join(["", *_words(f"{self.title}\n{self.text}"), ""])


class Match(NamedTuple):
    issue: Candidate
    has_error: bool
    in_title: bool = False


def _phrase(line: str) -> str:
    """The line's words, or "" if they would fit almost any failure."""
    words = _words(line)
    telling = [word for word in words if not _STOCK.fullmatch(word)]
    return f" {' '.join(words)} " if len(telling) > 1 or any(len(word) >= 10 for word in telling) else ""


def error_phrases(test: str, excerpt: str) -> list[str]:
    """The telling lines of a failure's message. What the test printed before it failed is left out."""
    lines = [line.replace(test, " ") for line in excerpt.splitlines()]
    raised = [line[1:] for line in lines if line.startswith("E  ")]  # pytest prints the test's source first
    start = next((at for at, line in enumerate(lines) if _ERROR.search(line)), max(0, len(lines) - 1))
    message = [part for line in (raised or lines[start:])[:ERROR_LINES] for part in (line, line.partition(": ")[2])]
    return list(dict.fromkeys(filter(None, map(_phrase, message))))


def _names(test: str, text: str) -> bool:
    """True if the text has the whole name, and not only a longer one. A lit test's suite may be left out."""
    name = test.rpartition(" :: ")[2] if shape(test) is Shape.PATH else test
    whole = rf"(?<![\w/.])(?<!\w-){re.escape(name)}(?![\w/]|[.-]\w|::\w|\[[^\]\s]+\](?!\())"
    return name in text and bool(re.search(whole, text))


def of_test(test: str, excerpt: str, issues: Iterable[Candidate]) -> list[Match]:
    """The issues that name the test, best first. Those that also quote its error hide those that do not."""
    phrases = error_phrases(test, excerpt)
    is_plain_word = bool(re.fullmatch(r"[A-Za-z][a-z]*", test))  # any sentence may have it
    matches = []
    for issue in issues:
        in_title = _names(test, issue.title)
        if in_title or _names(test, issue.text):
            has_error = any(phrase in issue.words for phrase in phrases)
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
    quoting = (issue for issue in issues if rarest in f"{issue.title}\n{issue.text}".lower() and phrase in issue.words)
    newest = max(quoting, key=lambda issue: issue.number, default=None)
    return Match(newest, has_error=True) if newest else None
