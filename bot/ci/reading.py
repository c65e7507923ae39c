"""Turns the reports that a provider has for a job into stored test results."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from bot import failures
from bot.ci import job_platforms, parsers
from bot.ci.provider import CheckOutput, LogNotBound, LogNotReady, LogUnreadable
from bot.ci.providers import registry
from bot.context.repo import Repo
from bot.failures import Invocation, Kind, Outcome, Report, Result
from bot.model.history import BY_CONTAINER, CiJob, Reading
from bot.model.invocation import LoggedInvocation
from bot.platforms import Platform
from bot.wording import Message


def read(repo: Repo, job: CiJob, watch: Collection[str], cases: Collection[tuple[str, str]] = ()) -> CiJob:
    """Read the job's reports, store the results, and return the updated job. Raises `LogUnreadable`.

    `cases` pairs each test that is known to run in this job with its container. A quiet runner names such a test only
    when it fails, so a pass of the container counts as a pass of the test.
    """
    if (found := registry.for_job(repo, job).settled(job)) is None:
        return _read(repo, job, watch, cases)
    repo.history.add(found := job_platforms.with_configured(repo, found))
    done = []
    for real in found:
        if real.failed or real.name == job.name:
            try:
                done.append(_read(repo, real, watch, cases if real.name == job.name else ()))
            except LogUnreadable as error:
                done.append(replace(real, reading=Reading.UNREAD, cause=str(error)))
                repo.history.save(done[-1], ())
    return done[0] if done else replace(job, failed=False)


def _read(repo: Repo, job: CiJob, watch: Collection[str], cases: Collection[tuple[str, str]]) -> CiJob:
    watch = {*watch, *(container for _, container in cases)}
    reports = [_parse(repo, source, watch) for source in registry.for_job(repo, job).reports(job)]
    if not reports:
        raise LogUnreadable(Message("ci", "empty"))
    report = reports[0] if len(reports) == 1 else failures.merge(reports)
    _store_invocation(repo, job, report.invocation)
    outcomes = {result.test: result.outcome for result in report.results}
    implied = (
        Result(test, Outcome.PASSED, container=container, signature=BY_CONTAINER)
        for test, container in cases
        if test not in outcomes and outcomes.get(container) is Outcome.PASSED
    )
    return _store(repo, job, replace(report, results=(*report.results, *implied)))


def read_artifacts(repo: Repo, job: CiJob, artifacts: Iterable[Iterator[bytes]], watch: Collection[str]) -> None:
    """Replace the job's results by those in `artifacts`, if they name a failed test."""
    reports = []
    for artifact in artifacts:
        try:
            reports.append(_parse(repo, artifact, watch))
        except LogUnreadable:
            continue  # The job stays as its log left it: failed, with no test named.
    if (merged := failures.merge(reports)).failed:
        _store(repo, job, merged)


def _parse(repo: Repo, source: Iterator[bytes] | CheckOutput, watch: Collection[str]) -> Report:
    try:
        if not isinstance(source, CheckOutput):
            return parsers.parse(_not_empty(source), watch, repo.runtime.settings.data_dir, is_awaited=repo.interactive)
        report = failures.read_check_output(*source, watch)
    except failures.Unreadable as error:
        raise LogUnreadable(error) from None
    except parsers.ParserDied:
        raise LogNotReady(Message("ci", "parser_died")) from None
    if report.kind is Kind.NONE and not report.results:
        raise LogNotBound  # The real log is on the app's own server.
    return replace(report, complete=False)  # A test's absence from a summary proves nothing.


def _not_empty(chunks: Iterator[bytes]) -> Iterator[bytes]:
    if not (first := next(chunks, b"")):
        raise LogUnreadable(Message("ci", "empty"))
    yield first
    yield from chunks


def _store_invocation(repo: Repo, job: CiJob, shown: Invocation) -> None:
    """A fork writes its own logs, so what they show of the job must never choose an edit."""
    if not job.failed or job.fork:
        return
    if not registry.for_job(repo, job).may_quote(job):
        shown = Invocation(filters=shown.filters, ran=shown.ran)
    if shown != Invocation():
        repo.records.put(LoggedInvocation.of(job.ref, shown))


def _store(repo: Repo, job: CiJob, report: Report) -> CiJob:
    if not registry.for_job(repo, job).may_quote(job):
        report = replace(report, cause="", results=tuple(replace(result, excerpt="") for result in report.results))
    kind, cause, platform = report.kind if job.failed else Kind.NONE, report.cause, job.platform
    present = [both for device in report.devices if (both := platform & Platform(device))]
    if job.failed and report.devices and not present:
        kind, cause = Kind.INFRA, str(Message("ci", "wrong_gpu", {"wanted": platform.gpu, "found": report.devices}))
    elif len(present) == 1 and platform.gpu:
        platform = present[0]
    results = [
        replace(result, outcome=Outcome.VICTIM, signature=result.victim_of) if result.victim_of else result
        for result in report.results
    ]
    job = replace(
        job,
        platform=platform,
        reading=Reading.READ if report.complete else Reading.PARTLY,
        kind=kind,
        cause=cause,
        failures=len(report.failed),
        passes=report.passed,
    )
    repo.history.save(job, results)
    return job
