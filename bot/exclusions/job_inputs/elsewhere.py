"""Works out where a job's list is kept, when this tree does not have it."""

import re

from bot.exclusions.job_inputs.paths import files_named
from bot.exclusions.job_inputs.scripts import is_program
from bot.exclusions.job_inputs.trace import trace_of
from bot.exclusions.model import Job
from bot.exclusions.workspace import Workspace
from bot.wording import Message

MAX_NAMED = 3

_LIST_FILE = re.compile(r"(?i)\b[\w-]{0,40}(?:skip|exclu|categor|expect|waive)[\w-]{0,40}\.(?:ya?ml|json|txt)\b")
_RUNS_TESTS = re.compile(r"(?i)test|(?<![a-z])(run|ci|check)(?![a-z])")
_SUBMODULE = re.compile(r"(?m)^\s*path\s*=\s*(\S+)")


def hints(workspace: Workspace, job: Job) -> list[Message]:
    """What the job's scripts say about files that they use and that are not here."""
    if workspace.ci:  # this is already the other repository
        return []
    trace, found = trace_of(workspace, job), []
    named = (script for script in dict.fromkeys(trace.missing) if "$" not in script.rpartition("/")[2])
    # Beside the runner that a job is seen to start, a missing script matters only if it may run tests too.
    if missing := [script for script in named if not trace.runners or _RUNS_TESTS.search(script.rpartition("/")[2])]:
        found.append(Message("exclusions/evidence", "runs_missing", {"job": job.name, "scripts": missing[:MAX_NAMED]}))
    modules = workspace.source(".gitmodules")
    submodules = _SUBMODULE.findall(modules.text) if modules else []
    routes = sorted(trace.files, key=lambda path: trace.files[path].strength, reverse=True)
    scripts = [source for source in workspace.sources(routes[:50]) if is_program(source)]
    for source in scripts:
        absent = [name for name in _LIST_FILE.findall(source.text) if not files_named(workspace, name, source.path)]
        lines = "\n".join(line for line in source.text.splitlines() if absent and absent[0] in line)
        homes = [path for path in submodules if path in lines] or [path for path in submodules if path in source.text]
        if absent and homes:
            facts = {"script": source.path, "file": absent[0], "submodules": homes[:MAX_NAMED]}
            found.append(Message("exclusions/evidence", "kept_in_submodule", facts))
            break
    return found
