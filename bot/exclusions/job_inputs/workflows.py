"""Finds a job in the repository's GitHub workflows by its name, and lists the scripts of its steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.exclusions.conditions import actions
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.job_inputs import matrix
from bot.exclusions.job_inputs.matrix import Mapping, mapping, mappings, text
from bot.exclusions.job_inputs.paths import COMPUTED, words_in
from bot.exclusions.syntax.text import Unreadable
from bot.exclusions.workspace import Workspace
from bot.testnames import glob_matches

FOLDER = ".github/workflows/"
MAX_DEPTH = 4  # of reusable workflows, and of composite actions
MAX_STEPS = 2000
MAX_TRIED = 20_000  # combinations of matrices, in the search for one name

_OUTPUT = re.compile(r"needs\.([\w-]+)\.outputs\.([\w-]+)")
# Actions that prepare a job or publish its results, and run none of the repository's scripts.
_HARMLESS = re.compile(
    r"(?i)^actions/|setup|cache|checkout|upload|download|login|install|report|notify|credentials|clean"
)


@dataclass(frozen=True)
class Step:
    script: str  # a shell script, or the values that an action or a workflow is given
    variables: dict[str, str]
    where: Truth
    chain: tuple[str, ...]  # the workflow and action files that lead to it
    is_command: bool = True
    is_opaque: bool = False  # it runs an action or a workflow that the repository does not have


@dataclass(frozen=True)
class WorkflowJob:
    """One run of one job, with the values that its expressions can see. None stands for unknown values."""

    chain: tuple[str, ...]  # the workflow that started the run, and the reusable ones that lead to the job
    workflow: Mapping
    id: str
    matrix: Mapping | None
    inputs: Mapping | None = None
    caller: "WorkflowJob | None" = None
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def body(self) -> Mapping:
        return mapping(self.workflow, "jobs", self.id)

    def lookup(self, name: str) -> str | None:
        """The value of a name such as `matrix.gpu`. A computed one is text with shell variables in it."""
        context, *keys = name.split(".")
        if output := _OUTPUT.fullmatch(name):
            return self._output(output[1], output[2])
        values = {"matrix": self.matrix, "inputs": self.inputs, "env": self.environment}.get(context)
        if values is None or (context == "env" and keys[0] not in values):
            return None
        value = mapping(values, *keys[:-1]).get(keys[-1], "")
        if context == "matrix" and isinstance(value, str):
            return actions.substituted(value, replace(self, matrix=None).lookup)
        return value if isinstance(value, str) else None

    def known(self, name: str) -> str | None:
        """Like `lookup`, but a value that is only partly known is unknown."""
        value = self.lookup(name)
        return None if value is None or COMPUTED.search(value) else value

    def _output(self, job: str, name: str) -> str | None:
        """Another job's output, when the line that writes it names the files that it is made from."""
        other = mapping(self.workflow, "jobs", job)
        key = re.search(r"outputs\.([\w-]+)", text(mapping(other, "outputs").get(name)))
        scripts = (text(step.get("run")) for step in mappings(other.get("steps")))
        lines = [line for script in scripts for line in script.splitlines() if key and f"{key[1]}=" in line]
        files = [word for line in lines for word in words_in(line) if re.search(r"\w[./]\w", word)]
        return f"$(cat {' '.join(files)})" if files else None

    def render(self, value: object) -> str:
        return actions.substituted(text(value), self.lookup)

    def with_environment(self, holder: Mapping) -> "WorkflowJob":
        added = {name: self.render(value) for name, value in mapping(holder, "env").items()}
        return replace(self, environment=self.environment | added)


def files(workspace: Workspace) -> list[str]:
    return [path for path in workspace.select(f"{FOLDER}*.yml", f"{FOLDER}*.yaml") if path.count("/") == 2]


def unreadable(workspace: Workspace) -> list[Unreadable]:
    failed = [path for path in files(workspace) if workspace.parsed(matrix.load, path) is None]
    return [workspace.unreadable[path] for path in failed if path in workspace.unreadable]


def _local(uses: object) -> str:
    """The path in `uses: ./path`, or an empty string for something in another repository."""
    return text(uses).removeprefix("./").rstrip("/") if text(uses).startswith("./") else ""


def _inputs(declared: Mapping, given: Mapping, job: WorkflowJob) -> Mapping:
    defaults = {name: text(mapping(declared, name).get("default")) for name in declared}
    return defaults | {name: job.render(value) for name, value in given.items()}


def _jobs(workspace: Workspace, path: str, caller: WorkflowJob | None = None) -> Iterator[WorkflowJob]:
    """Each run of each job in a workflow, and after them the job with an unknown matrix."""
    workflow = workspace.parsed(matrix.load, path) or {}
    declared = mapping(workflow, "on", "workflow_call", "inputs")
    inputs = _inputs(declared, mapping(caller.body, "with"), caller) if caller else None
    for name, body in mapping(workflow, "jobs").items():
        rows = matrix.combinations(mapping(body))
        for row in (*rows, *([] if rows == [{}] else [None])):
            yield WorkflowJob((*(caller.chain if caller else ()), path), workflow, name, row, inputs, caller)


def runs_of(workspace: Workspace, path: str, name: str) -> list[WorkflowJob]:
    """Each run of one job, or the job with an unknown matrix if that is computed."""
    runs = [job for job in _jobs(workspace, path) if job.id == name]
    return [job for job in runs if job.matrix is not None] or runs


def description(job: WorkflowJob) -> tuple[str, list[str]]:
    """The words that name a run, and the labels of its runner."""
    labels = [COMPUTED.sub("", job.render(label)) for label in _leaves(job.body.get("runs-on"))]
    return f"{job.id} {_titles(job)[0]}".replace("*", ""), labels


def _titles(job: WorkflowJob) -> list[str]:
    """Globs for the job's name. GitHub adds the matrix's values to a name that does not use any."""
    written = text(job.body.get("name")) or job.id
    title = " ".join(COMPUTED.sub("*", job.render(written)).split())
    if job.matrix == {} or "matrix." in written:
        return [title]
    if job.matrix is None:
        return [f"{title} (*)", title]
    return [f"{title} ({', '.join(_leaves(job.matrix))})"]


def _leaves(value: object) -> list[str]:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return (
        [leaf for child in children for leaf in _leaves(child)]
        if children is not None
        else [text(value)]
        if value
        else []
    )


def _named(workspace: Workspace, name: str, path: str) -> Iterator[tuple[int, WorkflowJob]]:
    """The jobs that a run of this workflow could give this name, each with how many characters confirm that."""
    waiting: list[tuple[str, WorkflowJob | None, str]] = [(path, None, "")]
    tried = 0
    while waiting and tried < MAX_TRIED:
        file, caller, prefix = waiting.pop()
        for job in _jobs(workspace, file, caller):
            tried += 1
            callee = _local(job.body.get("uses"))
            for title in (prefix + title for title in _titles(job)):
                if callee and glob_matches(f"{title} / *", name) and len(job.chain) < MAX_DEPTH:
                    waiting.append((callee, job, f"{title} / "))
                # The name of a job in a reusable workflow begins with its callers' names, which may be unknown.
                patterns = (title, f"{title} / *") if "uses" in job.body else (title, f"* / {title}")
                if re.search(r"\w", title) and any(glob_matches(pattern, name) for pattern in patterns):
                    yield len(title.replace("*", "")), job


def find(workspace: Workspace, name: str, workflow: str = "") -> list[WorkflowJob]:
    """The jobs whose names fit best. There are several when nothing tells them apart."""
    paths = [workflow] if workspace.has(workflow) else [source.path for source in workspace.sources(files(workspace))]
    found = [pair for path in paths for pair in _named(workspace, " ".join(name.split()), path)]
    best = max((score for score, _ in found), default=0)
    jobs = [job for score, job in found if score == best]
    # A job with an unknown matrix stands in only for runs that could not be told from its name.
    return [job for job in jobs if job.matrix is not None] or jobs


def steps_of(workspace: Workspace, job: WorkflowJob) -> Iterator[Step]:
    """The job's steps. Those of the jobs that compute its inputs follow, as steps that may matter."""
    job = job.with_environment(job.workflow).with_environment(job.body)
    yield from _steps(workspace, job, mappings(job.body.get("steps")), ALWAYS, job.chain)
    if "uses" in job.body:
        yield Step("", {}, ALWAYS, job.chain, is_opaque=True)
    link: WorkflowJob | None = job
    while link:
        yield _given(link, link.body, ALWAYS, link.chain)
        for other in dict.fromkeys(
            name for name, key in _OUTPUT.findall(str(link.body)) if _is_unknown(link, name, key)
        ):
            earlier = WorkflowJob(link.chain, link.workflow, other, None, link.inputs)
            used = Truth.unknown(f"the job {other} passes it on")
            steps = _steps(workspace, earlier, mappings(earlier.body.get("steps")), used, link.chain)
            yield from (replace(step, is_opaque=False) for step in steps)
        link = link.caller


def _is_unknown(job: WorkflowJob, other: str, output: str) -> bool:
    return job.lookup(f"needs.{other}.outputs.{output}") is None


def every_step(workspace: Workspace, path: str) -> Iterator[Step]:
    """The steps of all jobs in a workflow or an action, with no value known and whatever their `if` says."""
    document = workspace.parsed(matrix.load, path) or {}
    unknown = WorkflowJob((path,), document, "", None)
    for holder in (*map(mapping, mapping(document, "jobs").values()), mapping(document, "runs")):
        values = [
            mapping(document, "env"),
            mapping(holder, "env"),
            mapping(holder, "with"),
            mapping(holder, "strategy"),
        ]
        for step in mappings(holder.get("steps")):
            values += [mapping(step, "env"), mapping(step, "with")]
            yield Step(unknown.render(step.get("run")), {}, ALWAYS, (path,))
        yield Step("\n".join(map(unknown.render, _leaves(values))), {}, ALWAYS, (path,), is_command=False)


def _given(job: WorkflowJob, holder: Mapping, where: Truth, chain: tuple[str, ...]) -> Step:
    return Step("\n".join(map(job.render, mapping(holder, "with").values())), {}, where, chain, is_command=False)


def _steps(
    workspace: Workspace, job: WorkflowJob, steps: Sequence[Mapping], around: Truth, chain: tuple[str, ...]
) -> Iterator[Step]:
    for step in steps:
        here = job.with_environment(step)
        if not (where := around & actions.condition(text(step.get("if")), here.known)):
            continue
        if "run" in step:
            settings = mapping(job.workflow, "defaults", "run") | mapping(job.body, "defaults", "run") | step
            folder = here.render(settings.get("working-directory"))
            script = (f'cd "{folder}"\n' if folder else "") + here.render(step["run"])
            yield Step(script, here.environment, where, chain)
            continue
        yield _given(here, step, where, chain)
        paths = (f"{_local(step.get('uses'))}/action.{ending}" for ending in ("yml", "yaml"))
        path = next(filter(workspace.has, paths), "")
        action = (workspace.parsed(matrix.load, path) or {}) if path and path not in chain else {}
        if (inner := mappings(mapping(action, "runs").get("steps"))) and len(chain) < 2 * MAX_DEPTH:
            inside = replace(here, inputs=_inputs(mapping(action, "inputs"), mapping(step, "with"), here))
            yield from _steps(workspace, inside, inner, where, (*chain, path))
        elif not _HARMLESS.search(text(step.get("uses"))):
            yield Step("", {}, where, chain, is_opaque=True)
