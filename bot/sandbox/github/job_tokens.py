"""`GITHUB_TOKEN`, with which a job's steps call the API."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from bot.sandbox.github.accounts import LEVELS, InstallationToken
from bot.sandbox.github.actions import Run


@dataclass
class JobToken(InstallationToken):
    run: Run
    permissions: Mapping[str, str]

    def allows(self, permission: str, level: str) -> bool:
        return LEVELS[self.permissions.get(permission, "none")] >= LEVELS[level]


def mint_job_token(run: Run, permissions: Mapping[str, str]) -> str:
    """The sandbox has one App, so the token borrows that App's installation. Without one it is not valid."""
    secret = f"ghs_{secrets.token_hex(18)}"
    if installation := run.repo.installation:
        run.github.tokens[secret] = JobToken(installation, run.github.now() + timedelta(hours=1), run, permissions)
    return secret
