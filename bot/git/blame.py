"""`git blame`, as ranges of lines."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from bot.git.process import Git

_HEADER = re.compile(r"([0-9a-f]{40,64}) \d+ (\d+) (\d+)")


class Range(NamedTuple):
    first: int
    last: int
    sha: str  # all zeros for lines that are not committed
    author: str
    email: str
    at: datetime
    subject: str


def ranges(git: Git, revision: str | None, path: str, lines: Iterable[int] = ()) -> list[Range]:
    """Blames these lines, or all. Without a revision it reads the work tree. Raises `GitError`."""
    limits = [f"-L{first},{last}" for first, last in _runs(sorted(set(lines)))]
    # An empty `--ignore-revs-file` undoes the user's setting, whose file a bare clone lacks.
    options = ("--incremental", "--no-textconv", "--no-ignore-revs-file")
    output = git.run("blame", *options, *limits, *([revision] if revision else []), "--", path)
    found = []
    commits: dict[str, dict[str, str]] = {}
    sha, first, count = "", 0, 0
    for line in output.decode(errors="replace").split("\n"):
        key, _, value = line.partition(" ")
        if header := _HEADER.fullmatch(line):
            sha, first, count = header[1], int(header[2]), int(header[3])
        elif key != "filename":
            commits.setdefault(sha, {})[key] = value
        else:  # the last line about each range
            about = commits[sha]
            at, email = datetime.fromtimestamp(int(about["author-time"]), UTC), about["author-mail"].strip("<>")
            found.append(Range(first, first + count - 1, sha, about["author"], email, at, about.get("summary", "")))
    return sorted(found)


def _runs(lines: list[int]) -> Iterator[tuple[int, int]]:
    first = 0
    for index, line in enumerate(lines):
        first = first or line
        if lines[index + 1 : index + 2] != [line + 1]:
            yield first, line
            first = 0
