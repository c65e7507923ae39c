"""The table of routes, who may call each, and what a route is handed."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlencode

from bot.sandbox.github.accounts import App, Caller, InstallationToken, UserToken
from bot.sandbox.github.errors import Refusal, not_accessible, not_found
from bot.sandbox.loopback import Request, Response, json_response

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub
    from bot.sandbox.github.repository import Repository

T = TypeVar("T")
REPO = "/repos/{owner}/{repo}"
_REQUIRED: Any = object()
_NUMBERS = ("id", "number", "attempt")


@dataclass
class Call:
    github: GitHub
    request: Request
    body: Any
    caller: Caller
    params: dict[str, str]
    target: Repository | None

    @property
    def repo(self) -> Repository:
        if not self.target:
            raise not_found()
        return self.target

    @property
    def query(self) -> dict[str, str]:
        return self.request.query

    @property
    def actor(self) -> str:
        return self.caller.login if isinstance(self.caller, UserToken) else self.github.app.login

    @property
    def token(self) -> InstallationToken:
        if not isinstance(self.caller, InstallationToken):
            raise Refusal(403 if self.caller else 401, "You must authenticate with an installation access token.")
        return self.caller

    def field(self, name: str, kind: type, default: Any = _REQUIRED) -> Any:
        value = self.body.get(name) if isinstance(self.body, dict) else None
        if value is None and default is not _REQUIRED:
            return default
        if not isinstance(value, kind):
            problem = "wasn't supplied" if value is None else f"is not of type {kind.__name__}"
            raise Refusal(422, f'Invalid request.\n\n"{name}" {problem}.')
        return value

    def by_id(self, items: Iterable[T], key: str = "id") -> T:
        """The item whose attribute equals the path's parameter of the same name."""
        wanted = int(self.params[key])
        for item in items:
            if getattr(item, key) == wanted:
                return item
        raise not_found()

    def commit(self, name: str, status: int = 422) -> str:
        if sha := self.repo.storage.resolve(name):
            return sha
        raise Refusal(status, f"No commit found for SHA: {name}")

    def since(self, items: Iterable[Any]) -> list[Any]:
        start = moment(self.query["since"]) if "since" in self.query else None
        return [item for item in items if not start or item.updated_at >= start]

    def ordered(self, items: Iterable[Any], direction: str) -> list[Any]:
        key = "updated_at" if self.query.get("sort") == "updated" else "created_at"
        backwards = self.query.get("direction", direction) == "desc"
        return sorted(items, key=lambda item: (getattr(item, key), item.id), reverse=backwards)

    def count(self, name: str, default: int) -> int:
        value = self.query.get(name, "")
        return int(value) if value.isdecimal() and int(value) else default

    def link(self, relation: str, **query: object) -> str:
        return f'<{self.github.api_url}{self.request.path}?{urlencode({**self.query, **query})}>; rel="{relation}"'

    def page(self, items: Sequence[T], shape: Callable[[T], Any], key: str | None = None, **more: Any) -> Response:
        """One page of a list: bare, or with `key` inside an object that counts them all."""
        size, number = min(self.count("per_page", 30), 100), self.count("page", 1)
        last = math.ceil(len(items) / size)
        relations = {"prev": number - 1, "first": 1} if number > 1 else {}
        relations |= {"next": number + 1, "last": last} if number < last else {}
        link = ", ".join(self.link(relation, page=page) for relation, page in relations.items())
        shown = [shape(item) for item in items[(number - 1) * size : number * size]]
        body = {"total_count": len(items), **more, key: shown} if key else shown
        return json_response(200, body, {"Link": link} if link else {})


def moment(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        raise Refusal(422, f"{text} needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ") from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


Handler = Callable[[Call], Any]  # gives a Response, or the JSON to answer with


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    pattern: re.Pattern[str]
    needs: str
    status: int
    handler: Handler


ROUTES: list[Route] = []


def route(method: str, template: str, needs: str = "", status: int = 200) -> Callable[[Handler], Handler]:
    """`needs` is "jwt", or permissions of which one will do. `{name+}` may hold slashes. The first match wins."""

    def parameter(match: re.Match[str]) -> str:
        return f"(?P<{match[1]}>{'.+' if match[2] else '[0-9]+' if match[1] in _NUMBERS else '[^/]+'})"

    def register(handler: Handler) -> Handler:
        pattern = re.compile(re.sub(r"\{(\w+)(\+?)\}", parameter, template))
        ROUTES.append(Route(method, template, pattern, needs, status, handler))
        return handler

    return register


def holder_of(github: GitHub, secret: str) -> InstallationToken | UserToken:
    token = github.tokens.get(secret)
    if not token or github.now() >= token.expires_at:
        raise Refusal(401, "Bad credentials")
    if isinstance(token, InstallationToken):
        if token.installation not in github.installations:
            raise Refusal(401, "Bad credentials")
        if token.installation.suspended_at:
            raise Refusal(403, "This installation has been suspended")
    return token


def can_see(caller: Caller, repo: Repository) -> bool:
    if not repo.private:
        return True
    if isinstance(caller, UserToken):
        return repo.installation is not None and repo.role(caller.login) != "none"
    return isinstance(caller, InstallationToken) and caller.covers(repo)


def dispatch(github: GitHub, request: Request, body: Any, caller: Caller) -> Response:
    path = request.path
    if by_id := re.match(r"/repositories/(\d+)", path):
        name = next((repo.full_name for repo in github.repositories if repo.id == int(by_id[1])), "-/-")
        path = f"/repos/{name}{path[by_id.end() :]}"
    for found in ROUTES:
        if found.method == request.method and (match := found.pattern.fullmatch(path)):
            break
    else:
        raise not_found()
    if found.needs == "jwt" and not isinstance(caller, App):
        raise Refusal(401, "A JSON web token could not be decoded")
    if found.needs not in ("jwt", "") and isinstance(caller, App):
        raise Refusal(401, "Bad credentials")
    params, repo = {name: unquote(value) for name, value in match.groupdict().items()}, None
    if "repo" in params:
        name = f"{params['owner']}/{params['repo']}"
        repo = github.find_repo(name, former=True)
        if not repo or not (found.needs == "jwt" or can_see(caller, repo)):
            raise not_found()
        if repo.full_name.lower() != name.lower():
            return _moved(request, f"{github.api_url}/repositories/{repo.id}{path[match.end('repo') :]}")
        if found.needs != "jwt":
            authorise(caller, repo, found.needs)
    result = found.handler(Call(github, request, body, caller, params, repo))
    if isinstance(result, Response):
        return result
    return Response(204) if result is None else json_response(found.status, result)


def authorise(caller: Caller, repo: Repository, needs: str) -> None:
    options = [option.split("=") for option in needs.split("; ")]
    if isinstance(caller, InstallationToken) and caller.covers(repo):
        if not any(caller.allows(permission, level) for permission, level in options):
            raise not_accessible(needs)
    elif options[0][1] == "write":
        raise not_accessible(needs) if caller else Refusal(401, "Requires authentication")


def _moved(request: Request, url: str) -> Response:
    url += f"?{urlencode(request.query)}" if request.query else ""
    status = 301 if request.method == "GET" else 307
    return json_response(status, {"message": "Moved Permanently", "url": url}, {"Location": url})
