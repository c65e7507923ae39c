"""The stages of a Jenkins Pipeline and their own logs, from the plugin Pipeline Graph View or Blue Ocean.

Stage View's `wfapi` is not used: it gives at most 100 steps of a stage, and only the end of each step's log.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from bot.ci.providers.endpoint import Endpoint, ServiceError, joined
from bot.ci.providers.jenkins_api import Build
from bot.ci.providers.jenkins_stages import Stage, State, flattened

_ID = r"^\d{1,9}$"
_ALL = "limit=10000"  # Blue Ocean otherwise lists only the first page.
_STATES: dict[str, State] = {
    "success": "passed",
    "failure": "failed",
    "unstable": "failed",
    "aborted": "aborted",
    "not_built": "skipped",
    "skipped": "skipped",
}


class Graph(ABC):
    def __init__(self, endpoint: Endpoint, url: str) -> None:
        self._endpoint, self._url = endpoint, url
        self.stages = self._stages()

    @abstractmethod
    def _stages(self) -> tuple[Stage, ...]: ...

    @abstractmethod
    def _steps(self, stage: Stage) -> list[State]: ...

    @abstractmethod
    def _log_url(self, stage: Stage) -> str: ...

    def find(self, stage_id: str) -> Stage | None:
        return next((stage for stage in flattened(self.stages) if stage.id == stage_id), None)

    def log(self, stage: Stage) -> Iterator[bytes]:
        """Neither plugin puts the steps of all inner stages into a stage's log."""
        ran = (inner for inner in flattened([stage]) if inner is stage or inner.state != "skipped")
        return joined(self._endpoint.stream(self._log_url(inner)) for inner in ran)

    def was_interrupted(self, stage: Stage) -> bool:
        """A stage posts its status from inside, so it may still be running. Its last bad step then tells."""
        if stage.state != "running":
            return stage.state in ("aborted", "skipped")
        bad = [state for inner in flattened([stage]) for state in self._steps(inner) if state != "passed"]
        return next((state != "failed" for state in reversed(bad) if state != "running"), False)


class _ViewNode(BaseModel):
    id: str = Field(pattern=_ID)
    name: str = ""
    state: str = ""
    children: list["_ViewNode"] = []


class _ViewData(BaseModel):
    stages: list[_ViewNode] = []
    steps: list[_ViewNode] = []


class _ViewAnswer(BaseModel):
    data: _ViewData


class GraphView(Graph):
    def _stages(self) -> tuple[Stage, ...]:
        def stages(nodes: Sequence[_ViewNode], around: tuple[str, ...]) -> tuple[Stage, ...]:
            return tuple(
                Stage(node.id, (*around, node.name), _state(node.state), stages(node.children, (*around, node.name)))
                for node in nodes
            )

        return stages(self._endpoint.get(f"{self._url}/tree", _ViewAnswer).data.stages, ())

    def _steps(self, stage: Stage) -> list[State]:
        steps = self._endpoint.get(f"{self._url}/steps?nodeId={stage.id}", _ViewAnswer).data.steps
        return [_state(step.state) for step in steps]

    def _log_url(self, stage: Stage) -> str:
        return f"{self._url}/log?nodeId={stage.id}"


class _BlueNode(BaseModel):
    id: str = Field(pattern=_ID)
    name: str = Field("", alias="displayName")
    type: str = ""
    state: str | None = None
    result: str | None = None
    first_parent: str | None = Field(None, alias="firstParent")

    @property
    def outcome(self) -> State:
        # A stage that the build has not reached has no state.
        return _state((self.result if self.state == "FINISHED" else self.state) or "skipped")


class BlueOcean(Graph):
    def _stages(self) -> tuple[Stage, ...]:
        """The list is flat. `firstParent` of a stage is the stage before it, or the branch that it is the first of."""
        nodes = self._endpoint.get(f"{self._url}/nodes/?{_ALL}", list[_BlueNode])
        by_id = {node.id: node for node in nodes}
        around: dict[str, str | None] = {}
        inside: dict[str | None, list[_BlueNode]] = {}
        for node in sorted(by_id.values(), key=lambda node: int(node.id)):
            before = by_id.get(node.first_parent or "")
            is_inside = before and "PARALLEL" in (node.type, before.type)
            around[node.id] = node.first_parent if is_inside else around.get(node.first_parent or "")
            inside.setdefault(around[node.id], []).append(node)

        def stages(parent: str | None, path: tuple[str, ...]) -> tuple[Stage, ...]:
            return tuple(
                Stage(node.id, (*path, node.name), node.outcome, stages(node.id, (*path, node.name)))
                for node in inside.get(parent, ())
            )

        return stages(None, ())

    def _steps(self, stage: Stage) -> list[State]:
        steps = self._endpoint.get(f"{self._url}/nodes/{stage.id}/steps/?{_ALL}", list[_BlueNode])
        return [step.outcome for step in steps]

    def _log_url(self, stage: Stage) -> str:
        return f"{self._url}/nodes/{stage.id}/log/"


def _state(word: str) -> State:
    return _STATES.get(word.lower(), "running")


def _addresses(build: Build) -> Iterator[tuple[type[Graph], Endpoint, str]]:
    for page in ("stages", "pipeline-overview"):  # The plugin renamed its page in 2026.
        yield GraphView, build.endpoint, f"{build.url}/{page}"
    # Blue Ocean's address of a build is outside the bound folder, so only that very build is in scope.
    *folders, job = build.job_path
    start = f"{build.root}/blue/rest/organizations/jenkins" + "".join(f"/pipelines/{folder}" for folder in folders)
    for kind in ("branches", "pipelines") if folders else ("pipelines",):
        url = f"{start}/{kind}/{job}/runs/{build.number}"
        yield BlueOcean, replace(build.endpoint, scope=url), url


def graph_of(build: Build) -> Graph | None:
    """Return None if neither plugin is there. Raises `ServiceError` if Jenkins is not available."""
    for kind, endpoint, url in _addresses(build):
        try:
            return kind(endpoint, url)
        except ServiceError as error:
            # A plugin that fails on this build answers 500, and would do so again.
            if error.transient and error.status != 500:
                raise
    return None
