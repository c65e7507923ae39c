"""Skips that people wrote into Python tests: what is listed, and what `enable` does."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.exclusions import Plan, RefusalKind
from tests.exclusions.plans import after, disable, disabled, enable, enabled, listed

PATH = "test_a.py"
HELPERS = """\
import pytest, torch
def is_big_board():
    return torch.cuda.get_device_capability() == (11, 0)
skip_big_boards = pytest.mark.skipif(is_big_board(), reason="hangs")
"""


def with_body(body, arguments=""):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return {PATH: f"from kit import *\ndef test_a({arguments}):\n{lines}    run()\n", "kit.py": HELPERS}


@pytest.mark.parametrize(
    ("condition", "platforms"),
    [
        ("torch.cuda.get_device_capability()[0] == 12", "sm_120,sm_121"),
        ("'MI300' in torch.cuda.get_device_name(0)", "gfx942"),
        ("is_big_board()", "sm_110"),
        ("is_hip_cdna4() or not has_fp8()", "gfx950"),
        ("platform.machine() in ('aarch64', 'arm64')", "aarch64"),
        ("is_xpu() and dtype == torch.bfloat16", "intel+if dtype == torch.bfloat16"),
        ("kit.vendor_name == 'quartz'", "if kit.vendor_name == 'quartz'"),
        ("torch.cuda.is_available() and not is_hip()", "cuda"),
        ("torch.cuda.device_count() < 2", ""),
        ("torch.cuda.get_device_capability() < (9, 0)", ""),
        ("not is_big_board()", ""),
        ("is_hip() and rocm_version() < (6, 2)", ""),
        ("dtype == 'int8'", ""),
        ("layout == 'warp'", ""),
        ("SOMETHING", ""),
    ],
)
def test_a_platform_is_listed_and_a_requirement_is_not(condition, platforms):
    found = listed(with_body(f"if {condition}:\n    pytest.skip('no')", "dtype, layout"))
    assert found == ([(f"{PATH}::test_a", platforms)] if platforms else [])


@pytest.mark.parametrize(
    ("text", "test", "platforms"),
    [
        ("pytestmark = [pytest.mark.slow, pytest.mark.skipif(IS_ROCM, reason='')]", "", "rocm"),
        ("if sys.platform == 'darwin':\n    pytest.skip('', allow_module_level=True)", "", "macos"),
        ("class A(Case):\n    def setUp(self):\n        if is_hip():\n            raise SkipTest('')", "::A", "rocm"),
        ("@pytest.mark.xfail(is_hip(), reason='')\ndef test_b(): ...", "::test_b", "rocm"),
        ("@unittest.expectedFailure\ndef test_b(): ...", "::test_b", "all"),
        ("@skipCUDAIfRocm\ndef test_b(): ...", "::test_b", "rocm"),
        ("@skip_on_sm120_and_sm121\ndef test_b(): ...", "::test_b", "sm_120,sm_121"),
        ("@skip_big_boards\ndef test_b(): ...", "::test_b", "sm_110"),
        ("def test_b():\n    skip_if_windows()\n    run()", "::test_b", "windows"),
        ("def test_b():\n    if is_hip():\n        return  # skipped\n    run()", "::test_b", "rocm"),
        (
            "@pytest.mark.parametrize('x', [1, pytest.param(2, marks=pytest.mark.skip)])\ndef test_b(x): ...",
            "::test_b[2]",
            "all",
        ),
    ],
)
def test_each_kind_of_skip_is_listed_and_removed(text, test, platforms):
    files = {PATH: f"from kit import *\n{text}\ndef test_a(): ...\n", "kit.py": HELPERS}
    if test == "::A":
        files[PATH] = files[PATH].replace("\ndef test_a(): ...", "\n    def test_a(self): ...")
    assert listed(files) == [(PATH + test, platforms)]
    on = enabled(files, PATH + test, platforms)
    compile(on[PATH], PATH, "exec")
    assert listed(on) == []


def skips_on(text, machine):
    """Runs the test on a machine, which is a vendor and a system, and says whether it was skipped."""

    def skip(_):
        raise LookupError

    names = {"is_hip": lambda: "rocm" in machine, "is_xpu": lambda: "intel" in machine, "run": lambda: None}
    names |= {"IS_WINDOWS": "windows" in machine, "vendor": lambda: machine[0], "skip": skip}
    exec(text.partition("\n")[2], names)
    try:
        names["test_a"]()
    except LookupError:
        return True
    return False


conditions = st.recursive(
    st.sampled_from(["is_hip()", "is_xpu()", "IS_WINDOWS", "vendor() in ('rocm', 'intel')", "not IS_WINDOWS"]),
    lambda inner: st.tuples(inner, st.sampled_from(["and", "or"]), inner).map(lambda parts: f"({' '.join(parts)})"),
    max_leaves=4,
)


@given(
    first=conditions,
    second=conditions,
    shape=st.sampled_from(["if {}:\n    skip('')\nelif {}:\n    skip('')", "if {}:\n    if {}:\n        skip('')"]),
)
def test_an_enable_changes_the_asked_platform_and_no_other(first, second, shape):
    files = with_body(shape.format(first, second))
    plan = enable(files, "test_a", "rocm")
    text = after(files, plan)[PATH] if isinstance(plan, Plan) else files[PATH]
    for machine in itertools.product(["rocm", "intel", "cuda"], ["linux", "windows"]):
        was, now = skips_on(files[PATH], machine), skips_on(text, machine)
        assert now <= was if "rocm" in machine else now == was


def test_one_architecture_leaves_a_condition_that_names_two():
    files = with_body('if card() in ("gfx90a", "gfx942"):\n    pytest.skip("")')
    assert 'if card() == "gfx90a":' in enabled(files, "test_a", "gfx942")[PATH]


def test_one_instance_leaves_a_condition_on_an_argument():
    files = with_body("if dtype in (torch.uint8, torch.int8, torch.bool):\n    pytest.skip('')", "dtype")
    files[PATH] = files[PATH].replace("def ", "@dtypes(*ALL)\ndef ")
    assert "in (torch.int8, torch.bool):" in enabled(files, f"{PATH}::test_a_uint8", "all")[PATH]


@pytest.mark.parametrize(
    ("condition", "words"), [("SOMETHING", "can't evaluate"), ("not is_xpu()", "what the test needs")]
)
def test_an_enable_that_may_leave_the_test_skipped_points_at_the_line(condition, words):
    refusal = enable(with_body(f"if {condition}:\n    pytest.skip('')"), "test_a", "gfx942")
    assert refusal.why is RefusalKind.UNSUPPORTED
    assert f"`{PATH}:4`" in str(refusal.message)
    assert words in str(refusal.message)


@pytest.mark.parametrize(
    ("commands", "marker", "platforms"),
    [
        (['pytest -m "not moody"'], "moody", "all"),
        (['pytest -m "not slow"'], "slow", ""),
        (['pytest -m "not flaky"', "pytest -m flaky"], "flaky", ""),
        (['pytest -m "not flaky"', "pytest"], "flaky", "if 0.sh leaves it out"),
        (['pytest -m "not flaky or gpu"'], "flaky", ""),
    ],
)
def test_a_marker_disables_a_test_only_if_no_job_selects_it(commands, marker, platforms):
    files = {f"ci/{at}.sh": command for at, command in enumerate(commands)}
    found = listed(files | {PATH: f"@pytest.mark.{marker}\ndef test_a(): ...\n"})
    assert found == ([(f"{PATH}::test_a", platforms)] if platforms else [])


def test_a_name_that_is_not_found_is_refused_with_where_it_occurs():
    files = {"tests/cases.yaml": "cases:\n  - graft_large\n"}
    assert "`graft_large` occurs at `tests/cases.yaml:2`" in str(disable(files, "suite/graft_large/3", "all").message)
    assert "check its spelling" in str(disable(files, "nothing_like_it", "all").message)


def test_enabling_everywhere_keeps_a_skip_for_another_fault():
    files = with_body("if is_hip():\n    pytest.skip('wrong sums')")
    off = {**files, PATH: files[PATH].replace("def test_a", "@pytest.mark.skip(reason='flaky')\ndef test_a")}
    plan = enable(off, "test_a", "all")
    assert after(off, plan) == files
    assert "stays disabled on ROCm" in str(plan.notes[0])
    assert listed(enabled(files, "test_a", "all")) == []


def test_the_skip_of_a_class_is_removed_for_its_only_test():
    text = "import unittest\n\n\n{}class Slow({}unittest.TestCase):\n    def test_a(self):\n        pass\n".format
    skip = '@unittest.skip("hangs")\n'
    assert enabled({"test_a.py": text(skip, "")}, "Slow.test_a", "all") == {"test_a.py": text("", "")}
    assert enable({"test_a.py": text(skip, "Mixin, ")}, "Slow.test_a", "all").why is RefusalKind.ONLY_WIDER


@pytest.mark.parametrize(
    "mark", ["skipif(**kit.no_cupy())", 'skipif(is_pre_hopper(), reason="")', 'skipif(is_old(), reason="needs TMA")']
)
def test_a_requirement_behind_a_helper_is_not_a_disabled_test(mark):
    files = {"test_a.py": f"import pytest\n\n\n@pytest.mark.{mark}\ndef test_a():\n    pass\n"}
    assert listed(files) == []
    assert listed(disabled(files, "test_a", "all")) == [("test_a.py::test_a", "all")]


def test_the_skip_of_a_file_is_removed_when_all_its_tests_are_asked_for():
    tests = "def test_a():\n    pass\n\n\ndef test_b():\n    pass\n"
    files = {"test_a.py": f'import pytest\n\npytestmark = pytest.mark.skip("hangs")\n\n\n{tests}'}
    assert enabled(files, ["test_a", "test_b"], "all") == {"test_a.py": tests}
    assert enable(files, "test_b", "all").why is RefusalKind.ONLY_WIDER
