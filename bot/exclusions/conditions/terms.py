"""What the names and values in a condition say about platforms."""

import re
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import dropwhile, takewhile
from operator import and_

from bot.exclusions.conditions.expression import Atom, Compare, Constant, Expr, Flag, Opaque, Operator
from bot.exclusions.conditions.truth import NEVER, Truth
from bot.platforms import ALL, EVERYWHERE, NOWHERE, Platform, PlatformSet, exact

TRUE = ("ON", "TRUE", "1", "YES", "Y")
FALSE = ("OFF", "FALSE", "0", "NO", "N")
MAX_WORDS = 4  # in one platform's name, as in intel_gpu_bmg_g21

FILLERS = {"if", "on", "is", "in", "with", "for", "test", "use", "enable", "build", "matches", "running", "backend"}
FILLERS |= {"device", "devices", "platform", "arch", "target", "os", "gpu"}
_ENDINGS = {"build", "gpu", "enabled", "detected", "target"}
# SUPPORTS_GFX103X and NO_ROCM say something about a platform, but are not true just on it.
QUALIFIERS = {"support", "supports", "disable", "disabled", "no", "not", "non", "skip", "without", "exclude", "found"}
QUALIFIERS |= {"default", "parse", "workaround", "arg", "old", "new", "legacy", "has", "have"}
_WINDOWS = exact("windows")
_SYSTEMS = {"apple": exact("macos"), "msvc": _WINDOWS, "nt": _WINDOWS, "gnu": exact("linux")}
_SYSTEMS |= {"posix": EVERYWHERE - _WINDOWS}


def words_of(name: str) -> list[str]:
    """The lower-case words of `MIOPEN_TEST_GFX94X` or of `skipIfRocm`."""
    found: list[str] = []
    for chunk in re.findall(r"[^\W_]+", name.replace("ROCm", "Rocm").replace("MacOS", "Macos")):
        is_one_word = chunk.isupper() or chunk.islower() or exact(chunk)
        found += [chunk] if is_one_word else re.findall(r"[A-Z]+\d*(?![a-z])|[A-Za-z][a-z0-9]*", chunk)
    return [word.lower() for word in found]


def _named(word: str) -> PlatformSet:
    platforms = _SYSTEMS.get(word.lower()) or exact(word)
    return NOWHERE if ALL in platforms else platforms


def _phrases(words: Sequence[str]) -> list[str]:
    """The words, with those that make one platform's name together, such as `sm` and `90`, joined."""
    found, at = [], 0
    while at < len(words):
        lengths = range(min(MAX_WORDS, len(words) - at), 1, -1)
        length = next((count for count in lengths if _named("_".join(words[at : at + count]))), 1)
        found.append("_".join(words[at : at + length]))
        at += length
    return found


@lru_cache(maxsize=2**14)
def platforms_of_name(name: str, *, prefixed: bool) -> PlatformSet:
    """Where a flag such as `is_hip_mi300` is true. A name that says anything besides platforms gives the empty set.

    With `prefixed`, the name may begin with a project's own, as build options and environment variables do.
    """
    words = _phrases(words_of(name[:200]))
    if QUALIFIERS.intersection(words):
        return NOWHERE
    last_first = list(dropwhile((_ENDINGS if prefixed else _ENDINGS | FILLERS).__contains__, reversed(words)))
    tail = list(takewhile(_named, last_first))
    head = last_first[len(tail) :][::-1]
    if prefixed:
        head = list(dropwhile(lambda word: word not in FILLERS, head))
    parts = [_named(word) for word in (*head, *tail) if word not in FILLERS]
    return reduce(and_, parts) if tail else NOWHERE


def platforms_of_value(value: str) -> PlatformSet:
    """The platforms for which a variable holds this value, such as `gfx942`, `win32` or `linux-gnu`."""
    return _named(value) or reduce(and_, map(_named, re.split(r"[-_ ]", value)))


def _platforms_of_pattern(pattern: str) -> PlatformSet:
    """A regex or a glob that only marks a prefix or a substring, such as `^gfx94.*` or `darwin*`."""
    core = re.sub(r"^\.?\*|(\.[*+]?|\*|\[0-9a?-?[fz]?\]\+?)$", "", re.sub(r"[()^$]", "", pattern))
    return exact("rocm") if core == "gfx" else platforms_of_value(core)


class Terms:
    """Gives meaning to the atoms of a condition. A format extends this with what its repository defines."""

    prefixed = True  # see `platforms_of_name`

    def __init__(self) -> None:
        self.declared: dict[Expr, Truth] = {}  # whole conditions whose meaning a config rule gives

    def flag(self, name: str) -> Truth | None:
        """Where the name is true, or None when that is unknown."""
        return Truth.on(platforms_of_name(name, prefixed=self.prefixed)) or None

    def value(self, value: str) -> Truth:
        """Where a variable that describes the machine has this value. It is empty when the value names no platform."""
        return Truth.on(platforms_of_value(value))

    def label(self, atom: Atom) -> str:
        """The words that show an atom of unknown meaning to people."""
        return atom.name if isinstance(atom, Flag) else atom.label if isinstance(atom, Opaque) else atom.text

    def spell(self, part: Platform) -> list[Expr]:
        """The narrowest conditions of which one is true wherever a GPU, a system or a feature is. There may be none."""
        return []

    def meaning(self, atom: Atom) -> Truth:
        unknown = Truth.unknown(self.label(atom))
        match atom:
            case Constant(value):
                return Truth.on(EVERYWHERE) if value else NEVER
            case Flag(name):
                return unknown if (known := self.flag(name)) is None else known
            case Compare(subject, Operator.EQUALS, value) if value.upper() in TRUE:
                return self.flag(subject) or unknown
            case Compare(subject, Operator.EQUALS, value) if value.upper() in FALSE:
                # USE_ROCM is not "0" on ROCm. Elsewhere it may be "0", or may not be set at all.
                return unknown & (EVERYWHERE - (self.flag(subject) or NEVER).certain)
            case Compare(_, Operator.EQUALS, value):
                return self.value(value) or unknown
            case Compare(_, Operator.MATCHES, pattern):
                # In `gfx9(0a|42)` the bar does not separate whole names.
                options = pattern.split("|") if not re.search(r"\w\(|\)\w", pattern) else [""]
                found = (self.value(name) or Truth.on(_platforms_of_pattern(name)) for name in options)
                return Truth.union(truth or unknown for truth in found)
        return unknown
