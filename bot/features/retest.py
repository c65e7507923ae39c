"""`/retest`, and the automatic retry of known flakes. Only the jobs that failed are re-run."""

from collections.abc import Sequence
from typing import NamedTuple

from bot import commands
from bot.ci import head_status, retests
from bot.ci.provider import RerunOutcome, RerunRefused
from bot.ci.providers import registry
from bot.context import comments
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.events import CommitRead, Reconcile
from bot.github import Pull
from bot.model.history import CiJob, grouped
from bot.policy import evidence
from bot.wording import Markdown, say


class RerunReport(NamedTuple):
    """What happened to the failed jobs of one run."""

    outcome: RerunOutcome
    jobs: Sequence[CiJob]
    cause: str = ""


def on_command(repo: Repo, invocation: Invocation, command: commands.Retest) -> Markdown:
    assert invocation.pull is not None
    if answer := retests.at(repo, invocation.pull.head_sha).answers.get(invocation.key):
        return Markdown(answer)
    head = head_status.look(repo, invocation.pull, command.platforms)
    head = head if head.failed else head_status.look(repo, invocation.pull, command.platforms, thorough=True)
    failed = [job for job in head.failed if not command.platforms or evidence.is_on(command.platforms, job)]
    if not (failed := [job for job in failed if not head.is_rerunning(job)]):
        raise Declined(say("retest", "nothing_failed", platforms=command.platforms, running=head.running))
    counts, limit = retests.at(repo, head.sha), repo.config.retest.author_limit
    if not invocation.can_write and invocation.key not in counts.by_author:
        if len(counts.by_author) >= limit:
            raise Declined(say("retest", "limit", limit=limit))
        counts.by_author.append(invocation.key)
        repo.records.put(counts)
    outcomes = _rerun(repo, invocation.pull, failed)
    text = say("retest", "outcomes", outcomes=outcomes)
    counts = retests.at(repo, head.sha)
    repo.records.put(counts.model_copy(update={"answers": counts.answers | {invocation.key: str(text)}}))
    repo.note("done", text, invocation.thread.url)
    return text


def once_for_flakes(repo: Repo, pull: Pull, failed: Sequence[CiJob]) -> None:
    if not repo.config.retest.automatic or repo.config.dry_run or any(job.attempt != 1 for job in failed):
        return
    if not retests.at(repo, pull.head_sha).automatic:
        repo.take_turn()
        outcomes = _rerun(repo, pull, failed)
        repo.records.put(retests.at(repo, pull.head_sha).model_copy(update={"automatic": True}))
        repo.note("done", say("retest", "outcomes", outcomes=outcomes), pull.html_url)


def _rerun(repo: Repo, pull: Pull, failed: Sequence[CiJob]) -> list[RerunReport]:
    return [_rerun_in_one_run(repo, pull, jobs) for jobs in grouped(failed, lambda job: job.run).values()]


def _rerun_in_one_run(repo: Repo, pull: Pull, jobs: Sequence[CiJob]) -> RerunReport:
    if repo.config.dry_run:
        return RerunReport(RerunOutcome.DRY_RUN, jobs)
    if jobs[0].sha != pull.head_sha:
        return RerunReport(RerunOutcome.REFUSED, jobs, say("ci", "in_merge_queue"))
    try:
        return RerunReport(registry.for_job(repo, jobs[0]).rerun(jobs, pull), jobs)
    except RerunRefused as error:
        return RerunReport(RerunOutcome.REFUSED, jobs, str(error))


def on_results(repo: Repo, event: CommitRead | Reconcile) -> None:
    for provider in registry.providers(repo):
        for refusal in provider.resume_reruns(event.sha if isinstance(event, CommitRead) else None):
            text = say("retest", "late_refusal", names=refusal.names, cause=refusal.cause)
            comments.say_once(repo, refusal.pull, text, "retest", refusal.run_id)
