"""From a name that CTest prints to the calls that register it, without following every folder of a large project."""

import re
from collections.abc import Iterable
from functools import lru_cache

from bot.exclusions.discovery.cmake_project import cmake_files, in_view
from bot.exclusions.discovery.cmake_reading.folder import (
    LIST_FILE,
    Registration,
    defining_files,
    other_calls,
    read_folder,
)
from bot.exclusions.discovery.cmake_reading.values import HOLE
from bot.exclusions.workspace import Workspace, folder_of
from bot.platforms import exact

MAX_FOLDERS = 12  # that are followed for one name
_MAX_ODDS = 4  # against a folder that is still followed
_MAX_HOLES = 3
_MAX_NAME = 300  # with holes; matching takes time to the power of their number
_WORD = re.compile(r"[a-z][a-z0-9]+")
_TEST_CALL = re.compile(r"test\w{0,40} ?\(")
_CALL = re.compile(r"(?m)^[ \t]*(\w+) ?\(")
_PLAIN_WORDS = {"test", "tests"}


@lru_cache(maxsize=2**12)
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


def _list_files(workspace: Workspace) -> dict[str, str]:
    """Each CMakeLists.txt that may add tests, with the text from which they may get their names, in lower case."""
    texts = {source.path: source.text.lower() for source in workspace.sources(workspace.learned(cmake_files))}
    found = {path: [path.lower(), text] for path, text in texts.items() if path.rpartition("/")[2] == LIST_FILE}
    globbing = {path for path in found if "glob" in texts[path]}
    for path in workspace.tree.paths() if globbing else texts:
        folder = folder_of(path)
        while folder and folder + LIST_FILE not in found:
            folder = folder_of(folder[:-1])
        if (owner := folder + LIST_FILE) in globbing:
            found[owner].append(path.lower())
        if owner in found and owner != path and path in texts:
            found[owner].append(texts[path])
    defined = workspace.learned(defining_files)
    testing = {path for path, text in texts.items() if _TEST_CALL.search(text)}
    wrappers = {name for name, paths in defined.items() if testing.intersection(paths)}
    joined = ((path, "\n".join(parts)) for path, parts in found.items())
    return {
        path: text for path, text in joined if _TEST_CALL.search(text) or wrappers.intersection(_CALL.findall(text))
    }


def _all_scripts(workspace: Workspace) -> str:
    return "\n".join(source.text for source in workspace.sources(workspace.learned(cmake_files))).lower()


def likely_folders(workspace: Workspace, name: str) -> list[str]:
    """The CMakeLists.txt files that hold the rarest of the name's words, the likeliest first."""
    texts = workspace.learned(_list_files)
    words = _words(name) | {name.lower()}
    holders = {word: [path for path, text in texts.items() if word in text] for word in words}
    missing = [word for word in _words(name) if not holders[word] and not exact(word)]
    missing = [word for word in missing if word not in workspace.learned(_all_scripts)] if missing[1:] else []
    # A name may join two words, or hold a computed number. More than one strange word means that it is not made here.
    if len([word for word in missing if word.isalpha()]) > 1:
        return []
    scores: dict[str, float] = {}
    for paths in holders.values():
        for path in paths:
            scores[path] = scores.get(path, 0) + 1 / len(paths)
    likeliest = sorted(scores, key=lambda path: (-scores[path], path))[:MAX_FOLDERS]
    return [path for path in likeliest if scores[path] * _MAX_ODDS >= scores[likeliest[0]]]


def fillings(pattern: str, name: str) -> tuple[str, ...] | None:
    """The texts for the pattern's holes that make it this name, or None if there are none."""
    if HOLE not in pattern:
        return () if pattern == name else None
    parts = re.split(f"{HOLE}+", pattern)
    if len(parts) > _MAX_HOLES + 1 or len(name) > _MAX_NAME:
        return None
    found = re.fullmatch("(.*?)".join(map(re.escape, parts)), name)
    return found.groups() if found else None


def _is_plausible(workspace: Workspace, test: Registration, filled: Iterable[str]) -> bool:
    """True if the call gives the name a word of its own, and the rest is a platform or a word of the project."""
    if not (_words(test.name) - _PLAIN_WORDS) & _words(test.site.text):
        return False
    files = workspace.sources(workspace.learned(in_view, test.list_file))
    return all(
        not text or text.isdigit() or exact(text.strip("_-.")) or any(_is_value(text, own.text) for own in files)
        for text in filled
    )


def _is_value(text: str, script: str) -> bool:
    return bool(re.search(rf"(?<![\w./-]){re.escape(text)}(?![\w./(-])", script))


def registered_as(workspace: Workspace, name: str, list_files: Iterable[str] = ()) -> list[Registration]:
    """The registrations that may have this name. Those that leave the least of it to the configuration win."""
    found: dict[int, list[Registration]] = {}
    for path in list_files or workspace.learned(likely_folders, name):
        for test in read_folder(workspace, path, other_calls(workspace, path, name)).tests:
            filled = fillings(test.name, name)
            if filled is not None and (not filled or _is_plausible(workspace, test, filled)):
                found.setdefault(len("".join(filled)), []).append(test)
    return found[min(found)] if found else []
