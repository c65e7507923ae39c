"""Python tests that get their backend from an argument, a decorator's keyword or a helper. pytest is the judge."""

import pytest

from bot.exclusions import Plan
from tests import judges
from tests.exclusions.marked_samples import pytest_runs
from tests.exclusions.plans import disable, disabled, enabled, listed
from tests.exclusions.python_samples import STACKS

PATH = "test_a.py"
KIT = """\
import enum
import os

import pytest

Backend = enum.Enum("Backend", "cuda metal vulkan")
BACKENDS = list(Backend)
on_windows = (os.environ["ON"] == "windows", "hangs")


def each(exclude=()):
    return pytest.mark.parametrize("arch", [own for own in Backend if own not in exclude])


def pick():
    return os.environ["ON"]


def with_metal():
    return True


def has_level_zero():
    return os.environ["ON"] == "level_zero"
"""


def project(text, **others):
    return STACKS | {"testkit.py": KIT, PATH: text} | {f"{name}.py": own for name, own in others.items()}


def lost(files, test, on, root, gpu="cpu"):
    off = disabled(files, test, on, reason="hangs")
    assert enabled(off, test, on) == files
    gone = pytest_runs(judges.write(root, files), gpu) - pytest_runs(judges.write(root, off), gpu)
    return {name.removeprefix(f"{PATH}::") for name in gone}


BY_ARGUMENT = """\
import pytest

from testkit import BACKENDS, Backend


@pytest.mark.parametrize("backend", BACKENDS)
def test_a(backend):
    assert backend != Backend.metal or True


@pytest.mark.parametrize("backend", BACKENDS)
def test_b(backend):
    if backend == Backend.cuda:
        pytest.skip("crashes")


@pytest.mark.parametrize("backend", ["fast", "exact"])
def test_c(backend):
    pass
"""


def test_an_enums_member_in_a_neighbours_skip_is_replaced_by_one_that_exists(tmp_path):
    files = project(BY_ARGUMENT)
    assert listed(files) == [(f"{PATH}::test_b", "cuda")]
    assert lost(files, "test_a", "metal", tmp_path) == {"test_a[Backend.metal]"}
    assert not isinstance(disable(files, "test_a", "opencl"), Plan)


def test_an_argument_of_the_same_name_with_other_values_is_not_compared():
    assert not isinstance(disable(project(BY_ARGUMENT), "test_c", "metal"), Plan)


OWN_VALUES = """\
import pytest
import torch


@pytest.mark.parametrize("device", ["cpu", "cuda", "vulkan"])
def test_a(device):
    if device == "cuda":
        pytest.skip("crashes")
    assert torch
"""


def test_a_test_that_is_parametrised_with_the_backend_needs_no_neighbour(tmp_path):
    files = project(OWN_VALUES.replace('    if device == "cuda":\n        pytest.skip("crashes")\n', ""))
    assert lost(files, "test_a", "vulkan", tmp_path) == {"test_a[vulkan]"}


def test_a_skip_for_one_value_does_not_count_for_another_instance_on_that_machine(tmp_path):
    assert lost(project(OWN_VALUES), "test_a[cpu]", "cuda", tmp_path, "sm_90") == {"test_a[cpu]"}


BY_KEYWORD = """\
import pytest

from testkit import Backend, each, with_metal


@each({})
def test_a(arch):
    pass


@pytest.mark.skipif(with_metal(), reason="crashes")
@each(exclude=[Backend.metal, Backend.cuda])
def test_b(arch):
    pass
""".format


@pytest.mark.parametrize("had", ["", "exclude=[Backend.cuda]"])
def test_a_decorators_keyword_takes_the_backend(had, tmp_path):
    files = project(BY_KEYWORD(had))
    assert lost(files, "test_a", "metal", tmp_path) == {"test_a[Backend.metal]"}
    assert "# metal: hangs\n@each(exclude=[" in disabled(files, "test_a", "metal", reason="hangs")[PATH]


def test_a_helper_that_no_skip_uses_yet_names_the_platform(tmp_path):
    files = project("from testkit import pick\n\n\ndef test_a():\n    assert pick()\n")
    assert lost(files, "test_a", "level_zero", tmp_path, "level_zero") == {"test_a"}
    assert lost(files, "test_a", "level_zero", tmp_path, "opencl") == set()


def test_a_variable_that_both_files_compute_alike_is_compared(tmp_path):
    head = "import pytest\n\nfrom testkit import pick\n\ndevice = {}\n\n\n".format
    other = head("pick()") + '@pytest.mark.skipif(device == "hpu", reason="crashes")\ndef test_b():\n    pass\n'
    body = "def test_a():\n    assert pytest and pick\n"
    assert lost(project(head("pick()") + body, test_other=other), "test_a", "hpu", tmp_path, "hpu") == {"test_a"}
    assert not isinstance(disable(project(head("str(1)") + body, test_other=other), "test_a", "hpu"), Plan)


def test_pytorch_is_asked_for_a_device_type_that_the_repository_names(tmp_path):
    files = project("import torch\n\n\ndef test_a():\n    assert torch\n", setup="if is_npu():\n    pass\n")
    assert lost(files, "test_a", "npu", tmp_path, "npu") == {"test_a"}
    assert lost(files, "test_a", "npu", tmp_path, "sm_90") == set()


def test_a_pair_of_condition_and_reason_is_copied_with_its_import_in_each_branch(tmp_path):
    text = """\
import unittest

try:
    from acme.testkit import {0}
except ImportError:
    from testkit import {0}


class Test{1}(unittest.TestCase):
{2}    def test_a(self):
        assert pick
""".format
    skip = "    @unittest.skipIf(*on_windows)\n"
    files = project(text("pick", "A", ""), test_other=text("on_windows, pick", "B", skip))
    assert disabled(files, "TestA.test_a", "windows")[PATH] == text("on_windows, pick", "A", skip)
    assert lost(files, "TestA.test_a", "windows", tmp_path, "windows") == {"TestA::test_a"}


@pytest.mark.parametrize("paths", ["other", 'runtime/* "$@"'])
def test_the_option_of_a_run_of_another_folder_never_takes_the_test(paths):
    files = {"lib/test_a.py": "def test_a():\n    pass\n", "ci/rocm.sh": f'pytest -v -k "not test_slow" {paths}\n'}
    assert not isinstance(disable(files, "test_a", "rocm"), Plan)


@pytest.mark.parametrize("on", ["all", "rocm"])
def test_without_a_job_a_skip_in_the_source_is_surer_than_one_commands_option(on):
    files = {
        "lib/test_a.py": "import torch\n\n\ndef test_a():\n    pass\n",
        "ci/rocm.sh": 'pytest lib -k "not test_slow"\n',
    }
    assert [edit.path for edit in disable(files, "test_a", on).edits] == ["lib/test_a.py"]


def test_a_marker_for_all_platforms_loses_to_a_skip_for_the_asked_backend(tmp_path):
    files = project(OWN_VALUES) | {"pytest.ini": "[pytest]\naddopts = -m 'not moody'\n"}
    assert lost(files, "test_a", "vulkan", tmp_path) == {"test_a[vulkan]"}


def test_a_feature_flag_is_a_platform_once_somebody_names_it():
    text = "import pytest\nimport kit\n\n\n{}def test_a():\n    assert kit and pytest\n".format
    skip = '@pytest.mark.skipif(kit.ENABLED_FEATURES.quartz, reason="hangs")\n'
    assert enabled({PATH: text(skip)}, "test_a", "quartz") == {PATH: text("")}


def test_a_mark_on_one_of_several_lambdas_is_found_by_pytests_number(tmp_path):
    text = 'import pytest\n\n\n@pytest.mark.parametrize("f", [lambda: 1, {}])\ndef test_a(f):\n    pass\n'.format
    files = {PATH: text("pytest.param(lambda: 2, marks=pytest.mark.skip)")}
    back = enabled(files, "test_a[<lambda>1]", "all")
    assert f"{PATH}::test_a[<lambda>1]" in pytest_runs(judges.write(tmp_path, back), "cpu")


def test_a_file_that_runs_its_own_tests_gets_no_mark():
    files = {PATH: 'def test_a():\n    pass\n\n\nif __name__ == "__main__":\n    test_a()\n'}
    assert "calls its tests itself" in str(disable(files, PATH, "all").message)


def test_googletests_filter_does_not_cover_a_python_test():
    files = {PATH: "def test_benchmark_sizes():\n    pass\n", "ci/cpp.sh": 'export GTEST_FILTER="-*benchmark*"\n'}
    assert listed(files, f"{PATH}::test_benchmark_sizes") == []
