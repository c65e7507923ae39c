"""One repository's API, in parts."""

from typing import Any

from bot.github.app import Installation
from bot.github.checks import Checks
from bot.github.commits import Commits
from bot.github.issues import Issues
from bot.github.pulls import Pulls
from bot.github.resource import Resource, segment


class Repository(Resource):
    def __init__(self, installation: Installation, full_name: str) -> None:
        super().__init__(installation, full_name)
        self.issues = Issues(installation, full_name)
        self.pulls = Pulls(installation, full_name)
        self.checks = Checks(installation, full_name)
        self.commits = Commits(installation, full_name)

    def describe(self) -> dict[str, Any] | None:
        """None when there is no such repository, or the App cannot see it."""
        return self.find("")

    def permission(self, login: str) -> str:
        """admin, write, read or none."""
        return str((self.find(f"/collaborators/{segment(login)}/permission") or {}).get("permission", "none"))
