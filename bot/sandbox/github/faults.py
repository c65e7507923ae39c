"""Rate limits, and faults that a test asks for."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.sandbox.github.errors import Refusal


@dataclass
class Fault:
    method: str
    pattern: re.Pattern[str]
    status: int
    times: int  # how many are still to come
    after_effect: bool
    message: str
    headers: dict[str, str]
    delay: float
    drop: bool
    seconds_per_byte: float = 0  # if set, the answer is the right one, but it trickles


def take_fault(faults: list[Fault], method: str, path: str) -> Fault | None:
    for fault in faults:
        if fault.times > 0 and fault.method.upper() in (method, "*") and fault.pattern.search(path):
            fault.times -= 1
            return fault
    return None


class Limits:
    """Each installation's hour follows the sandbox's clock; the times in headers are real, as clients sleep on them."""

    def __init__(self, now: Callable[[], datetime]) -> None:
        self.hourly = 5000
        self._now = now
        self._windows: dict[int, tuple[datetime, int]] = {}
        self._kind, self._until, self._status, self._retry_after = "primary", 0.0, 403, True

    def impose(self, kind: str, seconds: float, status: int, retry_after: bool) -> None:
        self._kind, self._until, self._status, self._retry_after = kind, time.time() + seconds, status, retry_after

    def budget(self, installation: int) -> dict[str, int]:
        end, used = self._window(installation)
        reset = time.time() + (end - self._now()).total_seconds()
        if self._imposed("primary"):
            used, reset = self.hourly, self._until
        return {"limit": self.hourly, "used": used, "remaining": max(self.hourly - used, 0), "reset": math.ceil(reset)}

    def headers(self, installation: int) -> dict[str, str]:
        budget = {**self.budget(installation), "resource": "core"}
        return {f"x-ratelimit-{name}": str(value) for name, value in budget.items()}

    def spend(self, installation: int, requests: int = 1) -> None:
        end, used = self._window(installation)
        self._windows[installation] = end, used + requests

    def check(self, installation: int) -> None:
        if not self.budget(installation)["remaining"]:
            raise Refusal(self._status, f"API rate limit exceeded for installation ID {installation}.")
        if self._imposed("secondary"):
            headers = {"Retry-After": str(math.ceil(self._until - time.time()))} if self._retry_after else {}
            raise Refusal(self._status, "You have exceeded a secondary rate limit.", headers=headers)

    def _imposed(self, kind: str) -> bool:
        return self._kind == kind and time.time() < self._until

    def _window(self, installation: int) -> tuple[datetime, int]:
        now = self._now()
        end, used = self._windows.get(installation, (now, 0))
        return (end, used) if now < end else (now + timedelta(hours=1), 0)
