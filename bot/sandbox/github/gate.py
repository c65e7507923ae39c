"""Every API request passes faults, authentication and rate limits on its way to a route."""

from __future__ import annotations

import json
import time
import traceback
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from bot.sandbox.github import api, git_http, pages
from bot.sandbox.github.accounts import Caller, InstallationToken
from bot.sandbox.github.errors import Refusal
from bot.sandbox.github.faults import Fault, take_fault
from bot.sandbox.loopback import Request, Response, json_response

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub

VERSIONS = ("2022-11-28", "2026-03-10")
_DROPPED_IN_2026 = ("merge_commit_sha", "assignee")


@dataclass
class ApiRequest:
    method: str
    path: str  # without /api/v3, and percent-encoded as it came
    query: dict[str, str]
    body: Any = None
    status: int = 0  # 0 until it is answered, and for good if the connection was dropped
    response: Any = field(default=None, repr=False)  # decoded JSON, or else None
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    injected: bool = False  # the answer was a fault or an outage that the test asked for


class Gate:
    def __init__(self, github: GitHub) -> None:
        self.github = github

    def answer(self, request: Request) -> Response | None:
        github = self.github
        if not request.path.startswith(("/api/v3/", "/api/graphql")):
            return self._despite_faults(request, None)
        request.path = request.path.removeprefix("/api").removeprefix("/v3")
        record = ApiRequest(request.method, request.path, request.query, headers=request.headers)
        try:
            record.body = json.loads(request.body) if request.body else None
        except ValueError:
            record.body = request.body
        github.requests.append(record)
        if github.before_request:
            github.before_request(record)
        if response := self._despite_faults(request, record):
            record.status = response.status
            if response.content_type.startswith("application/json") and isinstance(response.body, str):
                record.response = json.loads(response.body)
        if github.after_request:
            github.after_request(record)
        return response

    def _despite_faults(self, request: Request, record: ApiRequest | None) -> Response | None:
        time.sleep(self.github.latency)
        with self.github.lock:
            down = self.github.down
            fault: Fault | None = None if down else take_fault(self.github.faults, request.method, request.path)
        if record:
            record.injected = down or fault is not None
        if down:
            return json_response(503, Refusal(503, "Service Unavailable").body)
        if not fault:
            return self._serve(request, record)
        if fault.seconds_per_byte:
            return replace(self._serve(request, record), seconds_per_byte=fault.seconds_per_byte)
        if fault.after_effect:
            self._serve(request, record)
        time.sleep(fault.delay)
        return (
            None
            if fault.drop
            else json_response(fault.status, Refusal(fault.status, fault.message).body, fault.headers)
        )

    def _serve(self, request: Request, record: ApiRequest | None) -> Response:
        try:
            if record is None and git_http.PATH.fullmatch(request.path):
                return git_http.answer(self.github, request)
            with self.github.lock:
                return self._api(request, record) if record else pages.answer(self.github, request)
        except Refusal as refusal:
            return json_response(refusal.status, refusal.body, refusal.headers)
        except Exception as error:
            traceback.print_exc()
            return json_response(500, {"message": f"The sandbox failed: {error!r}"})

    def _api(self, request: Request, record: ApiRequest) -> Response:
        version = request.headers.get("x-github-api-version", VERSIONS[0])
        if version not in VERSIONS:
            raise Refusal(400, f"The version {version} in X-GitHub-Api-Version is not supported.")
        caller, limits = self._caller(request), self.github.limits
        if isinstance(record.body, bytes):
            raise Refusal(400, "Problems parsing JSON")
        payer = caller.installation.id if isinstance(caller, InstallationToken) else None
        try:
            if payer:
                limits.check(payer)
                limits.spend(payer)
            response = _in_version(version, api.dispatch(self.github, request, record.body, caller))
        except Refusal as refusal:
            response = json_response(refusal.status, refusal.body, refusal.headers)
            if payer and request.path == "/graphql" and not limits.budget(payer)["remaining"]:
                response = json_response(200, {"errors": [{"type": "RATE_LIMITED", "message": str(refusal)}]})
        if payer:
            response.headers |= limits.headers(payer)
        response.headers["X-GitHub-Api-Version-Selected"] = version
        return response

    def _caller(self, request: Request) -> Caller:
        if not (header := request.headers.get("authorization")):
            return None
        scheme, _, secret = header.partition(" ")
        if scheme.lower() == "bearer" and secret.startswith("ey"):
            self.github.app.verify(secret)
            return self.github.app
        if request.path.startswith("/applications/") and request.basic_auth():
            return None  # The route checks the client's id and secret.
        if scheme.lower() not in ("bearer", "token"):
            raise Refusal(401, "Bad credentials")
        return api.holder_of(self.github, secret)


def _in_version(version: str, response: Response) -> Response:
    if version != VERSIONS[0] and isinstance(response.body, str) and "json" in response.content_type:
        response.body = json.dumps(json.loads(response.body, object_hook=_without_dropped_fields))
    return response


def _without_dropped_fields(value: dict[str, Any]) -> dict[str, Any]:
    return {name: item for name, item in value.items() if not ("number" in value and name in _DROPPED_IN_2026)}
