"""Requests through githubkit, with its traps closed: no hidden retries, sleeps or caches."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import httpx
from githubkit import AppAuthStrategy, GitHubCore
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed

from bot.github.errors import Rejected, Unavailable

# Later versions drop `merge_commit_sha`. This one is served until 10 March 2028.
API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 30
MOST_REDIRECTS = 5
SECONDARY_LIMIT_SECONDS = 60


class _Pooled(GitHubCore[Any]):
    """githubkit opens a connection for each request unless told otherwise."""

    @cached_property
    def pool(self) -> httpx.Client:
        return self._create_sync_client()

    @contextmanager
    def get_sync_client(self) -> Iterator[httpx.Client]:
        yield self.pool


class Client:
    """With `app` (its id and key) requests are signed as the App; else each brings its own token."""

    def __init__(self, api_url: str, app: tuple[str, str] | None = None) -> None:
        self.api_url = api_url
        self._kit = _Pooled(
            AppAuthStrategy(*app) if app else None,
            base_url=api_url,
            user_agent="disablebot",
            timeout=TIMEOUT_SECONDS,
            follow_redirects=False,  # httpx would turn a redirected POST into a GET that reports success
            cache_strategy=MemCacheStrategy(),
            http_cache=False,
            auto_retry=False,
        )

    def send(
        self, method: str, path: str, *, token: str = "", params: Mapping[str, Any] | None = None, body: Any = None
    ) -> httpx.Response:
        """A 302, which leads to a download, is returned as it is."""
        headers = {"X-GitHub-Api-Version": API_VERSION} | ({"Authorization": f"Bearer {token}"} if token else {})
        for _ in range(MOST_REDIRECTS):
            if "://" in path and not path.startswith(f"{self.api_url.removesuffix('/v3')}/"):
                raise Rejected(421, "it pointed to an address outside its API")
            try:
                response = self._kit.request(method, path, params=params, json=body, headers=headers).raw_response
            except RequestFailed as error:
                raise _failure(error.response.raw_response) from None
            except RequestError as error:
                raise Unavailable(f"GitHub did not answer ({type(error.exc).__name__})") from None
            if response.status_code not in (301, 307, 308):
                return response
            path = str(response.url.join(response.headers["location"]))
        raise Rejected(421, "too many redirects")

    def download(self, url: str) -> Iterator[bytes]:
        """Stream a signed URL, which must get no token and appear in no message."""
        try:
            with self._kit.pool.stream("GET", url, follow_redirects=True, headers={"Accept": "*/*"}) as response:
                if response.status_code in (404, 410):
                    raise Rejected(response.status_code, "the file is not there")
                if response.is_error:
                    raise Unavailable(f"a download from GitHub answered {response.status_code}")
                yield from response.iter_bytes(2**20)
        except httpx.HTTPError as error:
            raise Unavailable(f"a download from GitHub broke off ({type(error).__name__})") from None

    def close(self) -> None:
        self._kit.pool.close()


def _message(response: httpx.Response) -> str:
    try:
        answer = response.json()
        details = [
            item if isinstance(item, str) else item.get("message") or item.get("code")
            for item in answer.get("errors", [])
        ]
        return ". ".join(filter(None, [answer.get("message"), *details]))
    except (ValueError, AttributeError):
        return response.reason_phrase


def _failure(response: httpx.Response) -> Rejected | Unavailable:
    status, headers, message = response.status_code, response.headers, _message(response)
    if status >= 500:
        return Unavailable(f"GitHub answered {status}")
    if status in (403, 429):
        limited = "GitHub's rate limit is reached"
        if headers.get("retry-after", "").isdigit():
            return Unavailable(limited, max(1, int(headers["retry-after"])))
        if headers.get("x-ratelimit-remaining") == "0":
            return Unavailable(limited, min(3600, max(1, int(headers.get("x-ratelimit-reset", 0)) - time.time())))
        if status == 429 or "rate limit" in message.lower():
            return Unavailable(limited, SECONDARY_LIMIT_SECONDS)
    return Rejected(status, message, headers.get("x-accepted-github-permissions", "") if status == 403 else "")
