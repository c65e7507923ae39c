import time
from datetime import UTC, datetime, timedelta

import httpx
import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key


class Clock:
    def __init__(self):
        self.now = datetime(2026, 3, 2, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **time):
        self.now += timedelta(**time)


def client(base_url="", token=None):
    # Loading certificates is slow, and loopback needs none.
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=base_url, headers=headers, trust_env=False, verify=False)


def app_client(github, **claims):
    key = load_pem_private_key(github.app.private_key.encode(), None, unsafe_skip_rsa_key_validation=True)
    claims = {"iat": int(time.time()) - 60, "exp": int(time.time()) + 540, "iss": str(github.app.id)} | claims
    return client(github.api_url, jwt.encode(claims, key, "RS256"))


def mint(repo):
    with app_client(repo.github) as app:
        return app.post(f"/app/installations/{repo.installation.id}/access_tokens").json()["token"]


def installation_client(repo):
    return client(repo.api_url, mint(repo))
