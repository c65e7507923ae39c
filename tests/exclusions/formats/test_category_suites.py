"""A job runs the one suite of `test_categories.yaml` whose label fits the GPU family that it was built for."""

from dataclasses import replace

import pytest
import yaml

from bot.exclusions import CiRepository, Refusal
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions.job_inputs.test_choice import CI, TWO_CTEST_TESTS, edited, failed, workflow
from tests.exclusions.plans import after, beyond, disable, enabled
from tests.exclusions.samples import CASES

LIST = "test/test_categories.yaml"
CALL = 'apply_test_category_labels({} "${{CMAKE_CURRENT_SOURCE_DIR}}/test_categories.yaml" "${{BIN}}"{})\n'
FILES = {
    "test/widget_test.cpp": CASES,
    "test/CMakeLists.txt": CALL.format("widget_test", ""),
    LIST: 'test_categories:\n  quick:\n    test_patterns:\n      - "*"\n    labels:\n      - "quick"\n',
}
FOR_ONE_GPU = """
exclude_gpu:
  exclude_gpu_gfx942:
    test_patterns:
      - "{}"
    labels: ["quick", "ex_gpu_gfx942"]
"""


def spins(job="Test (gfx94X-dcgpu)", container="widget_test_quick_suite", **log):
    return failed("Widget.Spins", job, container, **log)


def runs(files, built_for):
    blocks = yaml.safe_load(files[LIST]).get("exclude_gpu", {}).values()
    picked = [block for block in blocks if {"quick", f"ex_gpu_{built_for}"} <= {*block["labels"]}]
    return judges.gtest_runs(CASES, "*-" + ":".join(name for block in picked for name in block["test_patterns"]))


@pytest.mark.parametrize("existing", ["", FOR_ONE_GPU.format("Widget.Old"), FOR_ONE_GPU.format("Widget.Spins")])
@pytest.mark.parametrize("test", [spins(), spins("Test gfx942", environment=(("AMDGPU_FAMILIES", "gfx94X-dcgpu"),))])
def test_a_job_that_was_built_for_a_family_gets_that_familys_block(test, existing):
    files = FILES | {LIST: FILES[LIST] + existing}
    plan = disable(files, test, "gfx942")
    assert runs(files, "gfx94X") - runs(after(files, plan), "gfx94X") == {"Widget.Spins"}
    assert "picks its suite by the label `ex_gpu_gfx94X`" in beyond(plan)


def test_a_job_that_was_built_for_one_gpu_gets_that_gpus_block():
    off = after(FILES, disable(FILES, spins("Test (gfx1151)"), "gfx1151"))
    assert "Widget.Spins" not in runs(off, "gfx1151") and "gfx115X" not in off[LIST]


def test_without_a_job_the_workflows_tell_the_family_and_enabling_undoes_it():
    files = FILES | {CI: workflow(test="run_tests --amdgpu-families gfx94X-dcgpu")}
    off = after(files, disable(files, "Widget.Spins", "gfx942"))
    assert "Widget.Spins" not in runs(off, "gfx94X")
    assert enabled(off, "Widget.Spins", "gfx942") == files


def test_a_file_whose_suites_start_the_projects_own_driver_is_not_edited():
    files = FILES | {"test/CMakeLists.txt": CALL.format("widget_test", " USE_RTEST_DRIVER")}
    plan = disable(files | {"test/known_bugs.yaml": ""}, replace(spins(), may_widen=True), "gfx942")
    assert isinstance(plan, Refusal)
    assert f"ignores the patterns in `{LIST}`. Add it by hand to `test/known_bugs.yaml`." in str(plan.message)


def test_the_suites_program_tells_two_projects_with_the_same_test_apart():
    files = {f"projects/{name}/{path}": text for name in ("dense", "sparse") for path, text in FILES.items()}
    files |= {f"projects/{name}/test/CMakeLists.txt": CALL.format(f"{name}-test", "") for name in ("dense", "sparse")}
    assert edited(disable(files, spins(container="sparse-test_quick_suite"), "gfx942")) == [f"projects/sparse/{LIST}"]


def test_a_superproject_that_runs_suites_by_label_gets_the_categories_and_not_the_shards_filter():
    guard = 'if(WIDGET_TEST_GFX942)\n  add_negative_filter("Widget.A")\n  add_negative_filter("Widget.B")\nendif()\n'
    build = TWO_CTEST_TESTS["test/CMakeLists.txt"].replace("if(WIDGET_NO_GPU)", f"{guard}if(WIDGET_NO_GPU)")
    files = TWO_CTEST_TESTS | {"test/CMakeLists.txt": build}
    ci = CiRepository(MemoryTree({"ci/test_runner.py": 'run(["ctest", "-L", f"ex_gpu_{gpu}"])\n'}), "acme/top", "libs")
    assert edited(disable(files, "Widget.Spins", "gfx942")) == ["test/CMakeLists.txt"]
    assert edited(disable(files, "Widget.Spins", "gfx942", ci=ci)) == [LIST]
