"""Finds the tests of a branch that are flaky or broken, and proposes a disable where the rules allow one."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from bot.context.repo import Repo
from bot.events import CommitRead, Reconcile
from bot.features.auto_disable import acting, deferred, examined, issues, journal
from bot.features.auto_disable import rules as stored_rules
from bot.features.auto_disable.decision import Decision, after_acting, decide
from bot.features.auto_disable.holds import Hold
from bot.features.auto_disable.issues import Alarm
from bot.features.auto_disable.situation import Situation
from bot.git.clone import NoSuchBranch
from bot.model.history import TestRun, grouped
from bot.policy import automatic
from bot.policy.automatic import Finding
from bot.pulls.isolation import Isolation
from bot.store import new_results

TESTS_IN_A_PULL = 20
TESTS_AT_A_TIME = 50  # bounds how many histories are in memory

FailedAt = dict[str, datetime]  # the time of each test's last failure


def on_results(repo: Repo, event: CommitRead) -> None:
    """Only a failure, or the first pass after one, can change a finding. Reconciliation looks at the other tests."""
    if not stored_rules.stored(repo.records):
        stored_rules.store(repo, event)
    if not event.branch or not (runs := repo.history.test_runs_at(event.sha)):
        return
    if _is_examined(repo, event.branch):
        _, suspects = _failing(repo).get(event.branch, ({}, {}))
        changed = set()
        for job, in_job in grouped((run for run in runs if run.test in suspects), lambda run: run.job).items():
            previous = repo.history.previous(job)
            changed |= {run.test for run in in_job if not previous or suspects[run.test] >= previous.finished_at}
        _examine(repo, event.branch, changed, suspects)
    journal.note_discounted(Situation.of(repo, event.branch), runs)


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    mark = new_results.mark(repo.runtime.database, repo.ref.id, repo.now())
    failing = _failing(repo)
    with Isolation(repo) as isolation:
        for branch in sorted({repo.ref.default_branch, *failing}):
            failed_at, suspects = failing.get(branch, ({}, {}))
            with isolation.of(), suppress(NoSuchBranch):
                if _is_examined(repo, branch):
                    _examine_hourly(repo, branch, suspects, mark)
                _note_the_rest(repo, branch, failed_at)


def _failing(repo: Repo) -> dict[str, tuple[FailedAt, FailedAt]]:
    """For each branch, the tests that failed there, and the suspects among them, which failed often enough overall."""
    rules = repo.config.automatic
    rows = repo.history.failed_tests(repo.days_ago(rules.flaky_days), rules.mass_failure)
    by_test = grouped(rows, lambda row: row.test)
    last = {test: max(row.last for row in own) for test, own in by_test.items()}
    enough = min(rules.flaky_failures, rules.broken_failures)
    suspects = {test for test, own in by_test.items() if sum(row.times for row in own) >= enough}
    return {
        branch: (
            {row.test: last[row.test] for row in own},
            {row.test: last[row.test] for row in own if row.test in suspects},
        )
        for branch, own in grouped((row for row in rows if row.branch), lambda row: row.branch).items()
    }


def _is_examined(repo: Repo, branch: str) -> bool:
    """Where this is false, `decide` would find nothing to act on."""
    return repo.config.automatic.enabled and repo.watches(branch)


def _situation(repo: Repo, branch: str) -> Situation:
    """Ends the alarms of tests that pass again first."""
    issues.close_fixed(repo, [alarm for alarm in repo.records.all(Alarm) if alarm.branch == branch])
    return Situation.of(repo, branch)


def _examine(repo: Repo, branch: str, tests: Collection[str], suspects: FailedAt) -> None:
    here = _situation(repo, branch)
    with Isolation(repo) as isolation:
        decisions = _decisions(repo, here, tests, isolation)
        waiting, _ = _act_on_all(repo, here, decisions, isolation)
        deferred.show(repo, branch, waiting, suspects.keys() - tests)
        _note(repo, branch, decisions, suspects)


def _examine_hourly(repo: Repo, branch: str, suspects: FailedAt, mark: new_results.Mark) -> None:
    here = _situation(repo, branch)
    if not suspects:
        deferred.show(repo, branch, [], ())
        return
    hourly = examined.Pass(repo, here, mark)
    tests = hourly.choose(suspects)
    with Isolation(repo) as isolation:
        decisions = _decisions(repo, here, tests, isolation)
        hourly.found(
            {own.test for own in decisions if own.is_settled}, {own.test for own in decisions if not own.reason}
        )
        waiting, failed = _act_on_all(repo, here, decisions, isolation)
        deferred.show(repo, branch, waiting, suspects.keys() - tests)
        _note(repo, branch, decisions, suspects)
        hourly.finish({finding.test for group, _ in waiting for finding in group}, failed)


def _histories(repo: Repo, tests: Collection[str]) -> Iterator[list[TestRun]]:
    ordered, since = sorted(tests), repo.days_ago(repo.config.automatic.flaky_days)
    for start in range(0, len(ordered), TESTS_AT_A_TIME):
        yield from repo.history.test_runs_of(ordered[start : start + TESTS_AT_A_TIME], since).values()


def _decide(repo: Repo, here: Situation, tests: Collection[str]) -> list[Decision]:
    return [decision for runs in _histories(repo, tests) for decision in decide(runs, here)]


def _decisions(repo: Repo, here: Situation, tests: Collection[str], isolation: Isolation) -> list[Decision]:
    """An edit that was left to people is planned again from time to time, since its obstacle may be gone."""
    decisions = _decide(repo, here, tests)
    for index, decision in enumerate(decisions):
        alarm = decision.reason.facts.get("alarm") if decision.reason and decision.findings else None
        if isinstance(alarm, Alarm) and alarm.is_outdated(here.rules.digest, here.now):
            with isolation.of(), suppress(NoSuchBranch):
                here.alarms[alarm.key] = acting.plan_again(repo, alarm, decision.findings)
                decisions[index] = replace(after_acting(decision, here), is_settled=True)
    return decisions


def _act_on_all(
    repo: Repo, here: Situation, decisions: Iterable[Decision], isolation: Isolation
) -> tuple[list[tuple[list[Finding], Hold]], set[str]]:
    """Returns the groups that are held up, and the tests at which an error was met."""
    waiting, failed = [], list[Finding]()
    for related in automatic.related(finding for own in decisions if not own.reason for finding in own.findings):
        by_test, hold = list(grouped(related, lambda finding: finding.test).values()), None
        for start in range(0, len(by_test), TESTS_IN_A_PULL):
            group, is_done = [finding for own in by_test[start : start + TESTS_IN_A_PULL] for finding in own], False
            with isolation.of():
                with suppress(NoSuchBranch):
                    if hold := hold or acting.act(repo, here, group):
                        waiting.append((group, hold))
                is_done = True
            failed += [] if is_done else group
    acting.note_setback(repo, here.branch, failed, "error")
    return waiting, {finding.test for finding in failed}


def _note(repo: Repo, branch: str, decisions: Sequence[Decision], failed_at: Mapping[str, datetime]) -> None:
    if decisions:
        here = Situation.of(repo, branch)
        journal.note(here, (after_acting(decision, here) for decision in decisions), failed_at)


def _note_the_rest(repo: Repo, branch: str, failed_at: FailedAt) -> None:
    """The tests that the rules had no need to examine are noted once an hour, so that they can share entries."""
    here = Situation.of(repo, branch)
    journal.note(here, _decide(repo, here, journal.outdated(here, failed_at)), failed_at)
