"""Turns the reports that a provider has for a job into stored test results."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from bot import deadlines, failures
from bot.ci import parsers
from bot.ci.provider import CheckOutput, LogInterrupted, LogNotBound, LogTooSlow, LogUnreadable
from bot.ci.providers import registry
from bot.context.repo import Repo
from bot.failures import Invocation, Kind, Outcome, Report, Result
from bot.failures.model import SAMPLE
from bot.model.history import BY_CONTAINER, CiJob, Reading
from bot.model.invocation import LoggedInvocation
from bot.platforms import Platform
from bot.wording import Message

DOWNLOAD = deadlines.Limit(grace=30, most=900)
AWAITED_DOWNLOAD = deadlines.Limit(grace=10, most=60)


def read(repo: Repo, job: CiJob, watch: Collection[str], cases: Collection[tuple[str, str]] = ()) -> CiJob:
    """Read the job's reports, store the results, and return the updated job. Raises `LogUnreadable`.

    `cases` pairs each test that is known to run in this job with its container. A quiet runner names such a test only
    when it fails, so a pass of the container counts as a pass of the test.
    """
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
    """Replace the job's results by those in `artifacts`, if they name a failed test. Raises `LogInterrupted`."""
    reports = []
    for artifact in artifacts:
        try:
            reports.append(_parse(repo, artifact, watch))
        except LogInterrupted:
            raise
        except LogUnreadable:
            reports.append(Report(Kind.NONE, complete=False))
    if (merged := failures.merge(reports)).failed:
        _store(repo, job, merged)


def _parse(repo: Repo, source: Iterator[bytes] | CheckOutput, watch: Collection[str]) -> Report:
    try:
        if not isinstance(source, CheckOutput):
            return _download_and_parse(repo, source, watch)
        report = failures.read_check_output(*source, watch)
    except failures.Unreadable as error:
        raise LogUnreadable(error) from None
    except parsers.ParserDied:
        raise LogInterrupted(Message("ci", "parser_died")) from None
    if report.kind is Kind.NONE and not report.results:
        raise LogNotBound  # The real log is on the app's own server.
    return replace(report, complete=False)  # A test's absence from a summary proves nothing.


def _download_and_parse(repo: Repo, source: Iterator[bytes], watch: Collection[str]) -> Report:
    """A log may take several requests, which share one deadline."""
    # A job whose failures count against their tests is never stored as a sample.
    sample, folder = max(SAMPLE, repo.config.automatic.mass_failure), repo.runtime.settings.data_dir
    with deadlines.within(AWAITED_DOWNLOAD if repo.interactive else DOWNLOAD) as deadline:
        try:
            return parsers.parse(_not_empty(source), watch, folder, sample=sample, is_awaited=repo.interactive)
        except LogInterrupted:
            if deadline.is_missed:
                raise LogTooSlow from None
            raise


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
        failures=report.failures,
        passes=report.passed,
    )
    if repo.history.job(job.ref):  # Its provider may have given a better account of it meanwhile.
        repo.history.save(job, results)
    return job
