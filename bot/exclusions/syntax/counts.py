"""Comments that say how many entries they are about."""

import re
from functools import lru_cache

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNT = rf"\d{{1,3}}|{'|'.join(_NUMBERS)}"
_ONE, _SEVERAL = r"(?:test[ -]?case|test|case|entry)(?![\w-])", r"(?:test[ -]?cases|tests?|cases|entries)\b"
# In "the following test suite" or "this test file", the word names no single test.
_NO_GROUP = r"(?! +(?:cases|suite|file|group|fixture|class|module|list|set|categor|famil|binar|target|run))"
_COUNTED = re.compile(
    rf"(?i)\b(?:following|below|next|these) +(?P<ahead>{_COUNT}) +(?:\w+ +)?{_SEVERAL}"
    rf"|\b(?P<behind>{_COUNT}) +{_SEVERAL} +below\b"
    rf"|\b(?:following|below|next|this) +{_ONE}{_NO_GROUP}|\bthe +{_ONE} +below\b"
)


@lru_cache(4096)
def entries_named(comment: str) -> int | None:
    """4 for "the following 4 tests", 1 for "the following test", and None where the comment gives no number."""
    if not (found := _COUNTED.search(comment)):
        return None
    count = (found["ahead"] or found["behind"] or "one").lower()
    return _NUMBERS.index(count) + 1 if count in _NUMBERS else int(count)


def explains(comment: str, position: int) -> bool:
    """True if the comment is about the entry at this position below it, counted from zero."""
    return (count := entries_named(comment)) is None or position < count
