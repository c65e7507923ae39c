"""What GitHub has told this process about one installation's rate limits. `context/write_budget.py` counts writes."""

import threading
import time
from collections.abc import Callable, Mapping

from bot import attempt
from bot.github.errors import RATE_LIMITED, SHORTEST_PAUSE_SECONDS, Unavailable

MAX_PAUSE_SECONDS = 960


class Pace:
    def __init__(self, seconds: Callable[[], float] = time.time) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._blocked_until = self._pause = self._paused_until = self._resets_at = 0.0
        self.remaining: int | None = None
        self._limit = 0

    def admit(self) -> None:
        """Raise if GitHub has told us to wait, or if the requests that are left are kept for more urgent work."""
        now = self._seconds()
        if now < self._blocked_until:
            raise Unavailable(RATE_LIMITED, self._blocked_until - now)
        is_kept = self.remaining is not None and self.remaining < self._limit * attempt.current().reserve
        if is_kept and now < self._resets_at:
            raise attempt.Deferred("this hour's requests are nearly used up", self._resets_at - now)

    def block(self, seconds: float) -> None:
        with self._lock:
            self._blocked_until = max(self._blocked_until, self._seconds() + seconds)

    def throttle(self) -> float:
        """Return the seconds to pause for a rate limit of unknown length. The pause doubles while the limit recurs."""
        with self._lock:
            now = self._seconds()
            if now >= self._paused_until:  # Otherwise the request was sent before the current pause began.
                again = now < self._paused_until + self._pause
                self._pause = min(2 * self._pause, MAX_PAUSE_SECONDS) if again else SHORTEST_PAUSE_SECONDS
                self._paused_until = now + self._pause
            return self._paused_until - now

    def observe(self, headers: Mapping[str, str]) -> None:
        if "x-ratelimit-remaining" in headers and headers.get("x-ratelimit-resource", "core") == "core":
            self.remaining = int(headers["x-ratelimit-remaining"])
            self._limit = int(headers.get("x-ratelimit-limit", 0))
            self._resets_at = self._seconds() + min(3600, int(headers.get("x-ratelimit-reset", 0)) - time.time())
