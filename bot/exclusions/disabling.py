"""Plans a disable: is the test already off, which edits could switch it off, and which is best."""

from dataclasses import replace

from bot.exclusions import choosing, scope
from bot.exclusions.already_off import entries_that_count, holds_pattern, note_entries
from bot.exclusions.drafting import Draft, message, require_one, unreadable
from bot.exclusions.matching import glob_matches
from bot.exclusions.mechanism import Ask, Cannot, Entry, Mechanism, Offer, Standing, Subject
from bot.exclusions.model import Choice, Test, Why
from bot.exclusions.offering import offers_for
from bot.exclusions.repository import Repository, folder_of
from bot.exclusions.subjects import containers_of, subject_of
from bot.platforms import Platform

_MOST_EXPANDED = 20
_MOST_STEPS = 64


def disable(draft: Draft, test: Test) -> None:
    subject = subject_of(draft.repo, test)
    require_one(subject)
    if _went_with_container(draft, subject):
        return
    if test.literal and not subject.definitions:
        raise _not_found(draft.repo, subject)

    ask = draft.ask(subject)
    off = entries_that_count(draft, ask)
    done = [one for one in ask.platforms if _is_off(off, one)]
    if done:
        note_entries(draft, replace(ask, platforms=tuple(done)), off)
    if todo := tuple(one for one in ask.platforms if one not in done):
        _switch_off(draft, replace(ask, platforms=todo), off)


def _is_off(entries: list[Entry], platform: Platform) -> bool:
    return scope.covers([one for entry in entries for one in entry.platforms], [platform])


def _switch_off(draft: Draft, ask: Ask, off: list[Entry]) -> None:
    taken: list[Offer] = []
    left = ask.platforms  # the asked platforms that no edit has answered yet
    for _ in range(_MOST_STEPS):
        gone = [one for offer in taken for one in offer.platforms]
        if not (rest := left or scope.without(ask.platforms, gone)):
            break
        step = replace(ask, platforms=left or ask.platforms)
        found, objections = offers_for(draft.repo, step)
        found = [(way, offer) for way, offer in found if not scope.covers(gone, scope.both(offer.platforms, rest))]
        if not found and not taken:
            return _no_direct_way(draft, ask, objections)
        if fresh := [one for one in left if not scope.both([one], gone)]:
            found = [(way, offer) for way, offer in found if scope.both(offer.platforms, fresh)]
        elif left:  # begun, and only the same kind of place may go on with it
            found = [(way, offer) for way, offer in found if offer.family and offer.family == taken[-1].family]
        else:
            others = [offer for _, offer in found if offer.family and offer.family == taken[0].family]
            found = [(way, offer) for way, offer in found if choosing.adds_to(taken[0], offer, ask)]
            if others and not found:
                where = scope.both([one for offer in others for one in offer.platforms], rest)
                if real := [one for one in where if one.exists]:
                    draft.notes.append(message("left_running", test=ask.subject.name, platforms=real))
        if not found:
            break
        offer = choosing.best(draft.repo, [offer for _, offer in found], step)
        _require_readable(draft.repo, offer)
        _take(draft, next(way for way, one in found if one is offer), offer, step, off)
        taken.append(offer)
        left = tuple(one for one in left if not any(choosing.answers(offered, one) for offered in offer.platforms))

    _repeat_in_named_files(draft, ask, taken)
    gone = [one for offer in taken for one in offer.platforms]
    if missed := [one for one in left if not scope.both([one], gone)]:
        raise _no_direct_edit(draft.repo, replace(ask, platforms=tuple(missed)))
    if partly := scope.without(left, gone):
        draft.notes.append(message("only_partly", test=ask.subject.name, asked=left, platforms=gone, rest=partly))
    return None


def _repeat_in_named_files(draft: Draft, ask: Ask, taken: list[Offer]) -> None:
    """Lists side by side, such as one for each version, all take the test when the asker names them all."""
    first = taken[0]
    for file in dict.fromkeys(ask.request.files):
        if folder_of(file) != folder_of(first.file) or any(offer.file == file for offer in taken):
            continue
        there = replace(ask, request=replace(ask.request, files=(file,)))
        found = [(way, offer) for way, offer in offers_for(draft.repo, there)[0] if offer.fit == first.fit]
        if found := [(way, offer) for way, offer in found if offer.platforms == first.platforms]:
            _take(draft, *found[0], there, [])


def _take(draft: Draft, way: Mechanism, offer: Offer, ask: Ask, off: list[Entry]) -> None:
    subject = ask.subject
    own = [entry for entry in way.entries(draft.repo, offer.file) if way.owns(entry, subject)]
    twins = [entry for entry in own if entry.mechanism == offer.mechanism and entry.platforms == offer.platforms]
    there = scope.both(offer.platforms, ask.platforms)
    if subject.is_pattern:
        twins = [entry for entry in twins if holds_pattern(entry, subject.name)]
    if reasons := twins or (off if scope.covers([one for entry in off for one in entry.platforms], there) else []):
        note_entries(draft, replace(ask, platforms=there), reasons)
        return
    if subject.is_pattern:
        known = sorted({one.name for one in subject.definitions})
        covered = message("wildcard_covers", pattern=subject.name, tests=known)
        offer = replace(offer, beyond=(covered, *offer.beyond), takes_other_tests=True)
    elif not subject.definitions and not draft.repo.has(subject.name):
        draft.notes.append(message("not_seen", test=subject.name))
    draft.take(way, offer, ask, enabling=False)


def _require_readable(repo: Repository, offer: Offer) -> None:
    """The right place may be in a file that did not parse."""
    for path, problem in repo.unreadable.items():
        beside = folder_of(path) == folder_of(offer.file) and offer.fit < 100
        if not repo.named_files and (beside or (offer.standing > Standing.CUSTOM and offer.file == path)):
            raise unreadable(problem)


def _no_direct_way(draft: Draft, ask: Ask, objections: list[Cannot]) -> None:
    subject = ask.subject
    if objections:
        raise objections[0]
    # A test that is a file was found by the end of its path.
    names = sorted(
        {one.name for one in subject.definitions if one.name == one.file or glob_matches(subject.name, one.name)}
    )
    if subject.is_pattern and 0 < len(names) <= _MOST_EXPANDED:
        draft.notes.append(message("wildcard_covers", pattern=subject.name, tests=names))
        for name in names:
            disable(draft, Test(name))
        return None
    containers = containers_of(draft.repo, subject) if subject.definitions or subject.test.container else []
    if not containers or draft.repo.unreadable.keys() & {*ask.request.files}:
        raise _no_direct_edit(draft.repo, ask)
    if len(containers) > 1:
        files = sorted({one.file for one in subject.definitions})
        words = message("two_containers", test=subject.name, files=files, containers=containers)
        raise Cannot(Why.AMBIGUOUS, words, *map(Choice, containers))
    if not subject.test.may_widen:
        words = message("only_container", test=subject.name, container=containers[0])
        raise Cannot(Why.ONLY_WIDER, words, Choice(containers[0]))
    return _take_container(draft, subject, containers[0])


def _take_container(draft: Draft, subject: Subject, container: str) -> None:
    first = len(draft.changes)
    disable(draft, Test(container, literal=True))
    whole = message("whole_container", container=container)
    draft.changes[first:] = [
        replace(change, test=subject.name, beyond=(whole, *change.beyond), takes_other_tests=True)
        for change in draft.changes[first:]
    ]


def _went_with_container(draft: Draft, subject: Subject) -> bool:
    """A second case of the same container goes by the first one's edit."""
    if not any(change.takes_other_tests for change in draft.changes):
        return False
    whole = [message("whole_container", container=one) for one in containers_of(draft.repo, subject)]
    earlier = [change for change in draft.changes if len(whole) == 1 and whole[0] in change.beyond]
    draft.changes += [replace(change, test=subject.name) for change in earlier if change.test == earlier[0].test]
    return bool(earlier)


def _not_found(repo: Repository, subject: Subject) -> Cannot:
    for problem in repo.unreadable.values():
        source = repo.source(problem.path)
        if problem.path in repo.named_files or (source and subject.name.rpartition(":")[2][:12] in source.text):
            return unreadable(problem)
    if repo.has(subject.name):
        return Cannot(Why.NOT_FOUND, message("whole_file", file=subject.name))
    choices = [Choice(subject.test.container)] if subject.test.container else []
    return Cannot(Why.NOT_FOUND, message("not_found", test=subject.name, literal=subject.test.literal), *choices)


def _no_direct_edit(repo: Repository, ask: Ask) -> Cannot:
    subject = ask.subject
    if not subject.definitions and not (ask.request.files and not repo.unreadable):
        return _not_found(repo, subject)
    for problem in repo.unreadable.values():
        return unreadable(problem)
    return Cannot(
        Why.UNSUPPORTED, message("no_way", test=subject.name, platforms=ask.platforms, files=ask.request.files)
    )
