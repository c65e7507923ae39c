"""From the words of a script to the files of the repository that they name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase, translate
from typing import NamedTuple

from bot.exclusions.job_inputs.mounted_tree import MountedTree
from bot.exclusions.workspace import Workspace, folder_of

MAX_MATCHES = 200  # of one word; a word that matches more files says nothing
MAX_NAMESAKES = 5

# What is left of a variable or a command whose value is unknown.
COMPUTED = re.compile(r"\$\{[^{}]{0,200}\}|\$\([^()]{0,200}\)|\$[\w@*]+|%\w+%")
_NESTED = re.compile(r"\$\(([^()]{0,2000})\)|\$\{\w+:?[-=]([^{}]{0,200})\}")
_DATA = ("txt", "json", "yaml", "yml", "list", "lst")
_WORD = re.compile(r"[\w./*@+-]{1,300}")
_FOLDER_OF_LISTS = re.compile(r"(?i)skip|exclu|disable|expect|waive|known|xfail|(black|block|deny)_?list")


class Match(NamedTuple):
    path: str
    is_exact: bool  # the word can mean only this file


class _Index(NamedTuple):
    by_name: dict[str, list[str]]
    by_suffix: dict[str, list[str]]  # the file names with each ending
    folders: dict[str, list[str]]  # by their last part, each with a slash at its end


def _index(workspace: Workspace) -> _Index:
    index = _Index(defaultdict(list), defaultdict(list), defaultdict(list))
    folders = set()
    for path in workspace.tree.paths():
        folder, _, name = path.rpartition("/")
        index.by_name[name].append(path)
        folders.add(folder)
    for name in index.by_name:
        index.by_suffix[name.rpartition(".")[2]].append(name)
    for folder in list(folders):
        while (folder := folder.rpartition("/")[0]) and folder not in folders:
            folders.add(folder)
    for folder in sorted(folders):
        index.folders[folder.rpartition("/")[2]].append(f"{folder}/")
    return index


def may_hold_path(text: str) -> bool:
    return "." in text or "/" in text or "\\" in text or bool(_FOLDER_OF_LISTS.search(text))


def words_in(text: str) -> Iterator[str]:
    """The words that could be paths, with `*` for each computed part. Those in `$( )` and in defaults count too."""
    text = text.replace("\\\n", " ").replace("\\", "/")
    nested = " ".join(command or default for command, default in _NESTED.findall(text))
    for part in (text, nested):
        for _ in range(3):  # for `$(dirname "$(realpath "$0")")`
            part = COMPUTED.sub("*", part)
        yield from (word.lstrip("@-").rstrip(".") for word in _WORD.findall(re.sub(r"[\"']", "", part)))


def _parts(word: str) -> list[str]:
    """The word's parts from the first that is written out, so `../ci/a.sh` and `*/ci/a.sh` both give `ci/a.sh`."""
    parts = posixpath.normpath(re.sub(r"\*+", "*", word)).split("/")
    start = next((at for at, part in enumerate(parts) if part not in ("", "*", ".", "..")), len(parts))
    return parts[start:]


def _shared_end(parts: Sequence[str], path: str) -> int:
    """How many parts the word and the path share, if one is the end of the other. Otherwise zero."""
    names = path.split("/")
    count = min(len(parts), len(names))
    for pattern, name in zip(parts[-count:], names[-count:], strict=True):
        if pattern != name and not ("*" in pattern and fnmatchcase(name, pattern)):
            return 0
    return count


def _by_name(workspace: Workspace, parts: list[str], near: str) -> list[str]:
    index, name = workspace.learned(_index), parts[-1]
    if "*" not in name:
        return index.by_name.get(name, [])
    stem, dot, suffix = name.rpartition(".")
    if len(re.sub(r"\W", "", stem if dot else name)) >= 3:
        names = index.by_suffix.get(suffix, []) if dot and "*" not in suffix else index.by_name
        return [path for other in filter(re.compile(translate(name)).match, names) for path in index.by_name[other]]
    # The name says nothing, as in `skips/$GPU.txt`, so its folder must. Without one, only nearby data counts.
    written = [part for part in parts[:-1] if "*" not in part]
    homes = index.folders.get(written[-1], []) if written else [near] if near and suffix in _DATA else []
    return [
        path for home in homes for path in workspace.select(f"{home}*") if fnmatchcase(path.rpartition("/")[2], name)
    ]


def files_named(workspace: Workspace, word: str, script: str) -> list[Match]:
    """The files that a word of this script may name. A relative path is tried from the script's folder and the root."""
    return workspace.learned(_files_named, word, folder_of(script)) if may_hold_path(word) else []


def _mount(workspace: Workspace) -> str:
    """The folder in which another repository is checked out, or an empty string."""
    return (workspace.tree.folder or "") if isinstance(workspace.tree, MountedTree) else ""


def _on_own_side(paths: list[str], parts: list[str], near: str, mount: str) -> list[str]:
    """Where both repositories have such a file, a script means its own, unless it names the other's folder."""
    is_inside = near.startswith(mount) or mount.split("/")[-2:][0] in parts[:-1]
    return [path for path in paths if path.startswith(mount) == is_inside] or paths


def _files_named(workspace: Workspace, word: str, near: str) -> list[Match]:
    found, mount = _matches(workspace, word, near), _mount(workspace)
    if not mount or near.startswith(mount) or word.startswith(("*", "/")) or f"{mount.split('/')[-2]}/" in word:
        return found
    # A superproject's `ci/test.sh` may be generated or be another submodule's, so this one's is only a guess.
    return [Match(path, is_exact and not path.startswith(mount)) for path, is_exact in found]


def _matches(workspace: Workspace, word: str, near: str) -> list[Match]:
    if not (parts := _parts(word)):
        return []
    mount = _mount(workspace)
    starts = (near, mount, "") if mount and near.startswith(mount) else (near, "")
    for start in starts if "*" not in word.removeprefix("*/") and re.search(r"[./]", word) else ():
        if workspace.has(path := posixpath.normpath(start + word.removeprefix("*/"))):
            return [Match(path, is_exact=True)]
    if _FOLDER_OF_LISTS.search(parts[-1]) and (folders := workspace.learned(_index).folders.get(parts[-1])):
        homes = _on_own_side([home for home in folders if _shared_end(parts, home[:-1])], parts, near, mount)
        homes = [home for home in homes if near and (home.startswith(near) or near.startswith(home))] or homes
        inside = [path for home in homes for path in workspace.select(f"{home}*")]
        return [Match(path, is_exact=False) for path in inside[:MAX_MATCHES]]
    if not re.search(r"[./]", word):
        return []
    scores = {path: score for path in _by_name(workspace, parts, near) if (score := _shared_end(parts, path))}
    # `vendor/lib/setup.py` is not the `setup.py` at the root.
    scores = {path: score for path, score in scores.items() if score > 1 or len(parts) == 1 or word.startswith("/")}
    scores = {path: scores[path] for path in _on_own_side([*scores], parts, near, mount)} if mount else scores
    best = (
        [path for path, score in scores.items() if score == max(scores.values())] if len(scores) <= MAX_MATCHES else []
    )
    best = [path for path in best if near and path.startswith(near)] or best
    if len(best) > MAX_NAMESAKES and "*" not in "".join(parts):  # a name such as `__init__.py` says nothing
        return []
    return [Match(path, is_exact=len(best) == 1 and "*" not in "".join(parts)) for path in best]
