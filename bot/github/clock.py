"""Keeps requests working on a machine whose clock is wrong, by going by the `Date` header of GitHub's answers."""

import logging
import re
from collections.abc import Generator
from email.utils import parsedate_to_datetime
from time import time

import httpx
import jwt

from bot.github.errors import Unavailable
from bot.settings import key_in

# The header counts whole seconds and takes time to arrive, so a smaller difference says nothing about the clock.
TOLERATED_SECONDS = 20
# GitHub refuses a token from the future and one that ends over ten minutes from now. These leave a minute for each.
BACKDATED_SECONDS, VALID_SECONDS = 60, 540

_ABOUT_TIME = re.compile(r"claim \('(?:iat|exp)'\)")

logger = logging.getLogger(__name__)


def skew(response: httpx.Response) -> int | None:
    """Return the seconds by which this machine is ahead of GitHub, or None if the fresh answer has no date."""
    try:
        ahead = round(time() - parsedate_to_datetime(response.headers.get("date", "")).timestamp())
    except ValueError:
        return None
    return ahead if abs(ahead) > TOLERATED_SECONDS else 0


def localise_reset(response: httpx.Response) -> None:
    """Restate the end of the rate limit's window by this machine's clock, which is what it gets compared with."""
    if (reset := response.headers.get("x-ratelimit-reset", "")).isdecimal() and (ahead := skew(response)):
        response.headers["x-ratelimit-reset"] = str(int(reset) + ahead)


class AppAuth(httpx.Auth):
    """Signs each request as the App, with GitHub's time."""

    requires_response_body = True

    def __init__(self, app_id: str, pem: str) -> None:
        self._app_id, self._key = app_id, key_in(pem)
        self._ahead = 0

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        for _ in range(2):
            now = int(time()) - self._ahead
            claims = {"iss": self._app_id, "iat": now - BACKDATED_SECONDS, "exp": now + VALID_SECONDS}
            request.headers["Authorization"] = f"Bearer {jwt.encode(claims, self._key, 'RS256')}"  # type: ignore[arg-type]
            response = yield request
            self._learn(skew(response))
            if response.status_code != 401 or not _ABOUT_TIME.search(response.text):
                return
        raise Unavailable("GitHub refuses the time on this machine's clock")

    def _learn(self, ahead: int | None) -> None:
        if ahead is not None:
            if ahead and abs(ahead - self._ahead) > TOLERATED_SECONDS:
                logger.warning("this machine's clock is %+d seconds from GitHub's; going by GitHub's", ahead)
            self._ahead = ahead
