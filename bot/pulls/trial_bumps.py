"""Runs a submodule's trial in the superproject's CI, through a PR there that pins the trial's commit."""

from bot import markers
from bot.context.repo import Repo
from bot.exclusions import submodules
from bot.github import Pull, Rejected
from bot.github.commits import SUBMODULE, Link
from bot.model.disable import Disable
from bot.policy import evidence
from bot.pulls import branches, description, own_commits, template, trial_pulls
from bot.wording import Message, say

BRANCH_PREFIX = f"{branches.BRANCH_PREFIX}trial-bump-"


def is_wanted(repo: Repo, disable: Disable) -> bool:
    """True if only the superproject's CI is known to run the tests, and it takes its bumps from the edited branch."""
    request = disable.request
    if not request.submodule or _runs_here(repo, disable):
        return False
    sender = repo.of(request.observed)
    if (
        not repo.may_tell(sender)
        or sender.config.dry_run
        or not (sender.config.enabled and sender.config.reenable.enabled)
    ):
        return False
    modules = submodules.submodules_of(sender.tree(request.observed.branch))
    followed = (
        request.observed.branch if module.branch == "." else module.branch or repo.ref.default_branch
        for module in modules
        if module.path == request.submodule
        and repo.is_called(module.repository(repo.runtime.settings.github_url, sender.ref.full_name))
    )
    return request.edited.branch in followed


def _runs_here(repo: Repo, disable: Disable) -> bool:
    found = repo.history.test_runs_of(disable.watched, repo.days_ago(repo.runtime.settings.history_days))
    runs = [run for own in found.values() for run in own if not run.job.fork]
    return all(
        any(change.is_seen_in(run) and evidence.is_on([platform], run.job) for run in runs)
        for change in disable.applied
        for platform in change.target.platforms
    )


def open_for(repo: Repo, disable: Disable, trial: Pull) -> Disable:
    """Returns the disable unchanged if GitHub refuses, and the trial then reports that no CI ran the test."""
    sender = repo.of(disable.request.observed)
    branch = f"{BRANCH_PREFIX}{markers.digest(repo.ref.id, trial.number)}"
    earlier = [pull for pull in sender.github.pulls.from_branch(branch) if pull.author == repo.bot]
    try:
        if not earlier and not branches.claim(sender, branch, _pin(sender, disable, trial)):
            return disable
        sections = {"Motivation": say("other_repositories", "bump_why", disable=disable, trial=disable.trial)}
        as_draft = trial_pulls.may_be_draft(sender, disable)
        body = description.in_template(sender, sections)
        new = branches.NewPull(branch, disable.request.observed.branch, _title(disable), body, as_draft)
        pull = earlier[0] if earlier else branches.open_pull(sender, new)
    except Rejected as error:
        repo.note("failed", say("commands", "rejected", cause=str(error)), trial.html_url)
        return disable
    return disable.trial_bumped(pull.number, pull.html_url)


def _title(disable: Disable) -> str:
    return template.title("{title}", {"title": str(Message("other_repositories", "bump_title", {"disable": disable}))})


def _pin(sender: Repo, disable: Disable, trial: Pull) -> str:
    base = sender.tree(disable.request.observed.branch).sha
    link = Link(disable.request.submodule, SUBMODULE, trial.head_sha)
    sha = sender.github.commits.create(
        parent=base, parent_tree=sender.clone.tree_id(base), files=[link], message=_title(disable)
    )
    own_commits.remember(sender, sha)
    return sha


def current(repo: Repo, disable: Disable, trial: Pull) -> Pull | None:
    """The bump, if it pins the trial's head. It follows only the bot's commits, since CI there runs what it pins."""
    assert disable.trial
    sender = repo.of(disable.request.observed)
    bump = sender.github.pulls.one(disable.trial.bump)
    if sender.clone.tree_at(bump.head_sha).gitlinks().get(disable.request.submodule) == trial.head_sha:
        return bump
    if bump.is_open and branches.is_untouched(repo, trial) and branches.is_untouched(sender, bump):
        sha = _pin(sender, disable, trial)
        sender.github.commits.move_branch(bump.head_branch, sha)
        return bump.model_copy(update={"head_sha": sha})
    return None


def close(repo: Repo, disable: Disable) -> None:
    if disable.trial and disable.trial.bump and repo.can_reach(disable.request.observed):
        sender = repo.of(disable.request.observed)
        if (bump := sender.github.pulls.one(disable.trial.bump)).is_open:
            branches.withdraw(sender, bump, say("other_repositories", "bump_ended", trial=disable.trial))
