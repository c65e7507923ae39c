"""What a job takes from other repositories: whole checkouts, and single files that it downloads."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.exclusions.job_inputs import workflows
from bot.exclusions.job_inputs.matrix import mapping, mappings, text
from bot.exclusions.job_inputs.paths import COMPUTED
from bot.exclusions.model import Job
from bot.exclusions.workspace import Workspace

MAX_TEXT = 100_000  # characters of one script

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_RAW_URL = re.compile(
    r"https://(?:raw\.githubusercontent\.com/|[\w.-]+/raw/|[\w.-]+/(?=[\w.-]+/[\w.-]+/raw/))"
    r"([\w.-]+/[\w.-]+)/(?:raw/)?([^\s?#]+)"
)
_OUTPUT = re.compile(
    r"(?:(?<!\S)(?:-[a-zA-Z]*[oO]\s+|--output(?:-document)?[= ])|(?<![\d&])>\s*)(?!https:|-)([^\s>&]+)"
)
_CLONE = re.compile(r"\bgit clone\b.*?(?:https://[\w.-]+/|git@[\w.-]+:)([\w.-]+/([\w.-]+?))(?:\.git)?/?(?!\S)(.*)")
_TAKES_A_VALUE = re.compile(r"(?:-b|--branch|--depth|--filter|--reference|-j|--jobs) +\S+|(?<!\S)-\S+")


class Fetch(NamedTuple):
    repository: str  # as in `ROCm/xla`
    place: str  # where it lands; a checkout's folder ends with a slash, unless it is the root
    url_path: str = ""  # for a download, the branch and the file's path, which a URL does not keep apart


def _relative(path: str) -> str:
    """The path below the job's workspace, which a computed or absolute beginning is taken to be."""
    return posixpath.normpath(re.sub(r"^\*?/+", "", COMPUTED.sub("*", path))).removeprefix("../")


def _folder(path: str) -> str:
    return "" if (folder := _relative(path)) in (".", "*") else f"{folder}/"


def _in_script(script: str, variables: dict[str, str]) -> Iterator[Fetch]:
    script = re.sub(r"(?m)^[ \t]*#.*|[\"']", "", script[:MAX_TEXT].replace("\\\n", " "))
    values = variables | dict(re.findall(r"(?m)^[ \t]*(?:export +)?(\w+)=(\S+)$", script))
    for written in re.split(r"[\n;|]|&&", script):
        command = _VARIABLE.sub(lambda found: values.get(found[1] or found[2], found[0])[:1000], written[:2000])[:2000]
        if clone := _CLONE.search(command):
            yield Fetch(clone[1], _folder(next(iter(_TAKES_A_VALUE.sub("", clone[3]).split()), clone[2])))
        elif re.search(r"\b(wget|curl)\b", command) and (url := _RAW_URL.search(COMPUTED.sub("*", command))):
            output = _OUTPUT.search(command)
            yield Fetch(url[1], _relative(output[1]) if output else url[2].rpartition("/")[2], url[2])


def _checkouts(run: workflows.WorkflowJob) -> Iterator[Fetch]:
    run = run.with_environment(run.workflow).with_environment(run.body)
    for step in mappings(run.body.get("steps")):
        given = {name: run.render(value) for name, value in mapping(step, "with").items()}
        is_named = re.fullmatch(r"[\w.-]+/[\w.-]+", given.get("repository", ""))
        if text(step.get("uses")).startswith("actions/checkout@") and is_named:
            yield Fetch(given["repository"], _folder(given.get("path", "")))


def fetches_of(workspace: Workspace, job: Job) -> list[Fetch]:
    """What the job's own steps fetch, as its log and its workflow show them."""
    found = [fetch for command in job.commands for fetch in _in_script(command, dict(job.environment))]
    for run in workflows.find(workspace, job.name, job.workflow):
        found += _checkouts(run)
        found += [
            fetch for step in workflows.steps_of(workspace, run) for fetch in _in_script(step.script, step.variables)
        ]
    return list(dict.fromkeys(found))
