"""What the parts of a repository's API share."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from bot.dry_run import UNGUARDED, Write, WriteGuard
from bot.github.app import Installation
from bot.github.errors import Rejected, Throttled, Unavailable

MAX_BODY = 65_536
MAX_TITLE = 256


def segment(text: str, safe: str = "") -> str:
    """Encode `text` for a URL path. Unencoded, a name such as `../other` could reach another repository."""
    if {".", ".."} & set(text.split("/")):
        raise Rejected(404, f"{text!r} is not a name")
    return quote(text, safe=safe)


def _data(answer: dict[str, Any]) -> Any:
    for error in answer.get("errors") or ():  # GraphQL reports its errors with status 200.
        limited = error.get("type", "").startswith("RATE_LIMIT")
        raise Throttled() if limited else Rejected(422, error.get("message", ""))
    return answer.get("data")


class Resource:
    def __init__(self, installation: Installation, full_name: str, guard: WriteGuard = UNGUARDED) -> None:
        self.installation, self.full_name, self._guard = installation, full_name, guard
        self.root = f"/repos/{segment(full_name, '/')}"

    def get(self, path: str, **params: Any) -> Any:
        return self.installation.send("GET", self.root + path, params=params or None).json()

    def find(self, path: str) -> dict[str, Any] | None:
        """Return None for a 404. A 410 is an error, since a retired API version gives it for things that exist."""
        try:
            return dict(self.get(path))
        except Rejected as error:
            if error.status == 404:
                return None
            raise

    def pages(self, path: str, inside: str = "", **params: Any) -> Iterator[dict[str, Any]]:
        return self.installation.pages(self.root + path, inside, **params)

    def write(self, kind: Write, method: str, path: str, /, **body: Any) -> Any:
        return self._write(kind, method, self.root + path, body)

    def mutate(self, kind: Write, query: str, **variables: Any) -> None:
        """Run a GraphQL mutation."""
        _data(self._write(kind, "POST", self._graphql_url, {"query": query, "variables": variables}))

    def query(self, query: str, **variables: Any) -> Any:
        """Run a GraphQL query. It is a POST, but does not count as a write."""
        body = {"query": query, "variables": variables}
        try:
            return _data(self.installation.send("POST", self._graphql_url, body=body, is_read=True).json())
        except ValueError:
            raise Unavailable("GitHub's answer was cut short") from None

    @property
    def _graphql_url(self) -> str:
        return f"{self.installation.app.settings.github_api_url.removesuffix('/v3')}/graphql"

    def _write(self, kind: Write, method: str, url: str, body: dict[str, Any]) -> Any:
        """Every write to a repository passes through here, so this is where a dry run stops it."""
        self._guard.check(kind)
        response = self.installation.send(method, url, body=body or None)
        return response.json() if response.content else None
