"""Re-runs in GitHub Actions, which allows one re-run of a run at a time, and none until the run has finished."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from bot.ci import merge_queue
from bot.ci.provider import FAILED, FINISHED, LateRefusal, RerunOutcome, RerunRefused
from bot.context.repo import Repo
from bot.dry_run import DryRunRefused
from bot.github import Pull, Rejected
from bot.github.errors import AlreadyRunning
from bot.model.history import CiJob
from bot.store import Record


class Rerun(Record):
    """The jobs of one run that are still to be re-run."""

    kind = "rerun"  # The key is the run's id.
    retention = timedelta(days=7)

    pull: int
    sha: str
    names: list[str]
    # These are saved before each request, so that a retry can tell whether the request took effect.
    sent: list[str] = []
    sent_at_attempt: int = 0


def start(repo: Repo, jobs: Sequence[CiJob], pull: Pull) -> RerunOutcome:
    run_id = jobs[0].run_id
    rerun = repo.records.get(Rerun, run_id) or Rerun(key=run_id, pull=pull.number, sha=pull.head_sha, names=[])
    rerun.names = sorted({*rerun.names, *(job.name for job in jobs)})
    try:
        return _advance(repo, rerun)
    except Rejected as error:
        raise RerunRefused(error) from None


def resume(repo: Repo, sha: str | None) -> Iterator[LateRefusal]:
    for rerun in repo.records.all(Rerun):
        if sha not in (None, rerun.sha):
            continue
        pull = repo.github.pulls.one(rerun.pull)
        if pull.head_sha != rerun.sha or not pull.is_open:  # An outdated commit is not worth GPU time.
            repo.records.delete(Rerun, rerun.key)
            continue
        try:
            _advance(repo, rerun)
        except Rejected as error:
            yield LateRefusal(rerun.pull, rerun.key, rerun.names, str(error))


def _advance(repo: Repo, rerun: Rerun) -> RerunOutcome:
    run = repo.github.checks.run(int(rerun.key))
    if rerun.sent and run.run_attempt > rerun.sent_at_attempt:
        rerun.names, rerun.sent = [name for name in rerun.names if name not in rerun.sent], []
    if run.status != "completed" and rerun.names:
        repo.records.put(rerun)
        return RerunOutcome.WAITING
    jobs = repo.github.checks.jobs(run.id, run.run_attempt) if rerun.names else []
    failed = [job for job in jobs if job.conclusion in (*FAILED, "cancelled")]
    wanted = [job for job in failed if job.name in rerun.names]
    # Jobs that were cancelled because of the failure are re-run with it.
    now = failed if wanted and all(job in wanted or job.conclusion == "cancelled" for job in failed) else wanted[:1]
    if now:
        rerun.sent, rerun.sent_at_attempt = [job.name for job in now], run.run_attempt
        repo.records.put(rerun)
        try:
            if len(now) == len(failed):
                repo.github.checks.rerun_failed(run.id)
            else:
                repo.github.checks.rerun_job(now[0].id)
        except AlreadyRunning:
            return RerunOutcome.WAITING
        except (Rejected, DryRunRefused):
            repo.records.delete(Rerun, rerun.key)
            raise
    if len(now) < len(wanted):
        return RerunOutcome.ONE_BY_ONE
    repo.records.delete(Rerun, rerun.key)
    return RerunOutcome.STARTED if now else RerunOutcome.NEEDLESS


def repeat(repo: Repo, job: CiJob, spend: Callable[[], bool]) -> RerunOutcome:
    run = repo.github.checks.run(int(job.run_id))
    if run.event == merge_queue.EVENT:
        return RerunOutcome.UNSUPPORTED
    if run.status != "completed":
        return RerunOutcome.WAITING
    # GitHub re-runs a job only by the id that it has in the run's latest attempt.
    latest = next((own for own in repo.github.checks.jobs(run.id, run.run_attempt) if own.name == job.name), None)
    # A re-run that was cancelled or skipped counts towards no limit, so it would be repeated for ever.
    if latest and latest.conclusion not in FINISHED and latest.completed_at != job.finished_at:
        return RerunOutcome.UNSUPPORTED
    if not spend():
        return RerunOutcome.WAITING
    try:
        repo.github.checks.rerun_job(latest.id if latest else int(job.external_id))
    except AlreadyRunning:
        return RerunOutcome.WAITING
    except Rejected as error:
        raise RerunRefused(error) from None
    return RerunOutcome.STARTED
