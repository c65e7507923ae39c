"""Wrapper keywords, labels, guarded registrations, lit configs and Makefiles, beyond what `test_laws` checks."""

import pytest

from bot.exclusions import RefusalKind
from tests import judges
from tests.exclusions.build_samples import (
    BACKENDS,
    EXCLUDES,
    HEAD,
    LABELS,
    MAKEFILES,
    by_script,
    for_system,
    lit_runs,
    make_runs,
)
from tests.exclusions.plans import disable, disabled, enable, enabled, listed

SPINS = "add_test(NAME spins COMMAND true)\n"


def project(text):
    return {"CMakeLists.txt": HEAD + text}


def test_a_backend_keyword_is_listed_under_the_name_that_ctest_would_print():
    assert listed(BACKENDS) == [("folds_cuda", "cuda")]


def test_a_misspelt_backend_is_no_test():
    assert disable(BACKENDS, "spins_hpi", "all").why is RefusalKind.NOT_FOUND


def test_a_keyword_that_only_changes_the_build_is_neither_listed_nor_written():
    files = project("""\
function(acme_test name)
  cmake_parse_arguments(ARG "NO_CUDA" "" "" ${ARGN})
  if(ARG_NO_CUDA)
    add_definitions(-DHOST_ONLY)
  endif()
  add_test(NAME ${name} COMMAND true)
endfunction()
acme_test(folds NO_CUDA)
acme_test(spins)
""")
    assert listed(files) == []
    assert disable(files, "spins", "cuda").why is RefusalKind.UNSUPPORTED


@pytest.mark.parametrize(
    ("preamble", "on", "there", "elsewhere"),
    [
        ('option(ACME_ENABLE_BASALT "" OFF)', "basalt", "-DACME_ENABLE_BASALT=ON", "-DACME_ENABLE_BASALT=OFF"),
        ('option(ACME_ENABLE_SYCL "" OFF)', "sycl", "-DACME_ENABLE_SYCL=ON", "-DACME_ENABLE_SYCL=OFF"),
        ('if(BACKEND STREQUAL "HIP")\nendif()', "rocm", "-DBACKEND=HIP", "-DBACKEND=CUDA"),
    ],
)
def test_a_guard_uses_the_projects_own_word(preamble, on, there, elsewhere, tmp_path):
    files = project(f"{preamble}\nif(ACME_ENABLE_BASALT)\nendif()\n{SPINS}")
    off = disabled(files, "spins", on)
    root = judges.write(tmp_path, off)
    assert (judges.ctest_runs(root, there), judges.ctest_runs(root, elsewhere)) == (set(), {"spins"})
    assert enabled(off, "spins", on) == files


def test_a_label_that_only_splits_tests_between_jobs_is_not_listed():
    assert listed(LABELS | project(SPINS + "set_property(TEST spins PROPERTY LABELS long)\n")) == []


def test_a_bad_label_is_taken_from_among_others(tmp_path):
    files = LABELS | project(SPINS + 'set_tests_properties(spins PROPERTIES LABELS "quick;hip_fail")\n')
    assert listed(files) == [("spins", "rocm")]
    assert by_script(judges.write(tmp_path, enabled(files, "spins", "rocm")), "rocm") == {"spins"}


def test_a_registration_is_freed_from_its_guard(tmp_path):
    files = project(f"if(NOT WIN32)\n  {SPINS}endif()\n")
    assert listed(files) == [("spins", "windows")]
    assert enabled(files, "spins", "windows") == project(SPINS)
    assert for_system(judges.write(tmp_path, enabled(files, "spins", "windows")), "windows") == {"spins"}


def test_a_guard_around_several_tests_is_pointed_at():
    files = project(f"if(NOT WIN32)\n  {SPINS}  add_test(NAME folds COMMAND true)\nendif()\n")
    assert "CMakeLists.txt:4" in str(enable(files, "spins", "windows").message)


def test_a_commented_registration_is_revived_only_if_its_source_is_there(tmp_path):
    files = project("add_custom_target(spins SOURCES spins.cpp)\n# add_test(NAME spins COMMAND true spins)\n")
    assert listed(files) == [("spins", "all")]
    assert "CMakeLists.txt:5" in str(enable(files, "spins", "all").message)
    on = enabled(files | {"spins.cpp": ""}, "spins", "all")
    assert judges.ctest_runs(judges.write(tmp_path, on)) == {"spins"}


def test_only_the_excludes_that_are_tests_are_listed():
    assert listed(EXCLUDES) == [("test/Sums/old.ir", "all"), ("test/Sums/wide.ir", "gfx942")]


def test_a_name_that_a_subfolder_shares_is_not_excluded(tmp_path):
    files = EXCLUDES | {"test/Sums/Deep/spins.ir": "// RUN: true\n"}
    before = lit_runs(judges.write(tmp_path, files), "gfx90a")
    off = judges.write(tmp_path, disabled(files, "Sums/spins.ir", "all"))
    assert before - lit_runs(off, "gfx90a") == {"Sums/spins.ir"}


def test_an_unsupported_folder_is_listed_unless_it_states_a_requirement():
    def with_config(condition):
        return EXCLUDES | {"test/Other/lit.local.cfg": f"if {condition}:\n    config.unsupported = True\n"}

    files = with_config('config.gpu == "gfx942"')
    assert ("test/Other/*", "gfx942") in listed(files)
    assert enable(files, "Other/spins.ir", "gfx942").why is RefusalKind.ONLY_WIDER
    assert listed(with_config('config.gpu != "gfx942"')) == listed(EXCLUDES)


def test_a_variable_below_the_include_skips_nothing(tmp_path):
    files = MAKEFILES | {"tests/spins/Makefile": "NAME = spins\ninclude ../rules.mk\nUNSUPPORTED = gfx942\n"}
    assert listed(files, "spins") == []
    assert make_runs(judges.write(tmp_path, disabled(files, "spins", "gfx942")), "gfx942") == {"folds"}


def test_excludes_for_a_missing_device_are_a_requirement():
    config = 'if not config.has_tensor_cores:\n    config.excludes = ["spins.ir"]\n'
    assert listed(EXCLUDES | {"test/Other/lit.local.cfg": config}) == listed(EXCLUDES)


def test_a_test_joins_and_leaves_the_label_that_ci_selects(tmp_path):
    label = "add_test(NAME folds COMMAND true)\nset_property(TEST folds APPEND PROPERTY LABELS cuda)\n"
    files = project(SPINS + label) | {"ci/cuda.sh": "ctest -L cuda\n"}
    on = enabled(files, "spins", "cuda")
    assert by_script(judges.write(tmp_path, on), "cuda") == {"spins", "folds"}
    assert disabled(on, "spins", "cuda") == files
    assert listed(files) == []


def test_a_cpu_architecture_is_guarded_by_the_processor(tmp_path):
    root = judges.write(tmp_path, disabled(project(SPINS), "spins", "aarch64"))
    runs = [
        judges.ctest_runs(root, "-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_SYSTEM_PROCESSOR={cpu}")
        for cpu in ("aarch64", "x86_64")
    ]
    assert runs == [set(), {"spins"}]


def test_a_label_for_one_platform_does_not_answer_a_request_for_all():
    plan = disable(LABELS | project(SPINS), "spins", "all")
    assert [tuple(map(str, change.platforms)) for change in plan.changes] == [("all",)]


def test_a_condition_on_a_loops_value_is_not_about_the_machine():
    loop = (
        'foreach(B Cuda Sycl)\n  if(NOT (B STREQUAL "Sycl"))\n    add_test(NAME spins_${B} COMMAND true)\n  endif()\n'
    )
    assert listed(project(loop + "endforeach()\n")) == []


@pytest.mark.parametrize(("on", "guard"), [("quartz", "ENABLE_QUARTZ"), ("cuda", 'HIP_COMPILER STREQUAL "nvcc"')])
def test_a_condition_of_the_parent_folder_is_copied(on, guard):
    files = project(f"if({guard})\n  message(on)\nendif()\nadd_subdirectory(unit)\n") | {"unit/CMakeLists.txt": SPINS}
    assert f"if({guard})\n" in disabled(files, "spins", on)["unit/CMakeLists.txt"]


def test_an_enable_points_at_a_script_that_exits_at_once():
    files = project("add_test(NAME spins COMMAND bash spins.sh)\n") | {"spins.sh": "echo off\nexit 0\n./spins\n"}
    assert "`spins.sh:2`" in str(enable(files, "spins", "all").message)
