"""Closes a repository's pages as soon as a delivery says that it is private, before any job or call to GitHub."""

import re
import time
from urllib.parse import parse_qs

import structlog
from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope

from bot.context.runtime import Runtime
from bot.features import visibility
from bot.store import DATABASE_TROUBLE
from bot.web.webhook import MAX_BODY_BYTES, is_signed
from bot.webhooks import private_repositories

# Every delivery of a private repository says so, and a busy one sends hundreds in this time.
REPEAT_SECONDS = 10
_SAYS_PRIVATE = re.compile(rb'"private":\s*true')

log = structlog.get_logger()


class PrivacyWatch:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._secret = runtime, runtime.settings.webhook_secret.get_secret_value()
        self._quiet_until: dict[int, float] = {}

    def over(self, scope: Scope, receive: Receive) -> Receive:
        """Pass on the body, holding back its last part until the repositories that it calls private are closed."""
        chunks: list[bytes] = []

        async def watched() -> Message:
            message = await receive()
            chunks.append(message.get("body", b""))
            if message["type"] == "http.request" and not message.get("more_body"):
                await self._close(scope, b"".join(chunks))
            return message

        return watched

    def _private_in(self, headers: Headers, body: bytes) -> set[int]:
        if len(body) > MAX_BODY_BYTES or not is_signed(body, headers.get("x-hub-signature-256", ""), self._secret):
            return set()
        try:
            is_form = body.startswith(b"payload=")
            return private_repositories(from_json(parse_qs(body.decode())["payload"][0] if is_form else body))
        except (ValueError, KeyError):  # The endpoint answers for a broken body.
            return set()

    async def _close(self, scope: Scope, body: bytes) -> None:
        if not _SAYS_PRIVATE.search(body) and not body.startswith(b"payload="):
            return
        headers, now = Headers(scope=scope), time.monotonic()
        is_news = headers.get("x-github-event") == "repository"  # A change of visibility is announced by this event.
        for repo_id in self._private_in(headers, body):
            if is_news or now >= self._quiet_until.get(repo_id, now):
                self._quiet_until[repo_id] = now + REPEAT_SECONDS
                try:
                    await run_in_threadpool(visibility.close, self._runtime, repo_id)
                except DATABASE_TROUBLE:  # No page can be read either, and the delivery's job tries again.
                    self._quiet_until.pop(repo_id, None)
                    log.warning("a private repository could not be noted", repository_id=repo_id)
