import pytest

from bot.exclusions import RefusalKind
from tests import judges
from tests.exclusions.marked_samples import CATEGORIES, GTEST
from tests.exclusions.plans import after, beyond, disable, disabled, enable, enabled, listed

PATH = "test/widget_test.cpp"
TEMPLATED = """\
#include <gtest/gtest.h>
struct Gadget : testing::TestWithParam<int> {};
TEST_P(Gadget, Folds) {}
INSTANTIATE_TEST_SUITE_P(Full, Gadget, testing::Values(1, 2));
template <class T> struct Sum : testing::Test {};
TYPED_TEST_SUITE_P(Sum);
TYPED_TEST_P(Sum, Adds) {}
TYPED_TEST_P(Sum, AddsUp) {}
REGISTER_TYPED_TEST_SUITE_P(Sum, AddsUp, Adds);
INSTANTIATE_TYPED_TEST_SUITE_P(My, Sum, testing::Types<int>);
/*
TEST(Gone, DISABLED_Long) {}
*/
"""


def test_a_request_for_one_platform_never_disables_everywhere():
    assert disable(GTEST, "Widget.Spins", "rocm").why is RefusalKind.UNSUPPORTED
    assert enable(disabled(GTEST, "Widget.Spins", "all"), "Widget.Spins", "rocm").why is RefusalKind.ONLY_WIDER


def test_a_list_is_preferred_to_editing_the_source():
    assert [edit.path for edit in disable(CATEGORIES, "Widget.Spins", "all").edits] == ["test/test_categories.yaml"]


def test_instances_go_together_and_a_typed_suite_still_builds():
    files = {PATH: TEMPLATED}
    plan = disable(files, ["Full/Gadget.Folds/first", "Sum.Adds"], "all")
    off = after(files, plan)
    assert "every instance of `Gadget.Folds`" in beyond(plan)
    assert judges.gtest_runs(off[PATH], "*") == {"My/Sum/0.AddsUp"}
    assert listed(off) == [("Gadget.Folds", "all"), ("Sum.Adds", "all")]
    assert enabled(off, ["Gadget.Folds", "Sum.DISABLED_Adds"], "all") == files


def test_a_friend_is_not_renamed():
    files = GTEST | {"test/widget.h": "class Widget { FRIEND_TEST(Widget, Spins); };\n"}
    assert "FRIEND_TEST" in str(disable(files, "Widget.Spins", "all").message)


@pytest.mark.parametrize("reason", ["", "// This test is disabled because\n// it hangs.\n"])
def test_enabling_takes_the_reason_and_leaves_the_description(reason):
    files = {PATH: f"// Spins a widget.\n{reason}TEST(Widget, DISABLED_Spins) {{}}\n"}
    assert enabled(files, "Widget.Spins", "all")[PATH] == "// Spins a widget.\nTEST(Widget, Spins) {}\n"
