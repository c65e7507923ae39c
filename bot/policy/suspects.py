"""Orders the changes between a test's last pass and its first failure by how near they are to the test."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from posixpath import basename, dirname
from typing import NamedTuple

_TEST_FOLDER = re.compile(r"(?i)(?:unit|g|e2e|integration)?[-_]?test(?:s|ing|suite)?(?:[-_]\w+)?|\w+[-_]tests?")
_TEST_AFFIX = re.compile(r"(?i)^g?test_|_(?:unit|g)?tests?$")
MOST_FILES = 3


class Nearness(IntEnum):
    FILE = 0
    PROJECT = 1
    SUBMODULE = 2  # it bumps one, which may bring any change
    OTHER = 3


class Lead(NamedTuple):
    """A path whose changes are of special interest for a test."""

    nearness: Nearness
    path: str


def project_of(file: str) -> str:
    """The folder above the file's test folder, or else the file's own. "" is the whole repository."""
    folders = file.split("/")[:-1]
    tests_at = next((at for at, name in enumerate(folders) if _TEST_FOLDER.fullmatch(name)), len(folders))
    return "/".join(folders[:tests_at])


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


def _stem(file: str) -> str:
    return _TEST_AFFIX.sub("", basename(file).partition(".")[0])


def leads(files: Sequence[str], changed: Collection[str], submodules: Iterable[str]) -> list[Lead]:
    """The test's `files`, changed files named like them (`rope.cc` for `rope_test.cc`), its project, and submodules."""
    files = files[:MOST_FILES]
    namesakes = [
        path
        for path in changed
        if any(
            _stem(path) == _stem(file) and (not project_of(file) or is_within(path, project_of(file))) for file in files
        )
    ]
    projects = [project_of(file) or dirname(file) for file in files]
    found = [
        *(Lead(Nearness.FILE, path) for path in [*files, *sorted(set(namesakes) - set(files))[:MOST_FILES]]),
        *(Lead(Nearness.PROJECT, path) for path in projects if path),
        *(Lead(Nearness.SUBMODULE, path) for path in submodules),
    ]
    return list(dict.fromkeys(found))


def landed_by(head: str, parents: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """For each commit of a range, the commit on the branch itself that brought it in. Those are listed oldest first."""
    line = []
    while head in parents:
        line.append(head)
        head = next(iter(parents[head]), "")
    landed = {sha: sha for sha in reversed(line)}
    for merge in reversed(line):
        waiting = list(parents[merge][1:])
        while waiting:
            if (sha := waiting.pop()) in parents and sha not in landed:
                landed[sha] = merge
                waiting += parents[sha]
    return landed


def ranked(
    commits: Sequence[str], wanted: Iterable[Lead], touching: Mapping[str, Collection[str]]
) -> list[tuple[str, Lead | None]]:
    """Each commit with its nearest lead, the nearest first. Commits that are as near keep their order."""
    nearest = sorted(wanted)
    found = [(sha, next((lead for lead in nearest if sha in touching.get(lead.path, ())), None)) for sha in commits]
    return sorted(found, key=lambda pair: pair[1].nearness if pair[1] else Nearness.OTHER)
