"""The reasons why a failing test gets no automatic PR, and those of them that its history alone decides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto

from bot.config.schema import Automatic
from bot.failures.model import Kind, Outcome
from bot.model.history import TestRun, grouped
from bot.policy.automatic import has_recovered
from bot.policy.verdicts import red_streak


class Why(StrEnum):
    """Each is a macro of `templates/reasons.md.j2`."""

    # The config rules a PR out.
    AUTOMATION_OFF = auto()
    NOT_WATCHED = auto()
    NEVER_DISABLE = auto()
    DRY_RUN = auto()
    # There is a PR, or there was one.
    PROPOSED = auto()
    DISABLED = auto()
    CLOSED = auto()
    DROPPED = auto()
    ELSEWHERE = auto()  # in a repository whose facts may not be shown
    # No failure counts.
    FORK = auto()
    IN_PULLS = auto()
    BROKEN_MACHINE = auto()
    BROKEN_BUILD = auto()
    MASS_FAILURE = auto()
    VICTIM = auto()
    TOO_OLD = auto()
    COUNTED_BEFORE = auto()
    # The failures do not meet the rules.
    BELOW_THRESHOLD = auto()
    RECOVERED = auto()
    UNEXPECTED_PASS = auto()
    # They do, and something else stands in the way.
    HAS_ENTRY = auto()
    NEEDS_PERSON = auto()
    CONFIG_CHANGED = auto()
    ISSUE_FIRST = auto()
    WAITING = auto()
    HELD = auto()
    SETBACK = auto()
    DUE = auto()


WITH_PULL = (Why.PROPOSED, Why.DISABLED)


@dataclass(frozen=True)
class Reason:
    why: Why
    facts: Mapping[str, object] = field(default_factory=dict)  # the arguments of its macro
    about: object = ""  # tells two reasons of one kind apart; other facts may change while the reason stays the same


def has_failed(run: TestRun) -> bool:
    """True also for a victim of another test's fault, which people see as a failure."""
    return run.failed or run.outcome is Outcome.VICTIM


def discounted(run: TestRun, rules: Automatic) -> Reason | None:
    """Why a failure says nothing about its test. None exactly for the failures that `automatic.trusted` keeps."""
    job = run.job
    if job.fork:
        return Reason(Why.FORK)
    if job.is_unreliable(rules.mass_failure):
        why = {Kind.INFRA: Why.BROKEN_MACHINE, Kind.BUILD: Why.BROKEN_BUILD}.get(job.kind, Why.MASS_FAILURE)
        return Reason(why, {"job": job})
    return Reason(Why.VICTIM, {"culprit": run.victim_of}) if run.victim_of else None


def shortfall(counted: Sequence[TestRun], rules: Automatic) -> Reason:
    """Why these trusted runs of one branch and platform, of which some failed, have led to no finding."""
    failures = [run for run in counted if run.failed]
    if failures[-1].passed_unexpectedly:
        return Reason(Why.UNEXPECTED_PASS, {"url": ""})
    by_job = [own for own in grouped(counted, lambda run: run.job.configuration).values() if any(map(has_failed, own))]
    if all(has_recovered(own, rules) or _was_fixed(own, rules) for own in by_job):
        passes = sum(run.job.order > failures[-1].job.order for own in by_job for run in own)
        return Reason(Why.RECOVERED, {"passes": passes})
    streak = max(_runs_in(red_streak(own)) for own in by_job)
    return Reason(Why.BELOW_THRESHOLD, {"failures": _runs_in(failures), "streak": streak})


def _runs_in(test_runs: Sequence[TestRun]) -> int:
    return len({run.job.run for run in test_runs})


def _was_fixed(configuration: Sequence[TestRun], rules: Automatic) -> bool:
    """True if its last failures were a breakage, and it has passed since."""
    end = 1 + max(index for index, run in enumerate(configuration) if run.failed)
    return end < len(configuration) and _runs_in(red_streak(configuration[:end])) >= rules.broken_failures
