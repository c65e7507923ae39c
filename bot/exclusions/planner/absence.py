"""Decides that an entry's test is gone. A test that merely cannot be found is not.

An entry is gone only if its list is shown to be about this repository's tests, and a part of its name is neither
written anywhere nor could be put together by the code that computes names.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from bot.exclusions.lists.mechanism import ListEntry
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Entry
from bot.exclusions.planner.computed_names import Pieces, generators
from bot.exclusions.planner.flaws import message
from bot.exclusions.planner.mentions import CannotTell, Mentions, words_in
from bot.exclusions.planner.other_projects import may_run_others
from bot.exclusions.workspace import Workspace, folder_of
from bot.testnames import Framework, parse
from bot.wording import Message

MIN_WORD = 3

_NAMED_APART = ("hip-yaml",)  # not a list, but it too names a test that is defined elsewhere
# The tests' own build or program reads these, so they cannot be meant for tests that are installed from elsewhere.
_OWN_DATA = (*_NAMED_APART, "hip-json", "hip-json-cpp", "cmake-skip-list", "cmake-gtest-filter")
_LOOSE = (Matching.REGEX, Matching.SUBSTRING, Matching.NODE)
_SURELY_WHOLE = (Matching.GLOB, Matching.STARRED_REGEX)  # "exact" is also the guess for a list that nothing explains
_FILE = re.compile(r"[\w./+-]+\.(?:py|c|cc|cpp|cu|hip|sh|ll|mlir|hlo|test)")


@dataclass(frozen=True)
class _Name:
    """The parts of an entry that its test's definition has to supply."""

    text: str
    words: tuple[str, ...] = ()
    is_case: bool = False  # the words are a suite and its case
    file: str = ""
    package: str | None = None  # of a Bazel target
    is_loose: bool = False  # it also matches longer names
    is_whole: bool = False  # it surely does not


def _name_of(entry: Entry) -> _Name | None:
    """None for a pattern, and for any other entry that may match a name which does not hold its words."""
    text, is_loose = entry.test, entry.matching in _LOOSE
    is_regex = entry.matching in (Matching.REGEX, Matching.WHOLE_REGEX, Matching.STARRED_REGEX)
    if is_regex:
        is_loose &= not (text.startswith("^") and text.endswith("$"))
        is_loose |= bool(re.search(r"(?<!\\)\.", text))  # it may stand for a letter in the middle of a word
        text = text.removeprefix("^").removesuffix("$").replace("\\.", ".")
    name = partial(_Name, text, is_loose=is_loose, is_whole=entry.matching in _SURELY_WHOLE and not is_loose)
    if label := re.fullmatch(r"//([\w./+-]*\w):([\w./+-]+)", text):
        return None if label[2] == "all" else name((label[2],), package=label[1])
    if re.search(r"[|?(){}$]", text) or (is_regex and re.search(r"[\[\\+]", text)):
        return None
    path, _, inside = text.partition("[")[0].partition("::")
    if _FILE.fullmatch(path):
        words = tuple(inside.split("::")) if inside else ()
        return name(words, file=path.removeprefix("./")) if all(map(str.isidentifier, words)) else None
    if entry.matching is Matching.GLOB:  # a wildcard for all instances leaves the suite and the case as they are
        text = re.sub(r"^\*/|/\*(?=\.|$)", "", text)
        if suite := re.fullmatch(r"(?:\w+/)?(\w+)\.\*", text):
            return name((suite[1],))
    if "*" not in text and (case := parse(text, Framework.GTEST)):
        return name(case.path, is_case=True)
    stem = re.split(r" +- |\[", text)[0]  # without a template's type or a parameter
    is_phrase = " " in stem and entry.matching is not Matching.SUBSTRING  # for pytest's `-k`, it is an expression
    if not re.fullmatch(r"[A-Za-z_][\w &-]*" if is_phrase else r"[A-Za-z_][\w&-]*", stem, re.ASCII):
        return None
    return name(tuple(re.findall(r"\w+", stem)))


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
        self._folders = "\n".join({f"/{folder_of(path)}" for path in workspace.tree.paths()})

    def suspects(self, named: Sequence[tuple[Entry, _Name]]) -> list[tuple[Entry, _Name]]:
        """The entries that the tests' own files do not account for. A list may be for another project's tests."""
        missing = {name for _, name in named if self._what_is_missing(name)}
        foreign = {name for name in missing if not self._has_home(name)}
        is_about_us = named[0][0].mechanism in _OWN_DATA or 2 * len(foreign) <= len({name for _, name in named})
        return [(entry, name) for entry, name in named if name in missing and (is_about_us or name not in foreign)]

    def widen(self, names: set[_Name]) -> None:
        """Reads the rest of the repository, as far as it bears on these names."""
        mentions = self._mentions
        mentions.widen({word for name in names for word in (*name.words, name.file.rpartition("/")[2]) if word})
        self._generators = generators(mentions)
        self._has_other_projects = may_run_others(self._workspace, mentions.texts.values())

    def why_gone(self, name: _Name) -> Message | None:
        because = self._what_is_missing(name)
        return because if self._has_home(name) or not self._has_other_projects else None

    def _has_folder(self, folder: str) -> bool:
        return bool(folder) and f"/{folder}/" in self._folders

    def _has_home(self, name: _Name) -> bool:
        """True if what held the test is still here: its package, file or folder, or its suite."""
        if name.package is not None:
            return bool(self._build_files(name.package))
        if name.file:
            return bool(name.words and self._files(name.file))
        return name.is_case and self._mentions.has_suite(name.words[0])

    def _files(self, path: str) -> list[str]:
        return [own for own in self._workspace.select(path.rpartition("/")[2]) if f"/{own}".endswith(f"/{path}")]

    def _build_files(self, package: str) -> list[str]:
        return [path for name in ("BUILD", "BUILD.bazel") for path in self._files(f"{package}/{name}")]

    def _may_exist(self, word: str, name: _Name) -> bool:
        return (
            len(word) < MIN_WORD
            or not word.isascii()
            or self._mentions.has(word, is_loose=not name.is_whole)
            or self._mentions.extends_a_function(word)
            or any(pieces.can_make(word, is_loose=name.is_loose) for pieces in self._generators_of(name))
        )

    def _generators_of(self, name: _Name) -> list[Pieces]:
        """Code that adds cases to a suite which is written out must know that suite, or paste it as `Rnn##Test`."""
        if not (name.is_case and self._mentions.has_suite(name.words[0])):
            return self._generators
        return [pieces for pieces in self._generators if pieces.can_make(name.words[0], is_loose=False, most=2)]

    def _what_is_missing(self, name: _Name) -> Message | None:
        if name.package is not None:
            return self._missing_target(name.package, name.words[0])
        if any(
            pieces.fits(name.text) or (name.is_case and pieces.may_fill(name.words[0])) for pieces in self._generators
        ):
            return None
        if name.file and not self._files(name.file):
            return self._missing_file(name)
        if word := next((word for word in name.words if not self._may_exist(word, name)), ""):
            return message("no_word", word=word)
        if name.is_case and not name.is_loose and self._are_apart(name):
            return message("no_case", suite=name.words[0], case=name.words[1])
        return None

    def _are_apart(self, name: _Name) -> bool:
        """True if the suite and the case both exist, but not together."""
        suite, case = name.words
        is_computed = any(pieces.can_make(case, is_loose=False) for pieces in self._generators_of(name))
        return not is_computed and self._mentions.has_suite(suite) and not self._mentions.may_meet(suite, case)

    def _missing_file(self, name: _Name) -> Message | None:
        """A file of the same name in another folder may be the one that is meant, and a build may generate one."""
        folder, _, file = name.file.rpartition("/")
        stem = file.partition(".")[0]
        if (folder and not self._has_folder(folder)) or self._workspace.select(f"*{file}*"):
            return None
        is_missing = not all(self._may_exist(word, name) for word in re.findall(r"\w+", stem))
        return message("no_file", file=name.file) if is_missing else None

    def _missing_target(self, package: str, target: str) -> Message | None:
        """A macro makes targets from its `name`, or from the files that a glob finds."""
        builds = self._build_files(package)
        if not builds and self._has_folder(package.rpartition("/")[0] or package) != self._has_folder(package):
            return message("no_package", package=package)  # the folder above it is still here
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
        pieces = Pieces(written | stems | self._mentions.words_of(self._workspace.select("*.bzl")))
        return None if pieces.can_make(target, is_loose=False) else message("no_target", target=target, file=builds[0])
