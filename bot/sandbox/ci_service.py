"""What the stand-ins for Azure Pipelines and Buildkite share: a record of requests, outages and redirects."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import datetime
from typing import Self

from bot.sandbox.loopback import Listener, Request, Response, redirect


class CiService(ABC):
    def __init__(self, token: str, now: Callable[[], datetime]) -> None:
        self.token, self.now = token, now
        self.requests: list[Request] = []
        self.outage: int | None = None  # the status of every answer; 0 drops the connection
        self.read_only = False  # the token may not start jobs
        self.lock = threading.RLock()
        self._redirects: dict[str, str] = {}
        self._listener = Listener(self._answer)
        self.url = self._listener.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.stop()

    def redirect(self, path: str, location: str) -> None:
        """Answer this path with a 302."""
        self._redirects[path] = location

    def _answer(self, request: Request) -> Response | None:
        with self.lock:
            self.requests.append(request)
            if self.outage is not None:
                return Response(self.outage, "Try again later") if self.outage else None
            if request.path in self._redirects:
                return redirect(self._redirects[request.path])
            return self.page(request)

    @abstractmethod
    def page(self, request: Request) -> Response: ...
