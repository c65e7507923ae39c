"""What a server with no credentials serves: a page, behind a one-time link, that creates its GitHub App."""

import hmac
import json
import re
import secrets
import socket
import tempfile
import threading
import time
from dataclasses import replace
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from bot.github import GitHubError
from bot.github.manifest import Choices, address_of, api_of, has_wrong_scheme, origin_of
from bot.github.signin import NewApp, convert_manifest
from bot.settings import Created, Settings, store_credentials
from bot.web import after_setup, pages, unknown
from bot.web.app_links import links_to


class Setup:
    def __init__(self, settings: Settings, listener: socket.socket) -> None:
        # GitHub shows the key only once, so find out now that there is a place for it.
        settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=settings.data_dir).close()
        self._settings, self._listener = settings, listener
        self._key = secrets.token_urlsafe(32)
        self._attempts: dict[str, Choices] = {}  # by the state that GitHub hands back
        self._created: dict[str, NewApp] = {}  # by their code, which works only once
        self._lock = threading.RLock()
        self._result: tuple[Created, str] | None = None  # what was stored, and the address of its GitHub
        routes = [
            Route("/setup", self._form),
            Route("/setup/review", self._review),
            Route("/setup/done", self._finish),
            Route("/healthz", lambda _: PlainTextResponse("ok\n")),
            *pages.ASSETS,
            Route("/", self._closed),
            Route("/repos/{anything:path}", self._closed),
            Route("/webhook", lambda _: PlainTextResponse("Not stored: set-up is going on.\n", 503), methods=["POST"]),
        ]
        site = Starlette(routes=routes, exception_handlers=unknown.handlers("setup"))
        self._web = uvicorn.Server(uvicorn.Config(site, log_config=None, access_log=False, timeout_graceful_shutdown=5))

    @property
    def link(self) -> str:
        host, port = self._listener.getsockname()[:2]
        host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        return f"{self._settings.public_url or f'http://{host}:{port}'}/setup?key={self._key}"

    @property
    def is_done(self) -> bool:
        return self._settings.credentials_path.exists()

    def serve(self) -> None:
        """Serve until the credentials are stored. The socket stays open, so later requests wait for the App."""
        self._web.run([self._listener.dup()])

    def stop(self) -> None:
        self._web.should_exit = True

    def _admits(self, request: Request) -> bool:
        return not self.is_done and hmac.compare_digest(
            self._key.encode(), request.query_params.get("key", "").encode()
        )

    def _closed(self, request: Request) -> Response:
        with self._lock:  # The keys may be on their way to the disk.
            if not self._result:
                problem = "unknown_attempt" if "code" in request.query_params else "closed"
                return pages.page("problem", 403, problem=problem)
            created, site = self._result
        return after_setup.already_set_up(request, created, links_to(created, site), dashboard=self._settings.dashboard)

    def _browser(self, request: Request) -> str:
        """The origin that the browser is using. GitHub sends the App's keys there, so it must not be a guess.

        Behind a proxy, the request shows neither https nor always the host, but the form's `Referer` does.
        """
        direct = str(request.base_url).rstrip("/")
        given = self._settings.public_url or address_of(request.query_params.get("address", ""), "")
        hosts = (request.url.netloc, given.partition("://")[2])
        referer = re.match(r"https?://([^/]+)", request.headers.get("referer", ""))
        if referer and referer[1] in hosts:
            return referer[0]
        is_proxied = request.url.port in (None, 443, 8443) and given == f"https://{request.url.netloc}"
        return given if is_proxied else direct

    def _is_fixed(self, setting: str) -> bool:
        """The environment and `--poll` win over what is stored, so the page must not offer to change it."""
        return setting in self._settings.model_fields_set

    def _choices(self, request: Request) -> Choices:
        settings, query = self._settings, request.query_params
        site, browser = query.get("site", "").strip(), self._browser(request)
        return Choices(
            settings.github_api_url if self._is_fixed("github_api_url") or not site else api_of(origin_of(site)),
            settings.public_url or address_of(query.get("address", browser), browser),
            query.get("organisation", "").strip().removeprefix("@"),
            settings.poll if self._is_fixed("poll") else "poll" in query,
            "workflows" in query,
            "members" in query,
        )

    def _ask(self, request: Request, choices: Choices, faults: list[str]) -> Response:
        fixed = {"site": self._is_fixed("github_api_url"), "address": self._is_fixed("public_url")}
        facts: dict[str, Any] = {
            "choices": choices,
            "site": choices.site or request.query_params.get("site", ""),
            "browser": self._browser(request),
            "fixed": fixed | {"poll": self._is_fixed("poll")},
        }
        return pages.page("setup", 422 if faults else 200, key=self._key, faults=faults, **facts)

    def _form(self, request: Request) -> Response:
        if not self._admits(request):
            return self._closed(request)
        choices = self._choices(request)
        if choices.is_out_of_reach and not self._is_fixed("poll"):
            choices = replace(choices, poll=True)
        return self._ask(request, choices, [])

    def _review(self, request: Request) -> Response:
        if not self._admits(request):
            return self._closed(request)
        choices, browser = self._choices(request), self._browser(request)
        if faults := choices.faults + (["scheme"] if has_wrong_scheme(choices.public_url, browser) else []):
            return self._ask(request, choices, faults)
        self._attempts[state := secrets.token_urlsafe(32)] = choices
        manifest = choices.manifest(f"{browser}/setup/done", secrets.token_hex(3))
        facts = {"choices": choices, "state": state, "manifest": json.dumps(manifest), "query": request.url.query}
        facts |= {"browser": browser, "path": self._settings.credentials_path, "dashboard": self._settings.dashboard}
        # A browser holds a form's redirects to the policy too, and GitHub's may lead to a company's own sign-in.
        return pages.page("setup_review", 200, forms_to="*", **facts)

    def _finish(self, request: Request) -> Response:
        state, code = request.query_params.get("state", ""), request.query_params.get("code", "")
        with self._lock:
            if self.is_done or not (choices := self._attempts.get(state)):
                return self._closed(request)
            try:
                if code not in self._created:
                    self._created[code] = convert_manifest(choices.api_url, code)
                self._store(app := self._created[code], choices, code)
            except GitHubError as error:
                return pages.page("problem", 502, problem="not_created", cause=str(error), key=self._key)
            except OSError as error:
                return pages.page("problem", 500, problem="not_stored", cause=str(error))
        self.stop()
        while any(server.is_serving() for server in self._web.servers):  # or the browser might come back to this page
            time.sleep(0.02)
        return RedirectResponse(f"{app.html_url}/installations/new", 303, pages.headers() | {"Connection": "close"})

    def _store(self, app: NewApp, choices: Choices, code: str) -> None:
        created = Created(
            app_url=app.html_url,
            organisation=choices.organisation,
            code_digest=after_setup.digest(code),
            poll=choices.poll,
        )
        credentials = {
            "app_id": str(app.id),
            "private_key": app.pem.get_secret_value(),
            "webhook_secret": app.webhook_secret.get_secret_value(),
            "client_id": app.client_id,
            "client_secret": app.client_secret.get_secret_value(),
            "github_api_url": choices.api_url,
            "public_url": choices.public_url,
        }
        store_credentials(self._settings.credentials_path, credentials | created.model_dump())
        self._result = created, choices.site
