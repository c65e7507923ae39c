"""Decides which entries make a disable needless, and says how sure that is."""

from dataclasses import replace

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.job_inputs.evidence import Finding
from bot.exclusions.mechanism import Entry, Goal, Preference, message
from bot.exclusions.model import Choice, Effect, Evidence
from bot.exclusions.planner import rank
from bot.exclusions.planner.builder import PlanBuilder
from bot.exclusions.planner.candidates import candidates_for, demand_for
from bot.exclusions.planner.lookup import entries_with_container
from bot.exclusions.workspace import Workspace
from bot.platforms import PlatformSet

MAX_CITED = 3


def entries_that_count(builder: PlanBuilder, goal: Goal) -> list[Entry]:
    """The entries that make the goal needless in its job. A test that does not run needs no expected failure.

    With `force`, none count.
    """
    workspace, subject = builder.workspace, goal.subject
    found = [] if builder.request.force else entries_with_container(workspace, subject)
    return [
        entry
        for mechanism, entry in found
        if (not entry.still_runs or goal.effect is Effect.EXPECT_FAILURE)
        and entry.where & goal.platforms
        and (not subject.is_pattern or holds_pattern(entry, subject.name))
        and _is_obeyed(workspace, entry, mechanism.finding(workspace, entry, replace(goal, steered=False)), goal)
    ]


def where_disabled(entries: list[Entry]) -> Truth:
    return Truth.union(entry.where for entry in entries)


def holds_pattern(entry: Entry, pattern: str) -> bool:
    """True if the entry covers the whole pattern, and not only one of its tests."""
    return entry.matching.names(entry.test, pattern) or entry.matching.matches(entry.test, pattern)


def for_a_skip(goal: Goal) -> Goal:
    is_other = goal.effect is not Effect.SKIP
    return replace(goal, request=replace(goal.request, effect=Effect.SKIP)) if is_other else goal


def _is_obeyed(workspace: Workspace, entry: Entry, found: Finding, goal: Goal) -> bool:
    """An entry needs the same evidence as an edit: it counts unless an edit would go to a better place."""
    if not entry.still_runs:
        goal = for_a_skip(goal)
    demand = demand_for(workspace, goal)
    if entry.per_job and demand.files:
        return demand.allows_file(entry.file)
    if found.evidence is Evidence.RULED_OUT or not (found.is_confirmed or entry.read_when.certain & goal.platforms):
        return False
    if found.is_confirmed or not (entry.per_job or found.evidence is Evidence.UNKNOWN):
        return True
    order = rank.ranked(workspace, candidates_for(workspace, goal).candidates, goal)
    if not order or order[0][1].file == entry.file:
        return True
    (top, winner), own = order[0], next((own for own, candidate in order if candidate.file == entry.file), None)
    if own is None:
        return top.claim <= rank.claim(workspace, entry.file, found, Preference.CUSTOM, goal)
    return (top.claim, top.run_by_ci) <= (own.claim, own.run_by_ci) and not winner.relevance.on_the_definition


def report(builder: PlanBuilder, goal: Goal, entries: list[Entry]) -> None:
    """Says where the test is skipped already, and where it is expected to fail. A skip outweighs the other."""
    skips = [entry for entry in entries if not entry.still_runs and entry.where & goal.platforms]
    failures = [entry for entry in entries if entry.still_runs and entry.where & goal.platforms]
    if not skips or not failures:
        _report(builder, goal, skips or failures)
        return
    skipped = PlatformSet(filter(where_disabled(skips).certain.covers, goal.platforms))
    forgiven = PlatformSet(platform for platform in goal.platforms if platform not in skipped)
    for platforms, own in ((skipped, skips), (forgiven, failures)):
        if platforms:
            _report(builder, replace(goal, platforms=platforms), own)


def _report(builder: PlanBuilder, goal: Goal, entries: list[Entry]) -> None:
    """After a failure an entry proves nothing: either the run was older than the entry, or the job ignores it."""
    name, jobs = goal.subject.name, [goal.job.name] if goal.job else []
    entries = [entry for entry in entries if entry.where & goal.platforms]
    if any(change.test == name and change.file == entry.file for change in builder.changes for entry in entries):
        return  # this plan wrote the entry, for another job
    per_job = all(entry.per_job for entry in entries)
    facts = {"test": name, "platforms": goal.platforms, "entries": entries[:MAX_CITED]}
    if any(entry.still_runs for entry in entries):
        builder.notes.append(message("already_expected_to_fail", **facts, jobs=jobs))
        return
    if not jobs:
        builder.notes.append(message("already_disabled", **facts, per_job=per_job))
        return
    builder.notes.append(message("disabled_yet_failed", **facts, jobs=jobs))
    if per_job:
        offered = {candidate.file for candidate in candidates_for(builder.workspace, goal).candidates}
        builder.choices += [Choice(name, file) for file in sorted(offered - {entry.file for entry in entries})]
