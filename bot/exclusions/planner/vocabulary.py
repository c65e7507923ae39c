"""Finds out whether a repository uses a word as the name of a platform."""

import re
from collections.abc import Collection

from bot.exclusions.conditions import own_words
from bot.exclusions.workspace import Workspace, is_vendored

MAX_WORDS = 4  # each costs a search of the tree
MAX_FILES = 200

_CODE = ("*.py", "*.c[cu]", "*.cpp", "*.cxx", "*.hip", "*.h", "*.hpp", "*.sh", "*.cmake", "CMakeLists.txt", "*.txt")
_WORD = re.compile(r"[a-z][a-z0-9_-]{1,30}")
# A line on which something is skipped or switched, and the ways to say "this is ..." there.
_GUARD = re.compile(r"(?i)skip|xfail|disable|unsupported|\b(?:el|else)?if(?:n?def)?\b")
_ASKS = (
    r"(?i)(?<![a-z])(?:is|on|if|skip|xfail|fail|use|enable|with|build|backends?|platform|device|arch|target)"
    r"[a-z_]{{0,12}}\W{{0,8}}{}"
)


def _is_used(workspace: Workspace, word: str) -> bool:
    asks = re.compile(_ASKS.format(re.sub("[_-]", "_?", word)))
    spellings = {word, word.upper(), word.title(), word.title().replace("_", "")}
    paths = [path for path in workspace.select(*_CODE) if not is_vendored(path)]
    holding = sorted(workspace.search(spellings, paths), key=lambda path: "test" not in path.lower())[:MAX_FILES]
    return any(
        asks.search(line) and any(own_words.is_true_on(name, word) for name in _names(line))
        for source in workspace.sources(holding)
        for line in source.text.split("\n")
        if len(line) < 300 and _GUARD.search(line)
    )


def _names(line: str) -> list[str]:
    """The names and strings of a line, without the verb that a name such as `skipIfQuartz` begins with."""
    return [re.sub(r"(?i)^(?:skip|xfail)_?", "", name) for name in re.findall(r"[\w-]+", line)]


def used_as_platforms(workspace: Workspace, words: Collection[str]) -> set[str]:
    """Those of the words that stand for a platform in a guard, a skip or a tag of the repository."""
    plausible = sorted(filter(_WORD.fullmatch, words))[:MAX_WORDS]
    return {word for word in plausible if _is_used(workspace, word)}
