"""Requests to GitHub: the API version, redirects, downloads, and what each failure means."""

import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import httpx

from bot import deadlines
from bot.github.errors import RATE_LIMITED, DiffTooLarge, Rejected, Throttled, Unavailable, Untrusted
from bot.lazy import cached_property

# Later versions drop `merge_commit_sha`. This version is served until 10 March 2028.
API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 30
MAX_REDIRECTS = 5


class DownloadStalled(Unavailable):
    """A download fell silent, or missed its deadline."""


class Client:
    """With `app`, an id and a key, requests are signed as the App. Without it, each request passes a token."""

    def __init__(self, api_url: str, app: tuple[str, str] | None = None) -> None:
        self.api_url, self._app = api_url, app
        self._home = f"{httpx.URL(api_url.removesuffix('/v3'))}/"  # GraphQL is beside /api/v3.
        self._closing = ExitStack()

    @cached_property
    def _http(self) -> httpx.Client:
        from bot.github import kit  # A process that only receives webhooks saves 11 MB by never importing this.

        try:
            client = self._closing.enter_context(kit.connect(self.api_url, self._app, TIMEOUT_SECONDS))
            return deadlines.enforced(client)
        except OSError as error:  # Nothing but the trusted certificates is read here.
            raise Untrusted(f"the file in SSL_CERT_FILE cannot be read: {error.strerror}") from None

    def send(
        self, method: str, path: str, *, token: str = "", params: Mapping[str, Any] | None = None, body: Any = None
    ) -> httpx.Response:
        """Send a request and follow its redirects. A 302 leads to a download, so it is returned as it is."""
        headers = {"X-GitHub-Api-Version": API_VERSION} | ({"Authorization": f"Bearer {token}"} if token else {})
        for _ in range(MAX_REDIRECTS):
            if "://" in path and not str(httpx.URL(path)).startswith(self._home):
                raise Rejected(421, "it pointed to an address outside its API")
            try:
                response = self._http.request(method, path, params=params, json=body, headers=headers)
            except httpx.HTTPError as error:
                raise unreachable("GitHub did not answer", error) from None
            if response.is_error:
                raise _failure(response)
            if response.status_code not in (301, 307, 308):
                return response
            path = str(response.url.join(response.headers["location"]))
        raise Rejected(421, "too many redirects")

    def download(self, url: str) -> Iterator[bytes]:
        """Stream a signed URL, which must get no token and appear in no message."""
        try:
            with self._http.stream("GET", url, follow_redirects=True, headers={"Accept": "*/*"}) as response:
                if response.status_code in (404, 410):
                    raise Rejected(response.status_code, "the file is not there")
                if response.is_error:
                    raise Unavailable(f"a download from GitHub answered {response.status_code}")
                yield from response.iter_bytes(2**20)
        except httpx.ReadTimeout:
            raise DownloadStalled("a download from GitHub was too slow") from None
        except httpx.HTTPError as error:
            raise unreachable("a download from GitHub broke off", error) from None

    def close(self) -> None:
        self._closing.close()


def unreachable(what: str, error: Exception) -> Unavailable:
    """Describe a failed connection without the error's own text, which may hold a signed URL."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Untrusted(cause.verify_message)
        cause = cause.__cause__ or cause.__context__
    return Unavailable(f"{what} ({type(error).__name__})")


def _message(response: httpx.Response) -> str:
    try:
        answer = response.json()
        details = [
            item if isinstance(item, str) else item.get("message") or item.get("code")
            for item in answer.get("errors") or ()
        ]
        return " ".join(". ".join(filter(None, [answer.get("message"), *details])).split())
    except (ValueError, AttributeError):
        return response.reason_phrase


def _failure(response: httpx.Response) -> Rejected | Unavailable:
    status, headers, message = response.status_code, response.headers, _message(response)
    if "diff is taking too long" in message:
        return DiffTooLarge(status, message)
    if "Unable to determine if workflow" in message:  # GitHub's own check timed out.
        return Unavailable(message)
    if status >= 500:
        return Unavailable(f"GitHub answered {status}")
    if status in (403, 429):
        if headers.get("retry-after", "").isdigit():
            return Unavailable(RATE_LIMITED, max(1, int(headers["retry-after"])))
        if headers.get("x-ratelimit-remaining") == "0":
            reset_in = int(headers.get("x-ratelimit-reset", 0)) - time.time()
            return Unavailable(RATE_LIMITED, min(3600, max(1, reset_in)))
        if status == 429 or "rate limit" in message.lower():
            return Throttled()
    return Rejected(status, message, headers.get("x-accepted-github-permissions", "") if status == 403 else "")
