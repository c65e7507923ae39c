"""Which branch or PR a workflow run is for."""

import re
from fnmatch import fnmatchcase

from bot.ci import merge_queue, origins
from bot.ci.origins import Origin
from bot.context.repo import Repo
from bot.github import Pull, Run
from bot.redaction import redact

# Any other trigger, such as a comment or a dispatch, runs on the branch but may check out any commit.
BRANCH_EVENTS = ("push", "schedule")
RECENT_TARGET_RUNS = 30

_TARGET = "pull_request_target"  # An origin with this key says that such a run was lately reported on a PR's base.
_WORKFLOW_PATH = re.compile(r"(\.github/workflows/[^/]+?\.ya?ml)(?:@.*)?")


def of_run(repo: Repo, run: Run) -> Origin:
    origin = Origin(key=str(run.id), event=run.event, fork=run.head_repository_id != repo.ref.id)
    origin.workflow_path = _workflow_path(run, repo.ref.full_name)
    origin.workflow = _workflow(repo, run, origin.workflow_path)
    if not origin.fork and repo.watches(run.head_branch) and _counts_for_branch(repo, run, origin.workflow_path):
        origin.branch = run.head_branch
    elif run.event == merge_queue.EVENT and merge_queue.pull_of(run.head_branch):
        origin.branch = _merged_into(repo, run)
        origin.pull = 0 if origin.branch else merge_queue.pull_of(run.head_branch)
    elif run.event == _TARGET and _is_on_base(repo, run):
        if pull := _targeted_pull(repo, run):
            origin.pull, origin.commit, origin.fork = pull.number, pull.head_sha, origins.of_pull(repo, pull).fork
            repo.records.put(Origin(key=_TARGET))
    elif run.event.startswith("pull_request") or run.event == "push":
        origin.pull = _pull_of(repo, run)
    elif known := repo.records.get(Origin, run.head_sha):  # For example, code scanning runs on a PR's head.
        origin.pull = known.pull
    if origin.pull or origin.branch:
        repo.records.put(origin)
    return origin


def running_on_base(repo: Repo, sha: str) -> list[str]:
    """The unfinished jobs for a PR's head that GitHub lists among the checks of its base."""
    api = repo.github.checks
    runs = api.runs(RECENT_TARGET_RUNS, event=_TARGET) if repo.records.get(Origin, _TARGET) else []
    names = []
    for run in runs:
        if run.status == "completed" or run.head_sha == sha:
            continue
        if (repo.records.get(Origin, run.id) or of_run(repo, run)).commit == sha:
            names += [job.name for job in api.jobs(run.id, run.run_attempt) if job.status != "completed"] or [run.name]
    return names


def _workflow_path(run: Run, repository: str) -> str:
    """Return "" for a workflow that is in another repository, or that GitHub generates, as for code scanning."""
    found = _WORKFLOW_PATH.fullmatch(run.path.removeprefix(f"{repository}/"))
    return found[1] if found else ""


def _workflow(repo: Repo, run: Run, path: str) -> str:
    """A workflow is known by its file. One that history has under its name keeps that, so that its runs add up."""
    since = repo.days_ago(repo.config.automatic.flaky_days)
    stored = path and repo.history.workflow_at(path, repo.ref.default_branch, since)
    return stored or path or run.path.partition("@")[0] or run.name


def _counts_for_branch(repo: Repo, run: Run, path: str) -> bool:
    names = (path, path.rpartition("/")[2]) if path else ()
    is_named = any(fnmatchcase(name, glob) for name in names for glob in repo.config.branch_workflows)
    return run.event in BRANCH_EVENTS or (is_named and not run.event.startswith(("pull_request", "issue")))


def _merged_into(repo: Repo, run: Run) -> str:
    """The branch that a queue's run counts for, if its commit was merged before the bot heard of the run."""
    merge_queue.link(repo, run.head_branch, run.head_sha, run.created_at)
    known = repo.records.get(Origin, run.head_sha)
    if not known or not known.branch:
        return ""
    names = {job.name for job in repo.github.checks.jobs(run.id, run.run_attempt)}
    return known.branch if merge_queue.stands_in_for_push(repo, known.branch, names) else ""


def _is_on_base(repo: Repo, run: Run) -> bool:
    """GitHub may report a `pull_request_target` run on the PR's head or on its base."""
    if known := repo.records.get(Origin, run.head_sha):
        return bool(known.branch)
    return not any(linked.head_sha == run.head_sha for linked in run.pull_requests)


def _targeted_pull(repo: Repo, run: Run) -> Pull | None:
    """The one open PR that has the run's branch. A run that names only the base has its PR's title."""
    pulls = repo.github.pulls
    is_own = run.head_repository_id == repo.ref.id and repo.watches(run.head_branch)
    if run.head_owner and not is_own:
        found = pulls.from_branch(run.head_branch, run.head_owner, "open")
    else:
        found = [pull for pull in pulls.recently_updated() if redact(pull.title) == run.display_title]
    return found[0] if len(found) == 1 and origins.was_head_at(repo, found[0], run.created_at) else None


def _pull_of(repo: Repo, run: Run) -> int:
    for linked in run.pull_requests:  # This list is empty for a fork's run.
        if (linked.head_sha, linked.base_repository_id) == (run.head_sha, repo.ref.id):
            return linked.number
    if known := repo.records.get(Origin, run.head_sha):
        return known.pull
    pulls = repo.github.pulls.from_branch(run.head_branch, run.head_owner, "open") if run.head_owner else []
    return next((pull.number for pull in pulls if pull.head_sha == run.head_sha), 0)
