"""Which C++ files to search for a test case, and in what order."""

import re
from collections.abc import Iterator

from bot.exclusions.syntax.cpp import SUFFIXES
from bot.exclusions.workspace import Workspace

MAX_LIKELY = 300

_FILLER = re.compile(r"[^a-z0-9]|tests?")
_TEST_PATH = re.compile(r"(?i)test|catch|spec|check")


def likely_tests(workspace: Workspace) -> list[str]:
    """The sources whose paths suggest tests, or all if there are none."""
    paths = workspace.select(*(f"*{suffix}" for suffix in SUFFIXES))
    return list(filter(_TEST_PATH.search, paths)) or paths


def _squeezed(text: str) -> str:
    return _FILLER.sub("", text.lower())


def holding(workspace: Workspace, *words: str) -> list[str]:
    """The test sources that hold all of these words."""
    return _holding(workspace, workspace.learned(likely_tests), words)


def _holding(workspace: Workspace, paths: list[str], words: tuple[str, ...]) -> list[str]:
    sources = workspace.sources(workspace.search(words[:1], paths))
    return [source.path for source in sources if all(word in source.text for word in words)]


def likeliest_first(workspace: Workspace, *words: str) -> Iterator[list[str]]:
    """Like `holding`, in two rounds: the files named like the first word, such as rnn_test.cc for `Rnn`, and then all.

    The first round spares a large repository the download of all its tests. A small one is searched at once, so that
    a second test of the same name is seen.
    """
    paths = workspace.learned(likely_tests)
    if len(paths) > MAX_LIKELY and (hint := _squeezed(words[0])):
        stems = ((path, _squeezed(path.rpartition("/")[2].partition(".")[0])) for path in paths)
        if likely := [path for path, stem in stems if len(stem) > 3 and (stem in hint or hint in stem)]:
            yield _holding(workspace, likely[:MAX_LIKELY], words)
    yield _holding(workspace, paths, words)
