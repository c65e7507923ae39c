"""A small GPU project and its logs, for the demo, tests and benchmarks."""

from collections.abc import Collection, Sequence

CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(widgets CXX)
enable_testing()

option(WIDGETS_TEST_GFX90A "Test on gfx90a" OFF)
option(WIDGETS_TEST_GFX94X "Test on gfx94X" OFF)
option(WIDGETS_TEST_GFX950 "Test on gfx950" OFF)

set(WIDGETS_NEGATIVE_FILTER "")
function(skip_case PATTERN)
    set(WIDGETS_NEGATIVE_FILTER "${WIDGETS_NEGATIVE_FILTER}:${PATTERN}" PARENT_SCOPE)
endfunction()

if(WIDGETS_TEST_GFX90A)
    skip_case("Legacy.Tiles")
endif()

add_executable(widget_test widget_test.cpp)
target_link_libraries(widget_test gtest gtest_main pthread)
add_test(NAME widget_test COMMAND widget_test "--gtest_filter=-${WIDGETS_NEGATIVE_FILTER}")
"""
TESTS = ["Rope.Rotate", "Rope.Scale", "Pool.Trim", "Scan.Prefix", "Sort.Radix", "Gemm.Tiled", "Legacy.Tiles"]
SOURCE = "#include <gtest/gtest.h>\n\n" + "".join(f"TEST({test.replace('.', ', ')}) {{}}\n" for test in TESTS)
FILES = {"CMakeLists.txt": CMAKE, "widget_test.cpp": SOURCE}


def gtest_log(
    *failed: str,
    skipped: Collection[str] = (),
    without: Collection[str] = (),
    why: str = "",
    tests: Sequence[str] = TESTS,
) -> str:
    ran = [test for test in dict.fromkeys([*tests, *failed]) if test not in without]
    lines = [f"[==========] Running {len(ran)} tests from 5 test suites."]
    for test in ran:
        lines.append(f"[ RUN      ] {test}")
        if test in failed:
            lines += [
                "widget_test.cpp:12: Failure",
                why or f"Value of: matches_reference({test.split('.')[0].lower()})",
            ]
        lines.append(
            f"[{'  FAILED  ' if test in failed else '  SKIPPED ' if test in skipped else '       OK '}] {test} (3 ms)"
        )
    lines.append(f"[==========] {len(ran)} tests from 5 test suites ran. (9 ms total)")
    return "".join(f"2026-01-05T10:00:00.0000000Z {line}\n" for line in lines)
