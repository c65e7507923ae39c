"""The boundary to GitHub. Its models and errors are light; import `app` and `repository` for the API itself."""

from bot.github.errors import GitHubError, Rejected, Suspended, Unavailable
from bot.github.models import Artifact, Check, Comment, Issue, Job, Pull, Run, Status

__all__ = [
    "Artifact",
    "Check",
    "Comment",
    "GitHubError",
    "Issue",
    "Job",
    "Pull",
    "Rejected",
    "Run",
    "Status",
    "Suspended",
    "Unavailable",
]
