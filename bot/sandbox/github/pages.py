"""What a browser meets: creating the App from a manifest, installing it, and signing in. Consent is instant."""

from __future__ import annotations

import json
import re
import secrets
from datetime import timedelta
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from bot.sandbox.github import browsing
from bot.sandbox.github.accounts import EVENTS, UserToken
from bot.sandbox.github.errors import Refusal, not_found
from bot.sandbox.loopback import Request, Response, json_response, redirect

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub

USER_TOKEN_LIFETIME = timedelta(hours=8)


def answer(github: GitHub, request: Request) -> Response:
    page = f"{request.method} {request.path}"
    if match := re.fullmatch(r"POST (?:/organizations/([^/]+))?/settings/apps/new", page):
        return _register(github, request, match[1] or github.browser_user or "maintainer")
    if page == f"GET /apps/{github.app.slug}/installations/new":
        return _install(github, request)
    if page == "GET /login/oauth/authorize":
        return _authorize(github, request)
    if page == "POST /login/oauth/access_token":
        fields = _exchange(github, request.query | request.form())
        wants_json = "json" in request.headers.get("accept", "")
        form = Response(200, urlencode(fields), "application/x-www-form-urlencoded")
        return json_response(200, fields) if wants_json else form
    return browsing.answer(github, request)


def _back_to(url: str, **fields: str | None) -> Response:
    query = urlencode({name: value for name, value in fields.items() if value is not None})
    return redirect(f"{url}{'&' if '?' in url else '?'}{query}")


def _register(github: GitHub, request: Request, owner: str) -> Response:
    fields = request.query | request.form()
    try:
        manifest = dict(json.loads(fields["manifest"]))
    except (KeyError, TypeError, ValueError):
        raise Refusal(422, "The form needs a field `manifest` that holds a JSON object.") from None
    if not manifest.get("url") or not manifest.get("hook_attributes", {"url": True}).get("url"):
        raise Refusal(422, 'Invalid GitHub App configuration: "url" wasn\'t supplied.')
    granted = {"metadata", *manifest.get("default_permissions", {})}
    for event in manifest.get("default_events", []):
        if event.startswith("installation") or EVENTS.get(event, "metadata") not in granted:
            raise Refusal(422, f"Default events are not supported by permissions: {event}")
    code = secrets.token_hex(20)
    github.manifest_codes[code] = github.now() + timedelta(hours=1), owner, manifest
    if "redirect_url" not in manifest:
        return Response(200, "The App has been created.")
    return _back_to(manifest["redirect_url"], code=code, state=fields.get("state"))


def _install(github: GitHub, request: Request) -> Response:
    """Installs the App on every repository but forks."""
    for repo in github.repositories:
        if not repo.parent:
            repo.install()
    if github.app.setup_url and github.installations:
        number, state = str(github.installations[-1].id), request.query.get("state")
        return _back_to(github.app.setup_url, installation_id=number, setup_action="install", state=state)
    return Response(200, f"{github.app.slug} is installed.")


def _authorize(github: GitHub, request: Request) -> Response:
    allowed, state = github.app.callback_urls, request.query.get("state")
    if request.query.get("client_id") != github.app.client_id:
        raise not_found()
    target = request.query.get("redirect_uri") or next(iter(allowed), None)
    if not target or (allowed and target not in allowed):
        raise Refusal(400, "The redirect_uri is not associated with this application.")
    if not github.browser_user:
        return _back_to(target, error="access_denied", state=state)
    code = secrets.token_hex(10)
    github.sign_in_codes[code] = github.now() + timedelta(minutes=10), github.browser_user
    return _back_to(target, code=code, state=state)


def _exchange(github: GitHub, fields: dict[str, str]) -> dict[str, str | int]:
    """Errors too are answered with 200."""
    if (fields.get("client_id"), fields.get("client_secret")) != (github.app.client_id, github.app.client_secret):
        return {"error": "incorrect_client_credentials"}
    grant = github.sign_in_codes.pop(fields.get("code", ""), None)
    if not grant or github.now() > grant[0]:
        return {"error": "bad_verification_code"}
    secret = f"ghu_{secrets.token_hex(18)}"
    github.tokens[secret] = UserToken(grant[1], github.now() + USER_TOKEN_LIFETIME)
    lifetime = int(USER_TOKEN_LIFETIME.total_seconds())
    return {"access_token": secret, "token_type": "bearer", "scope": "", "expires_in": lifetime}
