"""What a person's browser brings back from GitHub: a code for signing in, or for a new App."""

from contextlib import closing
from typing import Any
from urllib.parse import urlencode

import httpx
from pydantic import BaseModel, SecretStr

from bot.github.client import API_VERSION, TIMEOUT_SECONDS, Client, unreachable
from bot.github.errors import Rejected, Unavailable
from bot.github.resource import segment
from bot.settings import Settings

_FOREIGN_ANSWER = "The answer did not come from GitHub's API, but perhaps from a proxy or a sign-in page"


class NewApp(BaseModel):
    id: int
    html_url: str
    pem: SecretStr
    webhook_secret: SecretStr
    client_id: str
    client_secret: SecretStr


def _field(response: httpx.Response, name: str) -> Any:
    try:
        return response.json()[name]
    except (ValueError, KeyError, TypeError):
        raise Unavailable(_FOREIGN_ANSWER) from None


def convert_manifest(api_url: str, code: str) -> NewApp:
    """Exchange the code for the new App's credentials. A code works only once."""
    with closing(Client(api_url)) as client:
        response = client.send("POST", f"/app-manifests/{segment(code)}/conversions")
    try:
        return NewApp.model_validate(response.json())
    except ValueError:  # Its text would quote the keys.
        raise Unavailable(_FOREIGN_ANSWER) from None


class SignIn:
    """Asks with the person's own token, so GitHub decides on access, and the App's rate limit is not spent."""

    def __init__(self, settings: Settings, client: Client) -> None:
        self._settings, self._client = settings, client

    def address(self, return_to: str, state: str) -> str:
        query = urlencode({"client_id": self._settings.client_id, "redirect_uri": return_to, "state": state})
        return f"{self._settings.github_url}/login/oauth/authorize?{query}"

    @property
    def _credentials(self) -> tuple[str, str]:
        return self._settings.client_id, self._settings.client_secret.get_secret_value()

    def token(self, code: str, return_to: str) -> str:
        client_id, secret = self._credentials
        fields = {"client_id": client_id, "client_secret": secret, "code": code}
        fields |= {"redirect_uri": return_to} if return_to else {}
        url, headers = f"{self._settings.github_url}/login/oauth/access_token", {"Accept": "application/json"}
        try:  # This endpoint is on the web site, not in the API.
            answer = httpx.post(url, data=fields, headers=headers, timeout=TIMEOUT_SECONDS).raise_for_status().json()
        except (httpx.HTTPError, ValueError) as error:
            raise unreachable("GitHub gave no token", error) from None
        if "access_token" not in answer:  # This endpoint reports errors with status 200.
            raise Rejected(401, str(answer.get("error", "no token")))
        return str(answer["access_token"])

    def knows_the_client(self) -> bool:
        """True if the client id and secret are right. GitHub checks them before the code, so any code will do."""
        try:
            self.token("none", "")
        except Rejected as error:
            if error.message == "incorrect_client_credentials":
                return False
            if error.message != "bad_verification_code":
                raise
        return True

    def revoke(self, token: str) -> None:
        """End this one token. The person's other sessions go on."""
        url = f"{self._settings.github_api_url}/applications/{segment(self._settings.client_id)}/token"
        headers, body = {"X-GitHub-Api-Version": API_VERSION}, {"access_token": token}
        try:
            response = httpx.request(
                "DELETE", url, json=body, auth=self._credentials, headers=headers, timeout=TIMEOUT_SECONDS
            )
        except httpx.HTTPError as error:
            raise unreachable("GitHub did not answer", error) from None
        if not response.is_success:
            raise Rejected(response.status_code, response.reason_phrase)

    def login(self, token: str) -> str:
        return str(_field(self._client.send("GET", "/user", token=token), "login"))

    def readable_id(self, token: str, full_name: str) -> int:
        """Return the repository's id, or 0 if this person cannot read it. An expired token raises `Rejected`."""
        try:
            return int(_field(self._client.send("GET", f"/repos/{segment(full_name, '/')}", token=token), "id"))
        except Rejected as error:
            if error.status in (401, 410):
                raise
            return 0
