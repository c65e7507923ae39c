"""Where a condition is certain to be true, and where it may be."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from bot.platforms import ALL, EVERYWHERE, Platform, PlatformSet
from bot.platforms.sets import MAX_MEMBERS, is_about, names_same_part, shared_machines

MAX_LABEL = 60
_PREFIX = "if "  # marks an unknown condition among a platform's features, in output and in stored records


class Clause(NamedTuple):
    """The machines of a platform on which some conditions that the bot cannot evaluate are all true."""

    platform: Platform
    unknowns: frozenset[str] = frozenset()

    def covers(self, other: "Clause") -> bool:
        return self.unknowns <= other.unknowns and self.platform.covers(other.platform)


@lru_cache(maxsize=2**12)  # "not gfx942" has some forty clauses, and a file repeats such a condition many times
def _widest(clauses: tuple[Clause, ...]) -> tuple[Clause, ...]:
    return tuple(own for own in clauses if not any(other is not own and other.covers(own) for other in clauses))


@dataclass(frozen=True, eq=False)
class Truth:
    """True wherever one of the clauses is. `if(WIN32 OR (USE_ROCM AND SLOW))` has `windows` and `rocm if SLOW`."""

    clauses: tuple[Clause, ...] = ()

    @classmethod
    def on(cls, platforms: "Iterable[Platform] | Truth") -> "Truth":
        return platforms if isinstance(platforms, Truth) else cls(tuple(map(Clause, platforms)))

    @classmethod
    def unknown(cls, label: str) -> "Truth":
        """A condition that may be true on any machine, such as a build option."""
        words = label.replace("++", "xx").replace("+", " ").split()  # `+` separates the parts of a stored platform
        return cls((Clause(ALL, frozenset([" ".join(words)[:MAX_LABEL]])),))

    @classmethod
    def union(cls, truths: Iterable["Truth"]) -> "Truth":
        return cls(_widest(tuple(dict.fromkeys(clause for truth in truths for clause in truth.clauses))))

    @classmethod
    def from_output(cls, platforms: Iterable[Platform]) -> "Truth":
        """The inverse of `for_output`."""
        clauses = []
        for platform in platforms:
            features = tuple(name for name in platform.features if not name.startswith(_PREFIX))
            unknowns = frozenset(name.removeprefix(_PREFIX) for name in platform.features if name not in features)
            clauses.append(Clause(Platform(platform.gpu, platform.os, features), unknowns))
        return cls(tuple(clauses))

    @property
    def for_output(self) -> tuple[Platform, ...]:
        """The clauses as they are printed and stored, such as `rocm+if SLOW`."""
        return tuple(
            Platform(platform.gpu, platform.os, tuple(sorted([*platform.features, *(_PREFIX + u for u in unknowns)])))
            for platform, unknowns in self.clauses
        )

    @cached_property
    def certain(self) -> PlatformSet:
        return PlatformSet(clause.platform for clause in self.clauses if not clause.unknowns)

    @cached_property
    def possible(self) -> PlatformSet:
        """The machines on which it may be true. They include `certain`."""
        return PlatformSet.union([[clause.platform for clause in self.clauses]])

    @property
    def is_certain(self) -> bool:
        return not any(clause.unknowns for clause in self.clauses)

    @property
    def size(self) -> float:
        """Like `PlatformSet.size`, with each unknown condition taken to be true half of the time."""
        return sum(PlatformSet.of(platform).size / 2 ** len(unknowns) for platform, unknowns in self.clauses)

    def is_about(self, asked: Iterable[Platform]) -> bool:
        """True if it concerns one of the platforms. A bare `if SLOW` concerns only `all`."""
        return any(
            (other == ALL or names_same_part(platform, other)) if unknowns else is_about(platform, other)
            for other in asked
            for platform, unknowns in self.clauses
        )

    def negated(self, label: str) -> "Truth":
        """Where the single condition `label` is false, given that this is where it is true."""
        machines = [Platform(platform.gpu, platform.os) for platform in self.possible]
        settled = [platform for platform in self.certain if not platform.features]
        return Truth.on(EVERYWHERE - machines) | (Truth.unknown(f"not {label}") & (PlatformSet(machines) - settled))

    def __bool__(self) -> bool:
        return bool(self.clauses)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Truth) and {*self.clauses} == {*other.clauses}

    def __hash__(self) -> int:
        return hash(frozenset(self.clauses))

    def __or__(self, other: "Truth | Iterable[Platform]") -> "Truth":
        return Truth.union([self, Truth.on(other)])

    def __and__(self, other: "Truth | Iterable[Platform]") -> "Truth":
        others = Truth.on(other).clauses
        clauses = [
            Clause(shared, left.unknowns | right.unknowns)
            for left in self.clauses
            for right in others
            if (shared := shared_machines(left.platform, right.platform))
        ]
        return Truth.union([Truth(tuple(clauses[:MAX_MEMBERS]))])

    def __sub__(self, other: "Truth | Iterable[Platform]") -> "Truth":
        """A clause is cut only by clauses that are true whenever it is, so `rocm - (rocm if SLOW)` is `rocm`."""
        cuts = Truth.on(other).clauses
        rest = (
            Clause(part, unknowns)
            for platform, unknowns in self.clauses
            for part in PlatformSet.of(platform) - (cut.platform for cut in cuts if cut.unknowns <= unknowns)
        )
        return Truth(tuple(dict.fromkeys(rest)))

    def __le__(self, other: "Truth | Iterable[Platform]") -> bool:
        return not self - other


ALWAYS = Truth.on(EVERYWHERE)
NEVER = Truth()
