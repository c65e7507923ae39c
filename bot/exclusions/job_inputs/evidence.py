"""Decides how sure it is that a job reads a file, and says why."""

import re
from collections.abc import Callable
from typing import NamedTuple

from bot.exclusions.job_inputs import views, workflows
from bot.exclusions.job_inputs.consumers import (
    Consumer,
    consumers_of,
    is_ci_definition,
    is_github_file,
    named_by_others,
)
from bot.exclusions.job_inputs.mounted_tree import MountedTree
from bot.exclusions.job_inputs.scripts import is_program, uses_of
from bot.exclusions.job_inputs.trace import Route, Trace, trace_of
from bot.exclusions.job_inputs.uses import Call
from bot.exclusions.model import Evidence, Job
from bot.exclusions.workspace import Workspace, folder_of
from bot.testnames import Framework
from bot.wording import Message

MAX_DEPTH = 4  # of files that name each other
MIN_SIBLINGS = 3

# The files that a runner reads by itself, without any script naming them.
_READ_BY = {
    Framework.CTEST: re.compile(r"(^|/)CMakeLists\.txt$|\.cmake$"),
    Framework.PYTEST: re.compile(r"(^|/)(conftest\.py|pytest\.ini|pyproject\.toml|setup\.cfg)$"),
    Framework.BAZEL: re.compile(r"(^|/)(BUILD|BUILD\.bazel)$|\.bzl$|^\.bazelrc$"),
    Framework.LIT: re.compile(r"(^|/)lit\.[\w.]*cfg[\w.]*$"),
}


class Finding(NamedTuple):
    evidence: Evidence
    because: Message  # one line for people
    may_be_stale: bool = False  # it would also be found in a run that is older than the list's entries
    is_as_at_pin: bool = True  # false if the job will read the file only after the next bump of its submodule

    @property
    def is_confirmed(self) -> bool:
        return self.evidence >= Evidence.TRACED


def finding(evidence: Evidence, macro: str, /, **facts: object) -> Finding:
    return Finding(evidence, Message("exclusions/evidence", macro, facts))


ON_DEFINITION = finding(Evidence.CONSUMED, "on_definition")


def _by_route(workspace: Workspace, route: Route, path: str, job: Job, thing: str) -> Finding:
    if not route.is_certain:
        return finding(Evidence.UNKNOWN, "only_sometimes", job=job.name, file=path)
    source = workspace.source(path)
    return finding(
        Evidence.SEEN if route.from_log and not route.chain else Evidence.TRACED,
        "traced",
        job=job.name,
        chain=route.chain,
        file=path,
        thing=thing,
        from_log=route.from_log,
        is_run=bool(source and is_program(source)),
    )


def tag_filter_finding(workspace: Workspace, path: str, job: Job | None) -> Finding:
    """How sure it is that the job obeys a Bazel tag filter in this file. A filter is always on a command's path."""
    if workspace.ci and job:
        return _in_other_repository(workspace, tag_filter_finding, path, job)
    trace = trace_of(workspace, job) if job else Trace()
    if job and (route := _route(workspace, trace, path, 0)):
        return _by_route(workspace, route, path, job, "tag")
    if not job or not trace.runners:
        return finding(Evidence.CONSUMED, "no_job_confirms", file=path, thing="tag")
    if trace.is_complete:
        return finding(Evidence.RULED_OUT, "not_read", job=job.name, file=path, workflow=trace.workflow)
    return finding(Evidence.UNKNOWN, "not_followed", job=job.name, file=path)


def file_finding(workspace: Workspace, path: str, job: Job | None) -> Finding:
    """How sure it is that the job reads the list in this file."""
    return workspace.learned(_file_finding, path, job)


def _file_finding(workspace: Workspace, path: str, job: Job | None) -> Finding:
    if workspace.ci and job:
        return _in_other_repository(workspace, file_finding, path, job)
    trace = trace_of(workspace, job) if job else Trace()
    if job and (trace.files or trace.runners) and (route := _route(workspace, trace, path, MAX_DEPTH)):
        return _by_route(workspace, route, path, job, "list")
    if (trace.workflow and is_orphan(workspace, path)) or _is_left_over(workspace, path):
        return finding(Evidence.RULED_OUT, "nothing_runs_it", file=path)
    if not job or not trace.runners:  # nothing shows how the job runs its tests, as when CI is defined elsewhere
        return finding(Evidence.CONSUMED, "no_job_confirms", file=path, thing="list")
    if trace.is_complete and not _may_be_read_unseen(workspace, trace, path, MAX_DEPTH):
        return finding(Evidence.RULED_OUT, "not_read", job=job.name, file=path, workflow=trace.workflow)
    if rival := _rival_script(workspace, trace, path):
        return finding(Evidence.RULED_OUT, "other_script", job=job.name, script=rival)
    return finding(Evidence.UNKNOWN, "not_followed", job=job.name, file=path)


_Judge = Callable[[Workspace, str, Job], Finding]


def _in_view(view: views.View, judge: _Judge, path: str, job: Job) -> Finding | None:
    """What `judge` finds among the job's own files, worded with our paths. None if the job does not have the file."""
    if not (place := view.tree.place_of(path)):
        return None
    found = judge(view.workspace, place, job)
    facts = dict(found.because.facts)
    for name in facts.keys() & {"file", "workflow", "script", "chain"}:
        value = facts[name]
        facts[name] = tuple(map(view.ours, value)) if isinstance(value, tuple) else view.ours(str(value))
    return finding(found.evidence, found.because.name, **facts)


def _in_other_repository(workspace: Workspace, judge: _Judge, path: str, job: Job) -> Finding:
    """How sure it is that another repository's job will read this file once it takes the edited branch."""
    view, ci = views.at_head(workspace), workspace.ci
    assert view
    assert ci
    if path.startswith(workflows.FOLDER):
        return finding(Evidence.RULED_OUT, "other_repository", job=job.name, repository=ci.name)
    found = _in_view(view, judge, path, job)
    if found and found.is_confirmed and not ci.mount:
        return finding(found.evidence, "fetched", chain=found.because, repository=view.source_of(path))
    if not found or not ci.mount:
        return finding(Evidence.UNKNOWN, "not_followed", job=job.name, file=path)
    if found.evidence is Evidence.CONSUMED and _serves_own_ci(workspace, path):
        found = finding(Evidence.UNKNOWN, "not_followed", job=job.name, file=path)
    return _since_pin(workspace, judge, path, job, found)


def _serves_own_ci(workspace: Workspace, path: str) -> bool:
    """True for a script, or a list that only scripts are given. No build of the superproject comes by it unasked."""
    source, users = workspace.source(path), [user for user, _ in _consumers(workspace, path)]
    if _runner_of(path) or any(user.startswith(workspace.ci_prefix) for user in users):
        return False
    are_scripts = (is_ci_definition(user.path) or is_program(user) for user in workspace.sources(users))
    return bool(source and is_program(source)) or (bool(users) and all(are_scripts))


def _since_pin(workspace: Workspace, judge: _Judge, path: str, job: Job, now: Finding) -> Finding:
    """Compares what the job reads at the branch's head with what it read at the pinned commit."""
    head, pin = views.at_head(workspace), views.at_pin(workspace)
    if not head or not pin:
        return now
    old = views.path_at_pin(workspace, path)
    then = _in_view(pin, judge, old, job) if old else None
    if not then or not then.is_confirmed:
        later = finding(Evidence.TRACED, "after_bump", chain=now.because)._replace(is_as_at_pin=False)
        return later if now.is_confirmed else now
    if now.is_confirmed:
        return now
    # The superproject names a file that has moved, so the bump itself has to bring its scripts up to date.
    had, has = trace_of(pin.workspace, job).files, head.tree.paths()
    used = [old, *(links if isinstance(links := then.because.facts.get("chain"), tuple) else ())]
    lost = [place for place, route in had.items() if place not in has and not _is_through(pin, route)]
    if moved := [inner for place in lost if (inner := pin.ours(place)) in used]:
        return finding(Evidence.TRACED, "moved", chain=then.because, old=moved[0])
    return finding(now.evidence, "read_until_bump", job=job.name, file=path)


def _is_through(view: views.View, route: Route) -> bool:
    return any(map(view.tree.inner_path, route.chain))


def _rival_script(workspace: Workspace, trace: Trace, path: str) -> str:
    """The script in which the job starts the same test runner that this script would start, if there is one."""
    source = workspace.source(path)
    own = uses_of(workspace, source, Call()).runners if source and is_program(source) else []
    routes = (trace.runners[framework] for framework, _ in own if framework in trace.runners)
    scripts = (route.chain[-1] for route in routes if route.is_certain and route.chain)
    return next((script for script in scripts if not is_github_file(script)), "")


def is_read_by_a_runner(path: str) -> bool:
    return _runner_of(path) is not None


def _runner_of(path: str) -> Framework | None:
    return next((framework for framework, pattern in _READ_BY.items() if pattern.search(path)), None)


def _consumers(workspace: Workspace, path: str) -> list[Consumer]:
    return workspace.learned(consumers_of, path)


def _to_own_bazelrc(trace: Trace, path: str) -> Route | None:
    """Bazel reads the `.bazelrc` of a folder, such as a submodule's, only if it is started there."""
    folder, route = folder_of(path), trace.runners.get(Framework.BAZEL)
    if not route or path in trace.files:
        return trace.files.get(path)
    enters = re.compile(rf"""(?s)\b(cd|pushd) +["']?(\S*/)?{re.escape(folder[:-1])}/?["']?[\s;&].*\bbazel""")
    is_there = any(link.startswith(folder) for link in route.chain) or any(map(enters.search, trace.steps))
    return Route((*route.chain, Framework.BAZEL.value), route.is_certain and is_there, route.from_log)


def _route(workspace: Workspace, trace: Trace, path: str, depth: int) -> Route | None:
    """How the job comes to the file: as traced, or through a file that its runner reads by itself."""
    traced = trace.files.get(path)
    if isinstance(workspace.tree, MountedTree) and workspace.tree.folder and path == f"{workspace.tree.folder}.bazelrc":
        return _to_own_bazelrc(trace, path)
    if (runner := _runner_of(path)) and runner in trace.runners:
        return trace.runners[runner]._replace(chain=(*trace.runners[runner].chain, runner.value))
    if (traced and traced.is_certain) or runner or not depth:
        return traced
    routes = [traced] if traced else []
    for user, reference in _consumers(workspace, path):
        # The tracer has seen what a traced script names, with the job's own values.
        is_traced = (user in trace.files and not _runner_of(user)) or is_github_file(user)
        if not is_traced and (route := _route(workspace, trace, user, depth - 1)):
            # A build file that names a script may only install it, or give it a target that this job does not make.
            is_used = not _runner_of(user) or not ((source := workspace.source(path)) and is_program(source))
            is_certain = route.is_certain and reference.is_exact and reference.where.is_certain and is_used
            routes.append(Route((*route.chain, user), is_certain, route.from_log))
    return max(routes, key=lambda route: route.strength, default=None)


def _may_be_read_unseen(workspace: Workspace, trace: Trace, path: str, depth: int) -> bool:
    """True if a job whose scripts are all known may still get the file, as a test program gets its own data."""
    if _runner_of(path):
        return False
    source, users = workspace.source(path), {user for user, _ in _consumers(workspace, path)}
    if not users or not depth:
        return not (source and is_program(source))
    for user in users:
        script = workspace.source(user)
        if user in trace.files or is_github_file(user) or (trace.workflow and is_ci_definition(user)):
            continue
        if f"/{workflows.FOLDER}" in user:  # a submodule's workflows never run in its superproject
            continue
        if not (script and is_program(script)) or _may_be_read_unseen(workspace, trace, user, depth - 1):
            return True
    return False


def is_orphan(workspace: Workspace, path: str) -> bool:
    """True for a script that nothing in the repository names."""
    source = workspace.source(path)
    return bool(source and is_program(source)) and not _runner_of(path) and not _consumers(workspace, path)


def _is_left_over(workspace: Workspace, path: str) -> bool:
    """True for an orphan among scripts like it that are named, such as `test_a.py` when CI calls `test_b.py`."""
    name, folder = path.rpartition("/")[2], folder_of(path)
    if not (kind := re.match(r"[^\W_]+[-_]", name)) or not folder:
        return False
    siblings = {other for other in workspace.select(f"{folder}{kind[0]}*.{name.rpartition('.')[2]}") if other != path}
    if len(siblings) < MIN_SIBLINGS or not is_orphan(workspace, path):
        return False
    return len(workspace.learned(named_by_others, frozenset(siblings | {path}))) >= MIN_SIBLINGS


def ci_chain(workspace: Workspace, path: str, depth: int = MAX_DEPTH) -> tuple[str, ...]:
    """The files by which some CI definition of the repository comes to this one, or none."""
    users = list(dict.fromkeys(user for user, _ in _consumers(workspace, path))) if depth else []
    if direct := next((user for user in users if is_ci_definition(user) or is_github_file(user)), None):
        return (direct,)
    chains = ((workspace.learned(ci_chain, user, depth - 1), user) for user in users if not _runner_of(user))
    return next(((*chain, user) for chain, user in chains if chain), ())
