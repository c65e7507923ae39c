"""Finds the tests of a branch that are flaky or broken, and proposes a disable where the rules allow one."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, partial

from bot import testnames
from bot.ci import job_platforms
from bot.config import ConfigError
from bot.context import other_repositories
from bot.context.repo import Declined, Repo
from bot.events import CommitRead, Proposed, Reconcile
from bot.exclusions import Plan, Refusal, Why
from bot.exclusions.model import Evidence
from bot.features.auto_disable import deferred, examined, issues, stale
from bot.features.auto_disable.issues import Alarm, Concern
from bot.git.clone import NoSuchBranch
from bot.model.disable import ChangeRequest, Disable, State, Target
from bot.model.history import CiJob, TestRun, grouped
from bot.policy import automatic, bystanders, unexpected_passes
from bot.policy.automatic import Finding, Limit
from bot.pulls import lifecycle, limits, tracking_issues
from bot.pulls.description import PullContext, history_of
from bot.pulls.destinations import Place, Router
from bot.pulls.isolation import Isolation
from bot.pulls.plan import plan_edits, with_placeholder_tracker
from bot.store import new_results
from bot.wording import Markdown, paragraphs, say

TESTS_IN_A_PULL = 20
TESTS_AT_A_TIME = 50  # bounds how many histories are in memory


def on_results(repo: Repo, event: CommitRead) -> None:
    """Only a failure, or the first pass after one, can change a finding. Reconciliation looks at the other tests."""
    if not event.branch or not (runs := repo.history.test_runs_at(event.sha)):
        return
    suspects = _suspects(repo).get(event.branch, {})
    changed = set()
    for job, in_job in grouped((run for run in runs if run.test in suspects), lambda run: run.job).items():
        previous = repo.history.previous(job)
        changed |= {run.test for run in in_job if not previous or suspects[run.test] >= previous.finished_at}
    _examine(repo, event.branch, changed, unchanged=suspects.keys() - changed)


def on_reconcile(repo: Repo, _event: Reconcile) -> None:
    mark = new_results.mark(repo.runtime.database, repo.ref.id, repo.now())
    suspects = _suspects(repo)
    with Isolation(repo) as isolation:
        for branch in sorted({repo.ref.default_branch, *suspects}):
            with isolation.of(), suppress(NoSuchBranch):
                _examine_hourly(repo, branch, suspects.get(branch, {}), mark)


def _suspects(repo: Repo) -> dict[str, dict[str, datetime]]:
    """For each branch, the tests that failed there and often enough overall, with the time of their last failure."""
    rules = repo.config.automatic
    rows = repo.history.failed_tests(repo.days_ago(rules.flaky_days), rules.mass_failure) if rules.enabled else []
    last = {
        test: max(row.last for row in own)
        for test, own in grouped(rows, lambda row: row.test).items()
        if sum(row.times for row in own) >= min(rules.flaky_failures, rules.broken_failures)
    }
    by_branch = grouped((row for row in rows if row.branch), lambda row: row.branch)
    return {branch: {row.test: last[row.test] for row in own if row.test in last} for branch, own in by_branch.items()}


def _is_examined(repo: Repo, branch: str) -> bool:
    return repo.config.automatic.enabled and repo.watches(branch)


def _open_alarms(repo: Repo, branch: str) -> dict[str, Alarm]:
    return issues.close_fixed(repo, [alarm for alarm in repo.records.all(Alarm) if alarm.branch == branch])


def _examine(repo: Repo, branch: str, tests: Collection[str], unchanged: Collection[str]) -> None:
    if _is_examined(repo, branch):
        alarms = _open_alarms(repo, branch)
        with Isolation(repo) as isolation:
            waiting, _ = _act_on_all(repo, branch, _findings(repo, branch, tests, alarms, set()), alarms, isolation)
            deferred.show(repo, branch, waiting, unchanged)


def _examine_hourly(repo: Repo, branch: str, suspects: Collection[str], mark: new_results.Mark) -> None:
    if not _is_examined(repo, branch):
        return
    alarms, settled = _open_alarms(repo, branch), set[str]()
    if not suspects:
        deferred.show(repo, branch, [], ())
        return
    hourly = examined.Pass(repo, branch, mark, alarms.values())
    tests = hourly.choose(suspects)
    findings = list(_findings(repo, branch, tests, alarms, settled))
    hourly.found(settled, {finding.test for finding in findings})
    with Isolation(repo) as isolation:
        waiting, failed = _act_on_all(repo, branch, findings, alarms, isolation)
        deferred.show(repo, branch, waiting, set(suspects) - tests)
        hourly.finish({finding.test for group, _ in waiting for finding in group}, failed)


def _act_on_all(
    repo: Repo, branch: str, findings: Iterable[Finding], alarms: dict[str, Alarm], isolation: Isolation
) -> tuple[list[tuple[list[Finding], Limit]], set[str]]:
    """Returns the groups that a limit has deferred, and the tests at which an error was met."""
    waiting, failed = [], set()
    latest_jobs = cache(lambda: repo.history.jobs_on(branch, repo.days_ago(2)))
    for related in automatic.related(findings):
        by_test, limit = list(grouped(related, lambda finding: finding.test).values()), None
        for start in range(0, len(by_test), TESTS_IN_A_PULL):
            group = [finding for own in by_test[start : start + TESTS_IN_A_PULL] for finding in own]
            failed |= (tests := {finding.test for finding in group})
            with isolation.of():
                with suppress(NoSuchBranch):
                    if limit := limit or _act(repo, branch, group, alarms, latest_jobs):
                        waiting.append((group, limit))
                failed -= tests
    return waiting, failed


def _histories(repo: Repo, tests: Collection[str]) -> Iterator[tuple[str, list[TestRun]]]:
    ordered, since = sorted(tests), repo.days_ago(repo.config.automatic.flaky_days)
    for start in range(0, len(ordered), TESTS_AT_A_TIME):
        yield from repo.history.test_runs_of(ordered[start : start + TESTS_AT_A_TIME], since).items()


def _findings(
    repo: Repo, branch: str, tests: Collection[str], alarms: dict[str, Alarm], settled: set[str]
) -> Iterator[Finding]:
    """The tests about which a disable or an alarm has a say are added to `settled`."""
    rules, alarmed = repo.config.automatic, {alarm.test for alarm in alarms.values()}
    disables = repo.disables.observed_on(branch, ended_too=True) if tests else []
    jobs = cache(lambda: repo.history.jobs_on(branch, repo.days_ago(rules.flaky_days)))
    for test, runs in _histories(repo, tests):
        names = {test, *(run.container for run in runs)}
        if any(testnames.matches(pattern, name) for pattern in repo.config.never_disable for name in names):
            continue
        for platform, here in grouped(runs, lambda run: run.job.platform).items():
            container = next((run.container for run in here if run.container), "")
            own = [disable for disable in disables if disable.covers(test, platform, container)]
            dropped = [
                gone
                for disable in disables
                for gone in disable.dropped
                if gone.change.covers(test, platform, container)
            ]
            if own or dropped or test in alarmed:
                settled.add(test)
            if any(_is_dealt_with(repo, disable, here) for disable in own):
                continue
            if any(gone.at > repo.days_ago(rules.closed_days) for gone in dropped):
                continue
            alarm = alarms.get(issues.key_of(branch, test, platform))
            if alarm and alarm.about is Concern.NEEDS_PERSON:
                continue
            if alarm and alarm.about is Concern.UNKNOWN_GPU and not _is_configured(repo, here):
                continue
            # Failures that were dealt with must not count again, or the test would be disabled and enabled for ever.
            ends = [disable.ended_at for disable in own if disable.ended_at]
            ends += [alarm.at] if alarm and alarm.about is Concern.ALREADY_DISABLED else []
            recent = [run for run in here if all(run.at > end for end in ends)]
            found = automatic.assess((run for run in recent if not run.passed_unexpectedly), branch, repo.now(), rules)
            if not found and any(run.passed_unexpectedly for run in recent):
                found = unexpected_passes.assess(recent, jobs(), branch, rules)
            yield from (
                finding
                for finding in found
                if finding.kind != "stale" or issues.key_of_finding(branch, finding) not in alarms
            )


def _is_configured(repo: Repo, runs: Sequence[TestRun]) -> bool:
    return all(job_platforms.configured(repo.config.job_platforms, run.job.name) for run in runs if run.failed)


def _is_dealt_with(repo: Repo, disable: Disable, runs: Sequence[TestRun]) -> bool:
    """True if the disable is live, or a person has closed it lately. An edit in a person's PR may never land."""
    if disable.in_persons_pull and disable.state is not State.DISABLED:
        return False
    if disable.is_live:
        return not (disable.request.xfail and runs[-1].passed_unexpectedly)
    recent = disable.ended_at and disable.ended_at > repo.days_ago(repo.config.automatic.closed_days)
    return bool(disable.state is State.CLOSED and recent)


def _request(repo: Repo, branch: str, group: Sequence[Finding], tracker: str) -> ChangeRequest:
    targets = [
        Target(
            test=test,
            on=[str(finding.platform.plain) for finding in own],
            literal=True,
            container=own[0].failures[-1].container,
            may_widen=repo.config.automatic.widen_to_binary,
            really_ran=True,  # findings come only from trusted logs
        ).failed_in((run for finding in own for run in finding.failures), branch)
        for test, own in grouped(group, lambda finding: finding.test).items()
    ]
    return ChangeRequest(
        action="disable",
        observed=repo.branch(branch),
        edited=repo.branch(branch),
        targets=targets,
        jobs=sorted({run.job.name for finding in group for run in finding.failures}),
        reason=say("auto_disable", f"{group[0].kind}_reason"),
        tracker=tracker,
    )


def _place(repo: Repo, request: ChangeRequest, group: Sequence[Finding]) -> tuple[Place, list[Markdown]]:
    """Where one test's edit goes, and the submodules that could not be searched for it. Raises `Declined`."""
    jobs = [finding.failures[-1].job for finding in group]
    router = Router(repo, partial(other_repositories.readable_unasked, repo), jobs)
    [place] = router.places(request)
    if place.repo is not repo:
        other_repositories.require_sharing(repo, place.repo, asked_in=repo)
        try:
            other_repositories.require_invitation(repo, place.repo)
            place.repo.tree(place.request.edited.branch)
        except ConfigError as error:
            text = say("commands", "broken_config", error=error)
            raise Declined(
                say("other_repositories", "in_repository", name=place.repo.ref.full_name, text=text)
            ) from None
    return place, router.unsearched if place.repo is repo else []


def _act(
    repo: Repo, branch: str, group: list[Finding], alarms: dict[str, Alarm], latest_jobs: Callable[[], list[CiJob]]
) -> Limit | None:
    """Open an issue or a PR for related findings. Returns the limit that deferred them, if any did."""
    if group[0].kind == "stale":
        return stale.propose(repo, branch, group)
    rules = repo.config.automatic
    found = (alarms.get(issues.key_of(branch, finding.test, finding.platform)) for finding in group)
    own = [alarm for alarm in found if alarm and alarm.about is not Concern.ALREADY_DISABLED]
    tracker = next((alarm.issue for alarm in own if alarm.issue), "")
    if group[0].kind == "broken":
        if len(own) < len(group):
            why = say("auto_disable", "revert_first", days=rules.broken_days)
            return issues.open_issue(repo, _request(repo, branch, group, tracker), group, Concern.BROKEN, why)
        if not automatic.is_overdue(group, min(alarm.at for alarm in own), repo.now(), rules):
            return None
    if automatic.in_outage(group, latest_jobs(), rules):
        return Limit.OUTAGE
    return limits.reached(repo) or _propose_or_report(repo, branch, group, tracker)


def _obstacle(repo: Repo, place: Place, group: Sequence[Finding]) -> Refusal | Markdown | None:
    """The reason why the request cannot be an automatic PR, or None if it can. The receiver says how wide it may be."""
    receiver, request = place
    if receiver.config.trackers.require_ticket and not repo.config.trackers.create:
        return say("auto_disable", "ticket_required")
    plan = plan_edits(receiver, with_placeholder_tracker(receiver, request))
    if isinstance(plan, Refusal):
        return plan
    for change in plan.changes:
        if change.evidence is Evidence.UNKNOWN:
            return say("auto_disable", "unconfirmed", change=change)
        asked = [finding.platform for finding in group if finding.test == change.test]
        if key := automatic.widening(change, asked, receiver.config.automatic):
            return say("auto_disable", "too_wide", change=change, key=key)
    return _bystanders(repo, request, group, plan)


def _bystanders(repo: Repo, request: ChangeRequest, group: Sequence[Finding], plan: Plan) -> Markdown | None:
    """The question to ask if jobs that pass the test would lose it. `widen_to_vendor` accepts that of other GPUs."""
    failures = [run for finding in group for run in finding.failures]
    passes = bystanders.passing_only(history_of(repo, request.targets[0]), failures)
    if repo.config.automatic.widen_to_vendor:
        passes = [run for run in passes if any(finding.platform.covers(run.job.platform) for finding in group)]
    for change in plan.changes:
        if jobs := bystanders.losing(change, passes, failures):
            lines = job_platforms.config_lines(run.job for run in failures)
            return say("auto_disable", "others_pass", change=change, jobs=jobs, lines=lines)
    return None


def _ask_for_gpu(repo: Repo, branch: str, group: list[Finding], tracker: str) -> tuple[list[Finding], Limit | None]:
    """Ask once about all findings in jobs with an unknown GPU. Returns the rest, and any limit that deferred this."""
    jobs = job_platforms.with_unknown_gpu(repo, (run for finding in group for run in finding.failures))
    names = {job.name_pattern for job in jobs}
    unknown = [finding for finding in group if any(run.job.name_pattern in names for run in finding.failures)]
    if not unknown:
        return group, None
    why = say("auto_disable", "unknown_gpu", jobs=jobs, lines=job_platforms.config_lines(jobs))
    limit = issues.open_issue(repo, _request(repo, branch, unknown, tracker), unknown, Concern.UNKNOWN_GPU, why)
    return [finding for finding in group if finding not in unknown], limit


def _propose_or_report(repo: Repo, branch: str, group: list[Finding], tracker: str) -> Limit | None:
    """Each test is planned alone, so that a test which cannot be edited does not block the others' PR."""
    ready: list[tuple[Place, list[Finding]]] = []
    group, limit = _ask_for_gpu(repo, branch, group, tracker)
    for own in grouped(group, lambda finding: finding.test).values():
        request = _request(repo, branch, own, tracker)
        alarms = (repo.records.get(Alarm, issues.key_of(branch, finding.test, finding.platform)) for finding in own)
        # A test that looks disabled and still fails enough for a second finding is not disabled. People must know.
        is_repeat = any(alarm and alarm.about is Concern.ALREADY_DISABLED for alarm in alarms)
        try:
            place, unsearched = _place(repo, request, own)
        except Declined as declined:
            limit = issues.open_issue(repo, request, own, Concern.NEEDS_PERSON, declined.answer) or limit
            continue
        match _obstacle(repo, place, own):
            case None:
                ready.append((place, own))
            case Refusal(Why.ALREADY) as refusal if not is_repeat or place.request.submodule:  # a bump is awaited
                issues.remember(repo, branch, own, Concern.ALREADY_DISABLED)
                repo.note("declined", say("auto_disable", "needless_note", findings=own, refusal=refusal))
            case Refusal() as refusal:
                why = paragraphs(refusal.message.markdown(), *unsearched)
                limit = issues.open_issue(repo, request, own, Concern.NEEDS_PERSON, why, refusal) or limit
            case obstacle:
                limit = issues.open_issue(repo, request, own, Concern.NEEDS_PERSON, obstacle) or limit
    for same in grouped(ready, lambda pair: (pair[0].repo, pair[0].request.edited.branch)).values():
        receiver, findings = same[0][0].repo, [finding for _, own in same for finding in own]
        request = same[0][0].request.with_targets(target for place, _ in same for target in place.request.targets)
        if reached := limits.reached(repo) or limits.reached(receiver):
            limit = reached
        else:
            _propose(repo, Place(receiver, request.with_own_jobs()), findings)
    return limit


def _propose(repo: Repo, place: Place, ready: list[Finding]) -> None:
    receiver, request = place
    if repo.config.dry_run or receiver.config.dry_run:
        repo.note("declined", say("auto_disable", "dry_run_note", findings=ready))
        return
    branch = request.observed.branch
    news = issues.news_of(repo, branch, ready)
    request = request.with_tracker(request.tracker or tracking_issues.find_or_open(receiver, request, news))
    if not isinstance(plan := plan_edits(receiver, request), Plan):
        repo.note("declined", say("auto_disable", "needless_note", findings=ready, refusal=plan))
        return
    failures = [finding.failures[-1] for finding in ready]
    context = PullContext(f"{ready[0].kind}-{failures[0].job.external_id}", news, failures=failures)
    synced = lifecycle.propose(
        receiver, request, plan, context, lifecycle.Terms(cause="flaky" if ready[0].kind == "flaky" else "broken")
    )
    repo.later(Proposed(repo=receiver.ref, number=synced.pull.number))
    for finding in ready:
        repo.records.delete(Alarm, issues.key_of(branch, finding.test, finding.platform))
