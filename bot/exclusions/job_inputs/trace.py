"""Follows a job from its workflow and its log through the scripts that it calls, to every file that they name."""

import re
import threading
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.job_inputs import views, workflows
from bot.exclusions.job_inputs.scripts import may_be_script, uses_of
from bot.exclusions.job_inputs.shell_scripts import shell_uses
from bot.exclusions.job_inputs.uses import Call, Reference, Uses, plain_uses
from bot.exclusions.job_inputs.workflows import Step
from bot.exclusions.model import Job
from bot.exclusions.syntax.text import SourceText, Unreadable
from bot.exclusions.workspace import Workspace, folder_of
from bot.platforms import ALL, Platform, mentioned_in
from bot.testnames import Framework

MAX_SCRIPTS = 200
MAX_GUESSES = 12  # scripts that are followed for one computed name
MAX_CACHED = 128


class Route(NamedTuple):
    """How a job comes to a file."""

    chain: tuple[str, ...]  # the workflow, action and script files before it, in order
    is_certain: bool  # no unknown condition and no computed name lies on the way
    from_log: bool  # the log shows the command with which the chain begins

    @property
    def strength(self) -> tuple[bool, bool, int]:
        return self.is_certain, self.from_log, -len(self.chain)


@dataclass
class Trace:
    workflow: str = ""  # the file that defines the job, if it was found
    steps: list[str] = field(default_factory=list)  # the script of each step that may run
    files: dict[str, Route] = field(default_factory=dict)
    runners: dict[Framework, Route] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # scripts that the job runs, and that this tree does not have
    has_all_steps: bool = False  # every step of the job is known, from its workflow or from its log
    is_opaque: bool = False  # some command could not be followed

    @property
    def is_complete(self) -> bool:
        """True if the job is known to run no script besides those in `files`."""
        return self.has_all_steps and bool(self.runners) and not self.is_opaque and not self.missing


def step_uses(workspace: Workspace, step: Step) -> Uses:
    source = SourceText("", step.script)
    try:
        uses = (
            shell_uses(workspace, source, Call(None, step.variables))
            if step.is_command
            else plain_uses(workspace, source)
        )
    except Unreadable:
        return Uses(is_opaque=True)
    uses.is_opaque |= step.is_opaque
    return uses


class _Tracer:
    def __init__(self, workspace: Workspace, job: Job) -> None:
        self._workspace, self._job, self.trace = workspace, job, Trace()
        self._waiting: list[tuple[Reference, Route]] = []
        self._followed: set[tuple[object, ...]] = set()

    def _narrowed(self, route: Route, where: Truth, *, is_exact: bool = True) -> Route | None:
        """The route through a guard, or None when the guard is false on the job's platform."""
        if not where & [self._job.platform]:
            return None
        return route._replace(is_certain=route.is_certain and is_exact and where.certain.covers(self._job.platform))

    def add_step(self, step: Step, *, from_log: bool, is_echoed: bool = False) -> None:
        """`is_echoed` says that the log shows what this step of the workflow came to, so its gaps are filled."""
        if not (route := self._narrowed(Route(step.chain, is_certain=True, from_log=from_log), step.where)):
            return
        self.trace.steps.append(step.script)
        uses = step_uses(self._workspace, step)
        # A script may take a file's name from the environment.
        given = plain_uses(self._workspace, SourceText("", "\n".join(step.variables.values())))
        uses.references += [replace(reference, is_exact=False) for reference in given.references]
        self._add(replace(uses, is_opaque=False, missing=[]) if is_echoed else uses, route)

    def _add(self, uses: Uses, route: Route) -> None:
        trace = self.trace
        trace.is_opaque |= uses.is_opaque
        trace.missing += [script for script in uses.missing if script not in trace.missing]
        for framework, where in uses.runners:
            if reached := self._narrowed(route, where):
                trace.runners[framework] = _stronger(trace.runners.get(framework), reached)
        guesses = Counter(reference.line for reference in uses.references if _is_run(reference))
        open_choices = _open_choices(uses.references)
        for reference in uses.references:
            is_settled = (reference.line, folder_of(reference.path)) not in open_choices
            is_exact = reference.is_exact or (is_settled and self._picks(reference))
            reached = self._narrowed(route, reference.where, is_exact=is_exact)
            if reached and reference.path not in route.chain:
                trace.files[reference.path] = _stronger(trace.files.get(reference.path), reached)
                if not _is_run(reference):
                    continue
                if reference.is_exact or guesses[reference.line] <= MAX_GUESSES:
                    self._waiting.append((reference, reached))
                else:
                    trace.is_opaque = True

    def _picks(self, reference: Reference) -> bool:
        """True if the job's own facts complete a computed name, as gfx942 completes `skips/$GPU.txt`."""
        end = "/".join(reference.path.split("/")[-2:])
        gpu, versions = mentioned_in(end).gpu, re.findall(r"\d+(?:[._]\d+)+", end)
        job = self._job
        facts = " ".join([job.name, *job.commands, *(value for _, value in job.environment)])
        has_versions = all(re.search(rf"(?<![\d.]){re.escape(version)}(?!\d)", facts) for version in versions)
        return bool(gpu or versions) and has_versions and Platform(gpu).covers(job.platform)

    def follow(self) -> None:
        while self._waiting:
            scripts, self._waiting = self._waiting, []
            self._workspace.sources([*{reference.path for reference, _ in scripts[:MAX_SCRIPTS]}])
            for reference, route in sorted(scripts, key=lambda pair: pair[1].strength, reverse=True):
                self._follow(reference, route)

    def _follow(self, reference: Reference, route: Route) -> None:
        path, call = reference.path, reference.call
        key = path, route.is_certain, route.from_log, () if path.endswith(".py") else call.arguments
        if key in self._followed:
            return
        self._followed.add(key)
        source = self._workspace.source(path) if len(self._followed) <= MAX_SCRIPTS else None
        uses = uses_of(self._workspace, source, call) if source else Uses(is_opaque=True)
        self._add(uses, route._replace(chain=(*route.chain, path)))


def _open_choices(references: list[Reference]) -> set[tuple[str, str]]:
    """The statements and folders in which a computed name mostly fits files that name neither a GPU nor a version."""
    balance: Counter[tuple[str, str]] = Counter()
    for reference in (reference for reference in references if not reference.is_exact):
        name = reference.path.rpartition("/")[2]
        is_told_apart = mentioned_in(name) != ALL or re.search(r"\d[._]\d", name)
        balance[reference.line, folder_of(reference.path)] += -1 if is_told_apart else 1
    return {key for key, others in balance.items() if others > 1}


def _is_run(reference: Reference) -> bool:
    """False for data, and for a test file that pytest is given."""
    return may_be_script(reference.path) and not (reference.path.endswith(".py") and "pytest " in reference.line)


def _stronger(known: Route | None, other: Route) -> Route:
    return known if known and known.strength >= other.strength else other


def _logged_steps(job: Job) -> list[Step]:
    """The log does not say which step had which value, so a variable with several values is left unknown."""
    values = Counter(name for name, _ in job.environment)
    known = {name: value for name, value in job.environment if values[name] == 1}
    varying = [Step("", {name: value}, ALWAYS, ()) for name, value in job.environment if name not in known]
    return [*(Step(command, known, ALWAYS, ()) for command in job.commands), *varying]


def _trace(workspace: Workspace, job: Job) -> Trace:
    tracer, found = _Tracer(workspace, job), workflows.find(workspace, job.name, job.workflow)
    trace = tracer.trace
    trace.workflow, trace.has_all_steps = found[0].chain[0] if found else "", bool(found) or job.has_all_steps
    # Of several jobs that fit the name, only one ran.
    is_this_job = ALWAYS if len({(run.chain[-1], run.id) for run in found}) == 1 else Truth.unknown("it is that job")
    steps = (step for run in found for step in workflows.steps_of(workspace, run))
    for step in islice(steps, workflows.MAX_STEPS):
        tracer.add_step(replace(step, where=step.where & is_this_job), from_log=False, is_echoed=job.has_all_steps)
    for step in _logged_steps(job):
        tracer.add_step(step, from_log=True)
    tracer.follow()
    return trace


_cache: dict[tuple[str, Job], Trace] = {}
_cache_lock = threading.Lock()


def _seen_from_here(workspace: Workspace, job: Job) -> Trace:
    """The trace of another repository's job, with the paths by which this workspace reads those files."""
    view = views.at_head(workspace)
    assert view
    trace = trace_of(view.workspace, job)

    def ours(route: Route) -> Route:
        return route._replace(chain=tuple(map(view.ours, route.chain)))

    return replace(
        trace,
        workflow=view.ours(trace.workflow),
        files={view.ours(path): ours(route) for path, route in trace.files.items()},
        runners={framework: ours(route) for framework, route in trace.runners.items()},
    )


def trace_of(workspace: Workspace, job: Job) -> Trace:
    """The job's trace in the unedited tree. That of a commit is kept, because one failure is planned several times."""
    if workspace.ci:
        return workspace.learned(_seen_from_here, job)
    key = workspace.commit, replace(job, filters=(), ran=())
    if not (trace := _cache.get(key)):
        trace = workspace.learned(_trace, key[1])
        with _cache_lock:
            if workspace.commit:
                _cache[key] = trace
            if len(_cache) > MAX_CACHED:
                del _cache[next(iter(_cache))]
    return trace
