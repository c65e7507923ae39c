"""Signs webhooks, sends them in order from one background thread, and remembers each attempt."""

from __future__ import annotations

import hmac
import json
import queue
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from http.client import HTTPConnection, HTTPException
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub

TIMEOUT_SECONDS = 10
MAX_BYTES = 25 * 1024 * 1024
LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass
class Delivery:
    event: str
    payload: dict[str, Any] = field(repr=False)
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    redelivery: bool = False
    # The rest describes an attempt, and is filled in once that has ended.
    id: int = 0
    delivered_at: datetime | None = None
    duration: float = 0.0
    status: str = "pending"
    status_code: int = 0
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    response: str = ""

    @property
    def action(self) -> str | None:
        return self.payload.get("action")

    @property
    def ok(self) -> bool:
        return 200 <= self.status_code < 300


class Courier:
    def __init__(self, github: GitHub) -> None:
        self.github = github
        self._held: list[Delivery] | None = None
        self._pending: queue.Queue[Delivery | None] = queue.Queue()
        self._stopped = False
        threading.Thread(target=self._work, name="sandbox-webhooks", daemon=True).start()

    def send(self, delivery: Delivery) -> None:
        with self.github.lock:
            if self._held is not None:
                self._held.append(delivery)
            elif not self._stopped:
                self._pending.put(delivery)

    @contextmanager
    def holding(self) -> Iterator[list[Delivery]]:
        held: list[Delivery] = []
        with self.github.lock:
            outer, self._held = self._held, held
        try:
            yield held
        finally:
            with self.github.lock:
                self._held = outer
                for delivery in held:
                    self.send(delivery)

    def flush(self) -> None:
        self._pending.join()

    def stop(self) -> None:
        with self.github.lock:
            if not self._stopped:
                self._stopped = True
                self._pending.put(None)

    def _work(self) -> None:
        while delivery := self._pending.get():
            try:
                if not self._stopped:
                    self._attempt(delivery)
            finally:
                self._pending.task_done()
        self._pending.task_done()

    def _attempt(self, delivery: Delivery) -> None:
        app, body = self.github.app, json.dumps(delivery.payload).encode()
        if len(body) > MAX_BYTES:
            return
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/sandbox",
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Hook-Installation-Target-ID": str(app.id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
        }
        if app.webhook_secret:
            headers["X-Hub-Signature-256"] = "sha256=" + hmac.digest(app.webhook_secret.encode(), body, "sha256").hex()
        started = time.monotonic()
        code, status, response = _post(self.github.webhook_url, headers, body)
        attempt = replace(delivery, status_code=code, status=status, response=response, headers=headers)
        attempt.duration = round(time.monotonic() - started, 2)
        with self.github.lock:
            attempt.id, attempt.delivered_at = self.github.next_id(), self.github.now()
            self.github.deliveries.append(attempt)


def _post(url: str | None, headers: dict[str, str], body: bytes) -> tuple[int, str, str]:
    target = urlsplit(url or "")
    # A manifest may name a public address, and nothing may leave this machine.
    if target.scheme != "http" or target.hostname not in LOOPBACK:
        return 502, "failed to connect to host", ""
    try:
        with closing(HTTPConnection(target.netloc, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("POST", target._replace(scheme="", netloc="").geturl() or "/", body, headers)
            answer = connection.getresponse()
            status = "OK" if 200 <= answer.status < 300 else f"Invalid HTTP Response: {answer.status}"
            return answer.status, status, answer.read().decode(errors="replace")
    except TimeoutError:
        return 0, "timed out", ""
    except (OSError, HTTPException):
        return 502, "failed to connect to host", ""
