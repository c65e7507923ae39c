"""githubkit, with its traps closed: no hidden retries, sleeps or caches."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import httpx
from githubkit import AppAuthStrategy, GitHubCore
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed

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

    @cached_property
    def pool(self) -> httpx.Client:
        return self._create_sync_client()

    @contextmanager
    def get_sync_client(self) -> Iterator[httpx.Client]:
        """githubkit would open a connection for each request."""
        yield self.pool

    def answer(
        self, method: str, path: str, params: Mapping[str, Any] | None, body: Any, headers: dict[str, str]
    ) -> httpx.Response:
        """Whatever its status: githubkit takes some rate limits for plain refusals, so the caller sorts them."""
        try:
            return self.request(method, path, params=params, json=body, headers=headers).raw_response
        except RequestFailed as error:
            return error.response.raw_response
        except RequestError as error:
            raise Unavailable(f"GitHub did not answer ({type(error.exc).__name__})") from None
