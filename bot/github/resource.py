"""What the parts of a repository's API share."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from bot.github.app import Installation
from bot.github.errors import Rejected

MAX_BODY = 65_536
MAX_TITLE = 256


def segment(text: str, safe: str = "") -> str:
    """githubkit does not encode paths, so a name could otherwise reach another repository."""
    if {".", ".."} & set(text.split("/")):
        raise Rejected(404, f"{text!r} is not a name")
    return quote(text, safe=safe)


class Resource:
    def __init__(self, installation: Installation, full_name: str) -> None:
        self.installation, self.full_name = installation, full_name
        self.root = f"/repos/{segment(full_name, '/')}"

    def get(self, path: str, **params: Any) -> Any:
        return self.installation.send("GET", self.root + path, params=params or None).json()

    def find(self, path: str) -> dict[str, Any] | None:
        try:
            return dict(self.get(path))
        except Rejected as error:
            if error.status in (404, 410):
                return None
            raise

    def pages(self, path: str, inside: str = "", **params: Any) -> Iterator[dict[str, Any]]:
        return self.installation.pages(self.root + path, inside, **params)

    def write(self, method: str, path: str, /, **body: Any) -> Any:
        response = self.installation.send(method, self.root + path, body=body or None)
        return response.json() if response.content else None
