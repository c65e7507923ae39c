"""Runs a submodule's trial in the superproject's CI, through a PR there that pins the trial's commit."""

from collections.abc import Sequence

from bot import markers
from bot.context.repo import Repo
from bot.events import PullChanged, ReadElsewhere
from bot.exclusions import submodules
from bot.github import Pull, Rejected
from bot.github.commits import SUBMODULE, Link
from bot.model.disable import Disable
from bot.policy import evidence
from bot.pulls import branches, description, own_commits, template, trial_pulls
from bot.store import Repositories
from bot.wording import Markdown, Message, say

BRANCH_PREFIX = f"{branches.BRANCH_PREFIX}trial-bump-"


def is_wanted(repo: Repo, disable: Disable) -> bool:
    """True if only the superproject's CI is known to run the tests, and it takes its bumps from the edited branch."""
    request = disable.request
    if not request.submodule or runs_here(repo, disable):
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
        module.followed_branch(request.observed.branch, repo.ref.default_branch)
        for module in modules
        if module.path == request.submodule
        and repo.is_called(module.repository(repo.runtime.settings.github_url, sender.ref.full_name))
    )
    return request.edited.branch in followed


def runs_here(repo: Repo, disable: Disable) -> bool:
    """True if the edited repository's own CI is known to run the tests where they failed."""
    found = repo.history.test_runs_of(disable.watched, repo.days_ago(repo.runtime.settings.history_days))
    runs = [run for own in found.values() for run in own if not run.job.fork]
    return all(
        any(change.is_seen_in(run) and evidence.is_on([platform], run.job) for run in runs)
        for change in disable.applied
        for platform in change.target.platforms
    )


def _as_one(members: Sequence[Disable]) -> Disable:
    """A stand-in with the tests of all the disables that share the trial, for the bump's title and text."""
    return members[0].model_copy(update={"applied": [change for member in members for change in member.on_trial]})


def _why(disable: Disable) -> Markdown:
    return say("other_repositories", "bump_why", disable=disable, trial=disable.trial)


def open_for(repo: Repo, members: Sequence[Disable], trial: Pull) -> Pull | None:
    """Returns None if GitHub refuses, or a person holds the branch."""
    disable = _as_one(members)
    sender = repo.of(disable.request.observed)
    branch = f"{BRANCH_PREFIX}{markers.digest(repo.ref.id, trial.number)}"
    earlier = [pull for pull in sender.github.pulls.from_branch(branch) if pull.author == repo.bot]
    try:
        if not earlier and not branches.claim(sender, branch, _pin(sender, disable, trial)):
            return None
        sections = {"Motivation": markers.block("trial", _why(disable))}
        as_draft = all(trial_pulls.may_be_draft(sender, member) for member in members)
        body = description.in_template(sender, sections)
        new = branches.NewPull(branch, disable.request.observed.branch, _title(disable), body, as_draft)
        return earlier[0] if earlier else branches.open_pull(sender, new)
    except Rejected as error:
        repo.note("failed", say("commands", "rejected", cause=str(error)), trial.html_url)
        return None


def _title(disable: Disable) -> str:
    return template.as_title(Message("other_repositories", "bump_title", {"disable": disable}))


def _pin(sender: Repo, disable: Disable, trial: Pull) -> str:
    base = sender.tree(disable.request.observed.branch).sha
    link = Link(disable.request.submodule, SUBMODULE, trial.head_sha)
    sha = sender.github.commits.create(
        parent=base, parent_tree=sender.clone.tree_id(base), files=[link], message=_title(disable)
    )
    own_commits.remember(sender, sha)
    return sha


def find(repo: Repo, disable: Disable) -> Pull | None:
    if not disable.trial or not disable.trial.bump:
        return None
    return repo.of(disable.request.observed).github.pulls.one(disable.trial.bump)


def pins(repo: Repo, disable: Disable, bump: Pull, trial: Pull) -> bool:
    tree = repo.of(disable.request.observed).clone.tree_at(bump.head_sha)
    return tree.gitlinks().get(disable.request.submodule) == trial.head_sha


def follow(repo: Repo, members: Sequence[Disable], bump: Pull, trial: Pull) -> Pull | None:
    """The bump, if it pins the trial's head. It follows only the bot's commits, since CI there runs what it pins."""
    disable = _as_one(members)
    sender = repo.of(disable.request.observed)
    if pins(repo, disable, bump, trial):
        return bump
    if not (bump.is_open and branches.is_untouched(repo, trial) and branches.is_untouched(sender, bump)):
        return None
    if markers.marker("end", "trial") in bump.body:
        title = _title(disable) if bump.title.startswith(trial_pulls.PREFIX) else bump.title
        branches.update_text(sender, bump, title, markers.revise(bump.body, "trial", _why(disable)))
    sha = _pin(sender, disable, trial)
    sender.github.commits.move_branch(bump.head_branch, sha)
    return bump.model_copy(update={"head_sha": sha})


def tell_receiver(sender: Repo, event: PullChanged) -> None:
    """A bump has changed. Only jobs of the submodule's repository follow its trial."""
    bumped = (disable for disable in sender.disables.sent() if disable.trial and disable.trial.bump == event.number)
    for repo_id in {disable.request.edited.repo_id for disable in bumped}:
        if ref := Repositories(sender.runtime.database).if_active(repo_id):
            sender.later(ReadElsewhere(repo=ref, sender_id=sender.ref.id, sha=event.head_sha, pull=event.number))


def close(repo: Repo, disable: Disable) -> None:
    if disable.trial and disable.trial.bump and repo.can_reach(disable.request.observed):
        sender = repo.of(disable.request.observed)
        if (bump := sender.github.pulls.one(disable.trial.bump)).is_open:
            branches.withdraw(sender, bump, say("other_repositories", "bump_ended", trial=disable.trial))
