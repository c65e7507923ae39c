"""Describes a target's failing jobs to the planner, with what their logs showed."""

from bot import platforms
from bot.context.repo import Repo
from bot.exclusions.model import Job
from bot.failures import Invocation
from bot.model.disable import ChangeRequest, FailingJob
from bot.model.invocation import LoggedInvocation


def for_planner(repo: Repo, job: FailingJob) -> Job:
    shown = _invocation(repo, job.log) if job.log else Invocation()
    return Job(
        name=job.name,
        platform=platforms.from_stored(job.platform),
        workflow=job.workflow,
        commands=shown.commands,
        has_all_steps=shown.has_all_steps,
        environment=shown.environment,
        filters=shown.filters,
        ran=_without_disabled_since(repo, shown.ran),
    )


def _without_disabled_since(repo: Repo, ran: tuple[str, ...]) -> tuple[str, ...]:
    """A log may be older than the bot's own entries, so that their tests ran in it says nothing against a list."""
    disabled = repo.disables.disabled_names() if ran else frozenset()
    return tuple(test for test in ran if test not in disabled)


def _invocation(repo: Repo, key: str) -> Invocation:
    """An empty invocation says that nothing is known, so a lost record rules no list out."""
    try:
        return record.unpacked() if (record := repo.records.get(LoggedInvocation, key)) else Invocation()
    except ValueError:
        return Invocation()


def keep_logs(repo: Repo, request: ChangeRequest) -> None:
    """An open PR is planned again whenever its base changes, which may be long after its jobs have left history."""
    if keys := {job.log for target in request.targets for job in target.jobs if job.log}:
        repo.runtime.records(request.observed.repo_id).renew(LoggedInvocation, keys)
