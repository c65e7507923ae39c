"""Disabling and enabling in any list, whatever its syntax."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.exclusions import cases, scope, steering
from bot.exclusions.choosing import answers
from bot.exclusions.lists import belonging
from bot.exclusions.lists.belonging import is_within
from bot.exclusions.lists.model import Item, NameList, Slot
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Ask, Cannot, Entry, Mechanism, Offer, Subject, cannot_split, messages
from bot.exclusions.model import Why
from bot.exclusions.repository import Repository, folder_of, is_vendored
from bot.exclusions.scope import Scope
from bot.exclusions.source import Source
from bot.platforms import ALL, Platform
from bot.tree import select

_MOST_KEPT = 8

_message = messages("lists")


@dataclass(frozen=True)
class ListMechanism(Mechanism):
    syntax: str
    names: tuple[str, ...]  # globs for the files that are surely of this syntax
    search: Callable[[Repository], Iterable[str]]  # the files that are likely to hold a list
    read: Callable[[Repository, Source], list[NameList]]

    def _is_ours(self, repo: Repository, path: str) -> bool:
        said = [rule.syntax for rule in steering.describing(repo.rules, path) if rule.syntax]
        return self.syntax in said if said else bool(select([path], *self.names)) or path in repo.learned(self.search)

    def files(self, repo: Repository, subject: Subject | None) -> Iterable[str]:
        ruled = repo.select(*(rule.file for rule in repo.rules if rule.file))
        pointed = [path for path in (*repo.named_files, *ruled) if self._is_ours(repo, path)]
        return list(dict.fromkeys([*(path for path in repo.learned(self.search) if not is_vendored(path)), *pointed]))

    def _lists(self, repo: Repository, path: str) -> list[NameList]:
        return (repo.parsed(self.read, path) or []) if self._is_ours(repo, path) else []

    def entries(self, repo: Repository, path: str) -> Iterable[Entry]:
        for names in self._lists(repo, path):
            for item in filter(lambda item: item.platforms, names.items):
                line, matching = names.source.line(item.offset), names.matching
                yield Entry(
                    item.text,
                    item.platforms,
                    names.mechanism,
                    path,
                    line,
                    item.note,
                    matching,
                    names.reach,
                    per_job=self.syntax in ("shell", "python", "text"),
                    handle=(names, item),
                )

    def covers(self, repo: Repository, entry: Entry, subject: Subject) -> bool:
        names, item = _handle(entry)
        matches = super().covers(repo, entry, subject)
        return matches and belonging.in_reach(names, subject) and is_within(item.within, subject)

    def owns(self, entry: Entry, subject: Subject) -> bool:
        return super().owns(entry, subject) and is_within(_handle(entry)[1].within, subject)

    def offers(self, repo: Repository, ask: Ask) -> Iterable[Offer]:
        for source in repo.sources(list(self.files(repo, ask.subject))):
            for names in self._lists(repo, source.path):
                if scope.both(names.reach, ask.platforms) and (fit := belonging.fit(repo, names, ask)) is not None:
                    yield from _offers(repo, names, ask, fit)

    def lift(self, repo: Repository, entry: Entry, ask: Ask) -> Offer:
        names, item = _handle(entry)
        hit = [one for one in item.platforms if any(scope.speaks_of(one, asked) for asked in ask.platforms)]
        narrowest = _narrowest(names, ask.platforms, item.text)
        # Where the list has no narrower way to say the asked platforms, all that a disable would take is meant.
        for meant in (scope.both(hit, narrowest), narrowest):
            keep = scope.without(item.platforms, [*ask.platforms, *meant])
            if (text := self._keeping(repo, names, item, keep)) is not None:
                how = _message("removed", entry=item.text, name=names.name, kept=keep)
                freed = scope.without(item.platforms, keep) or item.platforms
                return Offer(entry.mechanism, entry.file, freed, partial(dict, {entry.file: text}), how, item.text)
        raise cannot_split(entry, ask)

    def _keeping(self, repo: Repository, names: NameList, item: Item, keep: Scope) -> str | None:
        """The file with the item moved to just these platforms; None when the list cannot say them."""
        path, text = names.source.path, item.remove()
        for _ in range(_MOST_KEPT):
            if not keep:
                return text
            again = [one for one in self._lists(repo.after({path: text}), path) if one.name == names.name]
            slots = [slot for one in again for slot in one.slots(keep, item.text) if _lies_in(slot, keep)]
            slots = [slot for slot in slots if slot.within == item.within]
            slot = max(slots, key=lambda slot: scope.size(slot.platforms), default=None)
            if not slot or not (added := slot.add(item.text, str(item.note))):
                break
            text, keep = added, scope.without(keep, slot.platforms)
        return None

    def conventions(self, repo: Repository) -> Iterable[dict[str, object]]:
        for source in repo.sources(list(self.files(repo, None))):
            for names in {one.name: one for one in self._lists(repo, source.path) if one.items}.values():
                sure = names.reach != (ALL,) and not any(map(scope.is_conditional, names.reach))
                rule = {
                    "file": source.path,
                    "list": names.name if self.syntax in ("json", "python", "cmake") else "",
                    "match": names.matching.value if names.matching in _SAYABLE else "",
                    "platforms": list(map(str, names.reach)) if sure else "",
                }
                yield {key: value for key, value in rule.items() if value}


_SAYABLE = (Matching.EXACT, Matching.GLOB, Matching.REGEX, Matching.WHOLE_REGEX, Matching.SUBSTRING)


def _handle(entry: Entry) -> tuple[NameList, Item]:
    assert isinstance(entry.handle, tuple)
    return entry.handle


def _lies_in(slot: Slot, platforms: Scope) -> bool:
    return bool(slot.platforms) and scope.covers(platforms, slot.platforms)


def _narrowest(names: NameList, asked: Scope, name: str) -> Scope:
    """Where a disable on these platforms would hold."""
    found: list[Platform] = []
    for one in asked:
        slots = [
            slot.platforms
            for slot in names.slots((one,), name)
            if any(answers(offered, one) for offered in slot.platforms)
            and not any(map(scope.is_conditional, slot.platforms))
        ]
        found += min(slots, key=lambda platforms: scope.size(scope.without(platforms, asked)), default=())
    return tuple(found)


def _spelling(repo: Repository, names: NameList, subject: Subject) -> tuple[str | None, list[str]]:
    """The entry to write, and the other known tests that it would catch."""
    matching, name = names.matching, subject.name
    if matching is Matching.TARGET:
        labels = [one for one in subject.names if one.startswith("//")]
        suffixes = {one: scope.named_in(one.removeprefix(labels[0])) for one in labels[1:]}
        own = [
            one
            for one, platform in suffixes.items()
            if one.startswith(labels[0]) and platform != ALL and scope.covers([platform], names.reach)
        ]
        return matching.spell([*own, *labels, name][0], pattern=subject.is_pattern), []
    if (
        matching is Matching.GLOB
        and not subject.is_pattern
        and (globs := [one.glob for one in subject.definitions if one.glob])
    ):
        return globs[0], []
    entry = matching.spell(name, pattern=subject.is_pattern)
    if not entry or subject.is_pattern or matching not in (Matching.REGEX, Matching.SUBSTRING):
        return entry, []
    near = cases.holding(repo, name.rpartition("::")[2], [one.file for one in subject.definitions])
    known = {*(item.text for item in names.items), *(one.name for one in near)} - {name, entry}
    caught = sorted(one for one in known if matching.matches(entry, one) and not matching.names(one, name))
    return (f"^{entry}$", []) if caught and matching is Matching.REGEX else (entry, caught)


def _offers(repo: Repository, names: NameList, ask: Ask, fit: int) -> Iterator[Offer]:
    path, subject = names.source.path, ask.subject
    entry, caught = _spelling(repo, names, subject)
    if entry is None and subject.is_pattern:
        return
    loose = entry and names.matching in (Matching.REGEX, Matching.SUBSTRING) and not entry.startswith("^")

    # Data files for one platform each add up; scripts are other jobs' business.
    family = folder_of(path) if names.reach != (ALL,) and not path.endswith((".sh", "rc")) else path

    def apply(slot: Slot) -> dict[str, str]:
        if not entry or not (text := slot.add(entry, str(ask.note))):
            raise Cannot(Why.UNSUPPORTED, _message("cannot_spell", test=subject.name, file=path))
        return {path: text}

    for slot in names.slots(ask.platforms, subject.name):
        if slot.within and not ((subject.definitions or "::" in subject.name) and is_within(slot.within, subject)):
            continue
        yield Offer(
            names.mechanism,
            path,
            slot.platforms,
            partial(apply, slot),
            _message("added", entry=entry, name=names.name, guard=slot.guard, matching=names.matching.value),
            beyond=(_message("catches_more", entry=entry, caught=caught),) if loose else (),
            takes_other_tests=bool(caught),
            standing=names.standing,
            fit=fit,
            size=len(names.items),
            family=f"{family} {names.name}",
        )
