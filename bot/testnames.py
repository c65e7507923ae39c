"""Parsing and matching of test names."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase

from bot import platforms
from bot.platforms import Platform

_MAX_COMPARED = 200
_FILE_NAME = re.compile(r"\.(c|cc|cpp|cu|hip|py|sh|ll|mlir|hlo|test|txt|yaml|yml|json)$")
_GTEST = re.compile(r"(?:\w+/(?=[A-Za-z_]))?(\w+)(?:/(\w+))?\.(\w+)(?:/(\S+))?")
_LABEL = re.compile(r"(?:@@?[\w.~+-]*)?//([^:]*)(?::(.+))?")


class Framework(StrEnum):
    GTEST = "gtest"
    CATCH2 = "catch2"  # also doctest and Boost.Test
    PYTEST = "pytest"  # also unittest and absltest, whose tests are defined in the same way
    BAZEL = "bazel"
    CTEST = "ctest"
    LIT = "lit"
    UNKNOWN = ""

    @classmethod
    def of_runner(cls, runner: str) -> "Framework":
        """The framework behind a log reader's name for a runner. A JUnit report does not say."""
        defined_alike = {"unittest": cls.PYTEST, "doctest": cls.CATCH2, "boost": cls.CATCH2}
        return defined_alike.get(runner) or next((known for known in cls if known == runner), cls.UNKNOWN)


@dataclass(frozen=True)
class TestId:
    """A test's name, taken apart by the rules of one framework."""

    __test__ = False  # tells pytest not to collect this class

    framework: Framework
    file: str  # as much of the file's path, or of a Bazel package's, as the name gives
    path: tuple[str, ...]  # the suite and the case, or the classes and the function
    parameter: str = ""  # `7` or `fp16-128`; empty for all instances


class Shape(StrEnum):
    """What a name looks like, when nothing says which framework it belongs to."""

    LABEL = "label"  # //gpu:rnn_test
    FUNCTION = "function"  # test_rnn, or tests/test_rnn.py::test_backward
    CASE = "case"  # Rnn.Backward
    PATH = "path"  # Basic/rnn.cpp
    FILE = "file"  # rnn.cpp
    WORD = "word"


def shape(name: str) -> Shape:
    if name.startswith(("//", "@")):
        return Shape.LABEL
    if "::" in name and " " not in name.partition("[")[0]:
        return Shape.FUNCTION
    if _FILE_NAME.search(name):
        return Shape.PATH if "/" in name else Shape.FILE
    if re.fullmatch(r"[\w/*?]+\.[\w*?]+(/\S*)?", name):
        return Shape.CASE
    if "/" in name.partition(" ")[0].partition("[")[0]:
        return Shape.PATH
    return Shape.FUNCTION if re.match("test[_A-Z]", name) else Shape.WORD


def parse(name: str, framework: Framework) -> TestId | None:
    """The name as a test of this framework, or None when the framework never prints such a name."""
    match framework:
        case Framework.GTEST:
            found = _GTEST.fullmatch(name)
            return found and TestId(framework, "", (found[1], found[3]), found[4] or found[2] or "")
        case Framework.CATCH2:
            case, _, instance = name.partition(" - ")
            return TestId(framework, "", (case,), instance)
        case Framework.PYTEST:
            return _python(name)
        case Framework.BAZEL if found := _LABEL.fullmatch(name):
            return TestId(framework, f"//{found[1]}", (found[2] or found[1].rpartition("/")[2],))
        case Framework.BAZEL:
            return TestId(framework, "", (name,)) if re.fullmatch(r"[\w-]+", name) else None
        case Framework.LIT:
            suite, _, file = name.rpartition(" :: ")
            return TestId(framework, file, (suite,) if suite else ())
    return TestId(framework, "", (name,))


def _python(name: str) -> TestId | None:
    """pytest prints `pkg/test_a.py::Class::test_b[id]`, and unittest prints `pkg.test_a.Class.test_b`.

    The path of a class ends in the class, and that of a whole file is empty.
    """
    node, _, parameter = name.partition("[")
    file, *path = node.split("::")
    if not file.endswith(".py"):
        parts = re.split(r"::|\.", node)
        modules = [at for at, part in enumerate(parts[:-1]) if re.fullmatch(r"test_\w+|[a-z_]\w*_test", part)]
        after = modules[-1] + 1 if modules else 0
        classes = (at for at, part in enumerate(parts) if at >= after and part.lstrip("_")[:1].isupper())
        first = next(classes, len(parts) - 1)
        folders, path = [part for part in parts[:first] if part != "__main__"], parts[first:]
        file = "/".join(folders) + ".py" if folders else ""
        if not all(map(str.isidentifier, parts)):
            return None
    is_class = bool(path) and path[-1][:1].isupper() and not parameter and (bool(file) or "Test" in path[-1])
    if path and not (is_class or path[-1].startswith("test")):
        return None
    return TestId(Framework.PYTEST, file.removeprefix("./"), tuple(path), parameter.removesuffix("]"))


def glob_matches(pattern: str, name: str) -> bool:
    """Matches as googletest does, where only `*` and `?` are special."""
    if "*" not in pattern and "?" not in pattern:
        return pattern == name
    return fnmatchcase(name, pattern.replace("[", "[[]"))


def words_of_glob(pattern: str) -> list[str]:
    """The words that every name which matches the glob holds, longest first. A glob without any gives `[""]`."""
    return sorted(re.findall(r"\w+", pattern), key=len, reverse=True) or [""]


def backend_of(label: str) -> Platform:
    """The platform that a Bazel target's generated suffix names: `_amdgpu_any` runs on ROCm only."""
    suffix = re.search(r"_((?:amdgpu|nvgpu|intelgpu)_any|[abhpv]\d00)$", label) if "//" in label else None
    return platforms.of_job(suffix[1]).platform if suffix else platforms.ALL


def matches(typed: str, logged: str) -> bool:
    """True if a name that a person typed means the test that a log printed."""
    if "*" in typed:
        return _glob(typed, logged)
    if typed == logged or logged.endswith((f" :: {typed}", f"::{typed}")):
        return True
    target = logged[logged.find("//") :] if "//" in logged else ""
    return typed == target or (
        backend_of(target) != platforms.ALL and bool(re.fullmatch(rf"{re.escape(typed)}_[a-z0-9]+(_any)?", target))
    )


def _glob(pattern: str, text: str) -> bool:
    first, *middle, last = pattern.split("*")
    position = len(first)
    for piece in middle:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return text.startswith(first) and text.endswith(last) and position <= len(text) - len(last)


def is_named_in(test: str, text: str) -> bool:
    """True if the text holds the whole name: `Rope.RotateTwice` does not name `Rope.Rotate`."""
    return bool(re.search(rf"(?<![\w/.]){re.escape(test)}(?![\w/]|\.\w)", text))


def suite_of(test: str) -> str:
    """The part of a test's name that its siblings share."""
    return re.sub(r"(?:/\d+| - .*|\[.*\])$", "", test) if "//" in test else re.split(r"\.(?!py|cpp)| - |\[", test)[0]


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"\.py\b|[/.:\[\]<>]| - ", name) if part and part != "__main__"]


def is_short_for(short: str, full: str) -> bool:
    """True if `full` only says more of the same test, as `Full/Rope.Rotate/3` does of `Rope.Rotate`."""
    own, others = _parts(short), _parts(full)
    remaining = iter(others)
    says_more = (len(others), "::" in full, len(full)) > (len(own), "::" in short, len(short))
    return says_more and all(part in remaining for part in own)


def without_short_forms(names: Iterable[str], distinct: Collection[str] = ()) -> list[str]:
    """The names that no other one spells more fully. The names in `distinct` are known to be different tests."""
    unique = list(dict.fromkeys(names))
    if len(unique) > _MAX_COMPARED:
        return unique
    return [
        name
        for name in unique
        if not any(is_short_for(name, full) for full in unique if name not in distinct or full not in distinct)
    ]
