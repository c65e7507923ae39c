"""The blob store that logs and artifacts redirect to. It has its own port, since it is another origin."""

from __future__ import annotations

import secrets
import time
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from bot.sandbox.github.faults import take_fault
from bot.sandbox.loopback import Content, Listener, Request, Response, redirect

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub

LIFETIME = timedelta(minutes=1)


class Downloads:
    def __init__(self, github: GitHub) -> None:
        self.github = github
        self._signed: dict[str, tuple[datetime, Content | None, str]] = {}
        self.listener = Listener(self._answer)

    def offer(self, name: str, content: Content | None, content_type: str) -> Response:
        """A redirect to the content. None stands for a blob that has not been written."""
        signature = secrets.token_urlsafe(24)
        self._signed[signature] = self.github.now() + LIFETIME, content, content_type
        return redirect(f"{self.listener.url}/blobs/{name}?sig={signature}")

    def _answer(self, request: Request) -> Response | None:
        with self.github.lock:
            fault = take_fault(self.github.faults, request.method, request.path)
        if fault and not fault.seconds_per_byte:
            time.sleep(fault.delay)
            return None if fault.drop else _error(fault.status, "InternalError")
        if self.github.down:
            return _error(503, "ServerBusy")
        if "authorization" in request.headers:
            return _error(401, "InvalidAuthenticationInfo")
        signed = self._signed.get(request.query.get("sig", ""))
        if not signed or self.github.now() > signed[0]:
            return _error(403, "AuthenticationFailed")
        _, content, content_type = signed
        if content is None:
            return _error(404, "BlobNotFound")
        return Response(200, content, content_type, seconds_per_byte=fault.seconds_per_byte if fault else 0)


def _error(status: int, code: str) -> Response:
    body = f'\ufeff<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code></Error>'
    return Response(status, body, "application/xml")
