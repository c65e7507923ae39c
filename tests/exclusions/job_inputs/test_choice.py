"""Small repositories in which the list that looks right is not the one that the failing job obeys."""

from dataclasses import replace

import pytest

from bot import platforms
from bot.exclusions import Evidence, Job, Refusal, RefusalKind, Test, list_exclusions
from bot.sandbox import sample
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions.plans import after, disable, enable, listed
from tests.exclusions.samples import BAZEL, CASES, FUNCTIONS

CI = ".github/workflows/ci.yml"


def workflow(**commands):
    return "jobs:\n" + "".join(f"  {job}:\n    steps:\n      - run: {run}\n" for job, run in commands.items())


def failed(name, job, container="", **log):
    return Test(name, True, container, jobs=(Job(job, platforms.of_job(job).platform, **log),), really_ran=True)


def edited(plan):
    assert not isinstance(plan, Refusal), str(plan.message)
    return [edit.path for edit in plan.edits]


def gtest_script(variable, *entries):
    lines = "".join(f"    {entry}\n" for entry in entries)
    return f'{variable}=(\n{lines})\n"$PROGRAM" --gtest_filter=-$(IFS=:; echo "${{{variable}[*]}}")\n'


def cases_run(root, files, script):
    program = str(judges.gtest_program(CASES))
    return judges.gtest_cases(judges.run("bash", script, cwd=judges.write(root, files), PROGRAM=program))


TAGS = BAZEL | {
    "ci/rocm/tag_filters.sh": "bazel test --test_tag_filters=-cuda-only,-no_oss //gpu/...\n",
    "ci/rocm/run_frontend.sh": "bazel test --test_tag_filters=-config-cuda-only @frontend//tests/...\n",
}


def test_a_tag_that_only_another_projects_script_filters_is_not_used():
    assert '["cuda-only"]' in after(TAGS, disable(TAGS, "//gpu:widget_test", "rocm"))["gpu/BUILD"]


def test_the_tag_filter_in_the_log_decides_between_tags():
    files = TAGS | {"ci/rocm/nightly.sh": "bazel test --test_tag_filters=-no_rocm //gpu/...\n"}
    for tag in ("no_rocm", "cuda-only"):
        test = failed("//gpu:widget_test", "rocm", filters=(f"--test_tag_filters=gpu,-{tag}",))
        plan = disable(files, test, "rocm")
        assert f'["{tag}"]' in after(files, plan)["gpu/BUILD"]
        assert plan.changes[0].evidence is Evidence.SEEN


def test_a_tag_that_the_job_does_not_filter_is_not_already_disabled():
    test = failed("//gpu:private_test", "rocm", commands=("bazel test --test_tag_filters=-cuda-only //...",))
    assert "cuda-only" in after(TAGS, disable(TAGS, test, "rocm"))["gpu/BUILD"]


def test_a_filter_on_the_command_line_replaces_the_one_that_bazel_reports_from_its_rc_file():
    files = TAGS | {".bazelrc": "test:rocm --test_tag_filters=-no_rocm\n"}
    log = {"commands": ("bash ci/rocm/tag_filters.sh",), "filters": ("--test_tag_filters=-no_rocm",)}
    assert (
        '["cuda-only"]' in after(files, disable(files, failed("//gpu:widget_test", "rocm", **log), "rocm"))["gpu/BUILD"]
    )


@pytest.mark.parametrize(("config", "tag"), [("quick", "no_rocm"), ("ci", "no_rocm"), ("full", "skip_rocm")])
def test_a_filter_in_an_rc_file_counts_under_the_config_that_the_job_chooses(config, tag):
    filters = "test:quick --test_tag_filters=-no_rocm\ntest:full --test_tag_filters=-skip_rocm\n"
    files = BAZEL | {
        ".bazelrc": filters + "test:ci --config=quick\n",
        CI: workflow(rocm=f"bazel test --config={config}"),
    }
    plan = disable(files, failed("//gpu:widget_test", "rocm"), "rocm")
    assert f'["{tag}"]' in after(files, plan)["gpu/BUILD"]
    assert plan.changes[0].evidence is Evidence.TRACED


TWO_SCRIPTS = {
    "test/widget_test.cc": CASES,
    "ci/rocm/run.sh": gtest_script("EXCLUDED_TESTS", "Widget.Old", "Widget.SpinsTwice", "Widget.Gone"),
    "ci/rocm/run_build.sh": gtest_script("TEST_FILTER", "Widget.Old"),
}


@pytest.mark.parametrize("script", ["ci/rocm/run.sh", "ci/rocm/run_build.sh"])
def test_a_case_goes_into_the_script_that_the_log_shows(script, tmp_path):
    plan = disable(TWO_SCRIPTS, failed("Widget.Spins", "rocm", commands=(f"bash {script}",)), "rocm")
    assert edited(plan) == [script]
    assert str(plan.changes[0].chain) == f"The log of `rocm` shows that it runs `{script}`, which holds this list."
    before = cases_run(tmp_path, TWO_SCRIPTS, script)
    assert before - cases_run(tmp_path, after(TWO_SCRIPTS, plan), script) == {"Widget.Spins"}


def test_another_scripts_list_is_refused_when_the_script_in_the_log_has_none():
    files = TWO_SCRIPTS | {"ci/rocm/run_build.sh": '"$PROGRAM" --gtest_filter="*"\n'}
    test = failed("Widget.Spins", "rocm", commands=("bash ci/rocm/run_build.sh",))
    assert "`rocm` starts its tests in `ci/rocm/run_build.sh`" in str(disable(files, test, "rocm").message)
    assert edited(disable(files, test, "rocm", files=("ci/rocm/run.sh",))) == ["ci/rocm/run.sh"]


def test_a_case_goes_into_the_script_that_the_workflow_runs():
    files = TWO_SCRIPTS | {CI: workflow(rocm="bash ci/rocm/run_build.sh", nightly="bash ci/rocm/run.sh")}
    plan = disable(files, failed("Widget.Spins", "rocm"), "rocm")
    assert str(plan.changes[0].chain) == f"`{CI}` runs `ci/rocm/run_build.sh`, which holds this list."


def test_a_script_that_only_a_broken_workflow_names_is_not_called_dead():
    steps = workflow(rocm="$COMMAND")
    files = {path: text for path, text in TWO_SCRIPTS.items() if "run_build" not in path}
    files |= {CI: steps, ".github/workflows/other.yml": "jobs: [\n  run: bash ci/rocm/run.sh\n"}
    assert edited(disable(files, failed("Widget.Spins", "rocm"), "rocm")) == ["ci/rocm/run.sh"]


def test_an_entry_in_a_list_that_the_job_does_not_read_is_not_already_disabled():
    files = TWO_SCRIPTS | {CI: workflow(rocm="bash ci/rocm/run_build.sh", nightly="bash ci/rocm/run.sh")}
    assert edited(disable(files, failed("Widget.SpinsTwice", "rocm"), "rocm")) == ["ci/rocm/run_build.sh"]
    assert disable(files, failed("Widget.Old", "rocm"), "rocm").why is RefusalKind.ALREADY


@pytest.mark.parametrize(
    "log",
    [{"filters": ("--gtest_filter=-Widget.Old",)}, {"ran": ("Widget.SpinsTwice",)}],
    ids=["the filter", "an entry that ran"],
)
def test_a_log_without_commands_still_tells_two_lists_apart(log):
    assert edited(disable(TWO_SCRIPTS, failed("Widget.Spins", "rocm", **log), "rocm")) == ["ci/rocm/run_build.sh"]


def test_without_a_job_the_plan_says_that_none_confirms_it():
    (change,) = disable(TWO_SCRIPTS, "Widget.Spins", "rocm").changes
    assert change.evidence is Evidence.CONSUMED
    assert str(change.chain).endswith("no job confirms it.")


def test_a_file_in_which_the_edit_did_not_work_is_passed_over():
    first = edited(disable(TWO_SCRIPTS, "Widget.Spins", "rocm"))
    assert edited(disable(TWO_SCRIPTS, "Widget.Spins", "rocm", ineffective=tuple(first))) != first


SUPERPROJECT = {
    ".gitmodules": '[submodule "libraries"]\n\tpath = libraries\n',
    CI: workflow(prim="python tools/test_runner.py"),
    "tools/test_runner.py": """\
import subprocess

CATEGORIES = "libraries/prim/test_categories.yaml"
subprocess.run(["ctest", "-L", "quick"], check=True)
""",
    "tools/test_prim.py": """\
import subprocess

TESTS_TO_IGNORE = ["prim.scan", "prim.sort"]
subprocess.run(["ctest", "--exclude-regex", "|".join(TESTS_TO_IGNORE)], check=True)
""",
}


def test_a_script_that_no_workflow_runs_is_not_edited_and_the_refusal_says_where_the_list_is():
    refusal = disable(SUPERPROJECT, failed("PrimScan.Large", "prim"), "gfx942")
    assert "`test_categories.yaml` in the submodule `libraries`" in str(refusal.message)
    assert "No workflow or script runs it." in str(refusal.message)


OUTSIDE_SUITE = {
    CI: workflow(torch="python suite/run_tests.py"),
    "suite/run_tests.py": """\
from dataclasses import replace

import pytest
from skip_tests.generic import skip_tests

names = [name for group in skip_tests["common"].values() for name in group]
pytest.main(["upstream/test", "-k", " and ".join(f"not {name}" for name in names)])
""",
    "suite/skip_tests/generic.py": """\
skip_tests = {
    "common": {
        "nn": [
            "test_old",
        ],
    },
}
""",
}


def test_a_test_of_another_project_goes_into_the_list_that_the_job_reads():
    plan = disable(OUTSIDE_SUITE, failed("upstream/test/test_nn.py::TestNN::test_spins", "torch"), "all")
    lists = {}
    exec(after(OUTSIDE_SUITE, plan)["suite/skip_tests/generic.py"], lists)
    assert sorted(lists["skip_tests"]["common"]["nn"]) == ["test_old", "test_spins"]


def test_a_target_of_another_project_goes_into_the_list_of_targets_that_the_job_reads():
    script = 'TARGETS_TO_IGNORE=(\n    -@jax//tests:old_test\n)\nbazel test -- @jax//... "${TARGETS_TO_IGNORE[@]}"\n'
    files = {CI: workflow(jax="bash ci/test.sh"), "ci/test.sh": script}
    plan = disable(files, failed("@jax//tests:fft_test", "jax"), "all")
    assert "    -@jax//tests:fft_test\n" in after(files, plan)["ci/test.sh"]


def test_a_name_from_an_untrusted_log_must_be_defined_here():
    test = Test("upstream/test/test_nn.py::TestNN::test_spins", literal=True, jobs=(Job("torch"),))
    assert isinstance(disable(OUTSIDE_SUITE, test, "all"), Refusal)


TWO_CTEST_TESTS = {
    "test/widget_test.cc": CASES,
    "test/CMakeLists.txt": """\
function(add_negative_filter PATTERN)
  set(NEGATIVE "${NEGATIVE}:${PATTERN}" PARENT_SCOPE)
endfunction()

if(WIDGET_NO_GPU)
  add_negative_filter("*Spins*")
endif()
if(WIDGET_TEST_GFX94X)
  add_negative_filter("Widget.Old")
endif()

set(FILTER "*-${NEGATIVE}")
foreach(i RANGE 1 4)
  add_test(NAME widget_gtest_shard${i} COMMAND widget_gtest --gtest_filter=${FILTER})
endforeach()
apply_test_category_labels(widget_gtest "${CMAKE_CURRENT_SOURCE_DIR}/test_categories.yaml")
""",
    "test/test_categories.yaml": """\
test_categories:
  standard:
    test_patterns:
      - "*"
    labels:
      - "standard"

exclude_gpu:
  exclude_gpu_gfx942:
    test_patterns:
      - "Widget.Old"
    labels:
      - "standard"
      - "ex_gpu_gfx942"
""",
}


@pytest.mark.parametrize(
    ("container", "file"),
    [("widget_gtest_shard3", "test/CMakeLists.txt"), ("widget_gtest_standard_suite", "test/test_categories.yaml")],
)
def test_a_case_goes_into_the_list_of_the_ctest_test_that_failed(container, file):
    plan = disable(TWO_CTEST_TESTS, failed("Widget.Spins", "Test gfx942", container), "gfx942")
    assert edited(plan) == [file]
    assert f"inside the CTest test `{container}`" in str(plan.changes[0].chain)


def test_an_entry_under_an_unknown_condition_is_listed_as_conditional():
    assert listed(TWO_CTEST_TESTS, "Widget.Spins") == [("*Spins*", "if WIDGET_NO_GPU")]
    assert listed(TWO_CTEST_TESTS, "Widget.Spins", on="gfx942") == []


def test_a_run_that_is_older_than_a_lists_entries_never_costs_the_whole_program():
    entries = 'skip_case("Rope.Rotate")\nskip_case("Rope.Scale")\nadd_executable'
    files = sample.FILES | {"CMakeLists.txt": sample.CMAKE.replace("add_executable", entries)}

    def plan(*ran):
        return disable(files, replace(failed("Pool.Trim", "test (gfx942)", ran=ran), may_widen=True), "gfx942")

    assert 'skip_case("Pool.Trim")' in after(files, plan("Rope.Rotate"))["CMakeLists.txt"]
    refusal = plan("Rope.Rotate", "Rope.Scale")
    assert refusal.why is RefusalKind.ONLY_WIDER
    assert "although the list has them" in str(refusal.message)


PREBUILT = {
    "e2e/lit.cfg.py": "import lit.formats\nconfig.test_format = lit.formats.ShTest()\nconfig.suffixes = ['.cpp']\n",
    "e2e/Basic/copy.cpp": "// RUN: true\n",
    "e2e/Basic/fill.cpp": "// UNSUPPORTED: cuda\n// RUN: true\n",
    "devops/compat_exclude.rel-6_2": "# These changed on purpose.\nBasic/old.cpp\n",
    "devops/compat_exclude.rel-6_3": "# These changed on purpose.\nBasic/old.cpp\n",
    CI: """\
jobs:
  read_exclude:
    outputs:
      FILTER_6_2: ${{ steps.result.outputs.FILTER_6_2 }}
      FILTER_6_3: ${{ steps.result.outputs.FILTER_6_3 }}
    steps:
      - id: result
        run: |
          echo FILTER_6_2="$(grep -v '^#' devops/compat_exclude.rel-6_2 | paste -sd '|')" >> $GITHUB_OUTPUT
          echo FILTER_6_3="$(grep -v '^#' devops/compat_exclude.rel-6_3 | paste -sd '|')" >> $GITHUB_OUTPUT
  E2E:
    needs: read_exclude
    strategy:
      matrix:
        include:
          - name: Current
          - name: ABI compatibility / rel-6_2
            options: '--param test-mode=run-only --filter-out "${{ needs.read_exclude.outputs.FILTER_6_2 }}"'
          - name: ABI compatibility / rel-6_3
            options: '--param test-mode=run-only --filter-out "${{ needs.read_exclude.outputs.FILTER_6_3 }}"'
    name: ${{ matrix.name }}
    uses: ./.github/workflows/run.yml
    with:
      options: ${{ matrix.options }}
""",
    ".github/workflows/run.yml": workflow(run="llvm-lit ${{ inputs.options }} e2e"),
}


@pytest.mark.parametrize(
    ("job", "file"),
    [
        ("ABI compatibility / rel-6_2 / run", "devops/compat_exclude.rel-6_2"),
        ("ABI compatibility / rel-6_3 / run", "devops/compat_exclude.rel-6_3"),
        ("Current / run", "e2e/Basic/copy.cpp"),
    ],
)
def test_a_job_that_runs_prebuilt_tests_gets_its_own_list(job, file):
    assert edited(disable(PREBUILT, failed("Basic/copy.cpp", job), "all")) == [file]


SPLIT = {
    "tests/widget_test.cc": CASES,
    "scripts/tests.py": """\
import subprocess

skip_list = ["Widget.Old", "Widget.SpinsTwice"]
subprocess.run(["widget_test", "--gtest_filter=-" + ":".join(skip_list)], check=True)
subprocess.run(["widget_test", "--gtest_filter=" + ":".join(skip_list)], check=True)
""",
}


def test_a_list_that_only_moves_tests_to_another_run_disables_nothing():
    text = after(SPLIT, disable(SPLIT, "Widget.Spins", "all"))["tests/widget_test.cc"]
    assert judges.gtest_runs(CASES, "*") - judges.gtest_runs(text, "*") == {"Widget.Spins"}
    assert listed(SPLIT) == []


LOOKALIKES = {
    "tests/test_widget.py": FUNCTIONS,
    "docs/skipped-tests.txt": "tests/test_widget.py::test_spins\nis slow\n",
    "tests/spins.expected.txt": "tests/test_widget.py::test_spins\n",
    "tests/skip-debug.txt": "tests/test_widget.py::test_spins\n",
    "tests/skip.txt": "tests/test_widget.py::test_old\n",
    "ci/test.sh": """\
options=$(sed 's/^/--deselect /' tests/skip.txt)
if [ "$BUILD_TYPE" = debug ]; then
  options="$options $(sed 's/^/--deselect /' tests/skip-debug.txt)"
fi
pytest $options
""",
}


def test_a_file_is_a_list_only_if_something_consumes_it():
    found = {exclusion.file: exclusion for exclusion in list_exclusions(MemoryTree(LOOKALIKES))}
    assert set(found) == {"tests/skip.txt", "tests/skip-debug.txt"}
    assert "debug" in str(found["tests/skip-debug.txt"].platforms[0])
    assert edited(enable(LOOKALIKES, "tests/test_widget.py::test_spins", "all")) == ["tests/skip-debug.txt"]


def test_a_list_for_one_build_type_neither_counts_as_disabled_nor_takes_the_entry():
    assert edited(disable(LOOKALIKES, "tests/test_widget.py::test_spins", "all")) == ["tests/skip.txt"]


SUITES = {
    "test/language/test_core.py": FUNCTIONS,
    "test/intel/test_driver.py": FUNCTIONS,
    CI: workflow(xpu="bash scripts/test.sh"),
    "scripts/test.sh": 'pytest "--skip-from-file=scripts/skiplist/$MACHINE/$SUITE.txt" "test/$SUITE"\n',
    **{
        f"scripts/skiplist/{machine}/{suite}.txt": f"test/{file}.py::{test}\n"
        for machine in ("a770", "lts")
        for suite, file, test in [
            ("intel", "intel/test_driver", "test_old"),
            ("language", "language/test_core", "test_old"),
            ("folds", "language/test_core", "test_folds[1]"),
        ]
    },
}


@pytest.mark.parametrize("on", ["xpu", "a770"])
def test_a_suite_that_is_named_like_a_vendor_is_not_the_vendors_list(on):
    for test in ("test/language/test_core.py::test_spins", failed("test/language/test_core.py::test_spins", "xpu")):
        message = str(disable(SUITES, test, on).message)
        assert "/language.txt`. Only some runs read it" in message
        assert "intel.txt" not in message


@pytest.mark.parametrize(("test", "suite"), [("test_spins[2]", "language"), ("test_folds[2]", "folds")])
def test_of_the_suites_lists_in_a_log_the_one_with_such_tests_gets_the_node_id_in_its_own_form(test, suite):
    commands = [f"pytest --skip-from-file=/ci/scripts/skiplist/lts/{own}.txt" for own in ("intel", "folds", "language")]
    commands = commands if suite == "folds" else commands[::2]
    plan = disable(SUITES, failed(f"language/test_core.py::{test}", "xpu", commands=tuple(commands)), "xpu")
    assert f"test/language/test_core.py::{test}" in after(SUITES, plan)[f"scripts/skiplist/lts/{suite}.txt"].split()


def test_a_key_that_names_another_file_takes_no_test_even_when_it_is_misspelt():
    script = 'import pytest\nskip_dict = {"test_other.pyy": ("test_old",)}\npytest.main(["-k", skip_dict[FILE]])\n'
    files = {"test/test_widget.py": FUNCTIONS, "test/run_tests.py": script}
    assert edited(disable(files, "test/test_widget.py::test_spins", "all")) == ["test/test_widget.py"]


def test_a_list_of_files_takes_one_from_a_folder_above_that_its_script_runs():
    script = """\
skip_tests=(
    "ops/multi/test_a.py"
)
for file in $(find ops -name "*.py"); do
  [[ " ${skip_tests[*]} " =~ " $file " ]] || python $file
done
"""
    files = dict.fromkeys(["ops/multi/test_a.py", "ops/test_b.py", "other/test_c.py"], "") | {"ci/test.sh": script}
    assert edited(disable(files, "ops/test_b.py", "all")) == ["ci/test.sh"]
    assert isinstance(disable(files, "other/test_c.py", "all"), Refusal)
