"""One build of a Jenkins job: its result, its console, and restarting it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import httpx
from pydantic import BaseModel, Field

from bot.ci.providers.endpoint import Endpoint, ServiceError, is_within
from bot.dry_run import Write, WriteGuard
from bot.settings import JenkinsBinding

SERVICE = "Jenkins"
MAX_LINE = 1000
MAX_SURVEYED_BYTES = 2**30

_BUILD = re.compile(r"(.*/job/[^/]+)/(\d+)(?:/.*)?")
_STAGE_START = re.compile(rb"\[Pipeline\] (?:\[[^\]\n]{1,200}\] )?\{ \(([^\n]{1,400})\)\r?\n")
_TIMEOUTS = (b"Cancelling nested steps due to timeout", b"Timeout has been exceeded")


class Progress(BaseModel):
    kind: str = Field("", alias="_class")
    building: bool = False
    result: str | None = None

    @property
    def was_aborted(self) -> bool:
        """A build that a newer one has superseded ends as NOT_BUILT."""
        return self.result in ("ABORTED", "NOT_BUILT")

    @property
    def may_have_stages(self) -> bool:
        return not self.kind or self.kind.endswith("WorkflowRun")


class Survey(NamedTuple):
    """What the console shows of the build as a whole."""

    stages: set[str]
    timed_out: bool


class Build:
    def __init__(self, binding: JenkinsBinding, job_url: str, number: str) -> None:
        self.binding, self.job_url, self.number, self.url = binding, job_url, number, f"{job_url}/{number}"
        auth = (binding.user, binding.token.get_secret_value()) if binding.user else None
        self.endpoint = Endpoint(SERVICE, binding.url, auth)
        job = httpx.URL(job_url)
        path = job.raw_path.decode()
        self.root = str(job.join(re.split(r"/(?:job|view)/", path)[0] + "/")).rstrip("/")
        self.job_path: list[str] = re.findall(r"/job/([^/]+)", path)  # The folders and the job, still escaped.

    @classmethod
    def at(cls, url: str, repository: str, bindings: Iterable[JenkinsBinding]) -> "Build | None":
        if build := _BUILD.fullmatch(re.split(r"[?#]", url)[0]):
            for binding in bindings:
                if binding.is_for(repository) and is_within(f"{build[1]}/{build[2]}", binding.url):
                    return cls(binding, build[1], build[2])
        return None

    def progress(self) -> Progress:
        try:
            return self.endpoint.get(f"{self.url}/api/json?tree=building,result", Progress)
        except ServiceError as error:
            if error.transient:
                raise
            return Progress.model_validate({})  # A proxy may let only the console through.

    def log(self) -> Iterator[bytes]:
        return self.endpoint.stream(f"{self.url}/consoleText")

    def survey(self) -> Survey:
        stages: set[str] = set()
        timed_out, rest, size = False, b"", 0
        for chunk in self.log():
            text = rest + chunk
            stages.update(name.decode(errors="replace") for name in _STAGE_START.findall(text)[:1000])
            timed_out = timed_out or any(words in text for words in _TIMEOUTS)
            rest, size = text[-MAX_LINE:], size + len(chunk)
            if size > MAX_SURVEYED_BYTES:
                break
        return Survey(stages, timed_out)

    def restart(self, guard: WriteGuard) -> None:
        guard.check(Write.RERUN)
        with self.endpoint.client() as client:
            try:
                self._take_crumb(client)
                if not self._rebuild(client):
                    self._build_anew(client)
            except (ValueError, KeyError):  # The answer may have been a sign-in page.
                raise ServiceError("not_api", service=SERVICE) from None

    def _take_crumb(self, client: httpx.Client) -> None:
        """Add a CSRF crumb if the server issues them. A password needs it, and it is valid only for this session."""
        crumb = client.get(f"{self.root}/crumbIssuer/api/json")
        if crumb.is_success:
            client.headers[crumb.json()["crumbRequestField"]] = crumb.json()["crumb"]

    def _rebuild(self, client: httpx.Client) -> bool:
        """Replay a Pipeline build at its revision. Return False for other jobs, or if a parameter is a password."""
        response = client.post(f"{self.url}/replay/rebuild")
        if response.is_server_error:  # The build may have started, so we must not start another.
            self.endpoint.check(response)
        # Success leads back to the job's page. Any other redirect leads to a sign-in.
        page = response.url.join(response.headers.get("location", "")).path.rstrip("/")
        return response.is_redirect and page == httpx.URL(self.job_url).path

    def _build_anew(self, client: httpx.Client) -> None:
        response = client.post(f"{self.job_url}/build")
        if response.status_code == 400:  # The job takes parameters.
            response = client.post(f"{self.job_url}/buildWithParameters", data=self._parameters(client))
        if response.status_code not in (201, 303):  # 303 means that the same build is already queued.
            raise ServiceError("answered", status=response.status_code, service=SERVICE)

    def _parameters(self, client: httpx.Client) -> dict[str, str]:
        """Return the failed build's parameters. The job's defaults might build something else."""
        response = client.get(f"{self.url}/api/json", params={"tree": "actions[parameters[name,value]]"})
        self.endpoint.check(response)
        given = (entry for action in response.json()["actions"] for entry in (action or {}).get("parameters", ()))
        return {entry["name"]: entry["value"] for entry in given if "value" in entry}
