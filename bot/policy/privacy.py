"""Decides whether what one repository knows may be written in another."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

_RANKS = {"public": 0, "internal": 1, "private": 2}


class Audience(NamedTuple):
    """Who can read a repository, as far as its name and visibility tell."""

    full_name: str
    visibility: str  # `public`, `internal` or `private`

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0].lower()


def is_listed(full_name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(full_name.lower(), glob.lower()) for glob in globs)


def needs_consent(source: Audience, target: Audience) -> bool:
    """True if `target` is less private. Another owner's repository has other readers, even if it is private too."""
    if source.visibility == "public":
        return False
    return source.owner != target.owner or _RANKS.get(target.visibility, 0) < _RANKS.get(source.visibility, 2)
