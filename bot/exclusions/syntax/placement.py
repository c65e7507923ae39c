"""Chooses where in a list a new name goes.

git merges two insertions unless they fall between the same two lines, so independent names should get different places.
A place is a gap: gap `n` lies before the name with index `n`, and the last gap lies after all names.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

from bot.exclusions.syntax.text import encode

MIN_SORTED = 3  # names; fewer are in order by chance too often
MIN_BESIDE_SUITE = 4  # gaps; with fewer, two tests of one suite would often get the same one
ENOUGH_GAPS = 12  # with this many, none is used in which a comment needs a line that closes it
_STRAYS = 10  # a list still counts as sorted if one name in this many is out of order

Order = Callable[[str], str]


def draw(name: str, place: str) -> bytes:
    """A stable lot for a name and a place. The lowest wins, so other changes to the list seldom move the name."""
    return hashlib.sha256(encode(f"{name}\0{place}")).digest()


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)


def order_of(names: Sequence[str], least: int = MIN_SORTED) -> Order | None:
    """The sort key that the names follow, or None if they follow none."""

    def strays(order: Order) -> int:
        return sum(left > right for left, right in pairwise(map(order, names)))

    orders: tuple[Order, ...] = (str, str.lower, _natural)
    best = min(orders, key=strays)
    return best if len({*names}) >= least and strays(best) <= len(names) // _STRAYS else None


def sorted_gap(name: str, names: Sequence[str], order: Order) -> int:
    """The gap that has the fewest names on its wrong side."""
    key, wrong, best = order(name), 0, (0, 0)
    for at, other in enumerate(names, 1):
        wrong += -1 if order(other) <= key else 1
        best = min(best, (wrong, at))
    return best[1]


def _test_of(name: str) -> str:
    """`Rnn.Backward` for `Full/Rnn.Backward/7`, and `a.py::test_b` for `a.py::test_b[1]`."""
    case = re.fullmatch(r"(?:[\w*]+/)?(\w+)(?:/\d+)?(\.\w+)/[\w*]+", name)
    return case[1] + case[2] if case else re.split(r"\[| - ", name)[0]


def _suite_of(name: str) -> str:
    """The file, the folder, the package or the suite of a test, or else the first two words of its name."""
    test = _test_of(name)
    joint = next((joint for joint in ("::", ":", "/", ".") if joint in test), "")
    return test.rpartition(joint)[0] if joint else "_".join(test.split("_")[:2])


def _beside_kin(name: str, names: Sequence[str], gaps: Sequence[int]) -> Sequence[int]:
    for kind, least in ((_test_of, 1), (_suite_of, MIN_BESIDE_SUITE)):
        own = kind(name)
        kin = {at for at, other in enumerate(names) if kind(other) == own}
        if len(beside := [gap for gap in gaps if gap in kin or gap - 1 in kin]) >= least:
            return beside
    return gaps


def spread(name: str, names: Sequence[str], gaps: Collection[int]) -> int:
    """One of the gaps, beside the name's kin if there is room, and otherwise by its lot."""
    padded = ["", *names, ""]
    return min(_beside_kin(name, names, sorted(gaps)), key=lambda gap: draw(name, "\0".join(padded[gap : gap + 2])))


def nearest(wanted: int, gaps: Collection[int]) -> int:
    return min(gaps, key=lambda gap: (abs(gap - wanted), -gap))


def gap_for(name: str, names: Sequence[str], gaps: Collection[int]) -> int:
    """The gap that is nearest to the name's place in a sorted list, or else the one that `spread` gives."""
    if order := order_of(names):
        return nearest(sorted_gap(name, names, order), gaps)
    return spread(name, names, gaps)


def gap_in_group(name: str, names: Sequence[str]) -> int:
    """The gap among entries that share a comment. They stay in order if they are."""
    order = order_of(names, least=0)
    return sorted_gap(name, names, order) if order else len(names)


def leader(name: str, names: Sequence[str]) -> int:
    """The index of the name that a new one follows, where lines are continued. The last line lacks the backslash."""
    return gap_for(name, names, range(1, len(names) + (len(names) < 2 or bool(order_of(names))))) - 1
