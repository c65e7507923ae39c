"""Skips for doctest, Boost.Test and a project's own harness. Each program is built and run."""

import pytest

from bot.exclusions import RefusalKind
from tests.exclusions.cpp_samples import FOLDS, HARNESS, INSTANCES, RAN, SPINS, gtest_files, ran
from tests.exclusions.plans import disable, disabled, enable, enabled, listed

PATH = "test/copy_test.cc"
DOCTEST = """\
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <cstdio>
#define GPU_TEST_CASE(name) TEST_CASE(name ".gpu")

TEST_CASE("copies rows") {
    std::puts("ran rows");
}

GPU_TEST_CASE("copies tiles") {
    std::puts("ran tiles");
}
"""
BOOST = """\
#define BOOST_TEST_MODULE copies
#include <boost/test/included/unit_test.hpp>

#include <cstdio>
#include <tuple>

BOOST_AUTO_TEST_SUITE(copies)

using Numbers = std::tuple<int, double>;
BOOST_AUTO_TEST_CASE_TEMPLATE(sums, T, Numbers) {
    std::printf("ran sums %zu\\n", sizeof(T));
}

BOOST_AUTO_TEST_CASE(rows) {
    std::puts("ran rows");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(tiles, *boost::unit_test::disabled()) {
    std::puts("ran tiles");
}
"""
OWN = {
    "test/runner.h": "#include <cstdio>\n#define TEST_CASE(name) void name()\n",
    PATH: '#include "runner.h"\n\nTEST_CASE(rows) {\n    std::puts("ran rows");\n}\n\nint main() { rows(); }\n',
}


def test_doctest_gets_its_decorator():
    off = disabled({PATH: DOCTEST}, "copies rows", "all", reason="hangs")
    assert '// Disabled: hangs\nTEST_CASE("copies rows" * doctest::skip()) {' in off[PATH]
    assert ran(off, "") == {"tiles"}
    assert listed(off) == [("copies rows", "all")]
    assert enabled(off, "copies rows", "all") == {PATH: DOCTEST}


def test_a_macro_that_changes_the_name_gets_no_decorator():
    assert ran(disabled({PATH: DOCTEST}, "copies tiles.gpu", "all"), "") == {"rows"}
    assert disable({PATH: DOCTEST}, "copies rows.gpu", "all").why is RefusalKind.NOT_FOUND


def test_boost_cases_are_found_by_their_suites_and_skipped_one_type_at_a_time():
    files = {PATH: BOOST}
    assert listed(files) == [("tiles", "all")]
    off = disabled(files, ["copies/rows", "copies/sums<int>"], "all")
    assert ran(enabled(off, "tiles", "all"), "") == {"sums 8", "tiles"}
    assert enabled(off, ["copies/rows", "copies/sums<int>"], "all") == files
    assert disable(files, "copies/tiles", "all").why is RefusalKind.NOT_FOUND


@pytest.mark.parametrize("on", ["all", "macos"])
def test_an_unknown_harness_gets_no_macro_of_catch2(on):
    off = disabled(OWN, "rows", on, reason="see C:\\")
    assert (ran(off, "macos"), ran(off, "linux")) == (set(), set() if on == "all" else {"rows"})
    assert listed(off) == [("rows", on)]
    assert enabled(off, "rows", on) == OWN


def test_a_copy_of_googletest_without_the_skip_macro_gets_a_return():
    files = gtest_files(SPINS, RAN) | {"contrib/gtest.h": "int RUN_ALL_TESTS();\n"}
    off = disabled(files, "Widget.Spins", "macos")
    assert "GTEST_SKIP" not in off["test/widget_test.cc"]
    one = disabled(files | gtest_files(INSTANCES, RAN), "Sum/0.Adds", "all")
    assert "current_test_case()" in one["test/widget_test.cc"]
    assert (ran(off, "macos"), ran(off, "linux")) == (set(), {"Widget.Spins"})


def test_a_condition_in_the_defining_macro_is_read_and_removed():
    macros = "#define ACME_TEST(a, b) TEST(a, b)\n#define ACME_TEST_SKIP_IF(a, b, c) TEST(a, b)\n"
    head = "ACME_TEST_SKIP_IF(Widget, Spins, {})".format
    files, narrower, free = (
        gtest_files(SPINS.replace("TEST(Widget, Spins)", own), HARNESS + macros)
        for own in (head("IsMI200() || IsMI300()"), head("IsMI300()"), "ACME_TEST(Widget, Spins)")
    )
    assert listed(files) == [("Widget.Spins", "gfx90a,gfx942")]
    assert enabled(files, "Widget.Spins", "gfx90a") == narrower
    assert enabled(narrower, "Widget.Spins", "gfx942") == free


def test_a_macro_that_throws_a_skip_is_a_skip():
    header = HARNESS + "#define SKIP_BECAUSE(why) throw acme::skip_exception(why)\n"
    files = gtest_files(SPINS.replace("{\n", '{\n    if (IsMI300()) SKIP_BECAUSE("it hangs");\n'), header)
    assert enabled(files, "Widget.Spins", "gfx942") == gtest_files(SPINS, header)


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (gtest_files(SPINS.replace("{\n", "{\n    ACME_CUDA_ARCH_RANGE_GUARD(8, 0, 9, 0);\n")), "widget_test.cc:4"),
        (gtest_files(SPINS) | {"ci/common.groovy": "def a = 1\ndef excluded = /(Widget.Spins)/\n"}, "common.groovy:2"),
        (gtest_files(SPINS) | {"CMakeLists.txt": "set(SOURCES\n  # test/widget_test.cc\n)\n"}, "CMakeLists.txt:2"),
    ],
)
def test_an_enable_points_at_a_line_that_it_cannot_read(files, line):
    refusal = enable(files, "Widget.Spins", "sm_90")
    assert refusal.why is RefusalKind.UNSUPPORTED
    assert line in str(refusal.message)


@pytest.mark.parametrize(
    "text", ["def smoke = /(Widget.Spins)/", "def excluded = /Widget.SpinsTwice/", "// skip Widget.Spins"]
)
def test_a_mere_mention_is_no_reason_to_doubt_that_a_test_runs(text):
    assert enable(gtest_files(SPINS) | {"ci/common.groovy": text}, "Widget.Spins", "sm_90").why is RefusalKind.ALREADY


def test_a_suite_that_a_macro_names_is_skipped_in_that_suite_alone():
    parts = "".join(f'#define CATEGORY {own}\n#include "sums.h"\n#undef CATEGORY\n' for own in ("serial", "threads"))
    files = gtest_files(parts, RAN) | {"test/sums.h": SPINS.replace("Widget", "CATEGORY")}
    off = disabled(files, "threads.Spins", "all")
    assert ran(off, "") == {"serial.Spins"}
    assert enabled(off, "threads.Spins", "all") == files
    assert disable(files, "fibres.Spins", "all").why is RefusalKind.NOT_FOUND


def test_a_disabled_instantiation_is_not_taken_for_a_running_test():
    files = gtest_files(INSTANCES.replace("(Full,", "(DISABLED_Full,").replace("(Smoke,", "(DISABLED_Smoke,"), RAN)
    assert listed(files) == [("Gadget.Folds", "all")]
    assert "`DISABLED_Full`" in str(enable(files, "Gadget.Folds", "all").message)


def test_a_configured_header_names_the_gpu_beside_a_macro_that_tests_use():
    cases = FOLDS("#ifdef ACME_ENABLE_HIP\n    GTEST_SKIP();\n#endif") + SPINS
    config = "#cmakedefine ACME_ENABLE_HIP\n#cmakedefine ACME_ARCH_AMD_GFX908\n"
    off = disabled(
        gtest_files(cases, RAN + '#include "settings.hpp"\n') | {"cmake/settings.hpp.in": config},
        "Widget.Spins",
        "gfx908",
    )
    assert listed(off, "Widget.Spins") == [("Widget.Spins", "gfx908")]


def test_the_skip_of_a_fixture_is_removed_when_all_its_cases_are_asked_for():
    fixture = "struct Widget : testing::Test {{\n    void SetUp() override {{\n{}        ran();\n    }}\n}};\n".format
    cases = (SPINS + FOLDS("")).replace("TEST(", "TEST_F(")
    files = gtest_files(fixture("        GTEST_SKIP();\n") + cases, RAN)
    assert enabled(files, ["Widget.Spins", "Widget.Folds"], "all") == gtest_files(fixture("") + cases, RAN)
    assert enable(files, "Widget.Spins", "all").why is RefusalKind.ONLY_WIDER
