"""Who closed an issue."""

from bot.github.issues import Issues


def closer_of(issues: Issues, number: int) -> str:
    """The login of whoever closed it last, or an empty string. GitHub tells that only when asked for the one issue."""
    found = issues.find(f"/issues/{number}") or {}
    return str((found.get("closed_by") or {}).get("login", ""))
