"""Which of a config's rules speak for a test. Kept apart from `rules`, whose pydantic is slow to import."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from bot import platforms
from bot.platforms import ALL, Platform

if TYPE_CHECKING:
    from bot.exclusions.rules import Rule


def platforms_of(rule: "Rule") -> tuple[Platform, ...]:
    return tuple(platform for name in rule.platforms for platform in platforms.parse(name)) or (ALL,)


def any_matches(globs: Sequence[str], names: Iterable[str]) -> bool:
    return not globs or any(fnmatchcase(name, glob) for name in names for glob in globs)


def applies(rule: "Rule", test: str, asked: Sequence[Platform], jobs: Sequence[str]) -> bool:
    """All of the rule's conditions but `paths`, which needs a tree."""
    own = platforms_of(rule)
    on_its_platforms = all(any(one.covers(platform) for one in own) for platform in asked)
    return on_its_platforms and any_matches(rule.tests, [test]) and any_matches(rule.jobs, jobs)
