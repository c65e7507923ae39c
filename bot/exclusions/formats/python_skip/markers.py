"""The pytest markers that CI leaves out with `-m`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.job_inputs import matrix, workflows
from bot.exclusions.job_inputs.evidence import Finding
from bot.exclusions.job_inputs.matrix import mapping, mappings, text
from bot.exclusions.job_inputs.trace import trace_of
from bot.exclusions.mechanism import messages
from bot.exclusions.model import Evidence, Job
from bot.exclusions.workspace import Workspace, is_vendored
from bot.platforms import ALL, Platform, mentioned_in, of_job

_SCRIPTS = ("*.sh", "Makefile", "Jenkinsfile*", "*.groovy", ".gitlab-ci.yml", ".buildkite/*", "tox.ini")
_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg")
_PYTEST = re.compile(r"(?<![\w./-])(?:pytest|py\.test)(?![\w.=<>-])(.*)")
_OPTION = re.compile(r"""(?:^|[\s"'])-m["',]*[\s=]*(?:"([^"]*)"|'([^']*)'|(\w+))""")
_MEANS_BROKEN = re.compile(r"(?i)flak|skip|broken|fail|disable|quarantin|unstable|bug|hang|crash|^not?_on_")
# These sort tests into kinds, and say nothing about whether they work.
_IS_A_KIND = re.compile(
    r"(?i)slow|long|large|big|heavy|gpu|network|online|internet|integration|e2e|bench|perf|distrib|multi|mpi|require"
    r"|need|nightly|weekly|serial|manual|extended|stress|example|internal|experimental|remote|download|optional"
    r"|deprecat|legacy"
)

_message = messages("python")


class Command(NamedTuple):
    """A pytest command, or the options that pytest adds to each one."""

    file: str
    platform: Platform
    dropped: frozenset[str]
    selected: frozenset[str]
    may_drop: frozenset[str] = frozenset()  # its `-m` is computed from pieces that leave these out


class Marker(NamedTuple):
    where: Truth
    files: tuple[str, ...]  # those whose commands leave it out


def _negated(expression: str) -> frozenset[str]:
    groups = re.findall(r"\bnot\s+(?:\(([\w\s]*)\)|(\w+))", expression)
    return frozenset(word for many, one in groups for word in (one or many).split() if " and " not in many) - {"or"}


def _command(file: str, platform: Platform, arguments: str, script: str = "") -> Command:
    """Of several `-m` options, pytest takes the last."""
    options = _OPTION.findall(arguments)
    expression = "".join(options[-1]) if options else ""
    has_alternatives = " or " in re.sub(r"\([^()]*\)", "", expression)
    dropped = frozenset() if has_alternatives else _negated(expression)
    selected = frozenset(re.findall(r"(?<![${\w])[A-Za-z_]\w*", expression)) - _negated(expression)
    pieces = " ".join(re.findall(r"""["']not \w+["']""", script)) if "$" in expression else ""
    return Command(file, platform, dropped, selected - {"not", "and", "or"}, _negated(pieces))


def _commands(file: str, platform: Platform, script: str) -> Iterator[Command]:
    for line in re.sub(r"\\\r?\n", " ", script).splitlines():
        is_run = not re.match(r"\s*(#|echo\b)|.*\binstall\b", line)
        if is_run and (found := _PYTEST.search(line)):
            yield _command(file, platform, found[1], script)


def _in_workflow(workspace: Workspace, path: str) -> Iterator[Command]:
    for key, job in mapping(workspace.parsed(matrix.load, path) or {}, "jobs").items():
        title = f"{key} {text(mapping(job).get('name'))} {mapping(job).get('runs-on', '')}"
        platform = of_job(re.sub(r"\$\{\{.*?\}\}", "", title)).platform
        for step in mappings(mapping(job).get("steps")):
            yield from _commands(path, Platform(platform.gpu) if platform.gpu else platform, text(step.get("run")))


def _all_commands(workspace: Workspace) -> list[Command]:
    scripts = [path for path in workspace.select(*_SCRIPTS) if not is_vendored(path)]
    among = [*scripts, *workflows.files(workspace)]
    sources = workspace.sources(workspace.search(["pytest", "py.test"], among))
    if not any(re.search(r"\bnot [\w(]", source.text) and "-m" in source.text for source in sources):
        return []
    return [
        command
        for source in sources
        for command in (
            _commands(source.path, mentioned_in(source.path), source.text)
            if source.path in scripts
            else _in_workflow(workspace, source.path)
        )
    ]


def _defaults(workspace: Workspace) -> Iterator[Command]:
    for source in workspace.sources([name for name in _SETTINGS if workspace.has(name)]):
        if found := re.search(r"(?m)^addopts *=(.*(?:\r?\n[ \t].*)*)", source.text):
            yield _command(source.path, ALL, found[1].replace('\\"', '"').replace("\n", " "))


def _where(name: str, commands: list[Command]) -> Truth:
    """The widest platforms on which every command leaves the marker out."""

    def is_always_dropped(platform: Platform) -> bool:
        there = (own for own in commands if platform.covers(own.platform))
        return all(name in own.dropped for own in there)

    found = []
    for command in (own for own in commands if name in own.dropped | own.may_drop):
        own = command.platform
        wider = (ALL, Platform(own.vendor, own.os), own)
        platform = next(filter(is_always_dropped, wider), None)
        condition = Truth.unknown(f"{command.file.rpartition('/')[2]} leaves it out") & [own]
        found.append(condition if platform is None else Truth.on([platform]))
    return Truth.union(found)


def _left_out(workspace: Workspace) -> dict[str, Marker]:
    commands = _all_commands(workspace)
    for default in _defaults(workspace):
        plain = [own for own in commands if not own.dropped | own.selected]
        commands = [default, *(own for own in commands if own not in plain)]
    selected = {name for command in commands for name in command.selected}
    found = {}
    for name in sorted({name for command in commands for name in command.dropped | command.may_drop} - selected):
        where = _where(name, commands)
        if _MEANS_BROKEN.search(name) or (ALL in where.certain and not _IS_A_KIND.search(name)):
            files = (own.file for own in commands if name in own.dropped | own.may_drop)
            found[name] = Marker(where, tuple(dict.fromkeys(files)))
    return found


def left_out(workspace: Workspace) -> dict[str, Marker]:
    """The markers that disable a test. One that another job selects only splits the tests between jobs."""
    return workspace.learned(_left_out)


def runs_pytest(workspace: Workspace, job: Job | None, path: str) -> bool | None:
    """Whether the job runs this file with pytest, and not with unittest or as a script. None if nothing shows it."""
    if not job:
        return None
    trace = trace_of(workspace, job)
    scripts = workspace.sources([file for file in trace.files if file.endswith(".sh")])
    steps = [*job.commands, *trace.steps, *(source.text for source in scripts)]
    name = re.escape(path.rpartition("/")[2])
    if any(re.search(rf"-m +unittest\b|python[\d.]* +(?:-[uB] +)*(?:\S*/)?{name}", step) for step in steps):
        return False
    return any(command for step in steps for command in _commands("", ALL, step)) or None


def finding(workspace: Workspace, name: str, job: Job | None) -> Finding:
    """How sure it is that the job leaves the marker out."""
    files = left_out(workspace)[name].files
    if not job:
        return Finding(Evidence.CONSUMED, _message("marker_no_job", marker=name, file=files[0]))
    trace = trace_of(workspace, job)
    scripts = workspace.sources([path for path in trace.files if path.endswith(".sh")])
    logged = [command for script in job.commands for command in _commands("", ALL, script)]
    steps = [*trace.steps, *(source.text for source in scripts)]
    commands = logged or [command for script in steps for command in _commands("", ALL, script)]
    is_default = any(name in default.dropped for default in _defaults(workspace))
    if commands and all(name in own.dropped or (is_default and not own.dropped | own.selected) for own in commands):
        return Finding(Evidence.SEEN if logged else Evidence.TRACED, _message("marker_seen", marker=name, job=job.name))
    is_kept = commands and not any(name in own.dropped | own.may_drop for own in commands)
    words = _message("marker_kept" if is_kept else "marker_unknown", marker=name, job=job.name)
    return Finding(Evidence.RULED_OUT if is_kept else Evidence.UNKNOWN, words)
