"""One repository's API, in parts."""

from typing import Any

from bot.dry_run import UNGUARDED, WriteGuard
from bot.github.app import Installation
from bot.github.blame import Blames
from bot.github.checks import Checks
from bot.github.commits import Commits
from bot.github.issues import Issues
from bot.github.pulls import Pulls
from bot.github.resource import Resource, segment
from bot.github.rules import Rules


class Repository(Resource):
    def __init__(self, installation: Installation, full_name: str, guard: WriteGuard = UNGUARDED) -> None:
        super().__init__(installation, full_name, guard)
        self.issues = Issues(installation, full_name, guard)
        self.pulls = Pulls(installation, full_name, guard)
        self.checks = Checks(installation, full_name, guard)
        self.rules = Rules(installation, full_name, guard)
        self.blames = Blames(installation, full_name, guard)
        self.commits = Commits(installation, full_name, guard)

    def describe(self) -> dict[str, Any] | None:
        """Return None when there is no such repository, or the App cannot see it."""
        return self.find("")

    def permission(self, login: str) -> str:
        """Return `admin`, `write`, `read` or `none`."""
        return str((self.find(f"/collaborators/{segment(login)}/permission") or {}).get("permission", "none"))
