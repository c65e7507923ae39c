"""Reads one repository's config, workflows and rules, and says what will get in the bot's way. It writes nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from bot.config import Config, ConfigError
from bot.config.schema import PLACEHOLDERS
from bot.context.repo import Repo
from bot.doctor import rule_checks, workflow_checks
from bot.doctor.connection import Connection
from bot.doctor.diagnosis import Diagnosis, fault, fine, warning
from bot.doctor.gpu_jobs import GpuJob, events_by_file, gpu_jobs
from bot.exclusions.job_inputs import workflows
from bot.exclusions.workspace import Workspace
from bot.features.backport.apply import branch_for
from bot.git import GitError
from bot.github import GitHubError, Job
from bot.github.permissions import PERMISSIONS
from bot.policy import releases
from bot.pulls import template
from bot.pulls.branches import BRANCH_PREFIX

NEWEST_RELEASES = 3
RECENT_RUNS = 200
MAX_RUNS_READ = 20
_EXAMPLE = {"action": "Disable", "tests": "Suite.Case", "platforms": "gfx942"}


def examine(connection: Connection) -> Iterator[tuple[str, Diagnosis]]:
    """Yield each diagnosis with its topic. A part that cannot be read is reported, and the others go on."""
    try:
        config = connection.repo.config
    except ConfigError as error:
        yield "config", fault("broken_config", error=str(error))
        config = Config()
    parts: dict[str, Callable[[Connection, Config], Iterator[Diagnosis]]] = {
        "repository": _repository,
        "workflows": _workflows,
        "rules": _rules,
    }
    for topic, part in parts.items():
        try:
            yield from ((topic, diagnosis) for diagnosis in part(connection, config))
        except (GitHubError, GitError) as error:
            yield topic, warning("unread", topic=topic, cause=str(error))


def _repository(connection: Connection, config: Config) -> Iterator[Diagnosis]:
    about, url = connection.about, connection.installation["html_url"]
    yield fine("installed", name=about["full_name"])
    for name, (level, use) in PERMISSIONS.items():
        if not connection.is_granted(name, level):
            yield fault("lacks", permission=f"{name}: {level}", use=use, url=url)
    teams = [name for name in config.pull_request.reviewers if "/" in name]
    if teams and not connection.is_granted("members", "read"):
        yield fault("teams", teams=teams, url=url)
    if about.get("archived"):
        yield fault("archived")
    if config.trackers.create and not about.get("has_issues", True):
        yield warning("no_issues")
    if config.dry_run or not config.enabled:
        yield warning("held_back", key="dry_run: true" if config.enabled else "enabled: false")


def _workflows(connection: Connection, config: Config) -> Iterator[Diagnosis]:
    repo = connection.repo
    workspace = Workspace(repo.own_files)
    jobs = gpu_jobs(workspace)
    for problem in workflows.unreadable(workspace):
        yield warning("broken_workflow", problem=str(problem))
    yield from workflow_checks.gates(jobs, workflow_checks.run_on_copies(events_by_file(workspace)), config)
    if not jobs:
        yield warning("no_gpu_jobs", count=len(workflows.files(workspace)))
        return
    yield from workflow_checks.events(jobs, config, private=repo.ref.private)
    yield from workflow_checks.unknown_platforms(jobs, _recent_jobs(repo, jobs), config)


def _recent_jobs(repo: Repo, jobs: Sequence[GpuJob]) -> list[Job]:
    """The jobs of the latest finished run of each workflow that computes a job's name or runner."""
    if not (paths := {job.path for job in jobs if job.is_computed}):
        return []
    runs = [run for run in repo.github.checks.runs(RECENT_RUNS) if run.conclusion in ("success", "failure")]
    latest = {path: run for run in reversed(runs) if (path := run.path.partition("@")[0]) in paths}
    listed = (repo.github.checks.jobs(run.id, run.run_attempt) for run in list(latest.values())[:MAX_RUNS_READ])
    return [job for found in listed for job in found if job.conclusion != "skipped"]


def _rules(connection: Connection, config: Config) -> Iterator[Diagnosis]:
    repo, existing = connection.repo, connection.repo.clone.branches()
    patterns = config.release_branches
    series = releases.matching(patterns, existing) if patterns else releases.release_branches(existing)
    bases = [repo.ref.default_branch, *series[-NEWEST_RELEASES:]]
    own = [f"{BRANCH_PREFIX}{action}-Suite-Case-0123abcd" for action in ("disable", "enable")]
    own.append(branch_for(1, bases[-1]))
    ruleset = cache(repo.github.rules.ruleset)
    bindings = [
        rule_checks.Binding(rule, ruleset(rule.ruleset_id).name, branch, branch in own)
        for branch in (*own, *bases)
        for rule in repo.github.rules.on(branch)
        if ruleset(rule.ruleset_id).binds_the_app
    ]
    title = template.title(config.pull_request.title, dict.fromkeys(PLACEHOLDERS, "") | _EXAMPLE)
    is_enterprise_server = repo.runtime.settings.github_api_url.endswith("/api/v3")
    yield from rule_checks.diagnose(bindings, title, is_enterprise_server=is_enterprise_server)
