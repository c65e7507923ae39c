"""Decides that an entry's test is gone. A test that merely cannot be found is not.

An entry is gone only if its list is shown to be about this repository's tests, and a part of its name is neither
written anywhere nor could be put together by the code that computes names.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.exclusions.job_inputs.gitmodules import submodules_of
from bot.exclusions.lists.mechanism import ListEntry
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Entry
from bot.exclusions.planner.computed_names import Pieces, generators
from bot.exclusions.planner.flaws import message
from bot.exclusions.planner.mentions import CannotTell, Mentions, words_in
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, parse
from bot.wording import Message

MIN_WORD = 3

_NAMED_APART = ("hip-yaml", "lit-local-excludes")  # not lists, but they too name a test that is defined elsewhere
_LOOSE = (Matching.REGEX, Matching.SUBSTRING, Matching.NODE)
_FILE = re.compile(r"[\w./+-]+\.(?:py|c|cc|cpp|cu|hip|sh|ll|mlir|hlo|test)")
_TOOLS = re.compile(r"(?i)google-?test|gtest|catch2?|doctest|pybind|benchmark|fmt|json|cmake")
_FETCHES = re.compile(r"(?i)(?:FetchContent_Declare|ExternalProject_Add|CPMAddPackage)\s*\(\s*(\S+)|git clone\b(.*)")


@dataclass(frozen=True)
class _Name:
    """The parts of an entry that its test's definition has to supply."""

    words: tuple[str, ...] = ()  # a suite or a class, and then the case
    file: str = ""
    package: str | None = None  # of a Bazel target
    is_loose: bool = False  # it also matches longer names


def _name_of(entry: Entry) -> _Name | None:
    """None for a pattern, and for any other entry that may match a name which does not hold its words."""
    text, is_loose = entry.test, entry.matching in _LOOSE
    if entry.matching in (Matching.REGEX, Matching.WHOLE_REGEX):
        is_loose &= not (text.startswith("^") and text.endswith("$"))
        text = text.removeprefix("^").removesuffix("$").replace("\\.", ".")
    if label := re.fullmatch(r"//([\w./+-]*\w):([\w.+-]+)", text):
        return None if label[2] == "all" else _Name((label[2],), package=label[1])
    path, _, inside = text.partition("[")[0].partition("::")
    if _FILE.fullmatch(path):
        words = tuple(inside.split("::")) if inside else ()
        return _Name(words, path.removeprefix("./"), is_loose=is_loose) if all(map(str.isidentifier, words)) else None
    if entry.matching is Matching.GLOB:  # a wildcard for all instances leaves the suite and the case as they are
        text = re.sub(r"^\*/|/\*(?=\.|$)", "", text)
        if suite := re.fullmatch(r"(?:\w+/)?(\w+)\.\*", text):
            return _Name((suite[1],))
    if not re.search(r"[*?|()]", text) and (case := parse(text, Framework.GTEST)):
        return _Name(case.path, is_loose=is_loose)
    plain = re.fullmatch(r"([A-Za-z_]\w*)(?: +- [^|]+|\[[^|]*\])?", text)
    is_class_of_letters = "[" in text and entry.matching.value.endswith("regex")
    return _Name((plain[1],), is_loose=is_loose) if plain and not is_class_of_letters else None


def _is_by_name(entry: Entry) -> bool:
    # Where a file also names the tests that run, removing an entry would put the missing test among those.
    return not entry.names.known if isinstance(entry, ListEntry) else entry.mechanism in _NAMED_APART


def gone(
    workspace: Workspace, judged: Sequence[Entry], everything: Sequence[Entry], skipped: list[str]
) -> list[tuple[Entry, Message]]:
    lists: dict[object, list[tuple[Entry, _Name]]] = defaultdict(list)
    for entry in filter(_is_by_name, judged):
        if name := _name_of(entry):
            lists[entry.file, entry.names.name if isinstance(entry, ListEntry) else ""].append((entry, name))
    if not lists:
        return []
    try:
        search = _Search(workspace, Mentions(workspace, list(filter(_is_by_name, everything))))
        suspects = [pair for named in lists.values() for pair in search.suspects(named)]
        if not suspects:
            return []
        search.widen({name for _, name in suspects})
    except CannotTell as problem:
        skipped.append(str(problem.because))
        return []
    reasons = {name: search.why_gone(name) for name in {name for _, name in suspects}}
    return [(entry, because) for entry, name in suspects if (because := reasons[name])]


class _Search:
    def __init__(self, workspace: Workspace, mentions: Mentions) -> None:
        self._workspace, self._mentions = workspace, mentions
        self._generators: list[Pieces] = []
        self._has_other_projects = False
        self._folders = {path.rpartition("/")[0] for path in workspace.tree.paths()}

    def suspects(self, named: Sequence[tuple[Entry, _Name]]) -> list[tuple[Entry, _Name]]:
        """The entries that the tests' own files do not account for. A list may be for another project's tests."""
        missing = {name for _, name in named if self._what_is_missing(name)}
        is_about_us = 2 * len(missing) <= len({name for _, name in named})
        return [(entry, name) for entry, name in named if name in missing and (is_about_us or self._has_home(name))]

    def widen(self, names: set[_Name]) -> None:
        """Reads the rest of the repository, as far as it bears on these names."""
        mentions = self._mentions
        mentions.widen({word for name in names for word in (*name.words, name.file.rpartition("/")[2]) if word})
        self._generators = generators(mentions)
        fetched = ["".join(found) for text in mentions.texts.values() for found in _fetches(text)]
        others = [*fetched, *(module.path for module in submodules_of(self._workspace.tree))]
        self._has_other_projects = not all(map(_TOOLS.search, others))

    def why_gone(self, name: _Name) -> Message | None:
        because = self._what_is_missing(name)
        return because if self._has_home(name) or not self._has_other_projects else None

    def _has_folder(self, folder: str) -> bool:
        return bool(folder) and any(f"/{own}".endswith(f"/{folder}") for own in self._folders)

    def _has_home(self, name: _Name) -> bool:
        """True if what held the test is still here: its package, file or folder, or its suite."""
        if name.package is not None:
            return bool(self._build_files(name.package))
        if name.file:
            return bool(name.words and self._files(name.file))
        return len(name.words) == 2 and self._mentions.has_suite(name.words[0])

    def _files(self, path: str) -> list[str]:
        return [own for own in self._workspace.select(path.rpartition("/")[2]) if f"/{own}".endswith(f"/{path}")]

    def _build_files(self, package: str) -> list[str]:
        return [path for name in ("BUILD", "BUILD.bazel") for path in self._files(f"{package}/{name}")]

    def _may_exist(self, word: str, *, is_loose: bool) -> bool:
        return (
            len(word) < MIN_WORD
            or self._mentions.has(word, is_loose=is_loose)
            or self._mentions.extends_a_function(word)
            or any(pieces.can_make(word, is_loose=is_loose) for pieces in self._generators)
        )

    def _what_is_missing(self, name: _Name) -> Message | None:
        if name.package is not None:
            return self._missing_target(name.package, name.words[0])
        if name.file and not self._files(name.file):
            return self._missing_file(name)
        if word := next((word for word in name.words if not self._may_exist(word, is_loose=name.is_loose)), ""):
            return message("no_word", word=word)
        if len(name.words) == 2 and not name.file and not name.is_loose and self._are_apart(*name.words):
            return message("no_case", suite=name.words[0], case=name.words[1])
        return None

    def _are_apart(self, suite: str, case: str) -> bool:
        """True if the suite and the case both exist, but not together."""
        is_computed = any(
            pieces.can_make(word, is_loose=False) for pieces in self._generators for word in (suite, case)
        )
        return not is_computed and self._mentions.has_suite(suite) and not self._mentions.may_meet(suite, case)

    def _missing_file(self, name: _Name) -> Message | None:
        """A file of the same name in another folder may be the one that is meant, and a build may generate one."""
        folder, _, file = name.file.rpartition("/")
        stem = file.partition(".")[0]
        if (folder and not self._has_folder(folder)) or self._workspace.select(f"*{file}*"):
            return None
        return None if self._may_exist(stem, is_loose=name.is_loose) else message("no_file", file=name.file)

    def _missing_target(self, package: str, target: str) -> Message | None:
        """A macro makes targets from its `name`, or from the files that a glob finds."""
        builds = self._build_files(package)
        sources = self._workspace.sources(builds)
        if not sources or len(sources) < len(builds):
            return None
        written = {word for source in sources for word in words_in(source.text)}
        names = {found for source in sources for found in re.findall(r"""name\s*=\s*["']([^"']+)["']""", source.text)}
        stems = {
            path.rpartition("/")[2].partition(".")[0]
            for build in builds
            for path in self._workspace.select(f"{build.rpartition('/')[0]}/*")
        }
        if any(own and own in target for own in names | stems) or any(target in own for own in written):
            return None
        pieces = Pieces(written | stems | self._mentions.words_of("*.bzl"))
        return None if pieces.can_make(target, is_loose=False) else message("no_target", target=target, file=builds[0])


def _fetches(text: str) -> list[tuple[str, str]]:
    return (
        _FETCHES.findall(text)
        if any(sign in text for sign in ("_Declare", "_declare", "_Add", "_add", "CPM", "git clone"))
        else []
    )
