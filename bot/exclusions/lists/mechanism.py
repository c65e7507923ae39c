"""Disables and enables tests in any list of names, whatever its syntax."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from bot.exclusions import rule_matching
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.job_inputs.evidence import Finding, finding
from bot.exclusions.lists.consumption import only_splits, run_elsewhere
from bot.exclusions.lists.evidence import list_finding
from bot.exclusions.lists.model import Item, NameList, Slot
from bot.exclusions.lists.relevance import by_location, in_reach, may_be_in, relevance
from bot.exclusions.lists.spelling import is_instance_of, is_stem_of, spelling
from bot.exclusions.lists.tracker_lint import wants_tracker_on_each
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import (
    Candidate,
    Entry,
    Goal,
    Mechanism,
    PlanRefused,
    Rejection,
    Relevance,
    ResolvedTest,
    cannot_split,
    message,
    messages,
)
from bot.exclusions.model import Effect, Evidence, RefusalKind
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace, folder_of, is_vendored
from bot.platforms import PlatformSet
from bot.platforms.sets import answers
from bot.tree import select
from bot.wording import Message

MAX_COPIES = 8  # of one entry, when enabling on one platform has to write it again for the others

_IN_RULES = (Matching.EXACT, Matching.GLOB, Matching.REGEX, Matching.WHOLE_REGEX, Matching.SUBSTRING)

_message = messages("lists")


@dataclass(frozen=True, kw_only=True)
class ListEntry(Entry):
    names: NameList
    item: Item


@dataclass(frozen=True)
class ListMechanism(Mechanism[ListEntry]):
    ids: tuple[str, ...]
    syntax: str
    globs: tuple[str, ...]  # for the files that are surely of this syntax
    search: Callable[[Workspace], Iterable[str]]  # the files that are likely to hold a list
    lists_in: Callable[[Workspace, SourceText], list[NameList]]
    serves_every_job: bool = False  # although its syntax is that of lists which a job must name
    writes_expected_failures = True

    @property
    def _is_per_job(self) -> bool:
        """True for the kinds of list that a job must name. CMake files and a suite's own data serve every job."""
        return self.syntax in ("shell", "python", "text") and not self.serves_every_job

    def _is_ours(self, workspace: Workspace, path: str) -> bool:
        if said := [rule.syntax for rule in rule_matching.describing(workspace.rules, path) if rule.syntax]:
            return self.syntax in said
        return bool(select([path], *self.globs)) or path in workspace.learned(self.search)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> list[str]:
        ruled = workspace.select(*(rule.file for rule in workspace.rules if rule.file))
        named = [path for path in (*workspace.named_files, *ruled) if self._is_ours(workspace, path)]
        found = [path for path in workspace.learned(self.search) if not is_vendored(path)]
        return list(dict.fromkeys(found + named))

    def _lists(self, workspace: Workspace, path: str) -> list[NameList]:
        return (workspace.interpreted(self.lists_in, path) or []) if self._is_ours(workspace, path) else []

    def read(self, workspace: Workspace, path: str) -> Iterator[ListEntry]:
        for names in self._lists(workspace, path):
            moved = run_elsewhere(names)
            for item in (item for item in names.items if item.where and item.text not in moved):
                yield ListEntry(
                    test=item.text,
                    where=item.where,
                    mechanism=names.mechanism,
                    file=path,
                    line=names.source.line(item.offset),
                    note=item.note,
                    effect=item.effect or names.effect,
                    matching=names.matching,
                    reach=names.reach,
                    per_job=self._is_per_job,
                    read_when=names.read_when & Truth.unknown(item.instances) if item.instances else names.read_when,
                    names=names,
                    item=item,
                )

    def covers(self, workspace: Workspace, entry: ListEntry, subject: ResolvedTest) -> bool:
        matches = super().covers(workspace, entry, subject) and is_instance_of(entry.item, subject)
        if matches and not self.owns(entry, subject) and _is_for_another_runner(entry.names, subject):
            return False
        return matches and in_reach(workspace, entry.names, subject) and may_be_in(entry.item.within, subject)

    def owns(self, entry: ListEntry, subject: ResolvedTest) -> bool:
        is_named = super().owns(entry, subject) or is_stem_of(entry.item, subject)
        return is_named and may_be_in(entry.item.within, subject)

    def finding(self, workspace: Workspace, entry: ListEntry, goal: Goal) -> Finding:
        return list_finding(workspace, entry.names, goal)

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate | Rejection]:
        for source in workspace.sources(self.files(workspace, goal.subject)):
            for listed in self._lists(workspace, source.path):
                if not (names := listed if goal.effect is Effect.SKIP else listed.having(goal.effect)):
                    yield Rejection(source.path, listed.name, message("only_skips"))
                    continue
                match _judged(workspace, names, goal):
                    case Rejection() as rejection:
                        yield rejection
                    case (reasons, found):
                        candidates = _candidates(workspace, names, goal, reasons)
                        yield from (replace(own, finding=found, per_job=self._is_per_job) for own in candidates)

    def remove(self, workspace: Workspace, entry: ListEntry, goal: Goal) -> Candidate:
        names, item = entry.names, entry.item
        hit = Truth(tuple(clause for clause in item.where.clauses if Truth((clause,)).is_about(goal.platforms)))
        narrowest = Truth.on(_narrowest(names, goal.platforms, item.text))
        # Where the list has no narrower way to say the asked platforms, all that a disable would cover is meant.
        for meant in (hit & narrowest, narrowest):
            keep = item.where - goal.platforms - meant
            if (text := self._keeping(workspace, names, item, keep)) is not None:
                macro = "put_back" if names.known else "removed"
                how = _message(macro, entry=item.text, name=names.name, kept=keep.for_output)
                freed = item.where - keep or item.where
                is_wider = bool(item.stem) and not super().owns(entry, goal.subject)
                beyond = (_message("frees_more", entry=item.text),) if is_wider else ()
                return Candidate(
                    entry.mechanism, entry.file, freed, partial(dict, {entry.file: text}), how, item.text, beyond
                )
        raise cannot_split(entry, goal)

    def _keeping(self, workspace: Workspace, names: NameList, item: Item, keep: Truth) -> str | None:
        """The file with the item moved to just these platforms, or None when the list cannot express them."""
        path, text = names.source.path, item.remove()
        for _ in range(MAX_COPIES):
            if not keep:
                return text
            again = [other for other in self._lists(workspace.after({path: text}), path) if other.name == names.name]
            alike = filter(None, (other.having(item.effect or other.effect) for other in again))
            slots = (slot for other in alike for slot in other.slots(keep.possible, item.text))
            inside = (slot for slot in slots if slot.where and slot.where <= keep and slot.within == item.within)
            slot = max(inside, key=lambda slot: slot.where.size, default=None)
            if not slot or not (added := slot.written(item.text, item.note)):
                break
            text, keep = added, keep - slot.where
        return None

    def conventions(self, workspace: Workspace) -> Iterator[dict[str, object]]:
        for source in workspace.sources(self.files(workspace, None)):
            for names in {found.name: found for found in self._lists(workspace, source.path) if found.items}.values():
                is_known = names.reach != ALWAYS and names.reach.is_certain
                rule = {
                    "file": source.path,
                    "list": names.name if self.syntax in ("json", "python", "cmake") else "",
                    "match": names.matching.value if names.matching in _IN_RULES else "",
                    "platforms": list(map(str, names.reach.certain)) if is_known else "",
                }
                yield {key: value for key, value in rule.items() if value}


def _is_for_another_runner(names: NameList, subject: ResolvedTest) -> bool:
    """True if a pattern fits the test's name only by chance, as googletest's `-*benchmark*` fits a Python test's."""
    if names.runs:
        return not names.runs(subject)
    return (
        names.matching is Matching.GLOB
        and ".py::" in subject.name
        and not any(".py" in own.text for own in names.items)
    )


def _judged(workspace: Workspace, names: NameList, goal: Goal) -> tuple[Relevance, Finding] | Rejection:
    """Why the list should get the test and how sure its effect is, or why it should not. Cheap checks come first."""
    rejected = partial(Rejection, names.source.path, names.name)
    if not names.reach & names.read_when & goal.platforms and not (goal.job and names.reach & goal.platforms):
        return rejected(_message("other_platforms", platforms=(names.reach & names.read_when).for_output))
    if isinstance(reasons := relevance(workspace, names, goal), Message):
        return rejected(reasons)
    if not goal.steered and only_splits(names):
        return rejected(_message("only_splits"), is_about_job=True, relevance=reasons)
    found = list_finding(workspace, names, goal)
    if found.evidence is Evidence.RULED_OUT:
        return rejected(found.because, is_about_job=True, relevance=reasons, may_be_stale=found.may_be_stale)
    if not found.is_confirmed and not names.read_when.certain & goal.platforms:
        conditions = [sorted(clause.unknowns) for clause in names.read_when.clauses if clause.unknowns]
        because = finding(Evidence.UNKNOWN, "read_when", conditions=conditions).because
        return rejected(because, is_about_job=True, relevance=reasons)
    if isinstance(reasons := by_location(workspace, names, goal, reasons, is_read=found.is_confirmed), Message):
        return rejected(reasons)
    return reasons, found


def _narrowest(names: NameList, asked: PlatformSet, name: str) -> PlatformSet:
    """The platforms that a disable on the asked ones would cover in this list."""

    def for_platform(platform: PlatformSet) -> PlatformSet:
        slots = (slot.where.certain for slot in names.slots(platform, name) if slot.where.is_certain)
        fitting = (certain for certain in slots if answers(certain, platform[0]))
        return min(fitting, key=lambda certain: (certain - asked).size, default=PlatformSet())

    return PlatformSet.union(for_platform(PlatformSet.of(platform)) for platform in asked)


def _candidates(workspace: Workspace, names: NameList, goal: Goal, reasons: Relevance) -> Iterator[Candidate]:
    path, subject = names.source.path, goal.subject
    spelt, caught = spelling(workspace, names, subject)
    if spelt is None and subject.is_pattern:
        return
    entry = spelt and names.respell(spelt)
    takes_instances = names.matching is Matching.GLOB and entry != spelt and "*" not in (spelt or "")
    is_loose = entry and names.matching in (Matching.REGEX, Matching.SUBSTRING) and not entry.startswith("^")
    # Data files for one platform each add up to a whole. The script beside another script belongs to another job.
    family = folder_of(path) if names.reach != ALWAYS and not path.endswith((".sh", "rc")) else path

    def apply(slot: Slot) -> dict[str, str]:
        may_share = not (goal.note.tracker and wants_tracker_on_each(workspace, names))
        if not entry or not (text := slot.written(entry, goal.note, may_share=may_share)):
            macro = "unlike_neighbours" if entry and re.fullmatch(r"[\w./:-]+", entry) else "cannot_spell"
            raise PlanRefused(RefusalKind.UNSUPPORTED, _message(macro, test=subject.name, file=path))
        return {path: text}

    for slot in names.slots(goal.platforms, subject.name):
        if slot.within and not ((subject.definitions or "::" in subject.name) and may_be_in(slot.within, subject)):
            continue
        beyond = [_message("catches_more", entry=entry, caught=caught)] if is_loose else []
        beyond += [_message("all_instances", entry=entry)] if takes_instances else []
        action = "expected_to_fail" if names.effect is Effect.EXPECT_FAILURE else names.action
        remark = None if goal.note.tracker else slot.without_tracker
        yield Candidate(
            names.mechanism,
            path,
            slot.where,
            partial(apply, slot),
            _message(
                action, entry=entry, name=names.name, guard=slot.guard, matching=names.matching.value, remark=remark
            ),
            beyond=tuple(beyond),
            takes_other_tests=takes_instances or bool(caught and is_loose),
            preference=names.preference,
            relevance=reasons,
            size=len(names.items),
            family=f"{family} {names.name}",
            effect=names.effect,
            place=" under ".join(filter(None, [names.name, slot.guard])),
        )
