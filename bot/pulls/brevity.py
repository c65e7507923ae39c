"""Counts the words that a reader sees in a PR's body, and shortens text to a number of words."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from markdown_it import MarkdownIt

from bot.failures.evidence import FAULT_CUES
from bot.wording import Markdown

MAX_GIST_LINES = 5


class Budget(NamedTuple):
    """Visible words. The table and the result are rewritten on their own later, so each keeps a fixed share."""

    body: int
    table: int
    result: int


ONE_TEST, SEVERAL_TESTS = Budget(120, 31, 18), Budget(250, 100, 35)

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_SUMMARY = re.compile(r"<summary>(.*?)</summary>")
_HIDDEN = re.compile(r"<!--.*?(?:-->|$)|<[^>]*>", re.DOTALL)
# Lines that a runner prints around every failure, such as `[ RUN      ] Rope.Rotate` or a rule of dashes.
_BANNER = re.compile(
    r"[\W_]*$|\[ *(?:RUN|FAILED) *\]|[*=_-]{3,} |FAIL: |.*Test +#\d+: .*\*\*\*Failed"
    r"|Exit Code: |Command Output \(|# (?:RUN: at line|executed command:|\.---command|error: command failed)"
)
_COMPLAINT = "error|fail|mismatch|fatal|expected|wrong|incorrect"
# The first pattern that any line of an excerpt matches tells where its error begins.
_SYMPTOMS = (
    re.compile(r": Failure$|: FAILED:|^E {3}|\b(?:error|ERROR): |^[\w.]*(?:Error|Exception)\b"),
    re.compile("|".join(map(re.escape, FAULT_CUES))),
    re.compile(rf"(?i)^# \| .*(?:{_COMPLAINT})"),  # what a lit test printed, rather than the command that lit echoes
    re.compile(rf"(?i){_COMPLAINT}"),
)


def budget_for(tests: int) -> Budget:
    return ONE_TEST if tests <= 1 else SEVERAL_TESTS


def visible_words(markdown: str) -> int:
    """The words outside comments and closed `<details>`. Tables, code and the summary of a fold all count."""
    words = depth = 0
    for token in _PARSER.parse(markdown):
        if token.type == "html_block":
            if not depth:
                shown = _SUMMARY.findall(token.content) or [_HIDDEN.sub("", token.content)]
                words += len(shown[0].split())
            depth = max(0, depth + token.content.count("<details") - token.content.count("</details>"))
        elif not depth:
            words += len(token.content.split())
    return words


def first_that_fits(forms: Iterable[Markdown], words: int) -> Markdown:
    """The first form with at most so many visible words, or else the last."""
    form = Markdown()
    for form in forms:
        if visible_words(form) <= words:
            break
    return form


def clipped(text: str, words: int) -> str:
    """The text up to the end of its `words`-th word, with an ellipsis if there was more."""
    found = list(re.finditer(r"\S+", text))
    return text if len(found) <= words else text[: found[words - 1].end() if words > 0 else 0] + "…"


def telling_lines(excerpt: str) -> list[str]:
    """The lines of an excerpt without the runner's banners, unless it has nothing else."""
    lines = [line for line in excerpt.splitlines() if line.strip()]
    return [line for line in lines if not _BANNER.match(line)] or lines


def from_symptom(excerpt: str) -> list[str]:
    """The telling lines from where the error begins, or the last few if none looks like an error."""
    lines = telling_lines(excerpt)
    starts = (at for symptom in _SYMPTOMS for at, line in enumerate(lines) if symptom.search(line))
    return lines[next(starts, max(0, len(lines) - 2)) :]


def gist(excerpt: str, words: int) -> str:
    """The part of an excerpt that says most in so many words."""
    whole = telling_lines(excerpt)
    if len(whole) <= MAX_GIST_LINES and len(" ".join(whole).split()) <= words:
        return "\n".join(whole)
    return clipped("\n".join(from_symptom(excerpt)[:MAX_GIST_LINES]), words)
