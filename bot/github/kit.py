"""Sets up githubkit without its hidden retries, sleeps and caches."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from githubkit import GitHubCore
from githubkit.cache import MemCacheStrategy

from bot.github import clock


@contextmanager
def connect(api_url: str, app: tuple[str, str] | None, timeout: float) -> Iterator[httpx.Client]:
    """Yield githubkit's HTTP client, which signs requests as the App if `app` gives its id and key.

    `GitHubCore.request` is not used. It opens a connection for each request unless every thread holds a client of its
    own, it misses some rate limits, and it fails on a date in `Retry-After`. Nor is its way of signing, which trusts
    this machine's clock.
    """
    with GitHubCore(
        base_url=api_url,
        user_agent="disablebot",
        timeout=timeout,
        follow_redirects=False,  # httpx would turn a redirected POST into a GET that reports success.
        cache_strategy=MemCacheStrategy(),
        http_cache=False,
    ).get_sync_client() as client:
        if app:
            client.auth = clock.AppAuth(*app)
        client.event_hooks["response"].append(clock.localise_reset)
        yield client
