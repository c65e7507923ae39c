"""Where the App's own pages are on GitHub."""

import math
import time
from typing import NamedTuple

from bot.context.runtime import Runtime
from bot.github import GitHubError
from bot.settings import Created

RETRY_SECONDS = 60  # Visitors must not be able to make the server ask GitHub over and over.


class AppLinks(NamedTuple):
    name: str  # It is empty if unknown, like `install`.
    install: str
    all_apps: str


def links_to(created: Created, site: str) -> AppLinks:
    owner = f"/organizations/{created.organisation}" if created.organisation else ""
    install = created.app_url and f"{created.app_url}/installations/new"
    return AppLinks(created.app_url.rpartition("/")[2], install, f"{site}{owner}/settings/apps")


class KnownLinks:
    """The links that set-up stored. For an App that was made another way, GitHub is asked once."""

    def __init__(self, runtime: Runtime) -> None:
        self._app, self._settings = runtime.app, runtime.settings
        self.created = self._settings.created()
        self._asked_at = -math.inf

    def get(self) -> AppLinks:
        if not self.created.app_url and time.monotonic() - self._asked_at > RETRY_SECONDS:
            self._asked_at = time.monotonic()
            try:
                about = self._app.describe()
                owner = about["owner"]["login"] if about["owner"].get("type") == "Organization" else ""
                self.created = self.created.model_copy(update={"app_url": about["html_url"], "organisation": owner})
            except (GitHubError, ValueError, KeyError):  # The list of Apps leads there too.
                pass
        return links_to(self.created, self._settings.github_url)
