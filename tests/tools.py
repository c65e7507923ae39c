"""The real programs that judge our edits."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), str(ROOT / ".tools/bin"), os.environ["PATH"]])
# For each C++ test library: a header that every installation has, and the linker's options.
LIBRARIES = {
    "gtest": ("gtest/gtest.h", ("-lgtest_main", "-lgtest", "-pthread")),
    "catch2": ("catch2/catch.hpp", ("-lCatch2WithMain",)),
    "doctest": ("doctest/doctest.h", ()),
    "boost": ("boost/test/unit_test.hpp", ("-lboost_unit_test_framework",)),
}


def missing(name):
    """A missing tool fails the test in CI, and skips it elsewhere."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"missing tool: {name}")


def require(name):
    """The program's path."""
    return shutil.which(name, path=SEARCH_PATH) or missing(name)


def require_libraries(source):
    """The linker's options for the test libraries that a C++ source includes."""
    included = re.findall(r"#\s*include\s*[<\"](\w+)/", source)
    options = []
    for name, (header, linked) in LIBRARIES.items():
        if name in included:
            options += linked if _is_installed(header, linked) else missing(name)
    return options


@cache
def _is_installed(header, linked):
    probe = f"#if !__has_include(<{header}>)\n#error\n#endif\nint main() {{}}\n"
    with tempfile.TemporaryDirectory() as folder:
        argv = [require("g++"), "-x", "c++", "-", *linked]
        return subprocess.run(argv, cwd=folder, input=probe.encode(), capture_output=True, check=False).returncode == 0
