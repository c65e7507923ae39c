"""Buildkite. It posts a commit status for the build and, if asked to, one for each job."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import AwareDatetime, BaseModel, Field

from bot.ci.provider import LogNotBound
from bot.ci.providers.bound import Place
from bot.ci.providers.endpoint import Endpoint, ServiceError, is_within
from bot.ci.providers.job_lists import Attempt, JobListProvider, Listing, State
from bot.model.history import CiJob
from bot.settings import BuildkiteBinding

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_BUILD = re.compile(r"(https?://[^/?#]+/([\w-]+)/([\w-]+)/builds/(\d{1,18}))([/?#].*)?", re.ASCII)
_JOB = re.compile(rf"(?:#|[?&]jid=|/jobs/)({_UUID})")
_EMOJI = re.compile(r":([\w+-]+):")
_NOT_SET = ("false", "0", "no", "none", "*", "")
_NEVER_ENDED = ("canceled", "canceling", "skipped", "not_run", "broken", "expired")
_NEVER_RAN = ("waiting_failed", "blocked_failed", "unblocked_failed")


class _Agent(BaseModel):
    meta_data: list[str] | None = None


class _Job(BaseModel):
    id: str = Field(pattern=f"^{_UUID}$")
    type: str
    name: str | None = None
    step_key: str | None = None
    state: str | None = None
    soft_failed: bool | None = None
    agent_query_rules: list[str] | None = None
    agent: _Agent | None = None
    started_at: AwareDatetime | None = None
    finished_at: AwareDatetime | None = None
    retried_in_job_id: str | None = None
    parallel_group_index: int | None = None
    parallel_group_total: int | None = None


class _Pipeline(BaseModel):
    repository: str


class _Build(BaseModel):
    state: str
    jobs: list[_Job]
    pipeline: _Pipeline


class _Link(NamedTuple):
    binding: BuildkiteBinding
    place: Place
    pipeline: str
    endpoint: Endpoint
    api: str  # The build's address in the API.


class Buildkite(JobListProvider):
    name = "buildkite"
    service = "Buildkite"

    def _find(self, url: str) -> _Link | None:
        if not (found := _BUILD.fullmatch(url)):
            return None
        page, organisation, pipeline, number, rest = found.groups()
        # A pipeline's own binding comes before its organisation's.
        for binding in sorted(self.repo.runtime.settings.buildkite, key=lambda binding: -len(binding.url)):
            if binding.is_for(self.repo.ref.full_name) and is_within(page, binding.url):
                scope = f"{binding.api_url.rstrip('/')}/v2/organizations/{organisation}/pipelines/{pipeline}"
                headers = {"Authorization": f"Bearer {binding.token.get_secret_value()}"}
                place = Place(page, job[1] if (job := _JOB.search(rest or "")) else "")
                endpoint = Endpoint(self.service, scope, headers=headers)
                return _Link(binding, place, pipeline, endpoint, f"{scope}/builds/{number}")
        return None

    def _link(self, url: str) -> _Link:
        if not (link := self._find(url)):
            raise LogNotBound
        return link

    def place(self, url: str) -> Place | None:
        return link.place if (link := self._find(url)) else None

    def listing(self, url: str) -> Listing:
        link = self._link(url)
        build = link.endpoint.get(f"{link.api}?include_retried_jobs=true", _Build)
        # An organisation also has the pipelines of other repositories, whose logs are not this one's to read.
        is_named = link.binding.url.rstrip("/") == link.place.build.rpartition("/builds/")[0]
        own = rf"(?i)[:/]{re.escape(self.repo.ref.full_name)}(?:\.git)?/?$"
        if not is_named and not re.search(own, build.pipeline.repository):
            raise ServiceError("foreign_build", service=self.service)
        attempts = list(_attempts([job for job in build.jobs if job.type == "script"], link.place.build))
        return Listing(f"buildkite/{link.pipeline}", _state(build.state), attempts)

    def log_of(self, url: str, attempt_id: str) -> Iterator[bytes]:
        link = self._link(url)
        return link.endpoint.stream(f"{link.api}/jobs/{attempt_id}/log")

    def may_quote(self, job: CiJob) -> bool:
        """The API always needs a token, so a log that it gives may be a private one."""
        link = self._find(job.url)
        return link is not None and (self.repo.ref.private or link.binding.quote_in_public)

    def may_retry(self, url: str) -> bool:
        return self._link(url).binding.restart

    def retry(self, url: str, unit: str) -> None:
        link = self._link(url)
        link.endpoint.send("PUT", f"{link.api}/jobs/{unit}/retry")


def _state(state: str | None) -> State:
    if state in ("failed", "timed_out"):
        return "failed"
    return "passed" if state == "passed" else "stopped" if state in (*_NEVER_ENDED, *_NEVER_RAN) else "running"


def _attempts(jobs: list[_Job], page: str) -> Iterator[Attempt]:
    """A retry is a new job, which the retried one points to."""
    by_id, retries = {job.id: job for job in jobs}, {job.retried_in_job_id for job in jobs}
    used: Counter[str] = Counter()
    for first in (job for job in jobs if job.id not in retries):
        name = _name(first)
        used[name] += 1
        name += f" [{used[name]}]" if used[name] > 1 else ""
        job, number = by_id.pop(first.id, None), 1
        while job:
            yield Attempt(
                id=job.id,
                part=job.id,
                name=name,
                state="passed" if job.soft_failed else _state(job.state),
                url=f"{page}#{job.id}",
                number=number,
                started_at=job.started_at,
                finished_at=job.finished_at,
                labels=_tags(job.agent_query_rules or ()),
                machine=_tags((job.agent.meta_data or ()) if job.agent else ()),
                retry_unit=job.id,
            )
            job, number = by_id.pop(job.retried_in_job_id or "", None), number + 1


def _name(job: _Job) -> str:
    """A label often begins with emoji, as in `:amd: Kernels`, and may have nothing else."""
    label = job.name or job.step_key or "command"
    name = " ".join(_EMOJI.sub(r" \1 ", label).split())
    if job.parallel_group_total and job.parallel_group_index is not None:
        return f"{name} {job.parallel_group_index + 1}/{job.parallel_group_total}"
    return name


def _tags(tags: Iterable[str]) -> list[str]:
    """`cuda=false` must not make a job a CUDA one, and `gpu=!mi250` names the machines to avoid."""
    pairs = (tag.partition("=") for tag in tags)
    return [f"{key} {value}" for key, _, value in pairs if value.lower() not in _NOT_SET and "!" not in key + value]
