"""Plans an enable: removes each of the test's entries, or says what is in the way."""

from dataclasses import replace

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.mechanism import Candidate, Entry, Goal, PlanRefused, ResolvedTest, message, under_wildcard
from bot.exclusions.model import Choice, Effect, Evidence, RefusalKind, Test
from bot.exclusions.planner import suspects
from bot.exclusions.planner.builder import PlanBuilder, require_one_test, require_readable_mentions
from bot.exclusions.planner.lookup import Found, applied, entries_for, only_container, resolve
from bot.exclusions.planner.refusals import mentions
from bot.exclusions.syntax.text import Note
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL
from bot.wording import Message

MAX_ENTRIES = 500
MAX_CITED = 3


def enable(builder: PlanBuilder, test: Test) -> None:
    subject, files = resolve(builder.workspace, test), builder.request.files
    require_one_test(subject)
    goal, first = builder.goal(subject), len(builder.changes)
    other_faults = _other_faults(builder, subject)
    stuck = _remove_all(builder, goal, other_faults)
    changed = len(builder.changes) > first

    if changed:
        left = (entry for _, entry in _in_the_way(builder, subject) if _fault(entry) in other_faults)
        builder.notes += [_still_disabled(subject, entry) for entry in left]
    for entry, refused in stuck:
        if not changed or (_blocks(entry, goal) and not builder.request.force):
            raise refused
        builder.notes.append(_still_disabled(subject, entry))
    for mechanism, entry in _in_the_way(builder, subject) if files else ():
        if entry.file not in files and mechanism.owns(entry, subject):
            builder.notes.append(_still_disabled(subject, entry))
    if not _handle_container(builder, subject, changed=changed) and not changed:
        _report_nothing_to_do(builder, subject)


def _fault(entry: Entry) -> tuple[Truth, Note]:
    return entry.where, entry.note


def _other_faults(builder: PlanBuilder, subject: ResolvedTest) -> set[tuple[Truth, Note]]:
    """The entries for some platforms that outlast one for all: those with their own reason, or of another kind."""
    request = builder.request
    if ALL not in request.platforms or request.force or request.files:
        return set()
    entries = [entry for _, entry in _in_the_way(builder, subject)]
    everywhere = [entry for entry in entries if entry.reach <= entry.where]

    def is_apart(entry: Entry, wide: Entry) -> bool:
        is_other_kind = entry.file == wide.file and entry.mechanism != wide.mechanism
        return entry.note != wide.note if entry.note != Note() else is_other_kind

    narrower = (entry for entry in entries if not entry.reach <= entry.where)
    return {_fault(entry) for entry in narrower if everywhere and all(is_apart(entry, wide) for wide in everywhere)}


def _still_disabled(subject: ResolvedTest, entry: Entry) -> Message:
    return message("still_disabled", test=subject.name, entry=entry, runs=entry.still_runs)


def _could_be_ours(entry: Entry, undone: Truth, effect: Effect) -> bool:
    """True if a disable on these platforms could have written the entry: it holds on the whole of one of them."""
    return entry.effect is effect and any(
        (entry.where.possible if unknowns else entry.where.certain).covers(platform)
        for platform, unknowns in undone.clauses
    )


def _in_the_way(builder: PlanBuilder, subject: ResolvedTest) -> list[Found]:
    asked = builder.asked.possible
    return [
        Found(mechanism, entry)
        for mechanism, entry in entries_for(builder.workspace, subject)
        if entry.effect is not Effect.REQUIREMENT
        and builder.request.effect in (None, entry.effect)
        and (not builder.request.undoing or _could_be_ours(entry, builder.asked, builder.request.effect or Effect.SKIP))
        and not (entry.is_intended and ALL in asked)
        and entry.where.is_about(asked)
        and _may_be_obeyed(builder, Found(mechanism, entry), subject)
    ]


def _may_be_obeyed(builder: PlanBuilder, found: Found, subject: ResolvedTest) -> bool:
    """False for an entry that none of the test's own jobs obeys. An undo removes its entry wherever that is."""
    jobs = () if builder.request.undoing or builder.request.files else subject.test.jobs
    goals = (replace(builder.goal(subject), job=job) for job in jobs)
    findings = (found.mechanism.finding(builder.workspace, found.entry, goal) for goal in goals)
    return not jobs or any(finding.evidence is not Evidence.RULED_OUT for finding in findings)


def _blocks(entry: Entry, goal: Goal) -> bool:
    """True if the entry keeps the test from running on the whole of an asked platform, whatever else is removed."""
    if entry.still_runs or not entry.where.certain:
        return False
    return any((entry.reach & [platform] or Truth.on([platform])) <= entry.where for platform in goal.platforms)


def _removal(workspace: Workspace, found: Found, goal: Goal) -> Candidate:
    mechanism, entry = found
    if mechanism.owns(entry, goal.subject):
        return mechanism.remove(workspace, entry, goal)
    asked = [own for test in goal.request.tests if applied(workspace, found, own := resolve(workspace, test))]
    if not mechanism.holds_only(entry, asked):
        raise under_wildcard(entry, goal)
    others = tuple(own.name for own in asked if own.name != goal.subject.name)
    return replace(mechanism.remove(workspace, entry, goal), frees=others)


def _remove_all(builder: PlanBuilder, goal: Goal, kept: set[tuple[Truth, Note]]) -> list[tuple[Entry, PlanRefused]]:
    """Removes the test's own entries one by one, reading the files again after each. Returns those that must stay."""
    subject, files = goal.subject, goal.request.files
    for _ in range(MAX_ENTRIES):
        stuck = []
        for mechanism, entry in _in_the_way(builder, subject):
            if (files and entry.file not in files) or _fault(entry) in kept:
                continue
            try:
                builder.take(_removal(builder.workspace, Found(mechanism, entry), goal), goal, enabling=True)
                break
            except PlanRefused as refused:
                stuck.append((entry, refused))
        else:
            return stuck
    raise PlanRefused(RefusalKind.UNSUPPORTED, message("too_many_entries", test=subject.name, most=MAX_ENTRIES))


def _handle_container(builder: PlanBuilder, subject: ResolvedTest, *, changed: bool) -> bool:
    """Enables or reports the case's container if that is disabled as a whole, and returns whether it is."""
    container = only_container(builder.workspace, subject)
    if not container or not (found := _in_the_way(builder, container)):
        return False
    if changed:
        builder.notes.append(_still_disabled(subject, found[0].entry))
    elif subject.test.may_widen:
        first = len(builder.changes)
        enable(builder, container.test)
        builder.changes[first:] = [
            replace(change, test=subject.name, takes_other_tests=True, container=container.name)
            for change in builder.changes[first:]
        ]
    else:
        words = message("container_is_disabled", test=subject.name, container=container.name, entry=found[0].entry)
        raise PlanRefused(RefusalKind.ONLY_WIDER, words, Choice(container.name))
    return True


def _require_running(builder: PlanBuilder, subject: ResolvedTest, entries: list[Entry]) -> None:
    """Refuses when something that is never removed keeps the test from running on an asked platform, or may."""
    asked = builder.asked.possible
    for entry in entries:
        is_certain = any(map(entry.where.certain.covers, asked))
        is_unread = entry.is_unclear or (entry.effect is Effect.SKIP and not entry.where.is_certain)
        if (is_certain and entry.effect is Effect.REQUIREMENT) or (
            is_unread and not is_certain and entry.where & asked
        ):
            facts = {"test": subject.name, "platforms": builder.request.platforms, "entry": entry}
            words = message("needs_more" if is_certain else "may_stay_disabled", **facts)
            raise PlanRefused(RefusalKind.UNSUPPORTED, words)
    is_edited = any(change.test == subject.name or change.subject in subject.names for change in builder.changes)
    if not is_edited and (lines := suspects.places(builder.workspace, subject, asked, entries)):
        facts = {"test": subject.name, "platforms": builder.request.platforms, "lines": lines}
        raise PlanRefused(RefusalKind.UNSUPPORTED, message("may_be_left_out", **facts, most=MAX_CITED))


def _report_nothing_to_do(builder: PlanBuilder, subject: ResolvedTest) -> None:
    if any(change.test in subject.names for change in builder.changes):
        return  # it came back with an earlier test of the request
    elsewhere = [entry for _, entry in entries_for(builder.workspace, subject)]
    require_readable_mentions(builder.workspace, subject.name.rpartition(":")[2])
    earlier = any(change.test == subject.name or change.subject in subject.names for change in builder.changes)
    if not elsewhere and not subject.definitions and not earlier:
        raise PlanRefused(
            RefusalKind.NOT_FOUND,
            message("no_entry", test=subject.name, mentions=mentions(builder.workspace, subject.name)),
        )
    if not builder.request.undoing and builder.request.effect is None:
        _require_running(builder, subject, elsewhere)
    facts = {"test": subject.name, "platforms": builder.request.platforms, "entries": elsewhere[:MAX_CITED]}
    builder.notes.append(message("already_enabled", **facts))
