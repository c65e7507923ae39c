"""`git blame`, as ranges of lines."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from bot.git.process import OFFLINE, Git

_HEADER = re.compile(r"([0-9a-f]{40,64}) \d+ (\d+) (\d+)")


class Range(NamedTuple):
    first: int
    last: int
    sha: str  # all zeros for lines that are not committed
    author: str
    email: str
    at: datetime
    subject: str


def ranges(
    git: Git, revision: str | None, path: str, lines: Iterable[int] = (), *, may_download: bool = True
) -> list[Range]:
    """Blames these lines, or all. Without a revision it reads the work tree. Raises `GitError`.

    A blobless clone downloads each earlier version of the file by itself, or fails where it may not.
    """
    limits = [f"-L{first},{last}" for first, last in _runs(sorted(set(lines)))]
    # The user's settings may name a file of commits to ignore, which this repository need not have.
    options = ("--incremental", "--no-textconv", "--no-ignore-revs-file")
    env = {} if may_download else OFFLINE
    output = git.run("blame", *options, *limits, *([revision] if revision else []), "--", path, env=env)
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


def boundaries(git: Git) -> set[str]:
    """The commits at which a shallow clone's history is cut. Blame gives them every line that is older."""
    file = git.directory / git.text("rev-parse", "--git-path", "shallow")
    return set(file.read_text().split()) if file.is_file() else set()


def _runs(lines: list[int]) -> Iterator[tuple[int, int]]:
    first = 0
    for index, line in enumerate(lines):
        first = first or line
        if lines[index + 1 : index + 2] != [line + 1]:
            yield first, line
            first = 0
