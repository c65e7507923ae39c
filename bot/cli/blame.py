"""The age, author and PR of entries, from a clone's own history."""

import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from bot.cli.checkout import Checkout
from bot.exclusions import Exclusion
from bot.git import CommitTree, Git, GitError, blame
from bot.model.blame import Blame

MAX_FILES = 12  # unless all are asked for; a file with a long history takes a second
_AT_ONCE = 4
# What GitHub puts into the subject of a squash and of a merge. A backport adds its own number after the first.
_PULL = re.compile(r"\(#(\d{1,9})\)\s*$|^Merge pull request #(\d{1,9}) ")


class Blamed(NamedTuple):
    entries: dict[Exclusion, Blame]
    files_left_out: int = 0


def of(here: Checkout, entries: Sequence[Exclusion], *, is_complete: bool) -> Blamed:
    """Unless `is_complete` is set, it takes the files with the most entries, and downloads no history."""
    by_file: dict[str, list[Exclusion]] = defaultdict(list)
    for entry in entries:
        by_file[entry.file].append(entry)
    if not by_file:
        return Blamed({})
    git, revision = _history(here)
    unknown = blame.boundaries(git)

    def in_file(path: str) -> dict[Exclusion, Blame]:
        lines = [entry.line for entry in by_file[path]]
        try:
            ranges = blame.ranges(git, revision, path, lines, may_download=is_complete)
        except GitError:  # a new file, or a history that is not in the clone
            return {}
        known = (own for own in ranges if own.sha.strip("0") and own.sha not in unknown)
        by_line = {line: _blame(own) for own in known for line in range(own.first, own.last + 1)}
        return {entry: by_line[entry.line] for entry in by_file[path] if entry.line in by_line}

    paths = sorted(by_file, key=lambda path: -len(by_file[path]))[: None if is_complete else MAX_FILES]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        found = {entry: own for part in pool.map(in_file, paths) for entry, own in part.items()}
    return Blamed(found, len(by_file) - len(paths))


def _history(here: Checkout) -> tuple[Git, str | None]:
    if not isinstance(here.tree, CommitTree):
        return Git(here.root or Path()), None
    # Blame takes a path from the current folder, and the entries' paths are from the root.
    return Git(here.tree.git.directory / ("../" * here.prefix.count("/"))), here.tree.sha


def _blame(own: blame.Range) -> Blame:
    pull = _PULL.search(own.subject)
    return Blame(own.at, own.author, own.sha, int(pull[1] or pull[2]) if pull else None)
