"""Decides whether a test gets an automatic PR. Each "no" is a `Reason`, which is also what people are shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot import testnames
from bot.ci.configured_platforms import configured
from bot.features.auto_disable import issues
from bot.features.auto_disable.holds import Hold
from bot.features.auto_disable.issues import Alarm, Concern
from bot.features.auto_disable.situation import Situation
from bot.model.disable import Disable, State
from bot.model.history import TestRun, grouped
from bot.platforms import Platform
from bot.policy import automatic, reasons, unexpected_passes
from bot.policy.automatic import Finding, Limit
from bot.policy.reasons import Reason, Why


@dataclass(frozen=True)
class Decision:
    """About one test on one branch and platform."""

    failure: TestRun  # the latest, on the branch if there is one
    reason: Reason | None = None  # None if the findings are to be acted on
    findings: tuple[Finding, ...] = ()
    is_settled: bool = False  # a disable or an alarm has a say

    @property
    def test(self) -> str:
        return self.failure.test

    @property
    def platform(self) -> Platform:
        return self.failure.job.platform


def decide(history: Sequence[TestRun], here: Situation) -> Iterator[Decision]:
    """One decision for each platform on which the test has failed, on the branch or in a PR."""
    containers = {run.container for run in history if run.at >= here.since}
    for runs in grouped(history, lambda run: run.job.platform).values():
        if not (failures := [run for run in runs if reasons.has_failed(run) and run.job.branch in ("", here.branch)]):
            continue
        failure = next((run for run in reversed(failures) if run.job.branch), failures[-1])
        past = _Past(runs, here)
        reason = past.live_pull() or _ruled_out({failure.test, *containers}, here) or past.refusal()
        decision = Decision(failure, reason) if reason else _assess(failure, runs, past, here)
        yield replace(decision, is_settled=bool(past.disables or past.dropped or past.alarm or decision.is_settled))


def after_acting(decision: Decision, here: Situation) -> Decision:
    """The decision again, given the PRs and issues that were opened since. Its history need not be read twice."""
    if not decision.findings:
        return decision
    past = _Past(decision.findings[0].failures, here)
    if past.alarm and past.alarm.about is Concern.ALREADY_DISABLED and past.alarm.at >= decision.failure.at:
        return Decision(decision.failure, _has_entry(past.alarm))
    if reason := past.live_pull():
        return Decision(decision.failure, reason)
    return _unless_reported(decision.failure, decision.findings, past.alarm, here)


def delay(group: Sequence[Finding], here: Situation) -> Reason | None:
    """Why related flaky or broken tests must wait for their PR, or None if it may be planned now."""
    rules = here.rules.automatic
    if group[0].kind == "broken":
        if len(alarms := alarms_of(group, here)) < len(group):
            return Reason(Why.ISSUE_FIRST)
        first = min(alarms, key=lambda alarm: alarm.at)
        has_waited = any(alarm.about is Concern.NEEDS_PERSON for alarm in alarms)
        if not has_waited and not automatic.is_overdue(group, first.at, here.now, rules):
            until = first.at + timedelta(days=rules.broken_days)
            return Reason(Why.WAITING, {"alarm": first, "until": until, "is_over": until <= here.now}, first.issue)
    is_outage = automatic.in_outage(group, here.latest_jobs, rules)
    return held(hold) if (hold := Hold(limit=Limit.OUTAGE) if is_outage else here.pull_cap()) else None


def held(hold: Hold) -> Reason:
    return Reason(Why.HELD, {"hold": hold}, (hold.limit, hold.counts, hold.most, hold.receiver))


def alarms_of(group: Sequence[Finding], here: Situation) -> list[Alarm]:
    """The alarms by which people were told of these findings."""
    found = (here.alarms.get(issues.key_of(here.branch, finding.test, finding.platform)) for finding in group)
    return [alarm for alarm in found if alarm and alarm.about is not Concern.ALREADY_DISABLED]


def _ruled_out(names: set[str], here: Situation) -> Reason | None:
    if not here.rules.automatic.enabled:
        return Reason(Why.AUTOMATION_OFF)
    if not here.is_watched:
        return Reason(Why.NOT_WATCHED)
    is_protected = any(testnames.matches(pattern, name) for pattern in here.rules.never_disable for name in names)
    return Reason(Why.NEVER_DISABLE) if is_protected else None


class _Past:
    """What has been done about one test on one platform."""

    def __init__(self, runs: Sequence[TestRun], here: Situation) -> None:
        self._runs, self._here = runs, here
        test, platform = runs[-1].test, runs[-1].job.platform
        container = next((run.container for run in runs if run.container and run.at >= here.since), "")
        self.disables = [disable for disable in here.disables if disable.covers(test, platform, container)]
        self.dropped = [
            (disable, gone.at)
            for disable in here.disables
            for gone in disable.dropped
            if gone.change.covers(test, platform, container)
        ]
        self.alarm = here.alarms.get(issues.key_of(here.branch, test, platform))

    def live_pull(self) -> Reason | None:
        """An edit in a person's PR may never land, so it counts only once it is merged."""
        for own in self.disables:
            if own.request.xfail and self._runs[-1].passed_unexpectedly:
                continue
            if own.state is State.DISABLED:
                return Reason(Why.DISABLED, {"disable": own}, own.url)
            if own.state is State.PROPOSED and not own.in_persons_pull:
                return Reason(Why.PROPOSED, {"disable": own}, own.url)
        return None

    def refusal(self) -> Reason | None:
        """A person has lately closed the test's PR, or has taken the test out of it."""
        refusals: list[tuple[datetime, Why, Disable]] = [(at, Why.DROPPED, own) for own, at in self.dropped]
        refusals += [
            (own.ended_at, Why.CLOSED, own)
            for own in self.disables
            if own.state is State.CLOSED and own.ended_at and not own.in_persons_pull
        ]
        if not refusals:
            return None
        at, why, own = max(refusals, key=lambda refusal: refusal[0])
        until = at + timedelta(days=self._here.rules.automatic.closed_days)
        return Reason(why, {"disable": own, "at": at, "until": until}, own.url) if until > self._here.now else None

    def last_end(self) -> tuple[datetime, Reason] | None:
        """Failures that were dealt with must not count again, or the test would be disabled and enabled for ever."""
        ends = [
            (own.ended_at, Reason(Why.COUNTED_BEFORE, {"disable": own}, own.url))
            for own in self.disables
            if own.ended_at
        ]
        if self.alarm and self.alarm.about is Concern.ALREADY_DISABLED:
            ends.append((self.alarm.at, _has_entry(self.alarm)))
        return max(ends, key=lambda end: end[0], default=None)


def _has_entry(alarm: Alarm) -> Reason:
    return Reason(Why.HAS_ENTRY, {"alarm": alarm})


def _assess(failure: TestRun, runs: Sequence[TestRun], past: _Past, here: Situation) -> Decision:
    rules, end = here.rules.automatic, past.last_end()
    recent = [run for run in runs if run.at >= here.since and (not end or run.at > end[0])]
    found = automatic.assess((run for run in recent if not run.passed_unexpectedly), here.branch, here.now, rules)
    if not found and any(run.passed_unexpectedly for run in recent):
        found = unexpected_passes.assess(recent, here.jobs, here.branch, rules)
    if found:
        return _unless_reported(failure, found, past.alarm, here)
    counted = [run for run in automatic.trusted(recent, rules) if run.job.branch == here.branch]
    if any(run.failed for run in counted):
        reason = reasons.shortfall(counted, rules)
        if end and reason.why is Why.BELOW_THRESHOLD:
            reason = replace(reason, facts={**reason.facts, "since": end[0]})
    elif end and failure.at <= end[0]:
        reason = end[1]
    elif failure.at < here.since and failure.job.branch:
        reason = Reason(Why.TOO_OLD, {"at": failure.at})
    else:
        reason = reasons.discounted(failure, rules) or Reason(Why.IN_PULLS)
    return Decision(failure, reason)


def _unless_reported(failure: TestRun, found: Sequence[Finding], alarm: Alarm | None, here: Situation) -> Decision:
    """Findings that were left to people are not acted on again."""
    if alarm and _is_left_to_people(alarm, found, here):
        return Decision(failure, Reason(Why.NEEDS_PERSON, {"alarm": alarm}, alarm.why), tuple(found))
    told = {own: here.alarms.get(issues.key_of_finding(here.branch, own)) for own in found if own.kind == "stale"}
    if untold := tuple(own for own in found if not told.get(own)):
        return Decision(failure, None, untold)
    url = next(own.issue for own in told.values() if own)
    return Decision(failure, Reason(Why.UNEXPECTED_PASS, {"url": url}, url), is_settled=True)


def _is_left_to_people(alarm: Alarm, found: Sequence[Finding], here: Situation) -> bool:
    if alarm.about is Concern.UNKNOWN_GPU:
        return not all(configured(here.rules.job_platforms, run.job.name) for own in found for run in own.failures)
    return alarm.about is Concern.NEEDS_PERSON and not alarm.is_cleared
