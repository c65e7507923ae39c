"""The jobs of a repository's workflows that run tests off GitHub's standard runners, and what starts them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from posixpath import basename

from bot import platforms
from bot.exclusions.conditions import actions
from bot.exclusions.job_inputs import matrix, workflows
from bot.exclusions.job_inputs.matrix import mapping, mappings, text
from bot.exclusions.job_inputs.paths import COMPUTED
from bot.exclusions.job_inputs.workflows import WorkflowJob
from bot.exclusions.workspace import Workspace
from bot.platforms.runners import is_hosted

MAX_JOBS = 2000  # of one workflow, with its matrices and the workflows that it calls
DISPATCH_EVENTS = {"workflow_dispatch", "repository_dispatch"}
PULL_EVENTS = ("pull_request", "pull_request_target")

_TEST_WORD = re.compile(r"(?i)(?<![a-z])(?:py|c|g|unit|next)?test(?:s|ing)?(?![a-z])")
_TEST_STEP = re.compile(r"(?i)^test|\b(?:run|execute)\b.*test")
_AROUND_TESTS = re.compile(r"(?i)(?<![a-z])(?:set.?up|generate|report|upload|configure|summary|split)(?![a-z])")
_TEST_COMMAND = re.compile(
    r"\b(?:pytest|ctest|unittest|llvm-lit|gtest_filter|(?:bazel|bazelisk|cargo|make|meson|ninja)\b.* (?:test|check))\b"
    r"|(?<![a-z])tests?[\w-]*\.(?:sh|py|ps1)\b"
)
_HAS_LABEL = re.compile(r"contains\(\s*github\.event\.pull_request\.labels\.\*\.name\s*,\s*'([^']*)'\s*\)")
_IS_LABEL = re.compile(r"github\.event\.label\.name\s*==\s*'([^']*)'")
_DESPITE_SKIPS = re.compile(r"\b(?:always|cancelled|failure)\(\)")


def as_list(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item]


def triggers(workflow: matrix.Mapping) -> dict[str, matrix.Mapping]:
    """Each event under `on`, with its filters."""
    written = workflow.get("on")
    return {name: mapping(written, name) for name in (written if isinstance(written, dict) else as_list(written))}


@dataclass(frozen=True)
class GpuJob:
    """One run of a job that runs tests on a runner that has a GPU, or may have one."""

    job: WorkflowJob
    name: str  # as GitHub shows it, with `*` for each part that is computed
    labels: tuple[str, ...]
    is_computed: bool  # its name or its runner is known only once it runs

    @property
    def path(self) -> str:
        return self.job.chain[0]

    @property
    def callers(self) -> list[WorkflowJob]:
        """The job, and after it each job that calls its workflow."""
        found = [self.job]
        while caller := found[-1].caller:
            found.append(caller)
        return found

    @property
    def events(self) -> dict[str, matrix.Mapping]:
        return triggers(self.callers[-1].workflow)

    @property
    def named_labels(self) -> list[str]:
        """The PR labels that the conditions of its workflows mention."""
        bodies = (mapping(body) for job in self.callers for body in mapping(job.workflow, "jobs").values())
        conditions = " ".join(text(body.get("if")) for body in bodies)
        return list(dict.fromkeys([*_HAS_LABEL.findall(conditions), *_IS_LABEL.findall(conditions)]))

    @property
    def may_ask_about_drafts(self) -> bool:
        """True if a condition on its way uses the output of a job whose steps read whether the PR is a draft."""
        for job in self.callers:
            bodies, needed = mapping(job.workflow, "jobs"), [job.id]
            for name in needed:
                needed += [other for other in as_list(mapping(bodies, name).get("needs")) if other not in needed]
            conditions = " ".join(text(mapping(bodies, name).get("if")) for name in needed)
            deciders = (mapping(bodies, name) for name in needed if f"needs.{name}.outputs." in conditions)
            if any(
                "pull_request.draft" in str([body.get(key) for key in ("steps", "outputs", "env")]) for body in deciders
            ):
                return True
        return False

    def may_run_on_pull(self, *, draft: bool, labels: Sequence[str]) -> bool:
        """False only if the job is certain not to run when the bot opens such a PR and then labels it."""
        moments = [("opened", "", ()), *(("labeled", label, labels[: at + 1]) for at, label in enumerate(labels))]
        for event in filter(self.events.__contains__, PULL_EVENTS):
            types = as_list(self.events[event].get("types")) or ["opened"]
            paths = as_list(self.events[event].get("paths"))
            if paths and all(glob.startswith((".github/", "!")) for glob in paths):
                continue  # It runs only on changes to CI itself.
            for action, added, present in moments:
                known = {
                    "github.event_name": event,
                    "github.event.action": action,
                    "github.event.label.name": added,
                    "github.event.pull_request.draft": str(draft).lower(),
                } | ({"github.ref": "refs/pull/1/merge"} if event == "pull_request" else {})
                if action in types and all(_may_run(job, known, present, {}) for job in self.callers):
                    return True
        return False


def _may_run(job: WorkflowJob, known: Mapping[str, str], labels: Sequence[str], seen: dict[str, bool]) -> bool:
    """A job is skipped when its `if` is false, and when a job that it needs is skipped."""
    if job.id not in seen:
        seen[job.id] = True  # This ends a cycle of `needs`.
        present = {label.lower() for label in labels}
        condition = _HAS_LABEL.sub(lambda found: str(found[1].lower() in present).lower(), text(job.body.get("if")))
        needed = (replace(job, id=name, matrix=None) for name in as_list(job.body.get("needs")))
        skipped = [other.id for other in needed if not _may_run(other, known, labels, seen)]
        values = {**known, **{f"needs.{name}.result": "skipped" for name in skipped}}

        def lookup(name: str) -> str | None:
            is_unset = any(name.startswith(f"needs.{other}.outputs.") for other in skipped)
            return "" if is_unset else values[name] if name in values else job.known(name)

        is_blocked = skipped and not _DESPITE_SKIPS.search(condition)
        seen[job.id] = not is_blocked and bool(actions.condition(condition, lookup))
    return seen[job.id]


def events_by_file(workspace: Workspace) -> dict[str, dict[str, matrix.Mapping]]:
    paths = (source.path for source in workspace.sources(workflows.files(workspace)))
    return {path: triggers(workspace.parsed(matrix.load, path) or {}) for path in paths}


def gpu_jobs(workspace: Workspace) -> list[GpuJob]:
    """A reusable workflow's jobs are listed under their callers, also when it can be dispatched by itself."""
    started = (
        path
        for path, events in events_by_file(workspace).items()
        if "workflow_call" not in events or events.keys() - {"workflow_call", *DISPATCH_EVENTS}
    )
    jobs = (_described(job) for path in started for job in islice(_runs(workspace, path, None), MAX_JOBS))
    return [job for job in jobs if _may_have_gpu(job) and _runs_tests(job)]


def _runs(workspace: Workspace, path: str, caller: WorkflowJob | None) -> Iterator[WorkflowJob]:
    workflow = workspace.parsed(matrix.load, path) or {}
    declared = mapping(workflow, "on", "workflow_call", "inputs")
    inputs = {name: text(mapping(declared, name).get("default")) for name in declared}
    for job in (job for name in mapping(workflow, "jobs") for job in workflows.runs_of(workspace, path, name)):
        if caller:
            given = {name: caller.render(value) for name, value in mapping(caller.body, "with").items()}
            job = replace(job, chain=(*caller.chain, path), inputs=inputs | given, caller=caller)
        if not (callee := text(job.body.get("uses"))).startswith("./"):
            yield job
        elif len(job.chain) < workflows.MAX_DEPTH:
            yield from _runs(workspace, callee.removeprefix("./"), job)


def _title(job: WorkflowJob) -> str:
    written = text(job.body.get("name")) or job.id
    title = " ".join(COMPUTED.sub("*", job.render(written)).split())
    if job.matrix != {} and "${{" not in written:  # GitHub adds the matrix's values to a name without expressions.
        values = [text(value) or "*" for value in (job.matrix or {"": ""}).values()]
        title += f" ({COMPUTED.sub('*', job.render(', '.join(values)))})"
    return f"{_title(job.caller)} / {title}" if job.caller else title


def _described(job: WorkflowJob) -> GpuJob:
    name = _title(job) + (" / *" if "uses" in job.body else "")
    labels = workflows.description(job)[1]
    return GpuJob(job, name, tuple(filter(None, labels)), "*" in name or not labels or not all(labels))


def _may_have_gpu(job: GpuJob) -> bool:
    if is_hosted(job.labels):
        return False
    platform = platforms.of_job(job.name, job.labels).platform
    return bool(platform.gpu) or platforms.has_unknown_gpu(platform, job.name, job.labels)


def _runs_tests(job: GpuJob) -> bool:
    """A name such as `Generate test report` is not enough, and neither is the `test-infra` that a workflow is from."""
    steps = [step for step in mappings(job.job.body.get("steps")) if "run" in step]
    names = " ".join([job.job.id, job.name.rpartition(" / ")[2], basename(text(job.job.body.get("uses")))])
    return (
        bool(_TEST_WORD.search(names) and not _AROUND_TESTS.search(names))
        or any(_TEST_STEP.search(text(step.get("name"))) for step in steps)
        or any(_TEST_COMMAND.search(text(step["run"])) for step in steps)
    )
