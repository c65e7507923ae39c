"""Plans an enable: every entry that covers the test goes, or the plan says what is in the way."""

from dataclasses import replace

from bot.exclusions import scope
from bot.exclusions.drafting import Draft, message, require_one, unreadable
from bot.exclusions.mechanism import Ask, Cannot, Entry, Mechanism, Subject, under_wildcard
from bot.exclusions.model import Choice, Test, Why
from bot.exclusions.subjects import containers_of, entries_for, subject_of
from bot.platforms import ALL

_MOST_ENTRIES = 500


def _could_be_ours(entry: Entry, asked: scope.Scope) -> bool:
    """A disable on these platforms wrote no expected failure, and no entry for only a part of one."""
    return not entry.still_runs and any(scope.covers(entry.platforms, [one]) for one in asked)


def _in_the_way(draft: Draft, subject: Subject) -> list[tuple[Mechanism, Entry]]:
    asked = draft.request.platforms
    return [
        (way, entry)
        for way, entry in entries_for(draft.repo, subject)
        if not entry.requirement
        and (not draft.request.undoing or _could_be_ours(entry, asked))
        and not (entry.by_default and ALL in asked)
        and any(scope.speaks_of(one, other) for one in entry.platforms for other in asked)
    ]


def enable(draft: Draft, test: Test) -> None:
    subject = subject_of(draft.repo, test)
    require_one(subject)
    ask, first = draft.ask(subject), len(draft.changes)
    stuck = _lift_all(draft, ask)
    changed = len(draft.changes) > first

    for entry, cannot in stuck:
        if not changed or (_blocks(entry, ask) and not draft.request.force):
            raise cannot
        draft.notes.append(message("still_off", test=test.name, entry=entry))
    for way, entry in _in_the_way(draft, subject):
        if draft.request.files and entry.file not in draft.request.files and way.owns(entry, subject):
            draft.notes.append(message("still_off", test=test.name, entry=entry))
    if not _container_is_off(draft, subject, changed=changed) and not changed:
        _nothing_to_do(draft, subject)


def _blocks(entry: Entry, ask: Ask) -> bool:
    """Whether the test would run on none of some asked platform, whatever else is removed."""
    if entry.still_runs or all(map(scope.is_conditional, entry.platforms)):
        return False
    return any(scope.covers(entry.platforms, scope.both([one], entry.reach) or [one]) for one in ask.platforms)


def _lift_all(draft: Draft, ask: Ask) -> list[tuple[Entry, Cannot]]:
    """Remove the test's own entries one by one, reading afresh after each. Returns those that have to stay."""
    subject, files = ask.subject, ask.request.files
    for _ in range(_MOST_ENTRIES):
        stuck = []
        for way, entry in _in_the_way(draft, subject):
            if files and entry.file not in files:
                continue
            try:
                if not way.owns(entry, subject):
                    raise under_wildcard(entry, ask)
                draft.take(way, way.lift(draft.repo, entry, ask), ask, enabling=True)
                break
            except Cannot as cannot:
                stuck.append((entry, cannot))
        else:
            return stuck
    raise Cannot(Why.UNSUPPORTED, message("too_many_entries", test=subject.name, most=_MOST_ENTRIES))


def _container_is_off(draft: Draft, subject: Subject, *, changed: bool) -> bool:
    containers = containers_of(draft.repo, subject)
    if len(containers) != 1:
        return False
    container = Test(containers[0], literal=True)
    if not (found := _in_the_way(draft, subject_of(draft.repo, container))):
        return False
    if changed:
        draft.notes.append(message("still_off", test=subject.name, entry=found[0][1]))
    elif subject.test.may_widen:
        first = len(draft.changes)
        enable(draft, container)
        draft.changes[first:] = [
            replace(change, test=subject.name, takes_other_tests=True) for change in draft.changes[first:]
        ]
    else:
        words = message("container_is_off", test=subject.name, container=container.name, entry=found[0][1])
        raise Cannot(Why.ONLY_WIDER, words, Choice(container.name))
    return True


def _nothing_to_do(draft: Draft, subject: Subject) -> None:
    repo = draft.repo
    for problem in repo.unreadable.values():
        source = repo.source(problem.path)
        if problem.path in repo.named_files or (source and subject.name.rpartition(":")[2] in source.text):
            raise unreadable(problem)
    elsewhere = [entry for _, entry in entries_for(repo, subject)]
    earlier = any(change.test == subject.name or change.subject in subject.names for change in draft.changes)
    if not elsewhere and not subject.definitions and not earlier:
        raise Cannot(Why.NOT_FOUND, message("no_entry", test=subject.name))
    draft.notes.append(
        message("already_on", test=subject.name, platforms=draft.request.platforms, entries=elsewhere[:3])
    )
