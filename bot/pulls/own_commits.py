"""Tells the bot's commits from people's, also on an Enterprise Server that signs none."""

from datetime import timedelta

from bot.context.repo import Repo
from bot.model.record import Record


class OwnCommit(Record):
    kind = "own_commit"  # Its key is the commit's id, which any amendment changes.
    retention = timedelta(days=400)  # A disable may be backported to next year's release branch.


def remember(repo: Repo, sha: str) -> None:
    """Call this before a branch points at the commit, so that a crash cannot leave one that nobody knows."""
    repo.records.put(OwnCommit(key=sha))


def is_own(repo: Repo, sha: str) -> bool:
    """True if the bot made the commit. GitHub's signature proves that even after the database was lost."""
    return repo.records.get(OwnCommit, sha) is not None or repo.github.commits.is_signed_by(sha, repo.bot)
