"""Where a job ran, when its name and labels do not tell: what the config says, or that nobody knows."""

import json
from collections.abc import Iterable
from dataclasses import replace

from bot import platforms
from bot.ci.configured_platforms import configured as configured
from bot.ci.configured_platforms import corrected
from bot.ci.providers import registry
from bot.context.repo import Repo
from bot.events import Pushed, Reconcile
from bot.model.history import CiJob, TestRun
from bot.policy import evidence


def with_configured(repo: Repo, jobs: Iterable[CiJob]) -> list[CiJob]:
    return [replace(job, platform=corrected(repo.config.job_platforms, job.name, job.platform)) for job in jobs]


def correct_history(repo: Repo, event: Pushed | Reconcile) -> None:
    """Apply the config to the jobs that were stored before it named them."""
    if (isinstance(event, Pushed) and event.branch != repo.ref.default_branch) or not repo.config.job_platforms:
        return
    for name, stored in repo.history.job_platforms():
        if (
            platform := corrected(repo.config.job_platforms, name, platforms.from_stored(stored))
        ) != platforms.from_stored(stored):
            repo.history.set_platform(name, stored, platform)


def with_unknown_gpu(repo: Repo, failures: Iterable[TestRun]) -> list[CiJob]:
    """The jobs of these failures whose platform may hold many GPUs besides their own, one for each name."""

    def is_unknown(run: TestRun) -> bool:
        job, platform = run.job, evidence.platform_of(run)
        if configured(repo.config.job_platforms, job.name) or platform.gpu != platform.vendor:
            return False
        return platforms.has_unknown_gpu(platform, job.name, registry.for_job(repo, job).runner_labels(job))

    return [run.job for run in {run.job.name_pattern: run for run in failures}.values() if is_unknown(run)]


def config_lines(jobs: Iterable[CiJob]) -> str:
    """The config that names these jobs' platforms, with a placeholder for each."""
    globs = dict.fromkeys(json.dumps(job.name_pattern, ensure_ascii=False) for job in jobs)
    return "\n".join(["job_platforms:", *(f"  {glob}: PLATFORM" for glob in globs)])
