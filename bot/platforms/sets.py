"""Unions, intersections and differences of platforms."""

from collections.abc import Iterable, Iterator

from bot.platforms import names
from bot.platforms.model import ALL, Platform, widest

MAX_MEMBERS = 200  # of an intersection, so that a long condition cannot grow without bound


class PlatformSet:
    """The machines that belong to any of some platforms. The members keep their order, for messages."""

    __slots__ = ("_members",)

    def __init__(self, platforms: Iterable[Platform] = ()) -> None:
        self._members = tuple(dict.fromkeys(platforms))

    @classmethod
    def of(cls, *platforms: Platform) -> "PlatformSet":
        return cls(platforms)

    @classmethod
    def union(cls, sets: Iterable[Iterable[Platform]]) -> "PlatformSet":
        return cls(widest(platform for platforms in sets for platform in platforms))

    def __iter__(self) -> Iterator[Platform]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, platform: object) -> bool:
        """True if the platform is a member as such. Use `covers` to ask about its machines."""
        return platform in self._members

    def __getitem__(self, index: int) -> Platform:
        return self._members[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlatformSet) and {*self} == {*other}

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __repr__(self) -> str:
        return f"PlatformSet({', '.join(map(str, self))})"

    def __or__(self, other: Iterable[Platform]) -> "PlatformSet":
        return PlatformSet.union([self, other])

    def __and__(self, other: Iterable[Platform]) -> "PlatformSet":
        others = list(other)
        pairs = (shared_machines(left, right) for left in self for right in others)
        return PlatformSet(widest([shared for shared in pairs if shared][:MAX_MEMBERS]))

    def __sub__(self, other: Iterable[Platform]) -> "PlatformSet":
        """A feature cannot be subtracted: `rocm - opencl` is still `rocm`, because no platform says "not opencl"."""
        taken = list(other)
        return PlatformSet(part for platform in self for part in _remainder(platform, taken))

    def __le__(self, other: Iterable[Platform]) -> bool:
        return not self - other

    def covers(self, platform: Platform) -> bool:
        return not _remainder(platform, list(self))

    @property
    def size(self) -> float:
        """Roughly how many kinds of machine the set holds, to tell the narrower of two sets."""
        return sum(
            max(1, len(platform.architectures))
            * (1 if platform.os else len(names.SYSTEMS))
            / 2 ** len(platform.features)
            for platform in self
        )


EVERYWHERE = PlatformSet.of(ALL)
NOWHERE = PlatformSet()


def shared_machines(left: Platform, right: Platform) -> Platform | None:
    """The machines that belong to both platforms, or None when no such machine exists."""
    shared = left & right
    if not shared or (shared.gpu and shared.os == "macos"):
        return None
    one_at_a_time = (names.RUNTIMES, names.CPUS)
    return shared if all(len({*shared.features} & {*kind}) <= 1 for kind in one_at_a_time) else None


def is_about(entry: Platform, asked: Platform) -> bool:
    """True if an entry concerns the asked platform. One for `windows` is not about `rocm`, though they overlap."""
    return asked == ALL or entry.covers(asked.full) or names_same_part(entry, asked)


def answers(offered: Iterable[Platform], asked: Platform) -> bool:
    """True if one of the offered platforms is what a person means by the asked one.

    A part that the person left open may be filled in: a list for `windows+rocm` answers a request for `windows`.
    """
    return any(
        own.covers(
            Platform(asked.gpu or own.vendor, asked.os or (own.os if own.gpu or not asked.gpu else ""), asked.features)
        )
        for own in offered
    )


def names_same_part(left: Platform, right: Platform) -> bool:
    """True if the platforms overlap, and both name a GPU, both name a system, or they share a feature."""
    same_kind = (left.gpu and right.gpu) or (left.os and right.os) or {*left.features} & {*right.features}
    return bool(same_kind and (shared := shared_machines(left, right)) and shared.exists)


def _remainder(whole: Platform, taken: list[Platform]) -> list[Platform]:
    cuts = [cut for cut in taken if cut.overlaps(whole) and {*cut.features} <= {*whole.features}]
    if not cuts:
        return [whole]
    if any(cut.covers(whole) for cut in cuts):
        return []
    parts = (part for part in _split(whole, cuts[0]) if shared_machines(part, ALL))
    return [rest for part in parts for rest in _remainder(part, cuts)]


def _split(whole: Platform, cut: Platform) -> list[Platform]:
    """The platform in smaller parts, divided by system or by GPU as `cut` needs."""
    if cut.os and not whole.os:
        return [Platform(whole.gpu, system, whole.features) for system in names.SYSTEMS]
    gpus = whole.architectures if whole.gpu else tuple(names.VENDORS)
    return [Platform(gpu, whole.os, whole.features) for gpu in gpus if gpu != whole.gpu]
