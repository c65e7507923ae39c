"""githubkit, with its traps closed: no hidden retries, sleeps or caches."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx
from githubkit import AppAuthStrategy, GitHubCore
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError

from bot.github.errors import Unavailable


class Kit(GitHubCore[Any]):
    def __init__(self, api_url: str, app: tuple[str, str] | None, timeout: float) -> None:
        super().__init__(
            AppAuthStrategy(*app) if app else None,
            base_url=api_url,
            user_agent="disablebot",
            timeout=timeout,
            follow_redirects=False,  # httpx would turn a redirected POST into a GET that reports success
            cache_strategy=MemCacheStrategy(),
            http_cache=False,
            auto_retry=False,
        )
        self.pool = self._create_sync_client()

    @contextmanager
    def get_sync_client(self) -> Iterator[httpx.Client]:
        """githubkit would open a connection for each request."""
        yield self.pool

    def answer(
        self, method: str, path: str, params: Mapping[str, Any] | None, body: Any, headers: dict[str, str]
    ) -> httpx.Response:
        """Whatever its status. githubkit's own check misses some rate limits, and fails on a date in Retry-After."""
        try:
            return self._request(method, path, params=params, json=body, headers=headers)
        except RequestError as error:
            raise Unavailable(f"GitHub did not answer ({type(error.exc).__name__})") from None
