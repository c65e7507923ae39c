"""How test runners compare a list's entry with a test's name, and how to write a name for each."""

import re
from enum import StrEnum

from bot.testnames import glob_matches

_REGEX_SIGNS = re.compile(r"[\\^$|?*+()\[\]{}]")
_REPEATED_GROUP = re.compile(r"\)[*+{]")  # A pattern such as `(a+)+` can take exponential time to match.
_MAX_REPEATS = 4


def _regex_finds(pattern: str, name: str, *, whole: bool) -> bool:
    if not _REGEX_SIGNS.search(pattern) and "." not in pattern:
        return pattern == name if whole else pattern in name
    if _REPEATED_GROUP.search(pattern) or pattern.count("*") + pattern.count("+") > _MAX_REPEATS:
        return pattern == name
    try:
        return bool((re.fullmatch if whole else re.search)(pattern, name))
    except (re.error, OverflowError, RecursionError):
        return pattern == name


class Matching(StrEnum):
    EXACT = "exact"
    GLOB = "glob"  # googletest's filter
    REGEX = "regex"  # found anywhere in the name, as by `ctest -E`
    WHOLE_REGEX = "whole-regex"
    STARRED_REGEX = "starred-regex"  # a whole regex once `*` has become `.*`
    SUBSTRING = "substring"  # pytest's `-k`
    NODE = "node"  # a pytest node, with all below it
    BELOW = "below"  # a file, a folder or a test, with all that it holds
    TARGET = "target"  # a Bazel target pattern

    def matches(self, entry: str, name: str) -> bool:
        match self:
            case Matching.GLOB:
                return glob_matches(entry, name)
            case Matching.REGEX | Matching.WHOLE_REGEX:
                return _regex_finds(entry, name, whole=self is Matching.WHOLE_REGEX)
            case Matching.STARRED_REGEX:
                return _regex_finds(entry.replace("*", ".*"), name, whole=True)
            case Matching.SUBSTRING:
                return entry.lower() in name.lower()
            case Matching.NODE:
                return name.startswith(entry)
            case Matching.BELOW:
                return name == entry or name.startswith((f"{entry.rstrip('/')}/", f"{entry}::", f"{entry}["))
            case Matching.TARGET if wide := re.fullmatch(r"(.*?)(/\.\.\.)?(:all|:\*|(?<=\.\.\.))", entry):
                return name.startswith((f"{wide[1]}:", f"{wide[1]}/") if wide[2] else f"{wide[1]}:")
        return entry == name

    def spell(self, name: str, *, pattern: bool = False) -> str | None:
        """Return the entry for this name, or for this glob if `pattern` is set. None if it cannot be written."""
        if not name or name != name.strip() or not name.isprintable():
            return None
        match self:
            case Matching.GLOB:
                unsafe = re.search(r"[:\s]|^-" if pattern else r"[:\s*?]|^-", name)
                return None if unsafe else name
            case Matching.REGEX | Matching.WHOLE_REGEX | Matching.STARRED_REGEX:
                starred = self is Matching.STARRED_REGEX
                wild = {"*": "*" if starred else ".*", "?": "."} if pattern else {"*": r"\x2a"} if starred else {}
                regex = _REGEX_SIGNS.sub(lambda sign: wild.get(sign[0], "\\" + sign[0]), name)
                return f"^{regex}$" if pattern and self is Matching.REGEX else regex
            case Matching.SUBSTRING:
                function = name.rpartition("::")[2]
                usable = re.fullmatch(r"[\w.\[\]/+-]+", function) and function not in ("and", "or", "not")
                return function if usable else None
        return None if pattern else name

    def names(self, entry: str, name: str) -> bool:
        """True if the entry spells out this name, rather than matching it with a wildcard."""
        if self in (Matching.REGEX, Matching.WHOLE_REGEX):
            entry = entry.removeprefix("^").removesuffix("$").replace("\\.", ".")
        own = (name, self.spell(name), (self.spell(name, pattern=True) or "").removeprefix("^").removesuffix("$"))
        return entry in own
