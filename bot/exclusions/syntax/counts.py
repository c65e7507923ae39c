"""Comments that say how many entries they are about."""

import re
from functools import lru_cache

from bot.exclusions.syntax.text import Splice

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNT = rf"\d{{1,3}}|{'|'.join(_NUMBERS)}"
_ONE, _SEVERAL = r"(?:test[ -]?case|test|case|entry)(?![\w-])", r"(?:test[ -]?cases?|tests?|cases?|entries|entry)\b"
# In "the following test suite" or "this test file", the word names no single test.
_NO_GROUP = r"(?! +(?:cases|suite|file|group|fixture|class|module|list|set|categor|famil|binar|target|run))"
_COUNTED = re.compile(
    rf"(?i)\b(?:following|below|next|these|this) +(?P<ahead>{_COUNT}) +(?:\w+ +)?{_SEVERAL}"
    rf"|\b(?P<behind>{_COUNT}) +{_SEVERAL} +below\b"
    rf"|\b(?:following|below|next|this) +{_ONE}{_NO_GROUP}|\bthe +{_ONE} +below\b"
)
_SINGULAR = {"these": "this", "tests": "test", "testcases": "testcase", "cases": "case", "entries": "entry"}
_SINGULAR |= {"are": "is", "were": "was", "have": "has"}
_VERB = re.compile(r"(?i) +(?:are|were|have)\b|")
_AS_SPACES = str.maketrans("\t\xa0", "  ")


@lru_cache(4096)
def entries_named(comment: str) -> int | None:
    """4 for "the following 4 tests", 1 for "the following test", and None where the comment gives no number."""
    if not (found := _COUNTED.search(comment.translate(_AS_SPACES))):
        return None
    count = (found["ahead"] or found["behind"] or "one").lower()
    return _NUMBERS.index(count) + 1 if count in _NUMBERS else int(count)


def explains(comment: str, position: int) -> bool:
    """True if the comment is about the entry at this position below it, counted from zero."""
    return (count := entries_named(comment)) is None or position < count


def _in_case_of(word: str, new: str) -> str:
    return new.upper() if word.isupper() else new.capitalize() if word.istitle() else new


def one_fewer(text: str, start: int, end: int, mark: str = "#") -> list[Splice]:
    """The splices that lower the number in the comment at this span, if it has one that is two or more."""
    comment = re.sub(rf"\s*\n\s*(?:{re.escape(mark)})+", lambda joint: " " * len(joint[0]), text[start:end])
    comment = comment.translate(_AS_SPACES)
    if not (found := _COUNTED.search(comment)) or (count := entries_named(comment) or 0) < 2:
        return []
    group = "ahead" if found["ahead"] else "behind"
    changes = {found.span(group): str(count - 1) if found[group].isdecimal() else _NUMBERS[count - 2]}
    if count == 2 and (verb := _VERB.match(comment, found.end())):
        words = re.compile(r"\w+").finditer(comment, found.start(), verb.end())
        changes |= {word.span(): _SINGULAR[word[0].lower()] for word in words if word[0].lower() in _SINGULAR}
    return [
        (start + left, start + right, _in_case_of(comment[left:right], new)) for (left, right), new in changes.items()
    ]
