"""What a person's browser brings back from GitHub: a code for signing in, or for a new App."""

from contextlib import closing
from urllib.parse import urlencode

import httpx
from pydantic import BaseModel, SecretStr

from bot.github.client import TIMEOUT_SECONDS, Client, unreachable
from bot.github.errors import Rejected
from bot.github.resource import segment
from bot.settings import Settings


class NewApp(BaseModel):
    id: int
    html_url: str
    pem: SecretStr
    webhook_secret: SecretStr
    client_id: str
    client_secret: SecretStr


def convert_manifest(api_url: str, code: str) -> NewApp:
    """Exchange the code for the new App's credentials. A code works only once."""
    with closing(Client(api_url)) as client:
        return NewApp.model_validate(client.send("POST", f"/app-manifests/{segment(code)}/conversions").json())


class SignIn:
    """Asks with the person's own token, so GitHub decides on access, and the App's rate limit is not spent."""

    def __init__(self, settings: Settings, client: Client) -> None:
        self._settings, self._client = settings, client

    def address(self, return_to: str, state: str) -> str:
        query = urlencode({"client_id": self._settings.client_id, "redirect_uri": return_to, "state": state})
        return f"{self._settings.github_url}/login/oauth/authorize?{query}"

    def token(self, code: str, return_to: str) -> str:
        fields = {
            "client_id": self._settings.client_id,
            "client_secret": self._settings.client_secret.get_secret_value(),
            "code": code,
            "redirect_uri": return_to,
        }
        url, headers = f"{self._settings.github_url}/login/oauth/access_token", {"Accept": "application/json"}
        try:  # This endpoint is on the web site, not in the API.
            answer = httpx.post(url, data=fields, headers=headers, timeout=TIMEOUT_SECONDS).raise_for_status().json()
        except (httpx.HTTPError, ValueError) as error:
            raise unreachable("GitHub gave no token", error) from None
        if "access_token" not in answer:  # This endpoint reports errors with status 200.
            raise Rejected(401, str(answer.get("error", "no token")))
        return str(answer["access_token"])

    def login(self, token: str) -> str:
        return str(self._client.send("GET", "/user", token=token).json()["login"])

    def readable_id(self, token: str, full_name: str) -> int:
        """Return the repository's id, or 0 if this person cannot read it. An expired token raises `Rejected`."""
        try:
            return int(self._client.send("GET", f"/repos/{segment(full_name, '/')}", token=token).json()["id"])
        except Rejected as error:
            if error.status in (401, 410):
                raise
            return 0
