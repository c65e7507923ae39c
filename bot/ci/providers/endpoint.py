"""HTTP to a CI service. Credentials go only to addresses below the one that the operator has bound."""

import json
import os
import re
import ssl
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import unquote

import httpx
from pydantic import TypeAdapter

from bot import attempt, deadlines
from bot.redaction import redact
from bot.wording import Message

MAX_REDIRECTS = 5
MAX_JSON_BYTES = 32 * 2**20
TIMEOUT = httpx.Timeout(30, connect=10)

T = TypeVar("T")


class ServiceError(Exception):
    """The text is shown in public comments. `transient` says that asking again may help."""

    def __init__(self, name: str, *, status: int = 0, transient: bool = False, **facts: object) -> None:
        super().__init__(str(Message("providers", name, facts | ({"status": status} if status else {}))))
        self.status, self.transient = status, transient


def is_within(url: str, prefix: str) -> bool:
    try:
        target, bound = httpx.URL(url), httpx.URL(prefix)
    except httpx.InvalidURL:
        return False
    path = target.raw_path.decode().partition("?")[0]
    # A server may decode the path again, or drop `;parameters`, and then climb out of the folder.
    climbs = any(step.partition(";")[0] == ".." for step in re.split(r"[/\\]", unquote(unquote(path))))
    same_server = (target.scheme, target.host, target.port, target.userinfo) == (
        bound.scheme,
        bound.host,
        bound.port,
        b"",
    )
    return same_server and not climbs and f"{path}/".startswith(bound.raw_path.decode().rstrip("/") + "/")


def joined(logs: Iterable[Iterator[bytes]]) -> Iterator[bytes]:
    """Return the logs as one, each beginning on a line of its own."""
    for log in logs:
        chunk = b"\n"
        for chunk in log:
            yield chunk
        if not chunk.endswith(b"\n"):
            yield b"\n"


def _fence(request: httpx.Request) -> None:
    """A restart takes several requests, and the job may be taken over between any two."""
    if request.method != "GET":
        attempt.current().before_write()


@lru_cache(maxsize=1)
def _trust(*_settings: str | None) -> ssl.SSLContext:
    """Reading the trusted certificates takes many times as long as a request, so it is done once."""
    return httpx.create_ssl_context()


@dataclass(frozen=True)
class Endpoint:
    service: str
    scope: str  # No request and no redirect leaves this address.
    auth: tuple[str, str] | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @contextmanager
    def client(self) -> Iterator[httpx.Client]:
        trust = _trust(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        try:
            with httpx.Client(auth=self.auth, headers=self.headers, timeout=TIMEOUT, verify=trust) as client:
                client.event_hooks["request"].append(_fence)
                yield deadlines.enforced(client)
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ServiceError("certificate", service=self.service) from None
            raise ServiceError("silent", transient=True, service=self.service, cause=type(error).__name__) from None

    def check(self, response: httpx.Response) -> None:
        status = response.status_code
        # Azure DevOps answers a bad token with its sign-in page, under status 203.
        if status in (203, 401, 403):
            raise ServiceError("denied", status=status, service=self.service)
        if not response.is_success:
            transient = status == 429 or response.is_server_error
            raise ServiceError("answered", status=status, transient=transient, service=self.service)

    def stream(self, url: str, accept: str = "text/plain") -> Iterator[bytes]:
        with self.client() as client:
            for _ in range(MAX_REDIRECTS):
                with client.stream("GET", self._checked(url), headers={"Accept": accept}) as response:
                    if not response.has_redirect_location:
                        self.check(response)
                        if response.headers.get("content-type", "").startswith("text/html"):
                            raise ServiceError("not_api", service=self.service)
                        yield from response.iter_bytes(2**20)
                        return
                    url = str(response.url.join(response.headers["location"]))
        raise ServiceError("redirect_loop", service=self.service)

    def get(self, url: str, shape: type[T]) -> T:
        body = bytearray()
        for chunk in self.stream(url, "application/json"):
            body += chunk
            if len(body) > MAX_JSON_BYTES:
                raise ServiceError("too_large", service=self.service, mebibytes=MAX_JSON_BYTES >> 20)
        try:
            return TypeAdapter(shape).validate_python(json.loads(body or b"{}"))
        except (ValueError, RecursionError):
            raise ServiceError("not_api", service=self.service) from None

    def send(self, method: str, url: str, body: Any = None) -> None:
        """A write is never repeated at the address of a redirect."""
        with self.client() as client:
            response = client.request(method, self._checked(url), json=body, headers={"Accept": "application/json"})
        if response.status_code in (400, 409, 422) and (reason := _reason(response)):
            raise ServiceError("refused", status=response.status_code, service=self.service, reason=reason)
        self.check(response)

    def _checked(self, url: str) -> str:
        if not is_within(url, self.scope):
            raise ServiceError("redirect_unbound", service=self.service)
        return url


def _reason(response: httpx.Response) -> str:
    try:
        return redact(str(response.json()["message"]))[:200]
    except (ValueError, KeyError, TypeError):
        return ""
