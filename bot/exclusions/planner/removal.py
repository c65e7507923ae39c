"""Plans the removal of the entries that an audit found, and reads the files back."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from bot.exclusions.lists.mechanism import ListEntry
from bot.exclusions.mechanism import Entry, Goal, PlanRefused
from bot.exclusions.model import Change, Plan, Refusal, RefusalKind, Request, Test
from bot.exclusions.planner import redundancy
from bot.exclusions.planner.flaws import Flaw, FlawKind, message
from bot.exclusions.planner.lookup import Found, entries_in, resolve
from bot.exclusions.syntax.text import Note, Splice, Unreadable
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, EVERYWHERE


class _Wanted(NamedTuple):
    """An entry to remove. Its line changes as others go, so it is known by its rank among those that say the same."""

    flaw: Flaw
    meaning: Hashable
    rank: int


def plan(workspace: Workspace, flaws: Sequence[Flaw]) -> Plan | Refusal:
    """An entry that cannot be removed by itself stays, with a note, so that it does not hold up the others."""
    by_file: dict[str, list[Flaw]] = defaultdict(list)
    for flaw in flaws:
        by_file[flaw.entry.file].append(flaw)
    try:
        wanted = {path: _locate(workspace, path, own) for path, own in by_file.items()}
    except PlanRefused as refused:
        return refused.refusal
    stuck: list[Flaw] = []
    for path, own in wanted.items():
        workspace = _remove_all(workspace, path, own, stuck)
    notes = tuple(message("stays", entry=flaw.entry) for flaw in stuck)
    if not (edits := workspace.edits()):
        kind = RefusalKind.UNSUPPORTED if stuck else RefusalKind.ALREADY
        return Refusal(kind, message("nothing_removed", notes=notes))
    changes = [_change(flaw) for flaw in flaws if not any(flaw is other for other in stuck)]
    projects = {workspace.project_of(edit.path) for edit in edits}
    return Plan(edits, tuple(changes), notes, projects.pop().rpartition("/")[2] if len(projects) == 1 else "")


def _change(flaw: Flaw) -> Change:
    entry = flaw.entry
    return Change(entry.test, entry.test, entry.platforms, entry.mechanism, entry.file, entry.line, flaw.because)


def _meaning(entry: Entry) -> Hashable:
    """The mechanism is no part of it, since a file that loses its last `#if` is read by another."""
    place = entry.names.name if isinstance(entry, ListEntry) else entry.mechanism
    return entry.test, entry.where, entry.effect, entry.matching, place


def _ranked(found: Sequence[Found]) -> dict[tuple[Hashable, int], int]:
    """The index of each entry, by its meaning and its rank from the top of the file."""
    seen: Counter[Hashable] = Counter()
    ranked = {}
    for index in sorted(range(len(found)), key=lambda at: found[at].entry.line):
        meaning = _meaning(found[index].entry)
        ranked[meaning, seen[meaning]] = index
        seen[meaning] += 1
    return ranked


def _locate(workspace: Workspace, path: str, flaws: Sequence[Flaw]) -> list[_Wanted]:
    """Raises PlanRefused if an entry is not there, or if the last of some duplicates would go."""
    found = entries_in(workspace, path) if workspace.source(path) else []
    ranked = _ranked(found)
    places: dict[tuple[str, int], list[tuple[Hashable, int]]] = defaultdict(list)
    for place, index in ranked.items():
        places[found[index].entry.test, found[index].entry.line].append(place)
    wanted = []
    for flaw in flaws:
        there = places[flaw.entry.test, flaw.entry.line]
        # A list's platforms may read otherwise once its file is named, so they only tell apart the entries of a line.
        exact = [place for place in there if found[ranked[place]].entry.exclusion == flaw.entry]
        if not exact and len(there) != 1:
            raise PlanRefused(RefusalKind.NOT_FOUND, message("moved", entry=flaw.entry))
        place = (exact or there)[-1]
        there.remove(place)
        wanted.append(_Wanted(flaw, *place))
    going = {ranked[own.meaning, own.rank]: own.flaw for own in wanted}
    entries = [entry for _, entry in found]
    staying = [entry for index, entry in enumerate(entries) if index not in going]
    for index, flaw in going.items():
        if flaw.kind is not FlawKind.GONE and not redundancy.has_keeper(workspace, entries[index], staying):
            raise PlanRefused(RefusalKind.UNSUPPORTED, message("is_needed", entry=flaw.entry))
    return wanted


def _text_without(workspace: Workspace, found: Found) -> str | None:
    mechanism, entry = found
    try:
        if isinstance(entry, ListEntry):
            return None if entry.names.known else entry.item.remove()
        test = Test(entry.test, literal=True)
        goal = Goal(resolve(workspace, test), EVERYWHERE, Note(), Request((test,), (ALL,)))
        texts = mechanism.remove(workspace, entry, goal).apply()
    except (PlanRefused, Unreadable):
        return None
    return texts[entry.file] if [*texts] == [entry.file] else None


def _shared_start(left: str, right: str) -> int:
    low, high = 0, min(len(left), len(right))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if left[low:middle] == right[low:middle] else (low, middle - 1)
    return low


def _difference(before: str, after: str) -> Splice:
    start = _shared_start(before, after)
    tail = _shared_start(before[start:][::-1], after[start:][::-1])
    return start, len(before) - tail, after[start : len(after) - tail]


def _remove_all(workspace: Workspace, path: str, waiting: list[_Wanted], stuck: list[Flaw]) -> Workspace:
    """Reading a long list again after each entry would take minutes, so entries that are apart go together.

    Neighbours go in different rounds, because a comma, a comment or a guard goes with whichever of them is the last.
    """
    one_by_one = False
    while waiting and (source := workspace.source(path)):
        found = entries_in(workspace, path)
        ranked = _ranked(found)
        batch: dict[int, tuple[_Wanted, Splice]] = {}
        for own in waiting[:1] if one_by_one else [*waiting]:
            index = ranked[own.meaning, own.rank]
            if index - 1 in batch or index + 1 in batch:
                continue
            if (text := _text_without(workspace, found[index])) is None:
                stuck.append(own.flaw)
                waiting.remove(own)
                continue
            start, end, _ = splice = _difference(source.text, text)
            if all(end < other[0] or other[1] < start for _, other in batch.values()):
                batch[index] = own, splice
        after = workspace.after({path: source.spliced(*(splice for _, splice in batch.values()))})
        taken = [own for own, _ in batch.values()]
        if _reads_back(workspace, after, path, taken):
            workspace, waiting = after, _remaining(waiting, taken)
        elif len(taken) > 1:
            one_by_one = True
        else:
            stuck += [own.flaw for own in taken]
            waiting = [own for own in waiting if own not in taken]
    return workspace


def _reads_back(before: Workspace, after: Workspace, path: str, taken: Sequence[_Wanted]) -> bool:
    """True if the file still parses, and has all of its entries but these."""
    old, new = (Counter(_meaning(entry) for _, entry in entries_in(own, path)) for own in (before, after))
    return after.unreadable.pop(path, None) is None and new == old - Counter(own.meaning for own in taken)


def _remaining(waiting: Sequence[_Wanted], taken: Sequence[_Wanted]) -> list[_Wanted]:
    ranks = defaultdict(list)
    for own in taken:
        ranks[own.meaning].append(own.rank)
    return [
        own._replace(rank=own.rank - sum(rank < own.rank for rank in ranks[own.meaning]))
        for own in waiting
        if own.rank not in ranks[own.meaning]
    ]
