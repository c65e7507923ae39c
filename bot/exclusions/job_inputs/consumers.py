"""Finds the files that name a given file, for when no job says what it reads."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from bot.exclusions.job_inputs import matrix, views, workflows
from bot.exclusions.job_inputs.mounted_tree import MountedTree
from bot.exclusions.job_inputs.scripts import is_shell, uses_of
from bot.exclusions.job_inputs.trace import step_uses
from bot.exclusions.job_inputs.uses import Call, Reference, plain_uses
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace, folder_of, is_vendored

MAX_NEIGHBOURS = 300

_ANYWHERE = ("*.sh", "*.bash", "*.ps1", "*.bat", "*bazelrc", "CMakeLists.txt", "*.cmake")
_ANYWHERE_TOO = (
    "Makefile",
    "*.mk",
    "Jenkinsfile*",
    "*.groovy",
    "conftest.py",
    "lit.*cfg*",
    "action.yml",
    "action.yaml",
)
_IN_TOOLING = ("*.py", "*.yml", "*.yaml", "*.toml", "*.ini", "*.cfg", "*Dockerfile*", "package.json", "justfile")
_TOOLING = re.compile(r"(?i)^[^/]*$|(^|/)(\.\w+|ci|scripts?|tools|build[\w-]*|devops|docker)/|(^|/)run_?\w*test")
_SOURCES = (".py", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".in", "BUILD", "BUILD.bazel", ".bzl")
_CI_FILES = re.compile(r"^\.github/workflows/[^/]+\.ya?ml$|Jenkinsfile|\.gitlab-ci|azure-?pipelines|^\.buildkite/")


class Consumer(NamedTuple):
    path: str
    reference: Reference  # its mention of the file


def is_ci_definition(path: str) -> bool:
    return bool(_CI_FILES.search(path))


def is_github_file(path: str) -> bool:
    return bool(re.search(r"^\.github/workflows/[^/]+\.ya?ml$|(^|/)action\.ya?ml$", path))


def _tooling(workspace: Workspace) -> list[str]:
    if isinstance(
        tree := workspace.tree, MountedTree
    ):  # each is judged alone, as a submodule may lie in `third_party/`
        inside = filter(None, map(tree.place_of, _tooling(Workspace(tree.inner))))
        return list(dict.fromkeys([*_tooling(Workspace(tree.outer)), *inside]))
    paths = [*workspace.select(*_ANYWHERE, *_ANYWHERE_TOO), *filter(_TOOLING.search, workspace.select(*_IN_TOOLING))]
    return [path for path in paths if not is_vendored(path)]


def _neighbours(workspace: Workspace, path: str) -> list[str]:
    """The source files in the file's folder and in the one above. A test program may open its own list."""
    folders = (folder_of(path), folder_of(folder_of(path)[:-1]))
    found = [other for other in workspace.select(*(f"*{ending}" for ending in _SOURCES)) if folder_of(other) in folders]
    return found[:MAX_NEIGHBOURS]


def _parsed_references(workspace: Workspace, source: SourceText) -> list[Reference] | None:
    """Every mention in a file whose language the tracer reads, or None for any other file."""
    if is_github_file(source.path):
        if workspace.parsed(matrix.load, source.path) is None:
            return None
        steps = workflows.every_step(workspace, source.path)
        return [reference for step in steps for reference in step_uses(workspace, step).references]
    uses = uses_of(workspace, source, Call()) if is_shell(source) or source.path.endswith(".py") else None
    return uses.references if uses and (uses.references or not uses.is_opaque) else None


def _references(workspace: Workspace, source: SourceText, words: list[str]) -> list[Reference]:
    if (parsed := workspace.learned(_parsed_references, source)) is not None:
        return parsed
    lines = (line for line in source.text.splitlines() if any(word in line for word in words))
    return workspace.learned(plain_uses, SourceText(source.path, "\n".join(lines))).references


def _search_words(path: str) -> Iterator[str]:
    """Words of which a mention must hold one: the file's name, the start of a computed name, or its folder's name."""
    folder, _, name = path.rpartition("/")
    stem = name.partition(".")[0] or name
    yield name
    yield from (f"import {stem}", f"{stem} import", f", {stem}", f".{stem}") if name.endswith(".py") else ()
    yield from (stem[: found.end()] + "$" for found in re.finditer(r"[-_]", stem))
    yield from (stem[: found.end()] + "{" for found in re.finditer(r"[-_]", stem))
    yield f"{stem}.$"
    for part in filter(None, folder.split("/")[-2:]):
        yield from (f"{part}/$", f"{part}/{{", f"{part}/*", f'{part}" /')
        yield from [part] if re.search(r"(?i)skip|exclu|disable|expect|waive", part) else ()


def consumers_of(workspace: Workspace, path: str) -> list[Consumer]:
    """The scripts, workflows and build files that name this file outside their comments."""
    found = _among(workspace, path, list(dict.fromkeys([*workspace.learned(_tooling), *_neighbours(workspace, path)])))
    if not workspace.ci:
        return found
    theirs = _in_ci_repository(views.at_head(workspace), path)
    if not theirs and (old := views.path_at_pin(workspace, path)) not in ("", path):  # they still use its old path
        theirs = _in_ci_repository(views.at_pin(workspace), old)
    return [*found, *(Consumer(user, replace(reference, path=path)) for user, reference in theirs)]


def _in_ci_repository(view: views.View | None, path: str) -> list[Consumer]:
    if not view or not (place := view.tree.place_of(path)):
        return []
    theirs = [other for other in view.workspace.learned(_tooling) if not view.tree.inner_path(other)]
    return [Consumer(view.ours(user), reference) for user, reference in _among(view.workspace, place, theirs)]


def _among(workspace: Workspace, path: str, among: list[str]) -> list[Consumer]:
    words = list(_search_words(path))
    likely = [other for other in workspace.search(words, among) if other != path]
    return [
        Consumer(source.path, reference)
        for source in workspace.sources(likely)
        for reference in _references(workspace, source, words)
        if reference.path == path
    ]


def named_by_others(workspace: Workspace, scripts: frozenset[str]) -> set[str]:
    """Those of these scripts that a file of the tooling names, other than the scripts themselves."""
    names = [path.rpartition("/")[2] for path in scripts]
    users = workspace.sources(
        [path for path in workspace.search(names, workspace.learned(_tooling)) if path not in scripts]
    )
    mentions = (reference for source in users for reference in _references(workspace, source, names))
    return {reference.path for reference in mentions if reference.is_exact} & scripts
