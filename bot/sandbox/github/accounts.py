"""The App, its installations and their tokens."""

from __future__ import annotations

import secrets
import time
import zlib
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.github.permissions import PERMISSIONS
from bot.sandbox.github.errors import Refusal

if TYPE_CHECKING:
    from bot.sandbox.github.repository import Repository

LEVELS = {"none": 0, "read": 1, "triage": 1, "write": 2, "maintain": 2, "admin": 3}
# Each event that an App can subscribe to, and the permission without which it does not arrive.
EVENTS = {
    "check_run": "checks",
    "issue_comment": "issues",
    "issues": "issues",
    "pull_request": "pull_requests",
    "pull_request_review_comment": "pull_requests",
    "push": "contents",
    "repository": "metadata",
    "status": "statuses",
    "workflow_job": "actions",
    "workflow_run": "actions",
}
JWT_MAX_SECONDS = 600
# Clients tell a wrong clock from a wrong key by these words.
_NOT_YET_ISSUED = "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued"
_EXPIRED = (
    "'Expiration time' claim ('exp') must be a numeric value "
    "representing the future time at which the assertion expires"
)


def user_id(login: str) -> int:
    return zlib.crc32(login.lower().encode()) % 10**9 + 1


@cache
def _key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _pem() -> str:
    pem, kind = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return _key().private_bytes(pem, kind, serialization.NoEncryption()).decode()


@dataclass
class App:
    id: int = 4242
    slug: str = "disablebot"
    owner: str = "acme"
    private_key: str = field(default_factory=_pem, repr=False)
    webhook_secret: str = field(default_factory=lambda: secrets.token_hex(20), repr=False)
    client_id: str = "Iv23liSandboxClient1"
    client_secret: str = field(default_factory=lambda: secrets.token_hex(20), repr=False)
    permissions: dict[str, str] = field(
        default_factory=lambda: {name: level for name, (level, _) in PERMISSIONS.items()}
    )
    events: list[str] = field(default_factory=lambda: list(EVENTS))
    callback_urls: list[str] = field(default_factory=list)  # when empty, sign-in may return anywhere
    setup_url: str | None = None

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    def verify(self, token: str) -> None:
        """Refuse a JWT that this App did not sign, or that is outside its ten minutes of real time."""
        try:
            claims = jwt.api_jwt.decode(
                token,
                _key().public_key(),
                algorithms=["RS256"],
                options={"require": ["exp", "iat"], "verify_iss": False, "verify_iat": False, "verify_exp": False},
            )
        except jwt.InvalidTokenError:
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if not isinstance(claims["iat"], int) or claims["iat"] > time.time():
            raise Refusal(401, _NOT_YET_ISSUED)
        if not isinstance(claims["exp"], int | float) or claims["exp"] <= time.time():
            raise Refusal(401, _EXPIRED)
        if claims["exp"] > time.time() + JWT_MAX_SECONDS:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
        if str(claims.get("iss")) not in (str(self.id), self.client_id):
            raise Refusal(401, "'Issuer' claim ('iss') must be the App's id or client id")


@dataclass(eq=False)
class Installation:
    id: int
    app: App
    account: str
    created_at: datetime
    repositories: list[Repository] = field(default_factory=list, repr=False)
    suspended_at: datetime | None = None

    @property
    def permissions(self) -> dict[str, str]:
        return self.app.permissions


@dataclass
class InstallationToken:
    installation: Installation
    expires_at: datetime

    def covers(self, repo: Repository) -> bool:
        return repo.installation is self.installation

    def allows(self, permission: str, level: str) -> bool:
        return LEVELS[self.installation.permissions.get(permission, "none")] >= LEVELS[level]


@dataclass
class UserToken:
    login: str
    expires_at: datetime


Caller = App | InstallationToken | UserToken | None
