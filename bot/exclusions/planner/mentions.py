"""The words of every file that could define a test, without the entries of the skip lists themselves."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from bot.exclusions.mechanism import Entry
from bot.exclusions.planner.flaws import message
from bot.exclusions.workspace import Workspace
from bot.tree import select
from bot.wording import Message

MAX_FILES = 40_000

COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".mm")
INCLUDED = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp", ".def")
SCRIPTS = (
    ".py",
    ".sh",
    ".bash",
    ".pl",
    ".rb",
    ".lua",
    ".ps1",
    ".in",
    ".j2",
    ".jinja",
    ".tpl",
    ".tmpl",
    ".template",
    ".m4",
)
BUILDS = ("CMakeLists.txt", ".cmake", "BUILD", ".bazel", ".bzl", "Makefile", ".mk", "meson.build", ".gn", ".gni")
_OTHER_LANGUAGES = (".rs", ".go", ".java", ".kt", ".cs", ".jl", ".js", ".ts", ".swift", ".f90", ".F90", ".pyx")
_CODE = (*COMPILED, *INCLUDED, *SCRIPTS, *BUILDS, *_OTHER_LANGUAGES)
DATA = (".yaml", ".yml", ".json", ".toml", ".txt", ".csv", ".xml", ".cfg", ".ini")
_NO_TEXT = (".md", ".rst", ".png", ".jpg", ".pdf", ".gz", ".bz2", ".xz", ".zip", ".bin", ".npy", ".npz", ".pt", ".onnx")

_TEST_PATH = re.compile(r"(?i)test|catch|spec|check|bench|perf|e2e")
_DEFINES_TESTS = ("TEST", "SCENARIO", "RegisterTest", "def test", "##")
_NOT_WORDS = bytes(code if chr(code).isascii() and (chr(code).isalnum() or code == 95) else 32 for code in range(256))
_SUITE = re.compile(r"TEST(?:_F|_P)?\s*\(\s*(\w+)\s*,")
_FUNCTION = re.compile(r"def (test\w+)")
_PREFIXES = ("", "disabled_", "maybe_")


class CannotTell(Exception):
    def __init__(self, because: Message) -> None:
        super().__init__(because)
        self.because = because


def words_in(text: str) -> set[str]:
    """The text's identifiers, in lower case, because build scripts change the case of names."""
    return set(text.encode(errors="replace").lower().translate(_NOT_WORDS).decode().split())


class Mentions:
    """It starts with the files whose paths suggest tests, which account for nearly every name."""

    def __init__(self, workspace: Workspace, entries: Sequence[Entry]) -> None:
        self._workspace = workspace
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._entries[entry.file].append(entry)
        self.texts: dict[str, str] = {}
        self.words: dict[str, set[str]] = {}
        paths = workspace.tree.paths()
        self.path_words = words_in(" ".join(paths))
        self._all = set(self.path_words)
        self._first = [
            path for path in paths if path.endswith(BUILDS) or (path.endswith(_CODE) and _TEST_PATH.search(path))
        ]
        self._read(self._first)

    def widen(self, words: Collection[str]) -> None:
        """Adds the other files that hold one of these words, or that may define tests or supply their names."""
        rest = [
            path
            for path in self._workspace.tree.paths()
            if path not in self.texts
            and (path.endswith((*_CODE, *DATA)) or (_TEST_PATH.search(path) and not path.endswith(_NO_TEXT)))
        ]
        if len(rest) + len(self.texts) > MAX_FILES:
            raise CannotTell(message("too_many_files", most=MAX_FILES))
        found = self._workspace.search([*words, *_DEFINES_TESTS], rest)
        self._read([*found, *(path for path in rest if path.endswith(DATA) and _TEST_PATH.search(path))])

    def _read(self, paths: Sequence[str]) -> None:
        if len(paths) > MAX_FILES:
            raise CannotTell(message("too_many_files", most=MAX_FILES))
        texts = {source.path: source.text for source in self._workspace.sources(paths)}
        for path in paths:
            if path not in texts or texts[path].startswith("version https://git-lfs"):
                raise CannotTell(message("cannot_read", file=path))
            # Without its zero bytes, a file in UTF-16 shows its words.
            self.texts[path] = _without(texts[path], self._entries[path]).replace("\0", "")
            self.words[path] = words_in(self.texts[path])
            self._all |= self.words[path]
        for name in ("_joined", "_suites", "_functions", "_included"):
            vars(self).pop(name, None)

    @cached_property
    def _joined(self) -> str:
        return " ".join(self._all)

    @cached_property
    def _suites(self) -> set[str]:
        return {suite for path, text in self.texts.items() if path.endswith(COMPILED) for suite in _SUITE.findall(text)}

    @cached_property
    def _functions(self) -> set[str]:
        return {name for path, text in self.texts.items() if path.endswith(".py") for name in _FUNCTION.findall(text)}

    @cached_property
    def _included(self) -> set[str]:
        lines = (found for text in self.texts.values() for found in re.findall(r'include\s*["<]([^">\n]+)', text))
        return {path.rpartition("/")[2] for path in lines}

    def has(self, word: str, *, is_loose: bool) -> bool:
        word = word.lower()
        return any(prefix + word in self._all for prefix in _PREFIXES) or (is_loose and word in self._joined)

    def has_suite(self, suite: str) -> bool:
        return suite in self._suites

    def extends_a_function(self, word: str) -> bool:
        """True for a name such as `test_add_cuda_float32`, which a decorator may make from `test_add`."""
        return word.startswith("test") and any(word[:end] in self._functions for end in range(5, len(word)))

    def may_meet(self, suite: str, case: str) -> bool:
        """False if the case's name is only in files that are compiled by themselves, and that lack the suite."""
        cases = {prefix + case.lower() for prefix in _PREFIXES}
        holders = [path for path, words in self.words.items() if not cases.isdisjoint(words)]
        return not holders or any(
            not path.endswith(COMPILED)
            or path.rpartition("/")[2] in self._included
            or any(prefix + suite.lower() in self.words[path] for prefix in _PREFIXES)
            or not self._has_only_plain_cases(path, case)
            for path in holders
        )

    def _has_only_plain_cases(self, path: str, case: str) -> bool:
        """A macro may supply the suite, as in `RNN_TEST(Backward)`, or stand for it."""
        text = self.texts[path]
        suites = re.findall(rf"\bTEST(?:_F|_P)?\s*\(\s*(\w+)\s*,\s*{case}\s*\)", text)
        is_macro = any(suite.isupper() or re.search(rf"define\s+{suite}\b", text) for suite in suites)
        return not is_macro and len(suites) == len(re.findall(rf"\b{case}\b", text)) > 0

    def words_of(self, *globs: str) -> set[str]:
        return set().union(*(self.words[path] for path in select(self.words, *globs)))


def _without(text: str, entries: Iterable[Entry]) -> str:
    lines = text.split("\n")
    for entry in entries:
        # A key with a list of platforms is some lines above that list.
        above = range(entry.line - 1, -1, -1) if entry.mechanism == "hip-yaml" else [entry.line - 1]
        written = entry.test.rpartition("/")[2] if entry.mechanism == "lit-local-excludes" else entry.test
        if (at := next((at for at in above if written in lines[at]), None)) is not None:
            lines[at] = lines[at].replace(written, " ", 1)
    return "\n".join(lines)
