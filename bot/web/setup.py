"""What a server with no credentials serves: a page, behind a one-time link, that creates its GitHub App."""

import hmac
import json
import secrets
import socket
import tempfile
import threading
import time
from dataclasses import replace
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from bot.github import GitHubError
from bot.github.manifest import Choices, api_of, origin_of
from bot.github.signin import NewApp, convert_manifest
from bot.settings import Settings, store_credentials
from bot.web import pages


def _closed(_request: Request) -> Response:
    return pages.page("problem", 403, problem="closed")


class Setup:
    def __init__(self, settings: Settings, listener: socket.socket) -> None:
        # GitHub shows the key only once, so find out now that there is a place for it.
        settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=settings.data_dir).close()
        self._settings, self._listener = settings, listener
        self._key = secrets.token_urlsafe(32)
        self._attempts: dict[str, Choices] = {}  # by the state that GitHub hands back
        self._created: dict[str, NewApp] = {}
        self._lock = threading.Lock()
        routes = [
            Route("/setup", self._form),
            Route("/setup/review", self._review),
            Route("/setup/done", self._finish),
            Route("/healthz", lambda _: PlainTextResponse("ok\n")),
            *pages.ASSETS,
            Route("/{anything:path}", _closed, methods=["GET", "POST"]),
        ]
        config = uvicorn.Config(
            Starlette(routes=routes), log_config=None, access_log=False, timeout_graceful_shutdown=5
        )
        self._web = uvicorn.Server(config)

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

    def _origin(self, request: Request, public_url: str) -> str:
        """The origin that the browser sees. Behind a proxy, the request does not show that it is https."""
        return public_url if urlsplit(public_url).netloc == request.url.netloc else str(request.base_url).rstrip("/")

    def _is_fixed(self, setting: str) -> bool:
        """The environment wins over what is stored, so the page must not offer to change it."""
        return setting in self._settings.model_fields_set

    def _choices(self, request: Request) -> Choices:
        settings, query = self._settings, request.query_params
        site, address = query.get("site", "").strip(), query.get("address", str(request.base_url))
        return Choices(
            settings.github_api_url if self._is_fixed("github_api_url") or not site else api_of(origin_of(site)),
            settings.public_url or origin_of(address),
            query.get("organisation", "").strip().removeprefix("@"),
            "poll" in query,
            "workflows" in query,
            "members" in query,
        )

    def _ask(self, request: Request, choices: Choices, faults: list[str]) -> Response:
        fixed = {"site": self._is_fixed("github_api_url"), "address": self._is_fixed("public_url")}
        site = choices.site or request.query_params.get("site", "")
        status = 422 if faults else 200
        return pages.page("setup", status, key=self._key, choices=choices, site=site, fixed=fixed, faults=faults)

    def _form(self, request: Request) -> Response:
        if not self._admits(request):
            return _closed(request)
        choices = self._choices(request)
        return self._ask(request, replace(choices, poll=choices.poll or choices.is_out_of_reach), [])

    def _review(self, request: Request) -> Response:
        if not self._admits(request):
            return _closed(request)
        if faults := (choices := self._choices(request)).faults:
            return self._ask(request, choices, faults)
        self._attempts[state := secrets.token_urlsafe(32)] = choices
        manifest = choices.manifest(f"{self._origin(request, choices.public_url)}/setup/done", secrets.token_hex(3))
        facts = {"choices": choices, "state": state, "manifest": json.dumps(manifest), "query": request.url.query}
        # A browser holds a form's redirects to the policy too, and GitHub's may lead to a company's own sign-in.
        return pages.page("setup_review", 200, forms_to="*", path=self._settings.credentials_path, **facts)

    def _finish(self, request: Request) -> Response:
        state = request.query_params.get("state", "")
        with self._lock:
            if self.is_done or not (choices := self._attempts.get(state)):
                return _closed(request)
            try:
                if state not in self._created:
                    self._created[state] = convert_manifest(choices.api_url, request.query_params.get("code", ""))
                self._store(app := self._created[state], choices)
            except GitHubError as error:
                return pages.page("problem", 502, problem="not_created", cause=str(error), key=self._key)
            except OSError as error:
                return pages.page("problem", 500, problem="not_stored", cause=str(error))
        self.stop()
        while any(server.is_serving() for server in self._web.servers):  # or the browser might come back to this page
            time.sleep(0.02)
        return RedirectResponse(f"{app.html_url}/installations/new", 303, pages.headers() | {"Connection": "close"})

    def _store(self, app: NewApp, choices: Choices) -> None:
        credentials = {
            "app_id": str(app.id),
            "private_key": app.pem.get_secret_value(),
            "webhook_secret": app.webhook_secret.get_secret_value(),
            "client_id": app.client_id,
            "client_secret": app.client_secret.get_secret_value(),
            "github_api_url": choices.api_url,
            "public_url": choices.public_url,
            "poll": choices.poll,
        }
        store_credentials(self._settings.credentials_path, credentials)
