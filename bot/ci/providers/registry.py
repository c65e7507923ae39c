"""The table of CI providers, and the choice of one for a result, a job or a link."""

from bot.ci.provider import CiProvider, CiResult
from bot.ci.providers.actions import Actions
from bot.ci.providers.azure import Azure
from bot.ci.providers.buildkite import Buildkite
from bot.ci.providers.checks import OtherChecks, OtherStatuses
from bot.ci.providers.jenkins import Jenkins
from bot.context.repo import Repo
from bot.model.history import CiJob, JobRef

# The first match wins. The last two take whatever is left, so a new provider goes before them.
PROVIDERS: list[type[CiProvider]] = [Actions, Jenkins, Azure, Buildkite, OtherChecks, OtherStatuses]


def providers(repo: Repo) -> list[CiProvider]:
    return [provider(repo) for provider in PROVIDERS]


def for_result(repo: Repo, result: CiResult) -> CiProvider:
    return next(provider for provider in providers(repo) if provider.claims(result))


def for_job(repo: Repo, job: CiJob) -> CiProvider:
    """Return the job's provider. A job of an unknown provider, stored by a later release, can only be linked to."""
    return next((provider for provider in providers(repo) if provider.owns(job)), None) or OtherStatuses(repo)


def for_url(repo: Repo, url: str) -> tuple[CiProvider, JobRef]:
    return next((provider, ref) for provider in providers(repo) if (ref := provider.job_from_url(url)))


def is_job_url(repo: Repo, url: str) -> bool:
    """True if a particular CI system recognises `url`. The last provider takes any link, so it does not count."""
    return not isinstance(for_url(repo, url)[0], OtherStatuses)
