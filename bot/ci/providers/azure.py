"""Azure Pipelines. Its App posts a check run for the build and one for each job; an OAuth connection posts a status."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bot.ci.provider import LogNotBound
from bot.ci.providers.bound import Place
from bot.ci.providers.endpoint import Endpoint, ServiceError, joined
from bot.ci.providers.job_lists import Attempt, JobListProvider, Listing, State
from bot.model.history import CiJob
from bot.settings import AzureBinding

API_VERSION = "api-version=7.1"
MAX_EARLIER_TIMELINES = 10

_GUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_RESULTS = re.compile(r"(https?://[^?#]+)/([^/?#]+)/_build(?:/results|/index)?/?\?([^#]*)(?:#.*)?")
_OLD_HOST = re.compile(r"^https://([\w-]+)\.visualstudio\.com(?:/defaultcollection)?$")
_UNNAMED_STAGE = "__default"
_WHOLE_BUILD = "*"
_TIMED_OUT = re.compile(r"ran longer than the maximum time")


class _Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Named(_Model):
    id: str | int = ""
    name: str = ""
    type: str = ""


class _Build(_Model):
    status: str
    result: str | None = None
    definition: _Named
    project: _Named
    repository: _Named


class _Log(_Model):
    id: int


class _Issue(_Model):
    type: str = ""
    message: str | None = None


class _Earlier(_Model):
    timeline_id: str = Field(pattern=f"^{_GUID}$")


class _Record(_Model):
    id: str
    type: str
    name: str | None = None
    parent_id: str | None = None
    identifier: str | None = None
    state: str | None = None
    result: str | None = None
    attempt: int = 1
    order: int | None = None
    start_time: AwareDatetime | None = None
    finish_time: AwareDatetime | None = None
    worker_name: str | None = None
    log: _Log | None = None
    issues: list[_Issue] | None = None
    previous_attempts: list[_Earlier] | None = None

    @property
    def errors(self) -> list[str]:
        return [issue.message for issue in self.issues or () if issue.type == "error" and issue.message]

    @property
    def attempt_id(self) -> str:
        return f"{self.id}/{self.attempt}"


class _Timeline(_Model):
    records: list[_Record] = []  # A build whose YAML is invalid has no timeline, and the answer is empty.


class _Link(NamedTuple):
    binding: AzureBinding
    place: Place
    project: str  # As the link spells it.
    endpoint: Endpoint
    api: str  # The build's address in the API.

    def timelines(self) -> Iterator[list[_Record]]:
        """Yield the build's records, and then those of its earlier attempts."""
        yield (records := self.endpoint.get(f"{self.api}/timeline?{API_VERSION}", _Timeline).records)
        earlier = [old.timeline_id for job in records if job.type == "Job" for old in job.previous_attempts or ()]
        for timeline in list(dict.fromkeys(earlier))[-MAX_EARLIER_TIMELINES:]:
            yield self.endpoint.get(f"{self.api}/timeline/{timeline}?{API_VERSION}", _Timeline).records


class Azure(JobListProvider):
    name = "azure"
    service = "Azure Pipelines"

    def _find(self, url: str) -> _Link | None:
        if not (found := _RESULTS.fullmatch(url)):
            return None
        query, project = {key.lower(): value for key, value in parse_qsl(found[3])}, unquote(found[2]).lower()
        if not re.fullmatch(r"[0-9]{1,18}", number := query.get("buildid", "")):
            return None
        bindings = [
            binding
            for binding in self.repo.runtime.settings.azure
            if binding.is_for(self.repo.ref.full_name) and _spelled(binding.organisation) == _spelled(found[1])
        ]
        # Check runs name the project by its id and people by its name, while a binding has only one of the two.
        # Requests always go to the bound project, and `listing` checks that the link meant it.
        exact = [binding for binding in bindings if binding.project == project]
        possible = [binding for binding in bindings if _is_id(binding.project) != _is_id(project)]
        if not (binding := next(iter(exact or possible), None)):
            return None
        base, token = binding.url.rstrip("/"), binding.token.get_secret_value()
        job = query.get("j") or query.get("jobid") or ""
        place = Place(f"{base}/_build/results?buildId={number}", job.lower() if _is_id(job) else "")
        # Without the header, a refused token is redirected to a sign-in page.
        headers = {"X-TFS-FedAuthRedirect": "Suppress"}
        endpoint = Endpoint(self.service, base, ("", token) if token else None, headers)
        return _Link(binding, place, project, endpoint, f"{base}/_apis/build/builds/{number}")

    def _link(self, url: str) -> _Link:
        if not (link := self._find(url)):
            raise LogNotBound
        return link

    def place(self, url: str) -> Place | None:
        return link.place if (link := self._find(url)) else None

    def listing(self, url: str) -> Listing:
        link = self._link(url)
        build = link.endpoint.get(f"{link.api}?{API_VERSION}", _Build)
        # A project also has the pipelines of other repositories, whose logs are not this one's to read.
        in_project = {link.project, link.binding.project} <= {str(build.project.id).lower(), build.project.name.lower()}
        if not in_project or not link.binding.is_for(str(build.repository.id)):
            raise ServiceError("foreign_build", service=self.service)
        current, *earlier = link.timelines()
        latest = {attempt.part: attempt for attempt in _attempts(current, link.place.build, build)}
        past = [
            replace(attempt, name=latest[attempt.part].name)
            for records in earlier
            for attempt in _attempts(records, link.place.build, build)
            if attempt.part in latest and attempt.number < latest[attempt.part].number
        ]
        attempts = {attempt.id: attempt for attempt in (*past, *latest.values())}
        return Listing(build.definition.name, _state(build.status, build.result), list(attempts.values()))

    def log_of(self, url: str, attempt_id: str) -> Iterator[bytes]:
        link = self._link(url)
        for records in link.timelines():
            if job := next((record for record in records if record.attempt_id == attempt_id), None):
                return joined(_logs(link, job, records))
        raise ServiceError("no_such_job", service=self.service)

    def may_quote(self, job: CiJob) -> bool:
        if not (link := self._find(job.url)):
            return False
        return self.repo.ref.private or link.binding.quote_in_public or not link.binding.token.get_secret_value()

    def may_retry(self, url: str) -> bool:
        return self._link(url).binding.restart

    def retry(self, url: str, unit: str) -> None:
        link = self._link(url)
        if unit == _WHOLE_BUILD:
            link.endpoint.send("PATCH", f"{link.api}?retry=true&{API_VERSION}", {})
        else:
            stage = f"{link.api}/stages/{quote(unit, safe='')}?{API_VERSION}"
            link.endpoint.send("PATCH", stage, {"state": "retry", "forceRetryAllJobs": False})


def _is_id(text: str) -> bool:
    return bool(re.fullmatch(_GUID, text))


def _spelled(organisation: str) -> str:
    """An organisation has two addresses, and each ignores case."""
    return _OLD_HOST.sub(r"https://dev.azure.com/\1", organisation.lower())


def _state(progress: str | None, result: str | None) -> State:
    if progress != "completed":
        return "stopped" if progress == "cancelling" else "running"
    if result in ("succeeded", "succeededWithIssues", "partiallySucceeded"):
        return "passed"
    return "failed" if result in ("failed", "abandoned") else "stopped"


def _stage_of(job: _Record, by_id: Mapping[str, _Record]) -> _Record | None:
    """A job is in a phase, which is in a stage."""
    parent = by_id.get(job.parent_id or "")
    stage = by_id.get(parent.parent_id or "") if parent and parent.type == "Phase" else parent
    return stage if stage and stage.type == "Stage" else None


def _attempts(records: list[_Record], page: str, build: _Build) -> Iterator[Attempt]:
    by_id = {record.id: record for record in records}
    used: Counter[str] = Counter()
    # The timeline is in no order, and a repeated name must get the same number each time.
    for job in sorted((record for record in records if record.type == "Job"), key=lambda job: job.identifier or job.id):
        stage = _stage_of(job, by_id)
        is_named = stage and stage.name and stage.name != _UNNAMED_STAGE
        name = f"{stage.name} {job.name}" if stage and is_named else job.name or "Job"
        used[name] += 1
        if stage and is_named and stage.identifier:
            unit = stage.identifier if stage.state == "completed" else ""
        else:
            unit = _WHOLE_BUILD if build.status == "completed" else ""
        # A job that hits its time limit is cancelled. Only its error tells that from a person's doing.
        timed_out = job.result == "canceled" and any(map(_TIMED_OUT.search, job.errors))
        yield Attempt(
            id=job.attempt_id,
            part=job.id.lower(),
            name=name + (f" [{used[name]}]" if used[name] > 1 else ""),
            state="failed" if timed_out else _state(job.state, job.result),
            url=f"{page}&view=logs&j={quote(job.id)}",
            number=job.attempt,
            started_at=job.start_time,
            finished_at=job.finish_time,
            machine=[job.worker_name] if job.worker_name else [],
            retry_unit=unit,
        )


def _logs(link: _Link, job: _Record, records: list[_Record]) -> Iterator[Iterator[bytes]]:
    """A job's log holds those of its tasks. A job whose agent was lost has only theirs, and an error of its own."""
    tasks = sorted((record for record in records if record.parent_id == job.id), key=lambda task: task.order or 0)
    for record in [job] if job.log else tasks:
        if record.log:  # The log's own `url` is not followed.
            yield link.endpoint.stream(f"{link.api}/logs/{record.log.id}?{API_VERSION}")
    for error in job.errors:
        yield iter([f"##[error]{error}".encode()])
