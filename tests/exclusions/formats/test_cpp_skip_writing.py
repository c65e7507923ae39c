"""New skips in C++ sources. Each must compile without a warning, and stop just what was asked."""

import pytest

from bot.exclusions import Plan
from tests.exclusions.cpp_samples import CATCH, FOLDS, HARNESS, HIP, INSTANCES, RAN, SPINS, gtest_files, ran
from tests.exclusions.plans import beyond, disable, disabled, enabled, listed

PATH = "test/widget_test.cc"
CUDA = "#include <cuda_runtime.h>\n" + RAN


def added(files, test, on, **more):
    off = disabled(files, test, on, **more)
    assert enabled(off, test, on) == files
    (path,) = (path for path in off if off[path] != files[path])
    old, new = files[path].splitlines(), off[path].splitlines()
    start = next(at for at, line in enumerate(old) if line != new[at])
    return new[start : start + len(new) - len(old)]


@pytest.mark.parametrize(
    ("header", "on", "stops", "runs"),
    [
        (HIP, "gfx94X", "gfx942", "gfx90a"),
        (HIP, "rocm", "gfx90a", "sm_90"),
        (HIP, "sm_90", "sm_90", "gfx90a"),
        (CUDA, "sm_120", "sm_120", "sm_121"),
        ("#ifdef ACME_USE_ROCM\n#include <hip/hip_runtime.h>\n#endif\n" + RAN, "gfx942", "gfx942", "sm_90"),
        (RAN, "macos", "macos", "linux"),
    ],
)
def test_a_standard_skip_holds_there_alone_and_is_safe_without_a_gpu(header, on, stops, runs):
    files = gtest_files(SPINS, header)
    off = disabled(files, "Widget.Spins", on)
    assert listed(off) == [("Widget.Spins", on)]
    assert (ran(off, stops), ran(off, runs), ran(off, "")) == (set(), {"Widget.Spins"}, {"Widget.Spins"})
    assert enabled(off, "Widget.Spins", on) == files


def test_no_device_query_is_written_without_its_runtime():
    for header in (RAN, CUDA, "#ifdef ACME_FAST\n#include <hip/hip_runtime.h>\n#endif\n" + RAN):
        assert not isinstance(disable(gtest_files(SPINS, header), "Widget.Spins", "gfx942"), Plan)


def test_two_architectures_get_two_queries_that_come_out_one_by_one():
    files = gtest_files(SPINS, HIP)
    off = disabled(files, "Widget.Spins", "gfx942,gfx1100")
    assert [ran(off, gpu) for gpu in ("gfx942", "gfx1100", "gfx950")] == [set(), set(), {"Widget.Spins"}]
    assert enabled(enabled(off, "Widget.Spins", "gfx942"), "Widget.Spins", "gfx1100") == files


def test_the_asked_architecture_goes_into_a_neighbours_comparison():
    skip = '    const auto arch = Arch();\n    if (arch == "gfx90a") GTEST_SKIP();'
    files = gtest_files(SPINS + FOLDS(skip), RAN + 'inline std::string Arch() { return std::getenv("GPU"); }\n')
    assert added(files, "Widget.Spins", "gfx942,gfx950", reason="hangs") == [
        '    if (Arch() == "gfx942" || Arch() == "gfx950") {',
        '        GTEST_SKIP() << "hangs";',
        "    }",
    ]
    assert ran(disabled(files, "Widget.Spins", "gfx950"), "gfx950") == {"Widget.Folds"}


def test_a_vendor_wide_custom_loses_to_a_narrow_query():
    files = gtest_files(SPINS + FOLDS("    if (IsRocm()) GTEST_SKIP();"), HIP + "bool IsRocm();\n")
    assert listed(disabled(files, "Widget.Spins", "gfx942"), "Widget.Spins") == [("Widget.Spins", "gfx942")]
    assert added(files, "Widget.Spins", "rocm")[0] == "    if (IsRocm()) {"


@pytest.mark.parametrize(
    "neighbour",
    [
        {"test/other_test.cpp": "bool IsRocm();\n" + FOLDS("if (IsRocm()) GTEST_SKIP();")},
        {
            "test/gpu.h": "bool IsRocm();",
            "test/other_test.cpp": '#include "gpu.h"\n' + FOLDS("if (IsRocm()) GTEST_SKIP();"),
        },
        {"test/other_test.cpp": "#include <acme/gpu.h>\n" + FOLDS("if (IsRocm()) GTEST_SKIP();")},
        {"test/other_test.cpp": FOLDS("Device gpu(0);\nif (gpu.IsRocm()) GTEST_SKIP();")},
        {"test/config.h": "#define ON_ROCM 1\n", "test/other_test.cpp": FOLDS("#if ON_ROCM\nGTEST_SKIP();\n#endif")},
        {PATH: SPINS + "bool IsRocm();\n" + FOLDS("if (IsRocm()) GTEST_SKIP();")},
        {PATH: "namespace acme { bool IsRocm(); }\n" + SPINS},
        {PATH: "#ifdef ACME_GPU\nbool IsRocm();\n#endif\n" + SPINS},
        {PATH: "struct Gadget { bool IsRocm(); };\n" + SPINS + "TEST_F(Gadget, Old) { if (IsRocm()) GTEST_SKIP(); }"},
    ],
)
def test_a_name_that_the_test_may_not_see_is_not_used(neighbour):
    assert not isinstance(disable(gtest_files(SPINS, RAN) | neighbour, "Widget.Spins", "rocm"), Plan)


def test_a_fixtures_predicate_is_asked_after_the_call_that_prepares_it():
    fixture = "struct Widget : testing::Test {\n    void Init();\n    bool IsRocm();\n};\n"
    cases = "TEST_F(Widget, Spins) {\n    Init();\n    ran();\n}\n"
    cases += "TEST_F(Widget, Folds) {\n    Init();\n    if (IsRocm()) GTEST_SKIP();\n}\n"
    off = disabled(gtest_files(cases, RAN + fixture), "Widget.Spins", "rocm")
    assert "Spins) {\n    Init();\n    if (IsRocm()) {\n" in off[PATH]


def test_a_repositorys_own_platform_is_copied():
    files = gtest_files(SPINS + FOLDS("    SKIP_WHEN(IsQuartz());"), HARNESS + "bool IsQuartz();\n")
    assert added(files, "Widget.Spins", "quartz") == ["    SKIP_WHEN(IsQuartz());"]


@pytest.mark.parametrize(("test", "on"), [("Sum/1.Adds", "gfx942"), ("Smoke/Gadget.Folds/0", "all")])
def test_one_instance_is_skipped_by_its_name(test, on):
    files = gtest_files(INSTANCES)
    assert ran(files, "gfx942") - ran(disabled(files, test, on), "gfx942") == {test}


def test_a_name_that_only_ctest_prints_takes_every_instance_and_says_so():
    assert "every instance" in beyond(disable(gtest_files(INSTANCES), "Full/Gadget.Folds/fp16", "gfx942"))


def test_a_scenario_is_found_by_the_name_that_catch2_prints():
    assert ran(disabled(CATCH, "Scenario: peers copy", "gfx942"), "gfx942") == {"copies rows"}


def test_a_body_on_one_line_is_opened_and_closed_again():
    files = gtest_files("TEST(Widget, Spins) { ran(); }\nTEST(Widget, Old) {}\n") | {
        ".clang-format": "IndentWidth: 2\n"
    }
    off = disabled(files, ["Widget.Spins", "Widget.Old"], "gfx942")
    assert "Spins) {\n  if (IsMI300()) {\n" in off[PATH]
    assert ran(off, "gfx942") == set()
    assert enabled(off, ["Widget.Spins", "Widget.Old"], "gfx942") == files


def test_the_formatters_settings_decide_the_layout():
    settings = "IndentWidth: 4\nColumnLimit: 70\nBreakBeforeBraces: Allman\nSpaceBeforeParens: Never\n"
    files = gtest_files(SPINS, HIP) | {".clang-format": settings + "BreakBeforeBinaryOperators: All\n"}
    reason = "the second half of the last tile is wrong when the device is partitioned"
    assert added(files, "Widget.Spins", "gfx942", reason=reason) == [
        "    hipDeviceProp_t gpu_props{};",
        "    // the second half of the last tile is wrong when the device is",
        "    // partitioned",
        "    if(hipGetDeviceProperties(&gpu_props, 0) == hipSuccess",
        '       && std::string(gpu_props.gcnArchName).find("gfx942") == 0)',
        "    {",
        '        GTEST_SKIP() << "Disabled";',
        "    }",
    ]


def test_a_neighbours_build_macro_is_used_unless_it_is_set_for_single_targets():
    files = gtest_files(SPINS, RAN) | {"test/other_test.cpp": "#if ACME_USE_ROCM\nint lanes = 64;\n#endif\n"}
    assert ran(disabled(files, "Widget.Spins", "rocm"), "rocm") == set()
    build = {"test/CMakeLists.txt": "target_compile_definitions(other_test PRIVATE ACME_USE_ROCM)\n"}
    assert not isinstance(disable(files | build, "Widget.Spins", "rocm"), Plan)
