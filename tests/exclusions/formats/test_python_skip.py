import pytest

from bot.exclusions import RefusalKind, Test
from tests import judges
from tests.exclusions.marked_samples import CONDITIONS, DEVICES, NAMED, SKIPS, unittest_runs
from tests.exclusions.plans import after, beyond, disable, disabled, enable, enabled, listed

PATH = "tests/test_a.py"


def test_a_list_of_devices_is_extended():
    off = disabled(DEVICES, "WidgetTest.test_folds", "rocm")
    assert '    @jtu.skip_on_devices("tpu", "rocm")\n    def test_folds' in off["tests/widget_test.py"]


def test_a_decorator_comes_with_its_import():
    text = disabled(NAMED, "test_spins", "rocm", reason="hangs")["test_gadget.py"]
    assert "    is_hip,\n    skipIfRocm,\n    TestCase,\n" in text
    assert "    @skipIfRocm  # hangs\n    def test_spins" in text


@pytest.mark.parametrize(("on", "runs"), [("linux", set()), ("windows", {"test_gadget.GadgetTest.test_spins"})])
def test_a_system_needs_no_example(on, runs, tmp_path):
    off = disabled(NAMED, "test_spins", on)
    assert unittest_runs(judges.write(tmp_path, off), "cuda") == runs | {"test_gadget.GadgetTest.test_folds"}
    assert enabled(off, "test_spins", on) == NAMED


def test_a_gpu_with_no_spelling_is_refused():
    assert disable(CONDITIONS, "test_spins", "cuda").why is RefusalKind.UNSUPPORTED


def test_a_list_is_preferred_to_editing_the_source():
    files = CONDITIONS | SKIPS
    assert [edit.path for edit in disable(files, "test_spins", "gfx942").edits] == ["tests/ci.yaml"]


@pytest.mark.parametrize(
    ("decorator", "platforms"),
    [
        ("unittest.skip('later')", "all"),
        ("skipIfRocm(msg='hangs')", "rocm"),
        ("skipIfRocmArch(MI300_ARCH)", "gfx942"),
        ("unittest.skipIf(TEST_WITH_ROCM or IS_WINDOWS, 'no')", "rocm,windows"),
        ("pytest.mark.skipif(torch.version.hip is not None and sys.platform == 'win32', reason='no')", "windows+rocm"),
        ("jtu.skip_on_devices('gpu')", "rocm,cuda,intel"),
        ("skipIfRocmVersionLessThan((6, 2))", ""),
        ("skipIfNoCuda", ""),
        ("pytest.mark.skipif(not torch.cuda.is_available(), reason='needs a GPU')", ""),
        ("pytest.mark.skipif(is_hip() and not has_fp8(), reason='needs fp8')", ""),
    ],
)
def test_only_decorators_about_platforms_are_entries(decorator, platforms):
    found = listed({PATH: f"@{decorator}\ndef test_a():\n    pass\n"})
    assert found == ([(f"{PATH}::test_a", platforms)] if platforms else [])


def test_the_list_of_another_suite_is_passed_over():
    files = DEVICES | {"tests/api_skips.txt": "api_tests/test_array.py::test_setitem\n"}
    plan = disable(files, "tests/widget_test.py::WidgetTest::test_spins", "rocm")
    assert [edit.path for edit in plan.edits] == ["tests/widget_test.py"]


def test_a_class_decorator_covers_a_test_and_is_not_its_own():
    files = {PATH: "@skipIfRocm\nclass A(Case):\n    def test_a(self):\n        pass\n"}
    assert disable(files, "A.test_a", "rocm").why is RefusalKind.ALREADY
    assert enable(files, "A.test_a", "rocm").why is RefusalKind.ONLY_WIDER


def test_the_class_tells_same_named_tests_apart_and_subclasses_are_named():
    body = "    def test_a(self):\n        pass\n"
    files = {PATH: f"import unittest\nclass A(Case):\n{body}class B(Case):\n{body}class C(B):\n    pass\n"}
    assert disable(files, "test_a", "all").why is RefusalKind.AMBIGUOUS
    plan = disable(files, f"{PATH}::B::test_a", "all")
    assert listed(after(files, plan)) == [(f"{PATH}::B::test_a", "all")]
    assert "inherited by `C`" in beyond(plan)


@pytest.mark.parametrize("node", ["GadgetTest::test_spins[a.b::c]", "GadgetTestCUDA::test_spins_cuda_float32"])
def test_a_decorator_takes_every_instance_and_says_so(node):
    files = NAMED | {"test_gadget.py": NAMED["test_gadget.py"] + "instantiate(GadgetTest, globals())\n"}
    plan = disable(files, Test(f"test_gadget.py::{node}", literal=True), "rocm")
    assert "every instance of `GadgetTest::test_spins`" in beyond(plan)


def test_a_file_that_does_not_parse_is_named_with_its_line():
    refusal = disable({PATH: "def test_a():\n    pass\ndef (:\n"}, "test_a", "all")
    assert refusal.why is RefusalKind.UNREADABLE
    assert "line 3" in str(refusal.message)


def test_a_file_that_imports_torch_needs_no_example_for_a_vendor():
    files = {PATH: "import pytest\nimport torch\n\n\ndef test_spins(): ...\n"}
    off = disabled(files, "test_spins", "rocm")
    assert '@pytest.mark.skipif(torch.version.hip is not None, reason="Disabled")' in off[PATH]
    assert listed(off) == [(f"{PATH}::test_spins", "rocm")]


@pytest.mark.parametrize(("other", "usable"), [("from b import skipIfRocm", True), ("pass", False)])
def test_a_decorator_that_each_branch_imports_is_used(other, usable):
    head = f"if PUBLIC:\n    from a import skipIfRocm\nelse:\n    {other}\n"
    plan = disable({PATH: f"{head}@skipIfRocm\ndef test_old(): ...\ndef test_spins(): ...\n"}, "test_spins", "rocm")
    if usable:
        assert after({}, plan)[PATH].endswith("...\n@skipIfRocm\ndef test_spins(): ...\n")
    else:
        assert plan.why is RefusalKind.UNSUPPORTED


def test_a_decorator_may_be_named_by_its_platform_alone():
    files = {PATH: "@skip_rocm\ndef test_old(): ...\n@skip_unless_rocm\n@skip_cuda_lt_sm100\ndef test_spins(): ...\n"}
    assert listed(files) == [(f"{PATH}::test_old", "rocm")]


SPINS = "\n\ndef test_spins(): ...\n"


def test_a_module_beside_another_test_is_not_imported_from_afar():
    files = {"far/test_b.py": "from marks import skipIfRocm\n@skipIfRocm\ndef test_old(): ...\n", "far/marks.py": ""}
    assert disable(files | {PATH: SPINS}, "test_spins", "rocm").why is RefusalKind.UNSUPPORTED
    assert "@skipIfRocm" in disabled(files | {"far/test_a.py": SPINS}, "test_spins", "rocm")["far/test_a.py"]


def test_a_skip_for_a_system_imports_no_new_library():
    donor = "import pytest\nfrom big import IS_WINDOWS\n@pytest.mark.skipif(IS_WINDOWS, reason='')\ndef test_b(): ...\n"
    assert "big" not in disabled({"tests/test_b.py": donor, PATH: SPINS}, "test_spins", "windows")[PATH]


@pytest.mark.parametrize(
    ("had", "now"),
    [("TestCase", "TestCase, skip_rocm"), ("is_hip, TestCase", "is_hip, skip_rocm, TestCase")],
)
def test_an_imported_name_keeps_to_the_files_order(had, now):
    files = {"tests/test_b.py": "from kit import skip_rocm\n@skip_rocm\ndef test_b(): ...\n"}
    off = disabled(files | {PATH: f"from kit import {had}\n{SPINS}"}, "test_spins", "rocm")
    assert off[PATH].startswith(f"from kit import {now}\n")


def test_a_comparison_with_one_architecture_shows_how_to_name_another():
    head = "import pytest\nfrom kit import get_gfx\n"
    text = f'{head}@pytest.mark.skipif(get_gfx() != "gfx950", reason="new")\ndef test_old(): ...\n{SPINS}'
    off = disabled({PATH: text}, "test_spins", "gfx942")
    assert '@pytest.mark.skipif(get_gfx() == "gfx942", reason="Disabled")\ndef test_spins' in off[PATH]
    assert enabled(off, "test_spins", "gfx942") == {PATH: text}


def test_a_mixin_gets_a_skip_that_unittest_heeds(tmp_path):
    classes = "class Checks:\n    def test_spins(self): ...\n"
    classes += "class A(Checks, unittest.TestCase):\n    def test_b(self): ...\n"
    off = disabled({"test_gadget.py": "import unittest\n" + classes}, "Checks.test_spins", "all")
    assert unittest_runs(judges.write(tmp_path, off), "cuda") == {"test_gadget.A.test_b"}


def test_a_function_that_its_script_calls_gets_no_mark_unless_pytest_ran_it():
    files = {PATH: "def test_spins(size=1): ...\n\n\nfor size in (1, 2):\n    test_spins(size)\n"}
    assert "calls `test_spins` itself" in str(disable(files, "test_spins", "all").message)
    assert "@pytest.mark.skip" in disabled(files, Test(f"{PATH}::test_spins", literal=True), "all")[PATH]
    assert "@pytest.mark.skip" in disabled(files, "test_spins", "all", files=(PATH,))[PATH]
