"""Tells the bot's commits from people's, also on an Enterprise Server that signs none."""

from datetime import timedelta

from bot.context.repo import Repo
from bot.model.record import Record

# It ends the message of a commit that has people's commits below it. It is stored in git, so it must never change.
ON_TOP = "Disablebot-Commit: on-top"


class OwnCommit(Record):
    kind = "own_commit"  # Its key is the commit's id, which any amendment changes.
    retention = timedelta(days=400)  # A disable may be backported to next year's release branch.

    on_top_of: str = ""  # the commit that it was added to, if that is not the PR's base
    command: str = ""  # the idempotency key of the command that added it


def remember(repo: Repo, sha: str, on_top_of: str = "", command: str = "") -> None:
    """Call this before a branch points at the commit, so that a crash cannot leave one that nobody knows."""
    repo.records.put(OwnCommit(key=sha, on_top_of=on_top_of, command=command))


def is_own(repo: Repo, sha: str) -> bool:
    """True if a branch at this commit holds only the bot's work. A signature proves that without the database."""
    if record := repo.records.get(OwnCommit, sha):
        return not record.on_top_of
    message = repo.github.commits.message_signed_by(sha, repo.bot)
    return message is not None and not message.rstrip().endswith(ON_TOP)


def added_for(repo: Repo, head: str, comment_id: int) -> list[OwnCommit]:
    """The commits at the top of a branch that this comment's commands added, newest first. A retry finds some."""
    added = []
    while (record := repo.records.get(OwnCommit, head)) and record.command.startswith(f"{comment_id}-"):
        added.append(record)
        head = record.on_top_of
    return added
