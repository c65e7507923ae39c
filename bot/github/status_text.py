"""The description of a commit status. Events leave it out, because it is rarely needed."""

from bot.github.checks import Checks
from bot.github.resource import segment


def description_of(checks: Checks, sha: str, status_id: int) -> str:
    """Return "" if a later status has replaced this one."""
    statuses = checks.pages(f"/commits/{segment(sha)}/status", "statuses")
    return next((status.get("description") or "" for status in statuses if status["id"] == status_id), "")
