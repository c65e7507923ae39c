"""The description from which GitHub creates the App, and the operator's choices that go into it."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from bot.github.permissions import EVENTS, OPTIONAL_PERMISSIONS, PERMISSIONS
from bot.settings import ORIGIN, names_a_host, site_of

MAX_NAME = 34
_LOCAL_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def origin_of(typed: str) -> str:
    """Normalise a pasted address: drop the trailing slash, and use https if it has no scheme."""
    text = typed.strip().lower().rstrip("/")
    return text if "://" in text else f"https://{text}"


def _is_origin(text: str) -> bool:
    return bool(re.fullmatch(ORIGIN, text)) and names_a_host(text)


def api_of(site: str) -> str:
    scheme, _, host = site.removesuffix("/api/v3").partition("://")
    if host.removeprefix("api.").removeprefix("www.") == "github.com":
        return "https://api.github.com"
    return f"{scheme}://api.{host.removeprefix('api.')}" if host.endswith(".ghe.com") else f"{scheme}://{host}/api/v3"


def is_local(origin: str) -> bool:
    """True if the host name alone shows that the internet cannot reach it."""
    try:
        host = urlsplit(origin).hostname or ""
    except ValueError:
        return True
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_NAMES)


def _parts(origin: str) -> tuple[str, str]:
    scheme, _, host = origin.partition("://")
    return scheme, host


def address_of(typed: str, browser: str) -> str:
    """Normalise this server's address. `browser` is the origin at which the operator is using set-up.

    Without a scheme, the same host keeps the browser's, and a local one gets http, which is all that the server speaks.
    """
    if "://" in typed:
        return origin_of(typed)
    host = _parts(secure := origin_of(typed))[1]
    if host == _parts(browser)[1]:
        return browser
    is_direct = re.fullmatch(r"localhost|[\d.]+|\[.*\]|.*:(?!8?443$)\d+", host)
    return f"http://{host}" if is_direct and is_local(secure) else secure


def has_wrong_scheme(address: str, browser: str) -> bool:
    """True if the browser reaches this very host and port with the other scheme. One port does not speak both."""
    host = _parts(address)[1]
    return address != browser and host == _parts(browser)[1] and bool(re.search(r":\d+$", host))


@dataclass(frozen=True)
class Choices:
    api_url: str
    public_url: str
    organisation: str = ""
    poll: bool = False
    workflows: bool = False
    members: bool = False

    @property
    def site(self) -> str:
        return site_of(self.api_url) if _is_origin(self.api_url.removesuffix("/api/v3")) else ""

    @property
    def is_out_of_reach(self) -> bool:
        """True if GitHub cannot reach this server. An Enterprise Server may share its private network."""
        return is_local(self.public_url) and not self.api_url.endswith("/api/v3")

    @property
    def faults(self) -> list[str]:
        wrong = {
            "organisation": not re.fullmatch(r"([A-Za-z0-9][\w-]{0,38})?", self.organisation, re.ASCII),
            "site": not self.site,
            "address": not _is_origin(self.public_url),
            "reach": self.is_out_of_reach and not self.poll,
        }
        return [name for name, is_wrong in wrong.items() if is_wrong]

    @property
    def form_url(self) -> str:
        owner = f"/organizations/{self.organisation}" if self.organisation else ""
        return f"{self.site}{owner}/settings/apps/new"

    @property
    def webhook_url(self) -> str:
        """Return the URL that GitHub delivers to.

        Polling needs an active webhook too. It points at GitHub's own API, where deliveries fail and reach no stranger.
        """
        return f"{self.api_url}/disablebot-polls" if self.poll else f"{self.public_url}/webhook"

    @property
    def permissions(self) -> dict[str, tuple[str, str]]:
        ticked = {"members": self.members, "workflows": self.workflows}
        return PERMISSIONS | {name: about for name, about in OPTIONAL_PERMISSIONS.items() if ticked[name]}

    def manifest(self, return_to: str, suffix: str) -> dict[str, Any]:
        """Return the App's manifest. `suffix` makes its name unique, as GitHub requires."""
        return {
            "name": f"disablebot-{self.organisation or suffix}"[:MAX_NAME],
            "description": "Disables failing tests on the GPU where they fail, and re-enables them.",
            "url": self.public_url,
            "public": False,
            "hook_attributes": {"url": self.webhook_url, "active": True},
            "redirect_url": return_to,
            "callback_urls": [f"{self.public_url}/sign-in/done"],
            "setup_url": f"{self.public_url}/",
            "default_permissions": {name: level for name, (level, _) in self.permissions.items()},
            "default_events": list(EVENTS),
        }
