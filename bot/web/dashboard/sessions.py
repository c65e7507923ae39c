"""Signing in with GitHub. The session is a sealed cookie, so any web process can read it. Only its end is stored."""

import base64
import hashlib
import hmac
import json
import re
import secrets
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import urlencode, urlsplit

import structlog
from cryptography.fernet import Fernet, InvalidToken
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from bot.context.runtime import Runtime
from bot.github import GitHubError
from bot.github.signin import SignIn
from bot.store import DATABASE_TROUBLE, Record
from bot.store.records import UnreadableRecord
from bot.web import pages

SESSION, ATTEMPT = "disablebot_session", "disablebot_sign_in"
_SECONDS = {SESSION: 8 * 3600, ATTEMPT: 600}  # as long as GitHub's token and its code live

log = structlog.get_logger()


class SignedOut(Record):
    """A session that has ended, so that no copy of its cookie works. The key is a digest of its token."""

    kind = "signed_out"
    retention = timedelta(days=1)  # It outlives the cookie, even where the machines' clocks disagree.


@dataclass(frozen=True)
class Viewer:
    login: str
    token: str = field(repr=False)

    @property
    def key(self) -> str:
        return hashlib.sha256(self.token.encode()).hexdigest()


def local_path(text: str) -> str:
    """Where to go after signing in: never another site."""
    return text if re.fullmatch(r"/gpus|/repos/[!-\[\]-~]{1,1500}", text) else "/"


class Sessions:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, settings = runtime, runtime.settings
        self.github = SignIn(settings, runtime.app.token_client)
        secret = settings.client_secret.get_secret_value()
        self.possible = bool(settings.client_id and secret)
        self._seals = {
            name: Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), name.encode(), "sha256")))
            for name in _SECONDS
        }

    def origin(self, request: Request) -> str:
        return self._runtime.settings.public_url or str(request.base_url).rstrip("/")

    def _seal(self, request: Request, response: Response, name: str, *values: str) -> None:
        sealed = self._seals[name].encrypt_at_time(json.dumps(values).encode(), int(self._runtime.now().timestamp()))
        secure = self.origin(request).startswith("https:")
        response.set_cookie(name, sealed.decode(), _SECONDS[name], httponly=True, secure=secure, samesite="lax")

    def _unseal(self, request: Request, name: str) -> list[str]:
        if not self.possible:  # with no secret, anyone could make a seal
            return []
        sealed, now = request.cookies.get(name, "").encode(), int(self._runtime.now().timestamp())
        try:
            return list(json.loads(self._seals[name].decrypt_at_time(sealed, _SECONDS[name], now)))
        except InvalidToken:
            return []

    def _holder(self, request: Request) -> Viewer | None:
        return Viewer(*values) if (values := self._unseal(request, SESSION)) else None

    def viewer(self, request: Request) -> Viewer | None:
        """The person who is signed in. This reads the database, and raises its errors."""
        holder = self._holder(request)
        try:
            return holder if holder and not self._runtime.records().get(SignedOut, holder.key) else None
        except UnreadableRecord:
            return None

    def _store_end(self, holder: Viewer) -> bool:
        try:
            self._runtime.records().put(SignedOut(key=holder.key))
        except DATABASE_TROUBLE:
            log.warning("a sign-out could not be stored", login=holder.login)
            return False
        return True

    def _revoke(self, holder: Viewer) -> None:
        try:
            self.github.revoke(holder.token)
        except GitHubError as error:  # The stored sign-out holds without this.
            log.warning("GitHub did not revoke a token", login=holder.login, cause=str(error))

    def begin(self, request: Request) -> Response:
        if not self.possible:
            return pages.page("problem", 404, problem="no_sign_in")
        origin, then = self.origin(request), local_path(request.query_params.get("next", ""))
        if urlsplit(origin).netloc != request.url.netloc and "moved" not in request.query_params:
            # The cookie must belong to the address that GitHub returns to.
            return RedirectResponse(f"{origin}/sign-in?{urlencode({'next': then, 'moved': 1})}", 303, pages.headers())
        state = secrets.token_urlsafe(24)
        response = RedirectResponse(self.github.address(f"{origin}/sign-in/done", state), 303, pages.headers())
        self._seal(request, response, ATTEMPT, state, then)
        return response

    def finish(self, request: Request) -> Response:
        state, then = self._unseal(request, ATTEMPT) or ("", "/")
        if not state or not hmac.compare_digest(state.encode(), request.query_params.get("state", "").encode()):
            return pages.page("problem", 400, problem="stale_sign_in")
        if not (code := request.query_params.get("code")):
            return pages.page("problem", 403, problem="declined_sign_in")
        try:
            token = self.github.token(code, f"{self.origin(request)}/sign-in/done")
            login = self.github.login(token)
        except GitHubError as error:
            return pages.page("problem", 502, problem="failed_sign_in", cause=str(error))
        response = RedirectResponse(then, 303, pages.headers())
        response.delete_cookie(ATTEMPT)
        # The browser loses its earlier cookie now, so no sign-out could end that session later.
        if (earlier := self._holder(request)) and earlier.token != token:
            self._store_end(earlier)
            response.background = BackgroundTask(self._revoke, earlier)
        self._seal(request, response, SESSION, login, token)
        return response

    def end(self, request: Request) -> Response:
        response: Response = RedirectResponse("/", 303, pages.headers())
        if holder := self._holder(request):
            if not self._store_end(holder):
                response = pages.page("problem", 503, problem="not_signed_out", site=self._runtime.settings.github_url)
            response.background = BackgroundTask(self._revoke, holder)
        if SESSION in request.cookies:  # a form on another site is sent without this cookie
            response.delete_cookie(SESSION)
        return response
