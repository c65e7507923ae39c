"""How a trial PR shows that it is not to be merged yet: as a draft, or by its title where CI skips drafts."""

import re
from collections.abc import Collection

from bot.context.repo import Repo
from bot.github import Pull
from bot.model.disable import Disable
from bot.pulls import branches
from bot.tree import Tree

PREFIX = "[Trial] "
MAX_TITLE = 256
NO_CI_DAYS = 2  # a trial PR on which no job has started by then is reported as not covered
LATE_JOB_HOURS = 6  # GPU jobs may be started only after the quick checks have ended, or by a person

_COPIER = ".github/copy-pr-bot.yaml"  # NVIDIA's app, which copies a PR to the branch on which GPU CI runs
_ASKS_FOR_DRAFT = re.compile(rb"(?m)^[^#\n]*pull_request\.draft\b")
_COPIES_DRAFTS = re.compile(rb"(?mi)^auto_sync_draft: *true\b")


def may_be_draft(repo: Repo, disable: Disable) -> bool:
    request = disable.request
    tree = repo.tree((request.observed if request.observed.repo_id == repo.ref.id else request.edited).branch)
    return runs_drafts(repo, tree, {job.workflow for target in request.targets for job in target.jobs if job.workflow})


def runs_drafts(repo: Repo, tree: Tree, workflows: Collection[str]) -> bool:
    """False if the config says so, or if these workflows look at whether a PR is a draft."""
    if (wanted := repo.config.reenable.draft) is not None:
        return wanted
    if (copier := tree.read(_COPIER)) is not None and not _COPIES_DRAFTS.search(copier):
        return False
    tree.prefetch(workflows)
    return not any(_ASKS_FOR_DRAFT.search(tree.read(path) or b"") for path in workflows)


def mark_by_title(repo: Repo, pull: Pull) -> None:
    """Make it an ordinary PR, whose title says that it is a trial."""
    if not pull.title.startswith(PREFIX):
        repo.github.pulls.update(pull.number, title=(PREFIX + pull.title)[:MAX_TITLE])
    if pull.draft:
        repo.github.pulls.mark_ready(pull)


def offer(repo: Repo, pull: Pull) -> None:
    """The trial has passed, so the PR is for people to review."""
    if pull.title.startswith(PREFIX):
        repo.github.pulls.update(pull.number, title=pull.title.removeprefix(PREFIX))
    if pull.draft:
        repo.github.pulls.mark_ready(pull)
    branches.add_labels_and_reviewers(repo, pull.model_copy(update={"draft": False}))
