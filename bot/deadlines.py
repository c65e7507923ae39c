"""Total time limits for HTTP. The timeouts of httpx apply to each read, so an answer that trickles never meets one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import httpcore
import httpx

BYTES_PER_SECOND = 256 * 2**10


class Limit(NamedTuple):
    """A transfer has `grace` seconds, one more for each `BYTES_PER_SECOND` received, and `most` seconds in all."""

    grace: float
    most: float


ONE_REQUEST = Limit(60, 300)


class Deadline:
    def __init__(self, limit: Limit) -> None:
        self._limit, self._start = limit, time.monotonic()
        self.received = 0
        self.is_missed = False  # It is also set when the server falls silent.

    def seconds_left(self) -> float:
        allowed = min(self._limit.most, self._limit.grace + self.received / BYTES_PER_SECOND)
        return self._start + allowed - time.monotonic()


_shared: ContextVar[Deadline | None] = ContextVar("shared_deadline", default=None)
_current: ContextVar[Deadline] = ContextVar("deadline")


@contextmanager
def within(limit: Limit) -> Iterator[Deadline]:
    """Give all requests of this thread one deadline. A read that misses it raises `httpx.ReadTimeout`."""
    token = _shared.set(deadline := Deadline(limit))
    try:
        yield deadline
    finally:
        _shared.reset(token)


def enforced(client: httpx.Client) -> httpx.Client:
    """Make the client obey `within`. Any other request of it has the limit `ONE_REQUEST`."""
    client.event_hooks["request"].append(_begin)
    return client


def _begin(request: httpx.Request) -> None:
    _current.set(_shared.get() or Deadline(ONE_REQUEST))
    request.extensions["trace"] = _trace


def _trace(event: str, facts: dict[str, Any]) -> None:
    """Limit the reads of each new connection, so that slow headers count too."""
    if not event.endswith(("connect_tcp.complete", "start_tls.complete")):
        return
    stream = facts["return_value"]
    read = stream.read

    def read_in_time(max_bytes: int, timeout: float | None = None) -> bytes:
        deadline = _current.get()
        try:
            if (left := deadline.seconds_left()) <= 0:
                raise httpcore.ReadTimeout("the deadline has passed")
            data: bytes = read(max_bytes, min(left, timeout or left))
        except httpcore.ReadTimeout:
            deadline.is_missed = True
            raise
        deadline.received += len(data)
        return data

    stream.read = read_in_time
