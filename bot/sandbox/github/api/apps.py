"""The App itself: installations, tokens, webhook deliveries, and who is calling."""

import secrets
from datetime import timedelta

from bot.sandbox.github.accounts import InstallationToken, UserToken
from bot.sandbox.github.api.routing import REPO, Call, route
from bot.sandbox.github.errors import Refusal, not_found
from bot.sandbox.github.shapes import accounts
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.github.webhooks import Delivery
from bot.sandbox.loopback import Response, json_response

TOKEN_LIFETIME, DELIVERY_RETENTION = timedelta(hours=1), timedelta(days=3)


@route("GET", "/app", "jwt")
def get_app(call: Call) -> Json:
    return accounts.app(call.github, call.github.app.slug)


@route("POST", "/app-manifests/{code}/conversions", status=201)
def convert_manifest(call: Call) -> Json:
    """The sandbox's one App becomes what the manifest describes; it keeps its id, slug and secrets."""
    github, app = call.github, call.github.app
    pending = github.manifest_codes.pop(call.params["code"], None)
    if not pending or github.now() > pending[0]:
        raise not_found()
    _, app.owner, manifest = pending
    app.permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
    app.events = manifest.get("default_events", [])
    app.callback_urls, app.setup_url = manifest.get("callback_urls", []), manifest.get("setup_url")
    hook = manifest.get("hook_attributes", {})
    github.webhook_url = hook.get("url") if hook.get("active", True) else None
    github.ping()
    credentials = {"pem": app.private_key, "webhook_secret": app.webhook_secret, "client_secret": app.client_secret}
    return accounts.app(github, app.slug) | credentials


@route("GET", "/app/installations", "jwt")
def list_installations(call: Call) -> Response:
    return call.page(call.github.installations, lambda each: accounts.installation(call.github, each))


@route("GET", f"{REPO}/installation", "jwt")
def get_installation(call: Call) -> Json:
    if not call.repo.installation:
        raise not_found()
    return accounts.installation(call.github, call.repo.installation)


@route("POST", "/app/installations/{id}/access_tokens", "jwt", 201)
def mint_token(call: Call) -> Json:
    home = call.by_id(call.github.installations)
    if home.suspended_at:
        raise Refusal(403, "This installation has been suspended")
    token = InstallationToken(home, call.github.now() + TOKEN_LIFETIME)
    # The long form, which code that expects 40 letters and digits would fail to redact.
    secret = f"ghs_{call.github.app.id}_" + ".".join(secrets.token_urlsafe(30) for _ in range(3))
    call.github.tokens[secret] = token
    return {
        "token": secret,
        "expires_at": accounts.stamp(token.expires_at),
        "permissions": home.permissions,
        "repository_selection": "selected",
    }


@route("GET", "/installation/repositories")
def list_repositories(call: Call) -> Response:
    covered = call.token.installation.repositories
    return call.page(covered, accounts.repository, "repositories", repository_selection="selected")


def _recent(call: Call) -> list[Delivery]:
    oldest = call.github.now() - DELIVERY_RETENTION
    return [each for each in reversed(call.github.deliveries) if each.delivered_at and each.delivered_at >= oldest]


@route("GET", "/app/hook/deliveries", "jwt")
def list_deliveries(call: Call) -> Response:
    found, size = _recent(call), min(call.count("per_page", 30), 100)
    if cursor := call.count("cursor", 0):
        found = [each for each in found if each.id <= cursor]
    link = {"Link": call.link("next", cursor=found[size].id)} if len(found) > size else {}
    return json_response(200, [accounts.delivery(each) for each in found[:size]], link)


@route("GET", "/app/hook/deliveries/{id}", "jwt")
def get_delivery(call: Call) -> Json:
    found = call.by_id(_recent(call))
    request, response = (
        {"headers": found.headers, "payload": found.payload},
        {"headers": None, "payload": found.response},
    )
    return accounts.delivery(found) | {"request": request, "response": response}


@route("GET", "/user")
def get_user(call: Call) -> Json:
    if not isinstance(call.caller, UserToken):
        raise (
            Refusal(403, "Resource not accessible by integration")
            if call.caller
            else Refusal(401, "Requires authentication")
        )
    return accounts.profile(call.github, call.caller.login)


@route("DELETE", "/applications/{client_id}/token")
def revoke_user_token(call: Call) -> None:
    app, secret = call.github.app, call.field("access_token", str)
    is_ours = call.params["client_id"] == app.client_id and isinstance(call.github.tokens.get(secret), UserToken)
    if not is_ours or call.request.basic_auth() != (app.client_id, app.client_secret):
        raise not_found()
    del call.github.tokens[secret]
