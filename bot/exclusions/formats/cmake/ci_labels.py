"""The labels that a repository's CI passes to `ctest -L` and `ctest -LE`."""

import re
from typing import NamedTuple

from bot.exclusions.discovery.cmake_project import cmake_files
from bot.exclusions.discovery.cmake_reading.folder import Folder, Setting
from bot.exclusions.discovery.cmake_reading.values import items
from bot.exclusions.job_inputs.evidence import Finding, file_finding, finding
from bot.exclusions.mechanism import Goal
from bot.exclusions.model import Evidence
from bot.exclusions.workspace import Workspace, is_vendored

_SCRIPTS = ("*.sh", "*.bash", "*.ps1", "*.bat", "*.yml", "*.yaml", "Jenkinsfile*")
_BARE_SCRIPT = re.compile(r"(?:^|/)\.?(?:ci|scripts?)/[\w-]+$")
_COMMAND = re.compile(r"(?m)^[^#\n]*?(?<![\w./-])ctest\s([^\n#]*)")
_OPTION = re.compile(r"""(?<!\S)(-LE|--label-exclude|-L|--label-regex)[ =]+("[^"]*"|'[^']*'|\S+)""")


class Run(NamedTuple):
    """One `ctest` command."""

    file: str
    selects: tuple[str, ...]
    excludes: tuple[str, ...]


def _options(arguments: str, *flags: str) -> tuple[str, ...]:
    """The labels of one option. CTest wants every regex to match when an option is repeated, so then there are none."""
    values = [value for flag, value in _OPTION.findall(arguments) if flag in flags]
    words = (
        (word.strip("\"'()^$") for word in values[0].split("|") if "$" not in word.rstrip("$\"')")) if values else ()
    )
    return tuple(word for word in words if re.fullmatch(r"[\w=-]+", word)) if len(values) == 1 else ()


def run_of(file: str, arguments: str) -> Run:
    return Run(file, _options(arguments, "-L", "--label-regex"), _options(arguments, "-LE", "--label-exclude"))


def _runs_in(file: str, text: str) -> list[Run]:
    return [run_of(file, arguments) for arguments in _COMMAND.findall(re.sub(r"\\\r?\n", " ", text))]


def runs(workspace: Workspace) -> list[Run]:
    paths = [*workspace.select(*_SCRIPTS), *filter(_BARE_SCRIPT.search, workspace.tree.paths())]
    sources = workspace.sources(workspace.search(["ctest "], [path for path in paths if not is_vendored(path)]))
    return [run for source in sources for run in _runs_in(source.path, source.text)]


def labelled_files(workspace: Workspace) -> list[str]:
    return workspace.search(["LABELS"], workspace.learned(cmake_files))


def labels(folder: Folder) -> dict[str, dict[str, list[Setting]]]:
    """The labels that each test ends up with, and the commands that give them."""
    found: dict[str, dict[str, list[Setting]]] = {}
    for setting in folder.settings:
        if setting.key == "LABELS":
            own = found.setdefault(setting.test, {})
            if not setting.appends and not any(block.is_branch for block in setting.site.blocks):
                own.clear()
            for label in items(setting.value):
                own.setdefault(label, []).append(setting)
    return found


def obeyed(workspace: Workspace, label: str, goal: Goal, *, selects: bool) -> Finding:
    """How sure it is that the goal's job passes the label to ctest."""

    def passes(run: Run) -> bool:
        return label in (run.selects if selects else run.excludes)

    job, every = goal.job, workspace.learned(runs)
    files = [run.file for run in every if passes(run)]
    logged = _runs_in("", "\n".join(job.commands)) if job else []
    if job and logged and not all(map(passes, logged)):
        return finding(Evidence.RULED_OUT, "not_read", job=job.name, file=files[0], workflow=job.workflow)
    findings = [(file_finding(workspace, file, job), file) for file in files]
    best, file = max(findings, key=lambda pair: pair[0].evidence)
    # A file with several commands may give this job one of the others.
    if job and not logged and not all(passes(run) for run in every if run.file == file):
        return min(best, finding(Evidence.UNKNOWN, "only_sometimes", job=job.name, file=file), key=lambda own: own[0])
    return best
