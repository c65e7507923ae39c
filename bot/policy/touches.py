"""Whether a changed file may be about a test, judged by its words alone."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PARAMETERS = re.compile(r"\[.*\]$|/\d+$")
_BEFORE_A_STAR = re.compile(r"\b([A-Za-z_][A-Za-z0-9_]*+)[./:\\]*+\*")


def words_of(test: str) -> list[str]:
    """The last two words of the name. A definition or an entry has both, such as a suite and its case."""
    return _WORD.findall(_PARAMETERS.sub("", test))[-2:]


@dataclass
class Vocabulary:
    words: set[str] = field(default_factory=set)
    starred: set[str] = field(default_factory=set)  # each begins a pattern, such as `Rope.*`

    def add(self, text: str) -> None:
        self.words.update(_WORD.findall(text))
        self.starred.update(_BEFORE_A_STAR.findall(text) if "*" in text else ())

    def may_name(self, tests: Iterable[Sequence[str]]) -> bool:
        """Each test is given by its `words_of`."""
        return any(self.words.issuperset(words) or not self.starred.isdisjoint(words) for words in tests)
