"""The App itself: installations, tokens, webhook deliveries, and who is calling."""

import secrets
from datetime import timedelta

from bot.sandbox.github.accounts import LEVELS, InstallationToken, UserToken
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


@route("GET", "/app/installations/{id}", "jwt")
def get_installation(call: Call) -> Json:
    return accounts.installation(call.github, call.by_id(call.github.installations))


@route("GET", f"{REPO}/installation", "jwt")
def get_repository_installation(call: Call) -> Json:
    if not call.repo.installation:
        raise not_found()
    return accounts.installation(call.github, call.repo.installation)


@route("POST", "/app/installations/{id}/access_tokens", "jwt", 201)
def mint_token(call: Call) -> Json:
    home = call.by_id(call.github.installations)
    if home.suspended_at:
        raise Refusal(403, "This installation has been suspended")
    permissions = call.field("permissions", dict, None)
    if any(
        LEVELS.get(level, 9) > LEVELS[home.permissions.get(name, "none")] for name, level in (permissions or {}).items()
    ):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    known = {key: repo for repo in home.repositories for key in (repo.id, repo.name)}
    wanted = call.field("repository_ids", list, []) + call.field("repositories", list, [])
    if any(key not in known for key in wanted):
        raise Refusal(422, "There is at least one repository that is not accessible to the parent installation.")
    token = InstallationToken(home, call.github.now() + TOKEN_LIFETIME, permissions, [known[key].id for key in wanted])
    # The long form, which code that expects 40 letters and digits would fail to redact.
    secret = f"ghs_{call.github.app.id}_" + ".".join(secrets.token_urlsafe(30) for _ in range(3))
    call.github.tokens[secret] = token
    return {
        "token": secret,
        "expires_at": accounts.stamp(token.expires_at),
        "permissions": permissions or home.permissions,
        "repository_selection": "selected",
        **({"repositories": [accounts.repository(known[key]) for key in wanted]} if wanted else {}),
    }


@route("GET", "/installation/repositories")
def list_repositories(call: Call) -> Response:
    covered = [repo for repo in call.token.installation.repositories if call.token.covers(repo)]
    return call.page(covered, accounts.repository, "repositories", repository_selection="selected")


@route("GET", "/app/hook/config", "jwt")
def get_hook_config(call: Call) -> Json:
    return accounts.hook_config(call.github)


@route("PATCH", "/app/hook/config", "jwt")
def update_hook_config(call: Call) -> Json:
    call.github.webhook_url = call.field("url", str, call.github.webhook_url)
    call.github.app.webhook_secret = call.field("secret", str, call.github.app.webhook_secret)
    return accounts.hook_config(call.github)


def _recent(call: Call) -> list[Delivery]:
    oldest = call.github.now() - DELIVERY_RETENTION
    return [each for each in reversed(call.github.deliveries) if each.delivered_at and each.delivered_at >= oldest]


@route("GET", "/app/hook/deliveries", "jwt")
def list_deliveries(call: Call) -> Response:
    found, size = _recent(call), min(call.count("per_page", 30), 100)
    if cursor := call.count("cursor", 0):
        found = [each for each in found if each.id <= cursor]
    if status := call.query.get("status"):
        codes = range(200, 400) if status == "success" else range(400, 600)
        found = [each for each in found if each.status_code in codes]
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


@route("POST", "/app/hook/deliveries/{id}/attempts", "jwt", 202)
def redeliver(call: Call) -> Json:
    call.github.redeliver(call.by_id(_recent(call)))
    return {}


@route("GET", "/user")
def get_user(call: Call) -> Json:
    if not isinstance(call.caller, UserToken):
        raise (
            Refusal(403, "Resource not accessible by integration")
            if call.caller
            else Refusal(401, "Requires authentication")
        )
    return accounts.profile(call.github, call.caller.login)


@route("GET", "/users/{login}")
def get_named_user(call: Call) -> Json:
    return accounts.profile(call.github, call.params["login"])


@route("GET", "/rate_limit")
def get_rate_limit(call: Call) -> Json:
    core = call.github.limits.budget(call.caller.installation.id if isinstance(call.caller, InstallationToken) else 0)
    return {"rate": core, "resources": {"core": core, "search": core | {"limit": 30, "remaining": 30, "used": 0}}}
