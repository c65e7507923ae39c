"""Which of people's entries a sweep tries, and in which order."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.model import Exclusion
from bot.platforms import ALL, Platform, PlatformSet
from bot.platforms.sets import is_about

# A reason such as "needs two GPUs" or "not supported on APUs" describes the hardware, which no fix changes.
_LASTING = re.compile(
    r"(?i)\b(?:intended|intentional\w*|by design|on purpose|deliberate\w*|won'?t ?fix|permanent\w*|not applicable|n/a"
    r"|unsupported|(?:not|n't|never) (?:be )?support(?:s|ed)?|no \w+ support|not available|only (?:on|for|supported)"
    r"|(?:requires?|needs?|lacks?) (?!(?:an? |more |further )?(?:fix|investigat|debug|triage|look|update|rework|to\b)))"
)
_FOR_NOW = re.compile(r"(?i)\b(?:yet|for now|currently|temporar\w+|until)\b")
_REGEX = re.compile(r"[\^$\\|+?]|\.\*\w*\.\*|^\.\*")
_UNKNOWN_AGE = datetime.max.replace(tzinfo=UTC)


def is_meant_to_stay(entry: Exclusion) -> bool:
    return entry.is_intended or bool(_LASTING.search(entry.reason) and not _FOR_NOW.search(entry.reason))


def can_be_followed(entry: Exclusion) -> bool:
    """False for a regular expression, whose tests a log's names cannot be matched with."""
    return not _REGEX.search(entry.test) and bool(re.search(r"\w\w", entry.test))


def platforms_to_try(entry: Exclusion, asked: Sequence[Platform]) -> list[Platform]:
    """Where the entry surely holds, within the asked platforms."""
    certain = Truth.from_output(entry.platforms).certain
    if not asked or ALL in asked:
        return list(certain)
    return list(PlatformSet(own for own in certain if any(is_about(own, other) for other in asked)) & asked)


def in_order(
    entries: Iterable[Exclusion], ages: Mapping[Exclusion, datetime], closed: Collection[str]
) -> list[Exclusion]:
    """Those whose tracker is closed come first, and then the oldest."""
    return sorted(entries, key=lambda entry: (entry.tracker not in closed, ages.get(entry, _UNKNOWN_AGE)))
