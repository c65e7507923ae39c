"""Finds the tests that a pasted command runs, such as the one that an issue gives to reproduce a failure."""

import re
import shlex
from itertools import pairwise

_PROGRAM = re.compile(
    r"(?:^|(?<=[\s`/]))(?:(pytest|py\.test|python[\d.]*|(?:llvm-)?lit(?:\.py)?|ctest|bazel(?:isk)?) )"
)
_GTEST_FILTER = re.compile(r"--gtest_filter[= ][\"']?([\w/.:]+)(?![\w/.:*?])")
_OTHER_TESTS = ("--deselect", "--ignore", "--ignore-glob", "--xfail", "--filter-out", "--")  # Their values are not run.
_METHOD = re.compile(r"(?:\w+\.)*[A-Z]\w*\.test\w*")


def is_command(line: str) -> bool:
    return any(word.startswith("-") or ".py" in word for word in _words(line)[1]) or "--gtest_filter" in line


def tests_run_by(line: str) -> list[str]:
    """Return the tests that the command names in full."""
    if selected := _GTEST_FILTER.search(line):
        return [test for test in selected[1].rstrip(".").split(":") if "." in test]
    program, words = _words(line)
    if not program.startswith("py"):
        return []
    nodes = [word.removeprefix("./") for word in words if re.match(r"[^\s=]+\.py::", word)]
    methods = [word for word in words if _METHOD.fullmatch(word)]
    if file := _only_file(words):
        methods = [f"{file}::{method.replace('.', '::')}" for method in methods]
    return nodes + methods


def guesses_from(line: str) -> list[tuple[str, ...]]:
    """Return what else the command may run. Each tuple has spellings of one test, the most exact first."""
    program, words = _words(line)
    options = dict(pairwise(words))
    if program == "ctest":
        return [(name,)] if re.fullmatch(r"[\w./-]+", name := options.get("-R", "").strip("^$")) else []
    if "lit" in program or program.startswith("bazel"):
        return [(word,) for word in words if "/" in word and not word.startswith("-") and "..." not in word]
    keywords = options.get("-k", "")
    if not re.fullmatch(r"(?:[A-Z]\w* and )?test\w+(?:\[.*\])?(?: or test\w+)*", keywords):
        return []
    names, file = keywords.replace(" and ", "::").split(" or "), _only_file(words)
    return [(f"{file}::{name}", name) if file else (name,) for name in names]


def _only_file(words: list[str]) -> str:
    files = [word.removeprefix("./") for word in words if word.endswith(".py")]
    return files[0] if len(files) == 1 else ""


def _words(line: str) -> tuple[str, list[str]]:
    if not (program := _PROGRAM.search(line)):
        return "", []
    rest = re.split(r"`| \| | && |; | #", line[program.end() :])[0].rstrip("\\.,")
    try:
        words = shlex.split(rest.replace("\\[", "[").replace("\\]", "]"))
    except ValueError:  # An apostrophe in the sentence around it.
        words = rest.split()
    return program[1], [word for before, word in pairwise(["", *words]) if before not in _OTHER_TESTS]
