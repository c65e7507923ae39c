"""A stateful stand-in for GitHub, laid out like Enterprise Server, with real git repositories behind it."""

from bot.sandbox.github.actions import Job, Run
from bot.sandbox.github.checks import CheckRun, Status
from bot.sandbox.github.errors import Refusal
from bot.sandbox.github.gate import ApiRequest
from bot.sandbox.github.hub import GitHub
from bot.sandbox.github.issues import Comment, Issue
from bot.sandbox.github.pulls import Pull
from bot.sandbox.github.repository import Repository
from bot.sandbox.github.storage import Gitlink
from bot.sandbox.github.webhooks import Delivery

__all__ = [
    "ApiRequest", "CheckRun", "Comment", "Delivery", "GitHub", "Gitlink", "Issue", "Job", "Pull", "Refusal",
    "Repository", "Run", "Status",
]  # fmt: skip
