"""Samples for `test_laws`: lists whose entries are copied from a neighbour."""

import os
import re
import sys
from pathlib import Path

import yaml

from tests import judges
from tests.exclusions.samples import CASES, FUNCTIONS, Sample

PYTHON = Path(sys.executable)
PROJECT = "cmake_minimum_required(VERSION 3.19)\nproject(sample NONE)\nenable_testing()\n" + "".join(
    f"add_test(NAME {name} COMMAND true)\n" for name in ("spins", "spins_twice", "old", "slow")
)


def passed(output):
    return {*re.findall(r"::(\w+) PASSED", output), *re.findall(r"Test +#\d+: (\S+) \.* +Passed", output)}


def bash(root, *arguments, **variables):
    return judges.run("bash", "-e", *arguments, cwd=root, **variables)


def workflow(gfx942, gfx90a):
    jobs = (
        f"  {name}:\n    runs-on: linux-{gpu}\n    steps:\n      - run: {step}\n"
        for name, gpu, step in (("first", "gfx942", gfx942), ("second", "gfx90a", gfx90a))
    )
    return "on: push\njobs:\n" + "".join(jobs)


def run_job(root, gpu):
    """Runs the steps of the job for this GPU, as a YAML loader gives them."""
    jobs = yaml.safe_load((root / ".github/workflows/ci.yaml").read_text())["jobs"].values()
    [steps] = [job["steps"] for job in jobs if gpu in job["runs-on"]]
    if (root / "CMakeLists.txt").exists():
        judges.run("cmake", "-S", ".", "-B", "build", cwd=root)
    pytest = f'pytest() {{ "{PYTHON}" -m pytest -v -p no:cacheprovider "$@"; }}\n'
    return passed("".join(bash(root, "-c", pytest + step["run"]) for step in steps))


def _filter_from(root, gpu):
    return judges.gtest_runs(CASES, "-" + judges.run(PYTHON, "tests/skipped.py", gpu, cwd=root).strip())


def _pytest(root, gpu):
    return passed(judges.run(PYTHON, "-m", "pytest", "-v", "-p", "no:cacheprovider", cwd=root, GPU=gpu))


def _ctest_script(root, gpu):
    judges.run("cmake", "-S", ".", "-B", "build", cwd=root)
    return passed(bash(root, "ci/test.sh", GPU=gpu))


def _printed(root, gpu):
    return {*judges.run(PYTHON, "tests/table.py", gpu, cwd=root).split()}


def files_run(root):
    return {os.path.relpath(file, root) for file in bash(root, "tests/rocm/run.sh", PYTHON=str(PYTHON)).split()}


TAGGED = {
    "tests/widget_test.cc": CASES,
    "tests/expectations.txt": """\
// Tags: AMD GFX90A GFX942
12 AMD GFX90A : Widget.Old = SKIP
13 : Widget.SpinsTwice = TIMEOUT
""",
    "tests/skipped.py": """\
import re, sys
lines = [line for line in open("tests/expectations.txt").read().splitlines() if not line.startswith("//")]
rows = [re.fullmatch(r"\\d+ ((?:\\w+ )*): (\\S+) = (\\w+)", line).groups() for line in lines]
here = {"AMD", sys.argv[1].upper()}
print(":".join(name for tags, name, outcome in rows if {*tags.split()} <= here and outcome == "SKIP"))
""",
}
WAIVED = {
    "tests/test_widget.py": FUNCTIONS,
    "tests/waives.txt": "tests/test_widget.py::test_folds SKIP (wrong sums)\n"
    "full:GFX90A/tests/test_widget.py::test_old SKIP (too slow here)\n",
    "conftest.py": """\
import os, re, pytest
def pytest_collection_modifyitems(items):
    lines = open("tests/waives.txt").read().splitlines()
    rows = [re.fullmatch(r"(?:full:(\\w+)/)?(\\S+) SKIP \\(.+\\)", line).groups() for line in lines]
    for item in items:
        if any(node == item.nodeid and gpu in (None, os.environ["GPU"].upper()) for gpu, node in rows):
            item.add_marker(pytest.mark.skip)
""",
}
REASONS = {
    "tests/widget_test.cc": CASES,
    "tests/skipped_tests.yaml": "all:\n  Widget.Old: 'hangs'\ngfx90a:\n  Widget.SpinsTwice: wrong sums\n",
    "tests/skipped.py": """\
import sys, yaml
table = yaml.safe_load(open("tests/skipped_tests.yaml"))
print(":".join(table["all"] | table.get(sys.argv[1], {})))
""",
}
GROUPS = {
    "tests/widget_test.cc": CASES,
    "tests/skip-list.yaml": """\
- reason: hangs
  tests:
  - "Widget.Old"
- reason: wrong sums
  gpus: [gfx90a]
  tests:
  - "Widget.SpinsTwice"
""",
    "tests/skipped.py": """\
import sys, yaml
groups = yaml.safe_load(open("tests/skip-list.yaml"))
print(":".join(test for group in groups if sys.argv[1] in group.get("gpus", sys.argv) for test in group["tests"]))
""",
}
STRING = {
    "CMakeLists.txt": PROJECT,
    "ci/test.sh": """\
SKIPPED="old"
if [ "$GPU" = gfx942 ]; then
    SKIPPED="$SKIPPED|slow"
fi
ctest --test-dir build -E "$SKIPPED"
""",
}
_RUN_FILE = "import os\nprint(os.path.realpath(__file__))\n"
SCRIPT = {f"tests/test_{name}.py": _RUN_FILE for name in ("a", "b", "c")} | {
    "tests/rocm/run.sh": '$PYTHON tests/test_a.py\n# $PYTHON tests/test_b.py\nSLOW=1 $PYTHON "tests/test_c.py" -v\n'
}
TABLE = {
    "tests/table.py": """\
import sys
CASES = [
    dict(name="night", off_on_rocm=True),
    dict(name="day"),
]
print(*(case["name"] for case in CASES if not (case.get("off_on_rocm") and sys.argv[1] == "rocm")))
"""
}
CTEST = {
    "CMakeLists.txt": PROJECT,
    ".github/workflows/ci.yaml": workflow("ctest --test-dir build -E 'old|slow'", "ctest --test-dir build -E old"),
}
KEYWORD = {
    "tests/test_widget.py": FUNCTIONS,
    ".github/workflows/ci.yaml": workflow(
        '|\n          pytest tests \\\n            -k "not (test_old or test_slow)"', "pytest tests"
    ),
}
IGNORED = {
    "tests/test_widget.py": FUNCTIONS,
    "tests/test_gadget.py": "def test_opens():\n    pass\n",
    "tests/test_old.py": "raise SystemExit\n",
    ".github/workflows/ci.yaml": workflow(
        ">\n          pytest tests\n          --ignore tests/test_old.py", "pytest --ignore=tests/test_old.py"
    ),
}

SAMPLES = [
    Sample("expectations-file", TAGGED, "Widget.Spins", _filter_from),
    Sample("expectations-file", WAIVED, "tests/test_widget.py::test_spins", _pytest, lost=frozenset(["test_spins"])),
    Sample("yaml-skip-list", REASONS, "Widget.Spins", _filter_from),
    Sample("yaml-groups", GROUPS, "Widget.Spins", _filter_from),
    Sample("shell-string", STRING, "spins_twice", _ctest_script),
    Sample("table-field", TABLE, "day", _printed, "rocm", "cuda"),
    Sample("ctest-exclude", CTEST, "spins", run_job),
    Sample("pytest-keyword", KEYWORD, "test_spins", run_job),
    Sample("pytest-ignore", IGNORED, "tests/test_gadget.py", run_job, lost=frozenset(["test_opens"])),
]
