"""One list in each syntax, with any entries and comments, for the tests of where an entry goes."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass

from tests.exclusions import samples

_WORDS = ["Conv", "Pool", "Rnn", "Norm", "Gemm", "Scan", "Sort", "Fft", "Rope", "Halo", "Tile", "Copy"]


def names(seed, count):
    """Different googletest names, in no order."""
    return random.Random(seed).sample([f"{suite}.{case}" for suite in _WORDS for case in _WORDS], count)


@dataclass(frozen=True)
class Syntax:
    label: str
    path: str
    frame: str  # the file, with `@` for the list's lines
    entry: Callable[[str], str]
    comment: str = "# {}"
    others: tuple[tuple[str, str], ...] = ()
    on: str = "gfx942"

    def files(self, lines):
        """`lines` holds names, comments that begin with `#`, and empty strings."""
        indent = self.frame.partition("@")[0].rpartition("\n")[2]
        written = [self.comment.format(line[2:]) if line[:1] == "#" else line and self.entry(line) for line in lines]
        text = "\n".join(line and indent + line for line in written).removeprefix(indent)
        if self.path.endswith(".json"):
            text = text.removesuffix(",")
        return dict(self.others) | {self.path: self.frame.replace("@", text)}

    def __str__(self):
        return self.label


_PROJECT = (("CMakeLists.txt", samples.GTEST_FILTER["CMakeLists.txt"]),)
_FUNCTION = 'function(leave_out PATTERN)\n  set(DROPPED "${DROPPED}:${PATTERN}" PARENT_SCOPE)\nendfunction()\n'
_USE = 'add_test(NAME all COMMAND ${PROGRAM} "--gtest_filter=*-${DROPPED}")\n'
_PYTHON = 'import os\n\n{}\nprint("--gtest_filter=-" + ":".join(skipped_tests))\n'


def _quoted(name):
    return f"{json.dumps(name)},"


CMAKE = Syntax(
    "cmake-calls",
    "test/CMakeLists.txt",
    f"{_FUNCTION}set(DROPPED)\nif(ACME_TEST_GFX94X)\n  @\nendif()\n{_USE}",
    'leave_out("{}")'.format,
    others=_PROJECT,
)
SHELL = Syntax(
    "shell",
    "ci/run.sh",
    'EXCLUDED_TESTS=(\n    @\n)\n"$PROGRAM" --gtest_filter=-$(IFS=:; echo "${EXCLUDED_TESTS[*]}")\n',
    json.dumps,
)
PYTHON = Syntax("python", "ci/run_tests.py", _PYTHON.format("skipped_tests = [\n    @\n]"), _quoted)
TEXT = Syntax(
    "text",
    "tests/skip_gfx942.txt",
    "# Cases that fail here.\n\n@\n",
    str,
    others=(("ci/run.sh", samples.TEXT["ci/run.sh"]),),
)
JSON = Syntax(
    "json", "config/config_amd_linux.json", '{\n  "DisabledTests": [\n    @\n  ]\n}\n', _quoted, '"=== {} ===",'
)
SYNTAXES = [
    CMAKE,
    Syntax(
        "cmake-list",
        "test/CMakeLists.txt",
        "set(SKIP_TESTS\n  @\n)\nif(NOT name IN_LIST SKIP_TESTS)\n  add_test(NAME ${name} COMMAND true)\nendif()\n",
        str,
        others=_PROJECT,
        on="all",
    ),
    SHELL,
    PYTHON,
    Syntax(
        "python-calls", "ci/run_tests.py", _PYTHON.format("skipped_tests = []\n@"), 'skipped_tests.append("{}")'.format
    ),
    TEXT,
    JSON,
    Syntax("yaml", "tests/plan.yaml", "skipped_tests:\n  @\n", "- {}".format),
    Syntax("expectations", "tests/expectations.txt", "# tags: gfx942\n\n@\n", "[ gfx942 ] {} [ Skip ]".format),
]
