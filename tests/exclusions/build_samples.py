"""Samples for `test_laws`: CMake, lit and Makefile conventions."""

import re
import shlex
import tempfile

from tests import judges
from tests.exclusions.samples import Sample

HEAD = "cmake_minimum_required(VERSION 3.20)\nproject(acme NONE)\nenable_testing()\n"
COMPUTED = {
    "CMakeLists.txt": HEAD + 'set(GPU_TARGETS "" CACHE STRING "")\ninclude(cmake/Tests.cmake)\nadd_subdirectory(gpu)\n',
    "cmake/Tests.cmake": """\
function(acme_tests)
    cmake_parse_arguments(ARG "" "GROUP" "SOURCES" ${ARGN})
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
    foreach(source IN LISTS ARG_SOURCES)
        get_filename_component(stem ${source} NAME_WE)
        add_custom_target(${ARG_GROUP}_${stem} SOURCES ${source})
        add_test(NAME ${folder}/${ARG_GROUP}_${stem} COMMAND true ${ARG_GROUP}_${stem})
    endforeach()
endfunction()
""",
    "gpu/CMakeLists.txt": "file(GLOB all *.cpp)\nacme_tests(GROUP host SOURCES spins.cpp)\n"
    "acme_tests(GROUP device SOURCES ${all})\n",
    "gpu/spins.cpp": "int main() {}\n",
    "gpu/folds.cpp": "int main() {}\n",
}
BACKENDS = {
    "CMakeLists.txt": HEAD
    + """\
set(ACME_BACKENDS serial CACHE STRING "")
function(acme_test name)
    cmake_parse_arguments(ARG "NO_WINDOWS" "" "SKIP_BACKENDS;LIBRARIES" ${ARGN})
    if(WIN32 AND ARG_NO_WINDOWS)
        return()
    endif()
    foreach(backend IN LISTS ACME_BACKENDS)
        if(NOT backend IN_LIST ARG_SKIP_BACKENDS)
            add_test(NAME ${name}_${backend} COMMAND true)
        endif()
    endforeach()
endfunction()

acme_test(spins)
acme_test(folds SKIP_BACKENDS cuda LIBRARIES m)
acme_test(
    sums
    LIBRARIES m
)
"""
}
FLAGS = {
    "CMakeLists.txt": HEAD
    + """\
function(acme_test name)
    cmake_parse_arguments(ARG "NO_WINDOWS;DISABLED" "" "" ${ARGN})
    if(NOT (WIN32 AND ARG_NO_WINDOWS))
        add_test(NAME acme.${name} COMMAND true)
        set_tests_properties(acme.${name} PROPERTIES DISABLED ${ARG_DISABLED})
    endif()
endfunction()

acme_test(spins)
acme_test(folds)
"""
}
LABELS = {
    "CMakeLists.txt": HEAD + "add_test(NAME spins COMMAND true)\nadd_test(NAME folds COMMAND true)\n"
    "set_tests_properties(spins PROPERTIES LABELS quick)\n",
    "ci/rocm.sh": "ctest -LE 'long|hip_fail'\n",
    "ci/cuda.sh": "ctest -LE long\n",
}
EXCLUDES = {
    "test/lit.cfg.py": """\
import lit.formats
config.name = "Acme"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ir"]
config.excludes = ["Inputs"]
config.gpu = lit_config.params["on"]
config.run_excluded_tests = False
""",
    "test/Sums/lit.local.cfg": """\
broken = [
    'old.ir',
]
if config.gpu == "gfx942":
    broken += ["wide.ir"]
if not config.run_excluded_tests:
    config.excludes = set(config.excludes) | set(broken)
""",
    **{f"test/{name}.ir": "// RUN: true\n" for name in ("Sums/old", "Sums/wide", "Sums/spins", "Other/spins")},
}
MAKEFILES = {
    "tests/rules.mk": "run:\nifeq (,$(findstring $(GPU),$(UNSUPPORTED)))\n\t@echo ran $(NAME)\nendif\n",
    "tests/spins/Makefile": "NAME = spins\n\n# The shared rules.\ninclude ../rules.mk\n",
    "tests/folds/Makefile": "NAME = folds\nUNSUPPORTED = gfx1030,gfx1100\ninclude ../rules.mk\n",
}


def _for_target(root, gpu):
    return judges.ctest_runs(root, f"-DGPU_TARGETS={gpu}")


def _for_backend(root, vendor):
    return judges.ctest_runs(root, "-DACME_BACKENDS=serial;" + vendor.replace("rocm", "hip"))


def for_system(root, system):
    """Runs the tests as CMake registers them for this system."""
    return judges.ctest_runs(root, f"-DCMAKE_SYSTEM_NAME={'Windows' if system == 'windows' else 'Linux'}")


def by_script(root, vendor):
    with tempfile.TemporaryDirectory() as build:
        judges.run("cmake", "-S", root, "-B", build)
        output = judges.run(*shlex.split((root / f"ci/{vendor}.sh").read_text()), cwd=build)
    return set(re.findall(r"Test +#\d+: (.+?) \.* +Passed", output))


def lit_runs(root, gpu):
    return set(re.findall(r"(?m)^PASS: Acme :: (\S+)", judges.run("lit", "-a", "-j1", f"-Don={gpu}", root / "test")))


def make_runs(root, gpu):
    outputs = (judges.run("make", "-s", f"GPU={gpu}", cwd=path.parent) for path in root.glob("tests/*/Makefile"))
    return set(re.findall(r"ran (\S+)", "".join(outputs)))


SAMPLES = [
    Sample("cmake-disabled-property", COMPUTED, "gpu/device_spins", _for_target),
    Sample("cmake-keyword", BACKENDS, "spins_hip", _for_backend, "rocm", "cuda"),
    Sample("cmake-keyword", BACKENDS, "folds_hip", _for_backend, "rocm", "cuda"),
    Sample("cmake-keyword", BACKENDS, "sums_cuda", _for_backend, "cuda", "rocm"),
    Sample("cmake-keyword", FLAGS, "acme.spins", for_system, "windows", "linux"),
    Sample("cmake-keyword", FLAGS, "acme.folds", for_system, "all", ""),
    Sample("ctest-label", LABELS, "spins", by_script, "rocm", "cuda"),
    Sample("lit-local-excludes", EXCLUDES, "Sums/spins.ir", lit_runs, "all", ""),
    Sample("lit-local-excludes", EXCLUDES, "Sums/spins.ir", lit_runs),
    Sample("makefile-unsupported", MAKEFILES, "spins", make_runs),
    Sample("makefile-unsupported", MAKEFILES, "folds", make_runs),
]
