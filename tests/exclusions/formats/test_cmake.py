import pytest

from bot.exclusions import Choice, RefusalKind
from bot.exclusions.rules import Rule
from tests import judges
from tests.exclusions.plans import after, beyond, disable, disabled, enabled, listed
from tests.exclusions.samples import GTEST_FILTER, KEYWORDS, PROPERTY, SKIP_LIST

BARE = (
    "cmake_minimum_required(VERSION 3.16)\nproject(t NONE)\nenable_testing()\n{}\nadd_test(NAME spins COMMAND true)\n"
)


def test_the_filter_goes_under_the_projects_guard_in_the_arm_that_tells_gpus_apart():
    plan = disable(GTEST_FILTER, "Widget.Spins", "gfx942")
    new = '    if(ACME_TEST_GFX94X)\n        leave_out("Widget.Spins")\n    endif()\n    add_test(NAME shard'
    assert new in after(GTEST_FILTER, plan)["test/CMakeLists.txt"]
    assert beyond(plan) == "This covers all of gfx94X, not only gfx942."


def test_a_variable_that_is_part_of_a_tests_command_is_no_list(tmp_path):
    launcher = 'set(SKIP_SLOW_TESTS "env" "SLOW=0")\nadd_test(NAME folds COMMAND ${SKIP_SLOW_TESTS} true)'
    files = {"CMakeLists.txt": BARE.format(launcher)}
    assert listed(files) == []
    assert judges.ctest_runs(judges.write(tmp_path, disabled(files, "spins", "all"))) == {"folds"}


def test_several_tests_share_one_guard_and_one_comment():
    tests = ["Widget.Spins", "Widget.SpinsTwice", "Full/Gadget.Folds/0"]
    off = disabled(GTEST_FILTER, tests, "gfx942", reason="flaky")
    assert [off["test/CMakeLists.txt"].count(words) for words in ("GFX94X", "flaky")] == [1, 1]
    assert enabled(off, tests, "gfx942") == GTEST_FILTER


def test_enabling_out_of_a_shared_guard_keeps_the_others_disabled():
    assert listed(enabled(GTEST_FILTER, "Widget.Old", "gfx90a"), "Widget.Old") == [("Widget.Old", "gfx110X")]


def test_a_guard_that_is_left_empty_is_removed():
    assert "GFX110X" not in enabled(SKIP_LIST, "test_old", "all")["test/CMakeLists.txt"]


def test_a_family_that_is_disabled_by_default_is_enabled_by_its_keyword(tmp_path):
    assert disable(KEYWORDS, "test_old", "gfx942").why is RefusalKind.ALREADY
    root = judges.write(tmp_path, enabled(KEYWORDS, "test_old", "gfx942"))
    assert "test_old" in judges.ctest_runs(root, "-DACME_TEST_GFX94X=ON")


@pytest.mark.parametrize(
    ("preamble", "on", "off"),
    [
        ('set(GPU_TARGETS "" CACHE STRING "")', "-DGPU_TARGETS=gfx942", "-DGPU_TARGETS=gfx90a"),
        ('if(CARD STREQUAL "gfx942")\n  set(BIG ON)\nendif()', "-DCARD=gfx942", "-DCARD=gfx90a"),
        ('option(ON_MI300 "" OFF)', "-DON_MI300=ON", "-DON_MI300=OFF"),
    ],
)
def test_guards_are_learned_whatever_they_are_called(preamble, on, off, tmp_path):
    root = judges.write(tmp_path, disabled({"CMakeLists.txt": BARE.format(preamble)}, "spins", "gfx942"))
    assert (judges.ctest_runs(root, on), judges.ctest_runs(root, off)) == (set(), {"spins"})


def test_no_guard_is_invented_but_a_rule_can_give_one():
    files = {"CMakeLists.txt": BARE.format("")}
    assert disable(files, "spins", "gfx942").why is RefusalKind.UNSUPPORTED
    assert (
        "if(BIG)" in disabled(files, "spins", "gfx942", rules=[Rule(guard="BIG", platforms="gfx942")])["CMakeLists.txt"]
    )


def test_a_case_with_no_filter_offers_its_ctest_test():
    assert disable(PROPERTY, "Widget.Spins", "gfx942").choices == (Choice("spins"),)


def test_in_a_monorepo_the_project_comes_from_the_definition():
    files = {f"projects/{name}/{path}": text for name in ("a", "b") for path, text in GTEST_FILTER.items()}
    files["projects/b/test/own.cpp"] = "TEST(Own, Runs) {}\n"
    plan = disable(files, "Own.Runs", "gfx942")
    assert (plan.component, [edit.path for edit in plan.edits]) == ("b", ["projects/b/test/CMakeLists.txt"])
    assert disable(files, "Widget.Spins", "gfx942").why is RefusalKind.AMBIGUOUS


@pytest.mark.parametrize("broken", ["if(X)\n", "foo(a\n", "endif()\n", 'foo("a)\n'])
def test_a_broken_file_gets_no_edit(broken):
    files = GTEST_FILTER | {"test/CMakeLists.txt": GTEST_FILTER["test/CMakeLists.txt"] + broken}
    assert disable(files, "Widget.Spins", "gfx942").why is RefusalKind.UNREADABLE


@pytest.mark.parametrize(
    "variable", ['option(USE_OPT_GFX942 "" OFF)', 'if(GPU_TARGETS MATCHES "gfx9")\n  set(USE_XDL ON)\nendif()']
)
def test_a_variable_for_a_feature_is_no_guard_for_a_gpu(variable):
    files = {"CMakeLists.txt": BARE.format(f'set(GPU_TARGETS "" CACHE STRING "")\n{variable}')}
    assert 'if(GPU_TARGETS MATCHES "gfx942")' in disabled(files, "spins", "gfx942")["CMakeLists.txt"]


@pytest.mark.parametrize("value", ['Off CACHE BOOL ""', "no", "0", '${SMALL} CACHE BOOL ""'])
def test_a_switch_is_not_a_skip_list(value):
    files = {"CMakeLists.txt": BARE.format(f"set(SKIP_BIG_TESTS {value})\nadd_definitions(-DSKIP=${{SKIP_BIG_TESTS}})")}
    assert listed(files) == []
    assert "set_tests_properties(spins" in disabled(files, "spins", "all")["CMakeLists.txt"]


@pytest.mark.parametrize(
    "block",
    [
        "function(f)\nset(X ${GPU_TARGETS})\n%s\nendfunction()",
        "function(f X)\n%s\nendfunction()",
        "foreach(X IN LISTS GPU_TARGETS)\n%s\nendforeach()",
    ],
)
def test_a_local_variable_is_no_guard(block):
    head = 'set(GPU_TARGETS "" CACHE STRING "")\n' + block % 'if(X MATCHES "gfx11")\nendif()'
    off = disabled({"CMakeLists.txt": BARE.format(head)}, "spins", "gfx942")
    assert 'if(GPU_TARGETS MATCHES "gfx942")' in off["CMakeLists.txt"]


@pytest.mark.parametrize(
    "shown",
    [
        'message(STATUS "${DISABLED_TESTS}")',
        'string(REPLACE ";" ", " TEXT "${DISABLED_TESTS}")\nmessage(STATUS "${TEXT}")',
        'list(JOIN DISABLED_TESTS ", " TEXT)\nmessage(STATUS "${TEXT}")',
    ],
)
def test_a_list_that_is_only_printed_disables_nothing(shown, tmp_path):
    files = {"CMakeLists.txt": BARE.format(f"set(DISABLED_TESTS old)\n{shown}")}
    assert listed(files) == []
    assert judges.ctest_runs(judges.write(tmp_path, disabled(files, "spins", "all"))) == set()


@pytest.mark.parametrize(
    "later",
    [
        'set_tests_properties(spins PROPERTIES TIMEOUT 9 DISABLED "${SANITIZED}")',
        "foreach(one spins)\n  set_property(TEST ${one} PROPERTY DISABLED OFF)\nendforeach()",
    ],
)
def test_a_later_command_does_not_enable_the_test_again(later, tmp_path):
    files = {"CMakeLists.txt": BARE.format("") + later + "\n"}
    off = disabled(files, "spins", "all")
    assert judges.ctest_runs(judges.write(tmp_path, off)) == set()
    assert enabled(off, "spins", "all") == files


@pytest.mark.parametrize("rename", ["set(name acme_${name})", "string(PREPEND name acme_)"])
def test_a_wrapper_that_renames_its_test_gets_no_property(rename):
    wrapper = f"function(add_acme_test name)\n{rename}\nadd_test(NAME ${{name}} COMMAND true)\nendfunction()\n"
    assert (
        disable({"CMakeLists.txt": wrapper + "add_acme_test(folds)\n"}, "folds", "all").why is RefusalKind.UNSUPPORTED
    )


def test_a_test_that_depends_on_it_is_named():
    text = BARE.format("") + "add_test(NAME check COMMAND true)\nset_tests_properties(check PROPERTIES DEPENDS spins)\n"
    assert "still runs `check`" in str(disable({"CMakeLists.txt": text}, "spins", "all").changes[0].how)


@pytest.mark.parametrize(("default", "is_guard"), [("OFF", True), ("ON", False)])
def test_a_runtime_that_every_default_build_has_guards_nothing(default, is_guard):
    plan = disable({"CMakeLists.txt": BARE.format(f'option(TARGET_VULKAN "" {default})')}, "spins", "vulkan")
    assert ("if(TARGET_VULKAN)" in str(getattr(plan, "edits", ""))) == is_guard
