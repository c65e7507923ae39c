"""Skips that are written into Python tests, judged by pytest, unittest and ruff."""

import pytest

from bot.exclusions import Job, RefusalKind, Test
from bot.platforms import Platform
from tests import judges
from tests.exclusions.marked_samples import pytest_runs, unittest_runs
from tests.exclusions.plans import after, beyond, disable, disabled, enabled, listed
from tests.exclusions.python_samples import MARKED, STACKS, TORCH

PATH = "test_a.py"
TWO = "\n\ndef test_a():\n    assert {}\n\n\ndef test_b():\n    pass\n"
LONG = "the sums in the last tile are wrong when the number of rows is not a multiple of the wavefront size"


def lost(files, test, on, root, *, run=pytest_runs, gpu="gfx942"):
    """The tests that no longer run after the disable, which an enable must take back."""
    off = disabled(files, test, on)
    assert enabled(off, test, on) == files
    return run(judges.write(root, files), gpu) - run(judges.write(root, off), gpu)


@pytest.mark.parametrize(
    ("head", "name", "on", "skipped", "kept"),
    [
        ("import torch", "torch", "gfx94X", "gfx942", "gfx90a sm_90 cpu"),
        ("import torch", "torch", "cuda", "sm_80", "gfx942 cpu"),
        ("import torch", "torch", "xpu", "intel", "sm_90"),
        ("from kit import SIZE", "SIZE", "sm_90", "sm_90", "gfx90a sm_80 cpu"),
        ("import cupy as cp", "cp", "gfx942", "gfx942", "gfx90a sm_90 cpu"),
        ("import cupy as cp", "cp", "sm_90", "sm_90", "gfx90a cpu"),
        ("import jax", "jax", "sm_90", "sm_90", "gfx90a sm_80 cpu"),
        ("import numba.cuda", "numba", "sm_70", "sm_70", "sm_90 cpu"),
        ("import jax", "jax", "rocm", "gfx942", "sm_90"),
    ],
)
def test_the_stack_that_a_test_uses_is_asked_for_the_device(head, name, on, skipped, kept, tmp_path):
    files = STACKS | {PATH: f"{head}\n{TWO.format(name)}", "kit.py": "import torch\n\nSIZE = 1\n"}
    off = disabled(files, "test_a", on)
    judges.write(tmp_path, off)
    assert pytest_runs(tmp_path, skipped) == {f"{PATH}::test_b"}
    assert [gpu for gpu in kept.split() if len(pytest_runs(tmp_path, gpu)) != 2] == []
    assert enabled(off, "test_a", on) == files


def test_a_test_that_imports_no_stack_gets_no_new_dependency():
    refusal = disable(STACKS | {PATH: TWO.format(1)}, "test_a", "gfx942")
    assert "uses no library in which I know a query" in str(refusal.message)
    assert f"`{PATH}:3`" in str(refusal.message)


def test_a_name_that_the_test_shadows_is_not_used_in_its_body():
    text = "import torch\n\n\ndef test_a():\n    import torch\n\n    assert torch\n"
    assert "@pytest.mark.skipif(" in disabled({PATH: text}, "test_a", "gfx942")[PATH]


@pytest.mark.parametrize(
    ("example", "on", "written"),
    [
        ('@pytest.mark.skipif(card() == "gfx90a", reason="")', "gfx950", 'skipif(card() == "gfx950", reason='),
        ('@pytest.mark.skipif("gfx95" not in card(), reason="")', "gfx942", 'skipif("gfx942" in card(), reason='),
        ('@pytest.mark.skipif(card() in ("gfx90a", "gfx942"), reason="")', "gfx110X", 'card().startswith("gfx110")'),
        ('@pytest.mark.skipif(is_quartz() or is_hip(), reason="")', "quartz", "skipif(is_quartz(), reason="),
        ('@skipIfQuartz("drifts")', "quartz", '@skipIfQuartz("Disabled")'),
    ],
)
def test_a_neighbour_shows_how_to_ask(example, on, written):
    donor = f"import pytest\nfrom kit import card, is_quartz, skipIfQuartz\n{example}\ndef test_old(): ...\n"
    assert written in disabled({"test_old.py": donor, PATH: TWO.format(1)}, "test_a", on)[PATH]


def test_a_query_that_another_alternative_shields_is_not_copied():
    mark = '@pytest.mark.skipif(not has_gpu() or card() != "gfx950", reason="")'
    donor = f"import pytest\nfrom kit import card, has_gpu\n{mark}\ndef test_old(): ...\n"
    assert disable({"test_old.py": donor, PATH: TWO.format(1)}, "test_a", "gfx942").why is RefusalKind.UNSUPPORTED


TEMPLATE = """\
def variants(*dtypes):
    def expand(template):
        for dtype in dtypes:
            globals()[f"{template.__name__}_{dtype}"] = lambda d=dtype: template(d)

    return expand


@variants("fp16", "fp16x")
def test_gelu(dtype):
    pass
"""
COMPUTED = """\
import pytest


@pytest.mark.parametrize("shape", [(size, size) for size in (1, 2)])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a(shape, device{}):
    pass
"""
CLASSES = """\
class Checks:
    def test_a(self):
        pass


class TestOne(Checks):
    def test_b(self):
        pass


class TestTwo(Checks):
    pass
"""


@pytest.mark.parametrize(
    ("text", "asked", "expected"),
    [
        (TEMPLATE, "test_gelu_fp16", "test_gelu_fp16"),
        (TEMPLATE, "test_gelu", "test_gelu_fp16 test_gelu_fp16x"),
        (COMPUTED.format(""), "test_a[cuda-shape1]", "test_a[cuda-shape1]"),
        (COMPUTED.format(", request"), "test_a[cuda-shape1]", "test_a[cuda-shape1]"),
        (CLASSES, "TestTwo::test_a", "TestTwo::test_a"),
        (CLASSES, "TestOne", "TestOne::test_a TestOne::test_b"),
    ],
    ids=lambda value: value[:24],
)
def test_pytest_loses_what_was_named_and_no_more(text, asked, expected, tmp_path):
    gone = lost({PATH: text}, f"{PATH}::{asked}", "linux", tmp_path)
    assert gone == {f"{PATH}::{name}" for name in expected.split()}


@pytest.mark.parametrize("marks", ["", "\nimport pytest\n\npytestmark = pytest.mark.slow\n"])
def test_a_whole_file_is_skipped_under_pytest(marks, tmp_path):
    files = {PATH: f'"""Sums."""\n{marks}{TWO.format(1)}', "test_b.py": TWO.format(1)}
    assert lost(files, PATH, "linux", tmp_path) == {f"{PATH}::test_a", f"{PATH}::test_b"}


CASES = {
    "pkg/__init__.py": "",
    "pkg/checks.py": "class Checks:\n    def test_shared(self):\n        self.assertTrue(self)\n",
    "pkg/test_sail.py": """\
import unittest

import pytest

from pkg.checks import Checks

pytestmark = pytest.mark.filterwarnings("ignore")


def attach(owner, name, check, places):
    for place in places:
        setattr(owner, f"{name}_{place}", lambda self, p=place: check(self, p))


def test_furls(case, place):
    case.assertTrue(place)


class Sail(Checks, unittest.TestCase):
    def test_own(self):
        pass


class Mast(Checks, unittest.TestCase):
    pass


attach(Sail, "test_rolls", test_furls, ["shore", "deck_0"])
""",
}


@pytest.mark.parametrize("name", ["Sail.test_own", "Sail.test_rolls_deck_0", "Mast.test_shared"])
def test_unittest_loses_the_test_that_it_names_so(name, tmp_path):
    assert lost(CASES, f"pkg.test_sail.{name}", "linux", tmp_path, run=unittest_runs) == {f"pkg.test_sail.{name}"}


def test_a_whole_file_is_skipped_under_unittest(tmp_path):
    assert len(lost(CASES, "pkg/test_sail.py", "all", tmp_path, run=unittest_runs)) == 5


def test_a_kernel_gets_no_skip():
    text = "import warp\n\n\n@warp.kernel\ndef test_a():\n    pass\n\n\nadd(test_a)\n"
    assert "compiled as a kernel" in str(disable({PATH: text}, "test_a", "all").message)


def test_a_misspelt_parameter_set_is_refused_with_the_real_ones():
    refusal = disable(TORCH, "test_norm.py::test_rms[4095-bf16]", "all")
    assert "`4096-bf16`" in str(refusal.message)
    assert refusal.why is RefusalKind.NOT_FOUND


def test_one_parameter_set_leaves_the_function_to_be_disabled():
    off = disabled(TORCH, "test_norm.py::test_rms[1-fp16]", "rocm")
    assert listed(off, "test_norm.py::test_rms[1-bf16]") == []
    assert not beyond(disable(off, "test_norm.py::test_rms", "rocm"))
    assert len(listed(disabled(off, "test_norm.py::test_rms", "rocm"))) == 2


@pytest.mark.parametrize(
    ("command", "mechanism"), [('pytest -m "not flaky_on_amd"', "pytest-marker"), ("pytest", None)]
)
def test_a_marker_is_used_only_if_the_failing_job_leaves_it_out(command, mechanism):
    job = Job("test (gfx942)", Platform("gfx942"), commands=(command,), has_all_steps=True)
    plan = disable(MARKED, Test("test_events.py::test_timing", jobs=(job,)), "rocm")
    assert [change.mechanism for change in getattr(plan, "changes", ())] == ([mechanism] if mechanism else [])


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "line-length = 70\n[format]\nquote-style = 'single'\n",
        "line-length = 100\n[lint.isort]\nforce-single-line = true\n",
    ],
)
@pytest.mark.parametrize(
    ("test", "on"),
    [
        ("test_plain", "gfx942"),
        ("test_plain", "windows"),
        ("test_layer[2]", "rocm"),
        ("test_plain", "xpu"),
        ("", "all"),
    ],
)
def test_the_patch_passes_ruff_with_the_repositorys_settings(settings, test, on, tmp_path):
    ruff = ("--no-cache", "test_norm.py")
    text = (
        TORCH["test_norm.py"]
        .replace(
            "import torch",
            "import torch\n\nfrom kit.marks import SOME_RATHER_LONG_NAME_FOR_A_TOLERANCE_OF_SUMS as SUMS",
        )
        .replace("assert torch", "assert torch and SUMS")
    )
    donor = "import pytest\nfrom kit.marks import is_hip, skip_if_xpu\n"
    donor += '@skip_if_xpu\n@pytest.mark.skipif(is_hip(), reason="")\ndef test_old(): ...\n'
    judges.write(tmp_path, {"test_norm.py": text, "ruff.toml": settings, "kit/marks.py": ""})
    judges.run("ruff", "check", "--select", "I", "--fix", *ruff, cwd=tmp_path)
    judges.run("ruff", "format", *ruff, cwd=tmp_path)
    files = {name: (tmp_path / name).read_text() for name in ("test_norm.py", "ruff.toml", "kit/marks.py")}
    files["test_old.py"], name = donor, f"test_norm.py::{test}".rstrip(":")

    off = after(files, disable(files, name, on, reason=LONG, tracker="https://github.com/acme/kit/issues/1234"))
    judges.write(tmp_path, off)
    judges.run("ruff", "check", "--select", "E,F,I", *ruff, cwd=tmp_path)
    judges.run("ruff", "format", "--diff", *ruff, cwd=tmp_path)
    assert enabled(off, name, on) == files


@pytest.mark.parametrize(
    "example",
    [
        '@pytest.mark.skipif(torch.version.hip is not None, reason="hangs")\ndef test_c():\n    pass\n',
        '@unittest.skipIf(torch.version.hip, "hangs")\ndef test_c():\n    pass\n',
    ],
)
def test_a_version_is_never_given_to_a_mark_as_a_string(example, tmp_path):
    files = STACKS | {PATH: f"import unittest\n\nimport pytest\nimport torch\n{TWO.format('pytest')}\n\n{example}"}
    assert "skipif(torch.version.hip," not in disabled(files, "test_a", "rocm")[PATH]
    assert lost(files, "test_a", "rocm", tmp_path) == {f"{PATH}::test_a"}


@pytest.mark.parametrize(
    ("arguments", "values"), [("n", "[1, 2, 3, 4]"), ("n", "range(1, 5)"), ("n, request", "range(1, 5)")]
)
@pytest.mark.parametrize("on", ["all", "gfx942"])
def test_several_instances_share_one_if_and_come_back_one_by_one(arguments, values, on, tmp_path):
    mark = f'@pytest.mark.parametrize("n", {values})'
    text = f"import pytest\nimport torch\n\n\n{mark}\ndef test_a({arguments}):\n    assert torch\n"
    files, names = STACKS | {PATH: text}, [f"{PATH}::test_a[{n}]" for n in (1, 2, 3, 4)]
    off = disabled(files, names[:3], on, reason="hangs")
    assert off[PATH].count("pytest.skip(") == 1
    judges.run("ruff", "format", "--check", "--isolated", "-", stdin=off[PATH])
    assert pytest_runs(judges.write(tmp_path, off), "gfx942") == {names[3]}
    back = enabled(off, names[1], on)
    assert pytest_runs(judges.write(tmp_path, back), "gfx942") == {names[1], names[3]}
    assert enabled(back, [names[0], names[2]], on) == files
    assert disabled(off, names[3], on, reason="leaks")[PATH].count("pytest.skip(") == 2
