"""Expected failures that are asked for, judged by lit, pytest and unittest."""

import os
import re
import subprocess
import sys

import pytest

from bot.exclusions import Effect, Job, RefusalKind, Request, Test, plan_enable
from bot.platforms import Platform
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions import cpp_samples, list_samples, samples
from tests.exclusions.marked_samples import LIT, MARKS
from tests.exclusions.plans import after, disable, disabled, enabled, listed
from tests.exclusions.python_samples import MARKED, STACKS
from tests.tools import require

XFAIL = Effect.EXPECT_FAILURE
SPINS, PATH = "e2e/Basic/spins.cpp", "test_a.py"
ISSUE = "https://github.com/acme/widgets/issues/12"


def marked(files, test, on, **more):
    """The files with the expected failure. Asking again changes nothing, and undoing it gives the same bytes."""
    plan = disable(files, test, on, effect=XFAIL, may_expect_failure=False, **more)
    now = after(files, plan)
    assert {change.effect for change in plan.changes} == {XFAIL}
    assert all(str(change.how) for change in plan.changes)
    again = disable(now, test, on, effect=XFAIL, **more)
    assert (again.why, "is already expected to fail" in str(again.message)) == (RefusalKind.ALREADY, True)
    tests = tuple(dict.fromkeys(Test(change.subject) for change in plan.changes))
    where = tuple(platform for change in plan.changes for platform in change.platforms)
    assert after(now, plan_enable(MemoryTree(now), Request(tests, where, undoing=True, effect=XFAIL))) == files
    assert plan_enable(MemoryTree(now), Request(tests, where, undoing=True)).why is RefusalKind.ALREADY
    return now


def output(root, gpu, *argv):
    env = os.environ | {"ON": gpu, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(argv, cwd=root, env=env, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def by_lit(root, gpu):
    text = output(root, gpu, require("lit"), "-a", "-j1", f"-Don={gpu}", "e2e")
    return re.search(r"(?m)^(\w+): SYCL :: Basic/spins.cpp", text)[1]


def by_pytest(root, gpu):
    text = output(root, gpu, sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", PATH)
    return dict(re.findall(r"(?m)^\S+::(\S+) ([A-Z]+)", text))


def by_unittest(root, gpu):
    text = output(root, gpu, sys.executable, "-m", "unittest", "-v", "test_a")
    return dict(re.findall(r"(?m)^(\w+) \(\S+\) \.\.\. (.*)", text))


@pytest.mark.parametrize(
    ("on", "line", "elsewhere"), [("gfx942", "XFAIL: arch-amd_gpu_gfx942", "FAIL"), ("all", "XFAIL: *", "XFAIL")]
)
def test_lit_runs_the_test_and_forgives_it_there(on, line, elsewhere, tmp_path):
    now = marked(LIT | {SPINS: "// RUN: false\n"}, SPINS, on, reason="Wrong sums", tracker=ISSUE)
    assert now[SPINS] == f"// Wrong sums\n// {ISSUE}\n// {line}\n// RUN: false\n"
    judges.write(tmp_path, now)
    assert [by_lit(tmp_path, gpu) for gpu in ("gfx942", "gfx90a")] == ["XFAIL", elsewhere]


def test_a_lint_for_xfail_gets_its_tracker():
    lint = '// RUN: grep -rI "XFAIL:" %S/../e2e -A 1 --include=*.cpp | grep -v "XFAIL-TRACKER:"\n'
    files = LIT | {"checks/no-xfail-without-tracker.cpp": lint}
    refusal = disable(files, SPINS, "cuda", effect=XFAIL)
    assert (refusal.why, "each `XFAIL` line" in str(refusal.message)) == (RefusalKind.NEEDS_TRACKER, True)
    assert f"// XFAIL: cuda\n// XFAIL-TRACKER: {ISSUE}\n" in marked(files, SPINS, "cuda", tracker=ISSUE)[SPINS]


@pytest.mark.parametrize("line", ["XFAIL: windows", "XFAIL: cuda && windows", "UNSUPPORTED: cuda && windows"])
def test_undoing_leaves_the_directives_of_other_people(line):
    assert line in marked(LIT | {SPINS: f"// {line}\n// RUN: false\n"}, SPINS, "cuda", reason="Wrong sums")[SPINS]


def test_a_skipped_test_needs_no_mark_but_a_marked_test_can_be_skipped():
    files = LIT | {SPINS: "// UNSUPPORTED: cuda\n// XFAIL: hip\n// RUN: false\n"}
    said = str(disable(files, SPINS, "cuda,rocm", effect=XFAIL).message)
    assert "already does not run on CUDA," in said
    assert "already expected to fail on ROCm," in said
    assert "// UNSUPPORTED: hip" in disabled(files, SPINS, "rocm")[SPINS]
    assert "// XFAIL: level_zero\n" in disabled(files, SPINS, "cuda,rocm,level_zero", effect=XFAIL)[SPINS]


FAILING = """\
import pytest
import torch


@pytest.mark.parametrize("dtype", ["fp16", "bf16"])
def test_rms(dtype):
    assert not torch


@pytest.mark.parametrize(
    "size",
    [
        1,
        2,
    ],
)
def test_layer(size):
    assert not size


def test_plain():
    assert not torch


def test_idle(request):
    assert not torch


def test_default(size=1):
    assert not size


@pytest.mark.parametrize("shape", [(1, 2), (3, 4)])
def test_a_long_name_that_fills_up_the_line(shape, tmp_path, monkeypatch, recwarn):
    assert not shape
"""


@pytest.mark.parametrize(
    ("test", "on", "written"),
    [
        ("test_plain", "rocm", "@pytest.mark.xfail(torch.version.hip is not None, reason="),
        ("test_plain", "gfx942", "request.applymarker(pytest.mark.xfail(reason="),
        ("test_idle", "gfx942", "request.node.add_marker("),
        ("test_default", "gfx942", "@pytest.mark.xfail("),
        ("test_rms[bf16]", "gfx942", 'dtype == "bf16"'),
        ("test_layer[2]", "rocm", "marks=pytest.mark.xfail("),
        ("test_a_long_name_that_fills_up_the_line[shape1]", "gfx942", "recwarn, request"),
    ],
)
def test_pytest_runs_the_test_and_forgives_it_there_alone(test, on, written, tmp_path):
    now = marked(STACKS | {PATH: FAILING}, f"{PATH}::{test}", on, reason="wrong sums", tracker="ACME-12")
    assert written in now[PATH]
    judges.write(tmp_path, now)
    there = by_pytest(tmp_path, "gfx942")
    assert there == dict.fromkeys(there, "FAILED") | {test: "XFAIL"}
    assert by_pytest(tmp_path, "cpu") == dict.fromkeys(there, "FAILED")
    judges.run("ruff", "format", "--isolated", "--no-cache", "--check", PATH, cwd=tmp_path)


def test_instances_share_one_mark_and_never_join_a_skip(tmp_path):
    files = disabled(STACKS | {PATH: FAILING}, f"{PATH}::test_rms[fp16]", "gfx942", reason="wrong")
    judges.write(tmp_path, marked(files, f"{PATH}::test_rms[bf16]", "gfx942", reason="wrong"))
    assert [*by_pytest(tmp_path, "gfx942").values()][:2] == ["SKIPPED", "XFAIL"]
    both = [f"{PATH}::test_rms[fp16]", f"{PATH}::test_rms[bf16]"]
    assert marked(STACKS | {PATH: FAILING}, both, "gfx942", reason="wrong")[PATH].count("xfail") == 1


@pytest.mark.parametrize(("strict", "outcome"), [(", strict=True", "FAILED"), ("", "XPASS")])
def test_a_mark_is_as_strict_as_its_neighbours(strict, outcome, tmp_path):
    other = f'import pytest\n\n\n@pytest.mark.xfail(reason="old"{strict})\ndef test_old():\n    assert False\n'
    files = STACKS | {"test_old.py": other, PATH: "import torch\n\n\ndef test_a():\n    assert torch\n"}
    judges.write(tmp_path, marked(files, "test_a", "gfx942"))
    assert (by_pytest(tmp_path, "gfx942"), by_pytest(tmp_path, "gfx90a")) == ({"test_a": outcome}, {"test_a": "PASSED"})


def test_a_neighbours_decorator_is_copied_only_for_its_own_effect():
    kit = "import pytest, torch\nxfail_on_rocm = pytest.mark.xfail(torch.version.hip, reason='')\n"
    other = (
        "from kit import xfail_on_rocm, skipIfRocm\n@skipIfRocm\ndef test_x(): ...\n@xfail_on_rocm\ndef test_y(): ...\n"
    )
    files = {"kit.py": kit, "test_old.py": other, PATH: "import torch\n\n\ndef test_a():\n    assert torch\n"}
    assert "@xfail_on_rocm\n" in marked(files, "test_a", "rocm", reason="wrong sums " * 9)[PATH]
    assert "@skipIfRocm\n" in disabled(files, "test_a", "rocm")[PATH]


def test_a_marker_that_ci_leaves_out_is_no_expected_failure():
    assert "@pytest.mark.xfail(" in marked(MARKED, "test_timing", "all")["test_events.py"]


CASE = """\
import unittest

import torch


class Norm(unittest.TestCase):
    def test_rms(self):
        self.assertFalse(torch)
"""
OWN_DECORATOR = """\
import unittest

import torch


def xfailIf(condition):
    return unittest.expectedFailure if condition else lambda test: test


class Norm(unittest.TestCase):
    @xfailIf(torch.__name__ == "")
    def test_old(self):
        pass

    def test_rms(self):
        self.assertFalse(torch)
"""


def run_with(command):
    return Test("test_rms", jobs=(Job("test", Platform("gfx942"), commands=(command,), has_all_steps=True),))


@pytest.mark.parametrize(
    ("text", "on", "elsewhere"), [(CASE, "all", "expected failure"), (OWN_DECORATOR, "gfx942", "FAIL")]
)
def test_unittest_gets_a_decorator_that_it_obeys(text, on, elsewhere, tmp_path):
    judges.write(tmp_path, marked(STACKS | {PATH: text}, "test_rms", on, reason="wrong sums"))
    assert [by_unittest(tmp_path, gpu)["test_rms"] for gpu in ("gfx942", "cpu")] == ["expected failure", elsewhere]
    assert by_pytest(tmp_path, "gfx942")["test_rms"] == "XFAIL"


def test_a_test_case_gets_a_mark_only_where_its_job_runs_pytest(tmp_path):
    files = STACKS | {PATH: CASE}
    judges.write(tmp_path, marked(files, run_with("pytest -v"), "gfx942"))
    assert [by_pytest(tmp_path, gpu)["test_rms"] for gpu in ("gfx942", "cpu")] == ["XFAIL", "FAILED"]
    for test in ("test_rms", run_with("python -m unittest discover"), run_with("pytest other; python test_a.py")):
        said = str(disable(files, test, "gfx942", effect=XFAIL).message)
        assert "unittest ignores pytest's marks" in said
        assert f"A skip is possible, in `{PATH}`" in said


@pytest.mark.parametrize(
    ("lines", "new"),
    [
        ("12 GFX942 : Widget.Old = FAIL\n13 : Widget.SpinsTwice = SKIP\n", "99 GFX942 : Widget.Spins = FAIL"),
        ("// Outcomes: PASS FAIL SKIP\n\n12 GFX942 : Widget.Old = SKIP\n", "99 GFX942 : Widget.Spins = FAIL"),
        (
            "[ gfx942 ] Widget.Old [ Failure ]\n[ gfx942 ] Widget.Slow [ Crash ]\n",
            "[ gfx942 ] Widget.Spins [ Failure ]",
        ),
    ],
)
def test_an_expectation_file_gets_its_own_word_for_a_failure(lines, new):
    files = list_samples.TAGGED | {"tests/expectations.txt": lines}
    assert new in marked(files, "Widget.Spins", "gfx942", tracker="99")["tests/expectations.txt"].splitlines()


def test_narrowing_an_expected_failure_does_not_make_it_a_skip():
    lines = "1 GFX94X : Widget.Spins = FAIL\n2 GFX940 : Widget.Old = FAIL\n3 GFX941 : Widget.SpinsTwice = SKIP\n"
    now = enabled(list_samples.TAGGED | {"tests/expectations.txt": lines}, "Widget.Spins", "gfx942")
    assert re.findall(r"Widget.Spins = (\w+)", now["tests/expectations.txt"]) == ["FAIL", "FAIL"]


def test_each_effect_goes_to_its_own_list():
    files = {
        "tests/test_widget.py": samples.FUNCTIONS,
        "tests/skip_tests.txt": "tests/test_widget.py::test_old\n",
        "tests/xfail_tests.txt": "tests/test_widget.py::test_folds\n",
        "ci/test.sh": "pytest --skip-file tests/skip_tests.txt --xfails-file tests/xfail_tests.txt\n",
    }
    test = "tests/test_widget.py::test_spins"
    assert test in marked(files, test, "all")["tests/xfail_tests.txt"]
    assert test in disabled(files, test, "all")["tests/skip_tests.txt"]


def test_a_test_that_is_a_yaml_file_gets_an_xfail_mark():
    assert "marks: [xfail-gfx942]" in marked(MARKS, "Tests/gemm/spins.yaml", "gfx942")["Tests/gemm/spins.yaml"]


@pytest.mark.parametrize("sample", [*samples.SAMPLES, *cpp_samples.SAMPLES, *list_samples.SAMPLES], ids=str)
def test_no_format_writes_a_skip_in_its_place(sample):
    plan = disable(sample.files, sample.test, sample.on, effect=XFAIL, tracker="ACME-99")
    if hasattr(plan, "changes"):
        now = after(sample.files, plan)
        assert listed(now, sample.test, on=sample.on)
        assert disable(now, sample.test, sample.on, tracker="ACME-99").changes
    else:
        assert "A skip is possible, in" in str(plan.message)
    skipped = disabled(sample.files, sample.test, sample.on)
    assert "already does not run" in str(disable(skipped, sample.test, sample.on, effect=XFAIL).message)


def test_a_misspelt_name_is_not_found():
    assert disable(LIT, "Basic/spinz.cpp", "cuda", effect=XFAIL).why is RefusalKind.NOT_FOUND
