"""From a label, perhaps a generated one, to its rule."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.exclusions.bazel.backends import backend_platform
from bot.exclusions.bazel.build_file import Target, targets
from bot.exclusions.python_syntax import string
from bot.exclusions.repository import Repository, folder_of
from bot.exclusions.table import BUILD_FILES


@dataclass(frozen=True)
class Found:
    target: Target
    backend: str = ""  # of a generated name such as foo_test_amdgpu_any
    lit_file: str = ""  # of a lit suite's test, such as foo.hlo.test

    @property
    def label(self) -> str:
        package = self.target.label.partition(":")[0]
        return (
            f"{package}:{self.lit_file}.test" if self.lit_file else self.target.label + f"_{self.backend}".rstrip("_")
        )


def build_file_of(repo: Repository, package: str) -> str:
    return next((path for name in BUILD_FILES[::-1] if repo.has(path := f"{package}/{name}".lstrip("/"))), "")


def tests_in(repo: Repository, path: str) -> dict[str, Target]:
    found = repo.parsed(targets, path) if path.rpartition("/")[2] in BUILD_FILES else None
    return {name: one for name, one in (found or {}).items() if "test" in one.kind or name.endswith("_test")}


def suites_naming(repo: Repository, target: Target) -> list[str]:
    """The package's test suites that list it by name, and so run it even when it is `manual`."""
    suites = (one for one in tests_in(repo, target.source.path).values() if one.kind == "test_suite")
    return [one.label for one in suites if {target.name, f":{target.name}", target.label} & {*one.strings("tests")}]


def sources_of(target: Target) -> list[str]:
    values = filter(None, (target.value("srcs"), target.value("src")))
    return [text for value in values for node in ast.walk(value) if (text := string(node))]


def _in_file(repo: Repository, path: str, name: str) -> Iterator[Found]:
    tests = tests_in(repo, path)
    if name in tests:
        yield Found(tests[name])
        return
    for base in sorted(tests, key=len, reverse=True):
        backend = name.removeprefix(f"{base}_")
        if backend != name and backend_platform(backend) and tests[base].kind not in ("cc_test", "py_test", "sh_test"):
            yield Found(tests[base], backend)
            return
    if (file := name.removesuffix(".test")) != name and repo.has(folder_of(path) + file):
        suites = [one for one in tests.values() if "lit" in one.kind]
        listed = [one for one in suites if file in sources_of(one)] or suites
        yield from (Found(one, lit_file=file) for one in listed if len(listed) == 1)


def find(repo: Repository, name: str) -> list[Found]:
    if label := re.fullmatch(r"(?:@@?[\w.~+-]*)?//([^:]*)(?::(.+))?", name):
        return list(_in_file(repo, build_file_of(repo, label[1]), label[2] or label[1].rpartition("/")[2]))
    if not re.fullmatch(r"[\w-]+", name):
        return []
    stem = f'"{name.partition("_test")[0]}'
    return [one for path in repo.search([stem], repo.select(*BUILD_FILES)) for one in _in_file(repo, path, name)]
