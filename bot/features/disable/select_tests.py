"""Chooses the tests and platforms that `/disable` means, from its words, the failing jobs or the issue's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from bot import commands, platforms, testnames
from bot.ci import head_status, pending
from bot.ci.ingest import Intake
from bot.ci.origins import Origin
from bot.ci.providers import registry
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.exclusions import Test
from bot.failures import Kind
from bot.features.disable import issue_tests, questions
from bot.model.disable import Target
from bot.model.history import CiJob, Reading, TestRun, grouped
from bot.platforms import Platform
from bot.policy import evidence
from bot.wording import Markdown, say

MAX_UNNAMED_TESTS = 20


@dataclass(frozen=True)
class Chosen:
    targets: list[Target]
    failures: list[TestRun]
    remarks: Sequence[Markdown] = ()


def choose(repo: Repo, invocation: Invocation, command: commands.Disable) -> Chosen:
    """`repo` is the repository whose CI failed, which is not the invocation's own if the command links to a job."""
    if command.job_url:
        jobs = _linked_jobs(repo, invocation, command.job_url)
        runs = [run for run in repo.history.test_runs_at(jobs[0].sha) if run.job in jobs]
        failed = [run for run in runs if run.failed]
        command = questions.with_doubt_settled(invocation.repo, invocation.base, command, (), failed)
        if command.tests:
            return _with_doubt(named(command, runs), command, jobs)
        return _failing(command, jobs, runs, certain=True)
    if invocation.pull is None:
        command = questions.with_doubt_settled(repo, invocation.base, command, (), ())
        command = command if command.tests else replace(command, tests=tests_in_issue(repo, invocation))
        return named(command, _recent(repo, command.tests))

    head = head_status.look(repo, invocation.pull, command.platforms, quick=True)
    failed = [run for run in head.test_runs if run.failed and _may_be_meant(command, run)]
    command = questions.with_doubt_settled(repo, invocation.base, command, head.jobs, failed)
    if command.tests:
        return _with_doubt(named(command, head.test_runs, _recent(repo, command.tests)), command, head.failed)
    if not any(run.failed and evidence.is_on(command.platforms or [platforms.ALL], run.job) for run in head.test_runs):
        head = head_status.look(repo, invocation.pull, command.platforms, thorough=True)
    return _failing(command, head.attempts, head.test_runs, latest=head.jobs, running=head.running)


def _with_doubt(chosen: Chosen, command: commands.Disable, jobs: Sequence[CiJob]) -> Chosen:
    """Say so if a named test may have failed in a job without the bot knowing."""
    there = [job for job in jobs if job.may_lack_failures and evidence.is_on(command.platforms or [platforms.ALL], job)]
    unsure = [
        job
        for job in there
        if not all(
            any(run.job == job and _is_failure_of(test, command, run) for run in chosen.failures)
            for test in command.tests
        )
    ]
    return replace(chosen, remarks=[say("disable", "not_whole", jobs=unsure)]) if unsure else chosen


def tests_in_issue(repo: Repo, invocation: Invocation) -> tuple[Test, ...]:
    if not (found := issue_tests.find(repo, invocation)):
        raise Declined(say("disable", "no_test_in_issue"))
    if len(found) > MAX_UNNAMED_TESTS:
        raise Declined(say("disable", "too_many", tests=found, most=MAX_UNNAMED_TESTS))
    return tuple(Test(name, literal=True) for name in found)


def _recent(repo: Repo, tests: Sequence[Test]) -> list[TestRun]:
    rules = repo.config.automatic
    found = repo.history.test_runs_of([test.name for test in tests], repo.days_ago(rules.flaky_days))
    return [
        run
        for runs in found.values()
        for run in runs
        if run.job.branch and not run.job.is_unreliable(rules.mass_failure)
    ]


def _linked_jobs(repo: Repo, invocation: Invocation, url: str) -> list[CiJob]:
    """Return the failed jobs behind a pasted link, with their logs read."""
    pull = invocation.pull if repo is invocation.repo else None
    provider, ref = registry.for_url(repo, url)
    linked = provider.linked_jobs(ref, lambda: head_status.look(repo, pull, thorough=True).attempts if pull else [])
    if linked is None:
        raise Declined(say("disable", "foreign_job"))
    if not (jobs := [job for job in linked if job.failed]):
        raise Declined(say("disable", "job_not_failed"))
    if jobs[0].fork and (not pull or jobs[0].pull != pull.number):
        raise Declined(say("disable", "other_fork"))
    if all(job.reading is not Reading.NOT_TRIED for job in jobs):
        return jobs
    jobs = Intake(repo, jobs[0].sha, Origin.of_job(jobs[0])).take(jobs)
    return [pending.as_shown(job, pending.of(repo, job.ref)) for job in jobs]


def _where(run: TestRun, asked: Platform = platforms.ALL) -> Platform:
    return evidence.with_named_features(evidence.platform_of(run), run.job.name, asked.features)


def _is_other_runtime(command: commands.Disable, job: CiJob) -> bool:
    """True if the command says `rocm` or `cuda`, and the job only draws on that vendor's GPU, as Direct3D does."""
    is_graphics = job.platform.is_graphics and not re.search(r"(?i)rocm|cuda|\bhip\b", job.name)
    return command.names_runtime and is_graphics and not any(asked.is_graphics for asked in command.platforms)


def _may_be_meant(command: commands.Disable, run: TestRun) -> bool:
    on_platform = any(evidence.may_be_on(asked, _where(run, asked)) for asked in command.platforms or [platforms.ALL])
    return on_platform and not _is_other_runtime(command, run.job)


def _is_failure_of(test: Test, command: commands.Disable, run: TestRun) -> bool:
    logged = filter(None, (run.test, run.container))
    is_named = run.test == test.name if test.literal else any(testnames.matches(test.name, name) for name in logged)
    return is_named and (run.failed or bool(run.victim_of)) and _may_be_meant(command, run)


def named(command: commands.Disable, here: Sequence[TestRun], elsewhere: Sequence[TestRun] = ()) -> Chosen:
    targets, shown = [], []
    for test in command.tests:
        is_its_failure = partial(_is_failure_of, test, command)
        failed = list(filter(is_its_failure, here)) or list(filter(is_its_failure, elsewhere))
        failed = [
            run for run in failed if any(asked.covers(_where(run, asked)) for asked in command.platforms)
        ] or failed
        where = (
            command.platforms
            or platforms.widest(_where(run).plain for run in failed)
            or (testnames.backend_of(test.name),)
        )
        logged = [run.test if testnames.matches(test.name, run.test) else run.container for run in failed]
        containers = {run.container for run in failed if run.test in logged}
        container = containers.pop() if len(containers) == 1 else ""
        on, logged_as = list(map(str, where)), list(dict.fromkeys(logged))[:MAX_UNNAMED_TESTS]
        targets.append(Target(test=test.name, on=on, literal=test.literal, container=container, logged_as=logged_as))
        shown += failed
    return Chosen(targets, shown)


def _failing(
    command: commands.Disable,
    jobs: Sequence[CiJob],
    test_runs: Sequence[TestRun],
    *,
    latest: Sequence[CiJob] = (),
    running: Sequence[str] = (),
    certain: bool = False,
) -> Chosen:
    """The tests that failed on the asked platforms. `certain` means that the person picked these jobs by a link."""
    usable = [run for run in test_runs if run.failed and run.job.kind is not Kind.INFRA]
    usable = [run for run in usable if certain or not _is_other_runtime(command, run.job)]
    pairs: list[tuple[TestRun, Platform]] = []
    remarks = []
    for asked in command.platforms or [platforms.ALL]:
        found = [run for run in usable if asked.covers(_where(run, asked))]
        found = found or [
            run
            for run in usable
            if evidence.may_be_on(asked, _where(run, asked)) or (certain and asked.overlaps(_where(run)))
        ]
        # Prefer tests that still fail to those that failed only in an earlier attempt or passed on a retry.
        found = [run for run in found if run.job in latest and not run.passed] or found
        pairs += [(run, asked if command.platforms else _where(run).plain) for run in found]
        if vague := list(
            dict.fromkeys(run.job for run in found if asked.gpu and not Platform(asked.gpu).covers(_where(run)))
        ):
            remarks.append(say("disable", "vague_job", jobs=vague, asked=asked))
        if not found:
            remarks.append(say("disable", "nothing_there", asked=asked))

    red = [job for job in latest or jobs if job.failed]
    there = [job for job in red if certain or evidence.is_on(command.platforms or [platforms.ALL], job)]
    # A job whose failures are on another platform than was asked for has named its tests.
    silent = [job for job in there if not any(run.job == job for run, _ in pairs)]
    silent = [job for job in silent if job.kind is Kind.INFRA or not job.failures]
    used = [*(job for job in there if job not in silent), *(run.job for run, _ in pairs)]
    partial_jobs = [job for job in dict.fromkeys(used) if job.may_lack_failures]
    if not pairs:
        facts = {"silent": silent, "elsewhere": red, "running": running, "partial": partial_jobs}
        raise Declined(say("disable", "no_failures", platforms=command.platforms, **facts))
    if len(tests := list(dict.fromkeys(run.test for run, _ in pairs))) > MAX_UNNAMED_TESTS:
        at_least = _fewest_failures(pairs, usable) if partial_jobs else 0
        raise Declined(
            say("disable", "too_many", tests=tests, most=MAX_UNNAMED_TESTS, at_least=at_least, partial=partial_jobs)
        )
    if partial_jobs:
        remarks.append(say("disable", "not_whole", jobs=partial_jobs))
    if silent:
        remarks.append(say("disable", "left_out", jobs=silent))
    for run in dict.fromkeys(run for run, _ in pairs):
        if victims := [other.test for other in test_runs if other.job == run.job and other.victim_of == run.test]:
            remarks.append(say("disable", "victims", suspect=run, victims=victims))
    return Chosen(_targets(pairs), list(dict.fromkeys(run for run, _ in pairs)), remarks)


def _fewest_failures(pairs: Sequence[tuple[TestRun, Platform]], failed: Sequence[TestRun]) -> int:
    """A job's own count applies only if none of its stored failures was on another platform than was asked for."""
    chosen = {run for run, _ in pairs}
    whole = {run.job for run in chosen} - {run.job for run in failed if run not in chosen}
    return max([len({run.test for run in chosen}), *(job.failures for job in whole)])


def _targets(pairs: Sequence[tuple[TestRun, Platform]]) -> list[Target]:
    by_test = grouped(pairs, lambda pair: (pair[0].test, pair[0].container))
    targets = []
    for (test, container), own in by_test.items():
        where = platforms.widest(platform for _, platform in own)
        # The container failed too, so it may be disabled if the repository has no way to name one case.
        target = Target(test=test, on=list(map(str, where)), literal=True, container=container, may_widen=True)
        targets.append(target.model_copy(update={"really_ran": any(not run.job.fork for run, _ in own)}))
    return targets
