"""Plans a disable: whether the test is disabled already, which edits could disable it, and which is best."""

from dataclasses import replace

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.mechanism import Candidate, Entry, Goal, PlanRefused, Preference, Rejection, ResolvedTest, message
from bot.exclusions.model import Choice, Effect, RefusalKind, Test
from bot.exclusions.planner import already_disabled, rank, refusals
from bot.exclusions.planner.already_disabled import where_disabled
from bot.exclusions.planner.builder import PlanBuilder, require_one_test, unreadable
from bot.exclusions.planner.candidates import Collected, candidates_for
from bot.exclusions.planner.lookup import applied, containers_of, entries_in, resolve
from bot.exclusions.workspace import Workspace, folder_of
from bot.platforms import PlatformSet
from bot.platforms.sets import answers
from bot.testnames import glob_matches, is_named_in

MAX_EXPANDED = 20  # tests of a pattern that are disabled one by one when no list takes the pattern
MAX_EDITS = 64  # for one test


def disable(builder: PlanBuilder, test: Test) -> None:
    subject = resolve(builder.workspace, test)
    require_one_test(subject)
    if _went_with_container(builder, subject):
        return
    if test.literal and not subject.definitions and not test.really_ran:
        raise refusals.not_found(builder.workspace, subject)
    for goal in goals(builder, subject):
        _disable_for_job(builder, goal)


def goals(builder: PlanBuilder, subject: ResolvedTest) -> list[Goal]:
    """One goal for each failing job, because each may read another list, and one for the platforms that have no job."""
    whole = builder.goal(subject)
    by_job = [
        replace(whole, job=job, platforms=platforms)
        for job in builder.jobs_of(subject.test)
        if (platforms := PlatformSet(asked for asked in whole.platforms if asked.overlaps(job.platform)))
    ]
    rest = PlatformSet(asked for asked in whole.platforms if not any(asked in goal.platforms for goal in by_job))
    return [*by_job, replace(whole, platforms=rest)] if rest else by_job


def _disable_for_job(builder: PlanBuilder, goal: Goal) -> None:
    existing = already_disabled.entries_that_count(builder, goal)
    done = PlatformSet(filter(where_disabled(existing).certain.covers, goal.platforms))
    if done:
        already_disabled.report(builder, replace(goal, platforms=done), existing)
    if to_do := PlatformSet(platform for platform in goal.platforms if platform not in done):
        _edit(builder, replace(goal, platforms=to_do), existing)


def _edit(builder: PlanBuilder, goal: Goal, existing: list[Entry]) -> None:
    """Takes the best candidate again and again, until each asked platform has an edit."""
    taken: list[Candidate] = []
    unanswered = goal.platforms
    while len(taken) < MAX_EDITS and (rest := Truth.on(unanswered) or Truth.on(goal.platforms) - _where(taken)):
        step = replace(goal, platforms=unanswered or goal.platforms)
        collected = candidates_for(builder.workspace, step)
        offered = [candidate for candidate in collected.candidates if not candidate.where & rest <= _where(taken)]
        if not offered and not taken:
            _without_direct_edit(builder, goal, collected)
            return
        offered = _next_step(offered, taken, unanswered) if unanswered else _rest(builder, goal, offered, taken)
        if not offered:
            break
        candidate = rank.best(builder.workspace, offered, step)
        _require_readable(builder.workspace, candidate)
        _take(builder, candidate, step, existing)
        taken.append(candidate)
        unanswered = PlatformSet(platform for platform in unanswered if not answers(candidate.where.certain, platform))

    _repeat_in_named_files(builder, goal, taken)
    if missed := _untouched(unanswered, taken):
        if goal.effect is Effect.EXPECT_FAILURE:
            raise _no_expected_failure(builder, replace(goal, platforms=missed), [])
        raise refusals.no_edit(builder.workspace, replace(goal, platforms=missed))
    if unanswered - _where(taken).certain:
        facts = {"test": goal.subject.name, "asked": unanswered, "platforms": _where(taken).for_output}
        builder.notes.append(message("only_partly", **facts, runs=taken[0].effect is Effect.EXPECT_FAILURE))


def _where(taken: list[Candidate]) -> Truth:
    return Truth.union(candidate.where for candidate in taken)


def _untouched(platforms: PlatformSet, taken: list[Candidate]) -> PlatformSet:
    return PlatformSet(platform for platform in platforms if not _where(taken) & [platform])


def _next_step(offered: list[Candidate], taken: list[Candidate], unanswered: PlatformSet) -> list[Candidate]:
    """The candidates for a platform that has no edit yet, or else those that continue the last edit in its kind."""
    if untouched := _untouched(unanswered, taken):
        return [candidate for candidate in offered if candidate.where & untouched]
    return [candidate for candidate in offered if candidate.family and candidate.family == taken[-1].family]


def _rest(builder: PlanBuilder, goal: Goal, offered: list[Candidate], taken: list[Candidate]) -> list[Candidate]:
    """The candidates that complete an answered request, such as the Windows list after the Linux one."""
    first = taken[0]
    siblings = [candidate for candidate in offered if candidate.family and candidate.family == first.family]
    wanted = [candidate for candidate in siblings if rank.adds_to(first, candidate, goal)]
    left = _where(siblings) & (Truth.on(goal.platforms) - _where(taken))
    if not wanted and (platforms := [platform for platform in left.for_output if platform.exists]):
        runs = first.effect is Effect.EXPECT_FAILURE
        builder.notes.append(message("left_running", test=goal.subject.name, platforms=platforms, runs=runs))
    return wanted


def _repeat_in_named_files(builder: PlanBuilder, goal: Goal, taken: list[Candidate]) -> None:
    """Lists side by side, such as one for each version, all get the test when the requester names them all."""
    first = taken[0]
    for file in dict.fromkeys(goal.request.files):
        if folder_of(file) != folder_of(first.file) or any(candidate.file == file for candidate in taken):
            continue
        there = replace(goal, request=replace(goal.request, files=(file,)))
        for candidate in candidates_for(builder.workspace, there).candidates:
            if (candidate.relevance, candidate.where) == (first.relevance, first.where):
                _take(builder, candidate, there, [])
                break


def _take(builder: PlanBuilder, candidate: Candidate, goal: Goal, existing: list[Entry]) -> None:
    subject, there = goal.subject, candidate.where & goal.platforms
    in_file = entries_in(builder.workspace, candidate.file, subject.name)
    duplicates = [
        entry
        for mechanism, entry in filter(None, (applied(builder.workspace, found, subject) for found in in_file))
        if (entry.mechanism, entry.where) == (candidate.mechanism, candidate.where)
        and entry.effect is candidate.effect
        and mechanism.owns(entry, subject)
        and (not subject.is_pattern or already_disabled.holds_pattern(entry, subject.name))
    ]
    if reasons := duplicates or (existing if existing and there <= where_disabled(existing) else []):
        already_disabled.report(builder, replace(goal, platforms=there.possible), reasons)
        return
    if subject.is_pattern:
        known = sorted({definition.name for definition in subject.definitions})
        covered = message("wildcard_covers", pattern=subject.name, tests=known)
        candidate = replace(candidate, beyond=(covered, *candidate.beyond), takes_other_tests=True)
    elif not (subject.definitions or subject.test.really_ran or _is_in_file(builder.workspace, candidate, subject)):
        builder.notes.append(message("not_seen", test=subject.name))
    builder.take(candidate, goal, enabling=False)


def _is_in_file(workspace: Workspace, candidate: Candidate, subject: ResolvedTest) -> bool:
    """True if the test is a file, or if the edited file names it already, as a table of tests does."""
    source = workspace.source(candidate.file)
    return workspace.has(subject.name) or bool(source and is_named_in(subject.name, source.text))


def _require_readable(workspace: Workspace, candidate: Candidate) -> None:
    """Refuses when a better place for the entry may be in a file that did not parse."""
    is_sure = candidate.relevance.on_the_definition or candidate.relevance.kept_for_these_jobs
    for path, problem in workspace.unreadable.items() if not workspace.named_files else ():
        is_beside = folder_of(path) == folder_of(candidate.file)
        if (is_beside and not is_sure) or (path == candidate.file and candidate.preference < Preference.CUSTOM):
            raise unreadable(problem)


def _without_direct_edit(builder: PlanBuilder, goal: Goal, collected: Collected) -> None:
    """Disables a pattern's tests one by one, or a case's whole container, or else refuses."""
    workspace, subject = builder.workspace, goal.subject
    if collected.objections:
        raise collected.objections[0]
    # A test that is a file was found by the end of its path, so its full name need not match the pattern.
    names = {
        found.name for found in subject.definitions if found.is_whole_file or glob_matches(subject.name, found.name)
    }
    if subject.is_pattern and 0 < len(names) <= MAX_EXPANDED:
        builder.notes.append(message("wildcard_covers", pattern=subject.name, tests=sorted(names)))
        for name in sorted(names):
            disable(builder, Test(name, jobs=subject.test.jobs))
        return
    if goal.effect is Effect.EXPECT_FAILURE:  # a whole container would hide the failures of its other cases
        raise _no_expected_failure(builder, goal, collected.rejections)
    containers = containers_of(workspace, subject)
    if not containers or workspace.unreadable.keys() & {*goal.request.files}:
        raise refusals.with_rejections(workspace, goal, refusals.no_edit(workspace, goal, collected), collected)
    if len(containers) > 1:
        words = message("two_containers", test=subject.name, files=sorted(subject.files()), containers=containers)
        raise PlanRefused(RefusalKind.AMBIGUOUS, words, *map(Choice, containers))
    if not subject.test.may_widen or any(rejection.may_be_stale for rejection in collected.rejections):
        words = message("only_container", test=subject.name, container=containers[0])
        refused = PlanRefused(RefusalKind.ONLY_WIDER, words, Choice(containers[0]))
        raise refusals.with_rejections(workspace, goal, refused, collected)
    _take_container(builder, goal, containers[0])


def _no_expected_failure(builder: PlanBuilder, goal: Goal, rejections: list[Rejection]) -> PlanRefused:
    """The refusal for a test that has no place for an expected failure. It plans a skip, to say if that would work."""
    skip = already_disabled.for_a_skip(goal)
    trial, problem = PlanBuilder(builder.workspace, skip.request), None
    try:
        _disable_for_job(trial, skip)
    except PlanRefused as refused:
        if refused.refusal.why in (RefusalKind.NOT_FOUND, RefusalKind.UNREADABLE):
            return refused
        problem = refused.refusal.message
    words = message(
        "no_expected_failure",
        test=goal.subject.name,
        platforms=goal.platforms,
        ignored=list({own.file: own.because for own in rejections if own.is_about_job}.items())[: refusals.MAX_CITED],
        files=list(dict.fromkeys(change.file for change in trial.changes)),
        otherwise=[problem] if problem else trial.notes,
    )
    return PlanRefused(RefusalKind.UNSUPPORTED, words)


def _take_container(builder: PlanBuilder, goal: Goal, container: str) -> None:
    first, subject = len(builder.changes), goal.subject
    whole_test = resolve(builder.workspace, Test(container, literal=True, really_ran=subject.test.really_ran))
    require_one_test(whole_test)
    if not whole_test.definitions and not subject.test.really_ran:
        raise refusals.not_found(builder.workspace, whole_test)
    _disable_for_job(builder, replace(goal, subject=whole_test))
    whole = message("whole_container", container=container)
    builder.changes[first:] = [
        replace(change, test=subject.name, beyond=(whole, *change.beyond), takes_other_tests=True, container=container)
        for change in builder.changes[first:]
    ]


def _went_with_container(builder: PlanBuilder, subject: ResolvedTest) -> bool:
    """If this plan already disables the case's whole container, records that for this case and returns True."""
    if not any(change.container for change in builder.changes):
        return False
    containers = containers_of(builder.workspace, subject)
    earlier = [change for change in builder.changes if [change.container] == containers]
    builder.changes += [replace(change, test=subject.name) for change in earlier if change.test == earlier[0].test]
    return bool(earlier)
