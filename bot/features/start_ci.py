"""Gives the bot's own PRs the label or the comment without which a repository's GPU CI does not start."""

from contextlib import suppress

from bot.context import comments
from bot.context.repo import Repo
from bot.events import PullChanged
from bot.github import Pull, Rejected
from bot.wording import say


def on_pull(repo: Repo, event: PullChanged) -> None:
    wanted = repo.config.start_ci
    is_own_commit = event.action in ("opened", "synchronize") and event.sender == repo.bot
    if not (wanted.labels or wanted.comment) or not is_own_commit:
        return
    pull = repo.github.pulls.one(event.number)
    # Starting CI vouches for the code, so it is never done for a commit that somebody else has pushed since.
    if not pull.is_open or pull.author != repo.bot or pull.head_sha != event.head_sha:
        return
    try:
        if missing := [label for label in wanted.labels if label not in pull.labels]:
            repo.github.issues.add_labels(pull.number, missing)
        if wanted.comment and not _has_said(repo, pull, event, text := wanted.comment.replace("{sha}", pull.head_sha)):
            repo.github.issues.comment(pull.number, text)
    except Rejected as error:
        with suppress(Rejected):
            comments.say_once(repo, pull.number, say("reenable", "ci_not_started", cause=str(error)), "ci-not-started")


def _has_said(repo: Repo, pull: Pull, event: PullChanged, text: str) -> bool:
    """The comment has no marker, because the app that reads it may want the command and nothing else."""
    return any(
        own.author == repo.bot and own.body == text for own in repo.github.issues.comments(pull.number, event.at)
    )
