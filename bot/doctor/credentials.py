"""Checks the settings by which the server signs in to GitHub, and names the one that is wrong."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import httpx
from cryptography.hazmat.primitives import serialization

from bot.doctor.diagnosis import Diagnosis, about_server
from bot.github import GitHubError, Rejected
from bot.github.app import App
from bot.github.client import API_VERSION
from bot.github.errors import Untrusted
from bot.github.signin import SignIn
from bot.settings import Settings, key_in

_OF_AN_APP = {"slug", "html_url", "permissions", "events"}


class NotSignedIn(Exception):
    def __init__(self, diagnosis: Diagnosis) -> None:
        super().__init__(diagnosis.text)
        self.diagnosis = diagnosis


def sign_in(app: App) -> httpx.Response:
    """GitHub's description of the App. Raises `NotSignedIn`."""
    try:
        answer = app.client.send("GET", "/app")
    except GitHubError as error:
        raise NotSignedIn(_refusal(app.settings, error)) from None
    try:
        if answer.json().keys() >= _OF_AN_APP:
            return answer
    except (ValueError, AttributeError):
        pass
    kind = answer.headers.get("content-type", "").partition(";")[0]
    cause = f"it answered {answer.status_code}" + (f" with {kind}" if kind else "")
    raise NotSignedIn(about_server("not_the_api", cause=cause))


def _fingerprint(pem: str) -> str:
    """The key's fingerprint, as the App's settings page shows it."""
    public = key_in(pem).public_key()
    encoded = public.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return f"SHA256:{base64.b64encode(hashlib.sha256(encoded).digest()).decode()}"


def _refusal(settings: Settings, error: GitHubError) -> Diagnosis:
    """Explain why GitHub did not describe the App."""
    if not isinstance(error, Rejected):
        return trouble(error)
    if "Integration not found" in error.message or "('iss')" in error.message:
        return about_server("wrong_app_id", cause=str(error))
    if error.status == 401 and "JSON web token" in error.message:
        fingerprint = _fingerprint(settings.pem())
        return about_server("wrong_key", cause=str(error), setting=settings.key_setting, fingerprint=fingerprint)
    return trouble(error) if error.status in (403, 407, 410) else about_server("not_the_api", cause=str(error))


def trouble(error: GitHubError) -> Diagnosis:
    """Explain a failure that any request can meet."""
    cause = str(error)
    if isinstance(error, Untrusted):
        return about_server("untrusted", cause=cause)
    if isinstance(error, Rejected):
        return about_server("retired" if error.status == 410 else "refused", cause=cause, version=API_VERSION)
    if "clock" in cause:
        return about_server("wrong_clock", cause=cause)
    return about_server("no_answer" if "did not answer" in cause else "outage", cause=cause)


def of_sign_in(app: App, about: Mapping[str, Any]) -> Iterator[Diagnosis]:
    """Check the client id and secret, with which people sign in to the dashboard."""
    settings = app.settings
    given = {"ID": settings.client_id, "SECRET": settings.client_secret.get_secret_value()}
    missing = [f"DISABLEBOT_CLIENT_{name}" for name, value in given.items() if not value]
    expected = about.get("client_id", "")  # An older Enterprise Server does not give it.
    if not settings.dashboard:
        return
    if missing:
        yield about_server("half_a_client", missing=missing[0]) if len(missing) == 1 else about_server("no_client")
    elif expected not in ("", settings.client_id):
        yield about_server("wrong_client_id", expected=expected)
    else:
        try:
            is_known = SignIn(settings, app.token_client).knows_the_client()
            yield (
                about_server("client") if is_known else about_server("wrong_client_secret", id_is_right=bool(expected))
            )
        except GitHubError as error:
            yield about_server("client_unchecked", cause=str(error))._replace(is_warning=True)
