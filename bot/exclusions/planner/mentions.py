"""The words of every file that could define a test, without the entries of the skip lists themselves."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from bot.exclusions.mechanism import Entry
from bot.exclusions.planner.flaws import message
from bot.exclusions.workspace import Workspace
from bot.wording import Message

MAX_FILES = 15_000  # that are held in memory
MAX_SEARCHED = 60_000
MAX_NAMED = 300

COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".mm")
_FRAGMENTS = (".inc", ".inl", ".ipp", ".tpp", ".def")
INCLUDED = (".h", ".hh", ".hpp", ".hxx", ".cuh", *_FRAGMENTS)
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
_UNNAMED = (*_NO_TEXT, *COMPILED, *INCLUDED, *BUILDS)

_TEST_PATH = re.compile(r"(?i)test|catch|spec|check|bench|perf|e2e")
_DEFINES_TESTS = ("TEST", "SCENARIO", "RegisterTest", "def test", "#define", "# define")
_NOT_WORDS = bytes(code if chr(code).isascii() and (chr(code).isalnum() or code == 95) else 32 for code in range(256))
_SUITE = re.compile(r"TEST(?:_F|_P)?\s*\(\s*(\w+)\s*,")
_FUNCTION = re.compile(r"def (test\w+)|class (\w*Test\w*)")
_MAY_MULTIPLY = re.compile(r"(?im)^\s*@|instantiate|metaclass|setattr|generate|parameteri")
_INCLUDE = re.compile(r'include\s*["<](?:[^">\n]*/)?([^">\n/]+)')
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
        self._read(
            [path for path in paths if path.endswith(BUILDS) or (path.endswith(_CODE) and _TEST_PATH.search(path))]
        )

    def widen(self, words: Collection[str]) -> None:
        """Adds the other files that hold one of these words, or that may define tests or supply their names."""
        rest = [
            path
            for path in self._workspace.tree.paths()
            if path not in self.texts
            and (path.endswith((*_CODE, *DATA)) or (_TEST_PATH.search(path) and not path.endswith(_NO_TEXT)))
        ]
        if len(rest) > MAX_SEARCHED:
            raise CannotTell(message("too_many_files", most=MAX_SEARCHED))
        found = self._workspace.search([*words, *_DEFINES_TESTS], rest)
        tables = (
            path for path in rest if path.endswith(_FRAGMENTS) or (path.endswith(DATA) and _TEST_PATH.search(path))
        )
        self._read([*found, *tables])

    def named_by(self, programs: Sequence[str]) -> list[str]:
        """Reads the data files and the modules whose names occur in these files, and returns their paths."""
        words, text = self.words_of(programs), "\n".join(self.texts[path] for path in programs)
        modules = words_in(" ".join(re.findall(r"(?m)^\s*(?:from|import) .*", text)))
        found = []
        for path in self._workspace.tree.paths() if programs else ():
            stem, _, suffix = (name := path.rpartition("/")[2]).lower().rpartition(".")
            if (
                stem in modules
                if suffix == "py"
                else (suffix in words and not path.endswith(_UNNAMED) and name in text)
            ):
                found.append(path)
        nearest = sorted(found, key=lambda path: path.count("/"))[:MAX_NAMED]
        self._read(nearest)
        return nearest

    def fragments_in(self, path: str) -> list[str]:
        """The tables that a source includes, such as `ops.def`."""
        names = {name for name in _INCLUDE.findall(self.texts[path]) if name.endswith(_FRAGMENTS)}
        return [other for other in self.texts if other.rpartition("/")[2] in names] if names else []

    def _read(self, paths: Sequence[str]) -> None:
        paths = [path for path in dict.fromkeys(paths) if path not in self.texts]
        if len(paths) + len(self.texts) > MAX_FILES:
            raise CannotTell(message("too_many_files", most=MAX_FILES))
        texts = {source.path: source.text for source in self._workspace.sources(paths)}
        for path in paths:
            if path not in texts or texts[path].startswith("version https://git-lfs"):
                raise CannotTell(message("cannot_read", file=path))
            # Without its zero bytes, a file in UTF-16 shows its words.
            self.texts[path] = _without(texts[path], self._entries[path]).replace("\0", "")
            self.words[path] = set(map(sys.intern, words_in(self.texts[path])))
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
        modules = (text for path, text in self.texts.items() if path.endswith(".py") and _MAY_MULTIPLY.search(text))
        return {function or holder for text in modules for function, holder in _FUNCTION.findall(text)}

    @cached_property
    def _included(self) -> set[str]:
        return {name for text in self.texts.values() for name in _INCLUDE.findall(text)}

    def has(self, word: str, *, is_loose: bool) -> bool:
        word = word.lower()
        return any(prefix + word in self._all for prefix in _PREFIXES) or (is_loose and word in self._joined)

    def has_suite(self, suite: str) -> bool:
        return suite in self._suites

    def extends_a_function(self, word: str) -> bool:
        """True for a name such as `test_add_cuda_float32` or `TestAddCUDA`, which is made from a shorter one."""
        return any(word[:end] in self._functions for end in range(5, len(word)))

    def may_meet(self, suite: str, case: str) -> bool:
        """False if the case's name is only in files that are compiled by themselves, and that lack the suite."""
        suites = {prefix + suite.lower() for prefix in _PREFIXES}
        if any(case in self.texts[path] for path, words in self.words.items() if not suites.isdisjoint(words)):
            return True
        cases = {prefix + case.lower() for prefix in _PREFIXES}
        holders = [path for path, words in self.words.items() if not cases.isdisjoint(words)]
        return not holders or any(
            not path.endswith(COMPILED)
            or path.rpartition("/")[2] in self._included
            or not self._has_only_plain_cases(path, case)
            for path in holders
        )

    def _has_only_plain_cases(self, path: str, case: str) -> bool:
        """A macro may supply the suite, as in `RNN_TEST(Backward)`, or stand for it."""
        text = self.texts[path]
        suites = re.findall(rf"\bTEST(?:_F|_P)?\s*\(\s*(\w+)\s*,\s*{case}\s*\)", text)
        is_macro = any(suite.isupper() or re.search(rf"define\s+{suite}\b", text) for suite in suites)
        return not is_macro and len(suites) == len(re.findall(rf"\b{case}\b", text)) > 0

    def words_of(self, paths: Iterable[str]) -> set[str]:
        return set().union(*(self.words[path] for path in paths))


def _without(text: str, entries: Iterable[Entry]) -> str:
    lines = text.split("\n")
    for entry in entries:
        # A key with a list of platforms is some lines above that list.
        above = range(entry.line - 1, -1, -1) if entry.mechanism == "hip-yaml" else [entry.line - 1]
        if (at := next((at for at in above if at < len(lines) and entry.test in lines[at]), None)) is not None:
            lines[at] = lines[at].replace(entry.test, " ", 1)
    return "\n".join(lines)
