"""The GitHub App, and its installations with their tokens."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import httpx

from bot import attempt
from bot.github.client import Client
from bot.github.errors import Rejected, Suspended, Throttled, Unavailable
from bot.github.models import Delivery
from bot.github.pace import Pace
from bot.lazy import cached_property
from bot.settings import Settings

TOKEN_SECONDS = 40 * 60  # A token lasts an hour, which leaves 20 minutes for a slow git command.
MAX_PAGES = 100


def _pages(
    send: Callable[..., httpx.Response], path: str, inside: str, params: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    query: dict[str, Any] | None = {"per_page": 100} | {k: v for k, v in params.items() if v is not None}
    for _ in range(MAX_PAGES):
        response = send("GET", path, params=query)
        yield from response.json()[inside] if inside else response.json()
        if "next" not in response.links:
            return
        path, query = response.links["next"]["url"], None


def _says_suspended(error: Rejected) -> bool:
    return error.status == 403 and "suspended" in error.message


class App:
    def __init__(self, settings: Settings, seconds: Callable[[], float] = time.time) -> None:
        self.settings, self.seconds = settings, seconds
        self.client = Client(settings.github_api_url, (settings.app_id, pem := settings.pem()))
        self.sealing_key = hashlib.sha512(f"disablebot-request {''.join(pem.split())}".encode()).digest()
        self.token_client = Client(settings.github_api_url)
        self.installations: dict[int, Installation] = {}
        self.before_write: Callable[[int], None] = lambda installation_id: None  # It raises to stop a write.

    @cached_property
    def slug(self) -> str:
        return str(self.describe()["slug"])

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    def installation(self, installation_id: int) -> "Installation":
        return self.installations.setdefault(installation_id, Installation(self, installation_id))

    def describe(self) -> dict[str, Any]:
        return dict(self.client.send("GET", "/app").json())

    def installation_list(self) -> list[dict[str, Any]]:
        return list(_pages(self.client.send, "/app/installations", "", {}))

    def installation_on(self, full_name: str) -> int:
        """The id of the installation that covers this repository, or 0 if none does or it is suspended."""
        try:
            found = self.client.send("GET", f"/repos/{full_name}/installation").json()
        except Rejected as error:
            if error.status == 404:
                return 0
            raise
        return 0 if found.get("suspended_at") else int(found["id"])

    def deliveries(self) -> Iterator[Delivery]:
        """Return the deliveries of the last three days, newest first."""
        return map(Delivery.model_validate, _pages(self.client.send, "/app/hook/deliveries", "", {}))

    def payload(self, delivery_id: int) -> dict[str, Any]:
        return self.client.send("GET", f"/app/hook/deliveries/{delivery_id}").json()["request"]["payload"] or {}

    def close(self) -> None:
        self.client.close()
        self.token_client.close()


class Installation:
    def __init__(self, app: App, installation_id: int) -> None:
        self.app, self.id = app, installation_id
        self.pace = Pace(app.seconds)
        self._lock = threading.Lock()
        self._token, self._good_until = "", 0.0
        self._permissions: Mapping[str, str] = {}

    def token(self) -> str:
        with self._lock:
            if self.app.seconds() >= self._good_until:
                try:
                    minted = self.app.client.send("POST", f"/app/installations/{self.id}/access_tokens")
                except Rejected as error:
                    if error.status == 404 or _says_suspended(error):
                        raise Suspended(error.message) from None
                    raise
                self._permissions = minted.json().get("permissions", {})
                self._token, self._good_until = minted.json()["token"], self.app.seconds() + TOKEN_SECONDS
            return self._token

    def may_write(self, permission: str) -> bool:
        """True if the installation has granted this permission, as GitHub says with each token."""
        self.token()
        return self._permissions.get(permission) == "write"

    def forget_token(self, refused: str = "") -> None:
        """Drop the cached token. With `refused`, drop only that token, because another thread may have renewed it."""
        with self._lock:
            if refused in ("", self._token):
                self._good_until = 0

    def send(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        is_read: bool = False,
    ) -> httpx.Response:
        attempt.current().before_read()
        self.pace.admit()
        if method != "GET" and not is_read:
            self.app.before_write(self.id)
        try:
            response = self._with_token(partial(self.app.token_client.send, method, path, params=params, body=body))
        except Unavailable as error:
            if not path.startswith("/search/"):  # Search has a separate rate limit.
                error.retry_after = self.pace.throttle() if isinstance(error, Throttled) else error.retry_after
                self.pace.block(error.retry_after)
            raise
        self.pace.observe(response.headers)
        return response

    def _with_token(self, send: Callable[..., httpx.Response]) -> httpx.Response:
        token = self.token()
        try:
            return send(token=token)
        except Rejected as error:
            if _says_suspended(error):
                raise Suspended(error.message) from None
            if error.status != 401:
                raise
        self.forget_token(token)
        return send(token=self.token())

    def pages(self, path: str, inside: str = "", **params: Any) -> Iterator[dict[str, Any]]:
        """Yield a list's items, fetching each page when it is needed. `inside` names the field that holds them."""
        return _pages(self.send, path, inside, params)
