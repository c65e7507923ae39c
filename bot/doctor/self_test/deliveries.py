"""The webhooks that GitHub sent about the scratch repository, read from its list of deliveries."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from bot.context.repo import Repo
from bot.github import operating
from bot.github.models import Delivery

CLOCK_SKEW = timedelta(minutes=5)
Payload = dict[str, Any]


class Deliveries:
    def __init__(self, repo: Repo) -> None:
        self._app, self._repo_id, self._since = repo.runtime.app, repo.ref.id, repo.now() - CLOCK_SKEW
        self._payloads: dict[int, Payload] = {}

    def find(self, event: str, action: str, fits: Callable[[Payload], bool]) -> tuple[Delivery, Payload] | None:
        for delivery in operating.deliveries_about(self._app, self._repo_id, self._since):
            if (delivery.event, delivery.action) == (event, action):
                if delivery.id not in self._payloads:
                    self._payloads[delivery.id] = self._app.payload(delivery.id)
                if (payload := self._payloads[delivery.id]) and fits(payload):
                    return delivery, payload
        return None
