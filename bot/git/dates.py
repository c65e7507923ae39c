"""When a commit was made."""

from datetime import UTC, datetime

from bot.git.clone import Clone


def committed_at(clone: Clone, sha: str) -> datetime:
    """The committer's date. Unlike the author's, it is set anew by a rebase or a squash."""
    clone.fetch(sha)
    return datetime.fromtimestamp(int(clone.git.text("log", "-1", "--format=%ct", sha) or 0), UTC)
