"""Platforms that only one repository knows, such as `quartz` in `is_quartz()` or `ACME_ENABLE_QUARTZ`.

A condition on such a word is unknown to every format. It becomes a platform when someone asks for that word.
"""

import re
from collections.abc import Collection, Iterable

from bot.exclusions.conditions.terms import FILLERS, QUALIFIERS, words_of
from bot.exclusions.conditions.truth import Clause, Truth
from bot.platforms import Platform, lookup

# Anything but a name, a call, a member or an equality can make the condition false on the platform that it mentions.
_MORE_THAN_A_NAME = re.compile(r"[!<>&|~,]|\b(?:and|or|else)\b", re.IGNORECASE)
_ENDINGS = FILLERS | {"enabled", "available", "detected", "mode"}


def asked_for(platforms: Iterable[Platform]) -> frozenset[str]:
    """The features of these platforms that are not built in."""
    return frozenset(
        name for platform in platforms for name in platform.features if " " not in name and not lookup(name)
    )


def is_true_on(label: str, word: str) -> bool:
    """True if a condition says "this is `word`" and no more, as `is_quartz()` and `backend() == "quartz"` do."""
    words, wanted = words_of(label), "".join(words_of(word))
    if _MORE_THAN_A_NAME.search(label.replace("->", ".")) or (QUALIFIERS - {"has"}).intersection(words):
        return False
    while words and words[-1] in _ENDINGS and words[-1] != wanted:
        words.pop()
    return any("".join(words[at:]) == wanted for at in range(len(words)))


def named(truth: Truth, words: Collection[str]) -> Truth:
    """The truth in which each unknown condition that stands for one of the words is that platform."""
    if not words or truth.is_certain:
        return truth
    clauses = []
    for platform, unknowns in truth.clauses:
        found = {label: word for label in unknowns for word in words if is_true_on(label, word)}
        features = tuple(sorted({*platform.features, *found.values()}))
        clauses.append(Clause(Platform(platform.gpu, platform.os, features), unknowns.difference(found)))
    return Truth.union([Truth(tuple(clauses))])
