import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import testnames
from bot.exclusions import RefusalKind, Test, definition_files, is_defined
from bot.exclusions.planner.lookup import resolve
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, TestId
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions.plans import after, beyond, disable, disabled, enabled, listed

GTEST = """\
#include <gtest/gtest.h>
// TEST(A, InLineComment) {}
/*
TEST(A, InBlockComment) {}
*/
const char* text = R"(
TEST(A, InRawString) {}
)";
class Widget {
  FRIEND_TEST(A, OnlyFriend);
};
#if 0
TEST(A, UnderIfZero) {}
#else
TEST(A, UnderElse) {}
#endif
#define UNUSED \\
  TEST(A, InDefine) {}
namespace { /* é */ TEST(A, AfterOtherCode) {} }
TEST(A,  // a remark
     OnTwoLines) {
  const char* brace = "}";
  (void)brace;
}
"""
PYTHON = """\
import sys
import unittest

import pytest


class TestOuter:
    def test_outer(self): ...

    class TestInner:
        def test_inner(self): ...


class TestHeir(TestOuter): ...


if sys.version_info > (3,):

    def test_branch(): ...

else:

    def test_branch(): ...


try:
    import json
except ImportError:
    pass
else:

    class TestTried:
        @pytest.mark.parametrize("size, kind", [(1, "a b")])
        def test_tried(self, size, kind): ...


def helper():
    def test_local(): ...


TEXT = '''
def test_quoted(): ...
'''
"""


def definitions(files, name, **more):
    return resolve(Workspace(MemoryTree(files)), Test(name, **more)).definitions


def pytest_runs(root):
    output = judges.run("python", "-m", "pytest", "-v", "-p", "no:cacheprovider", cwd=root)
    return set(re.findall(r"(?m)^(test_a.py::.*?)(?: <- \S+)? PASSED", output))


@pytest.mark.parametrize("saved", [GTEST, "\ufeff" + GTEST.replace("\n", "\r\n")], ids=["plain", "bom and crlf"])
def test_a_case_is_defined_exactly_when_googletest_has_it(saved):
    mentioned = {f"A.{case}" for case in re.findall(r"\(A,\s+(?://.*\s+)?(\w+)", GTEST)}
    found = {name for name in mentioned if is_defined(MemoryTree({"a_test.cc": saved}), Test(name))}
    assert len(mentioned) == 9
    assert found == judges.gtest_runs(GTEST, "*")


def test_a_python_test_is_defined_exactly_when_pytest_has_it(tmp_path):
    real = pytest_runs(judges.write(tmp_path, {"test_a.py": PYTHON}))
    owners = ["", "TestOuter::", "TestOuter::TestInner::", "TestInner::", "TestHeir::", "TestTried::", "TestOther::"]
    tried = {f"test_a.py::{owner}{function}" for owner in owners for function in re.findall(r"def (test\w+)", PYTHON)}
    found = {name for name in tried if is_defined(MemoryTree({"test_a.py": PYTHON}), Test(name))}
    assert found == tried & {name.partition("[")[0] for name in real}
    assert len(found) == 5


@pytest.mark.parametrize("node", ["TestOuter::TestInner::test_inner", "test_branch", "TestTried::test_tried[1-a b]"])
def test_a_nested_or_conditional_python_test_is_edited(node, tmp_path):
    files, name = {"test_a.py": PYTHON}, f"test_a.py::{node}"
    before, edited = pytest_runs(judges.write(tmp_path, files)), disabled(files, name, "linux")
    lost = before - pytest_runs(judges.write(tmp_path, edited))
    assert {test for test in lost if "TestHeir" not in test} == {name}
    assert enabled(edited, name, "linux") == files


def test_a_skip_on_one_of_two_branches_is_not_certain():
    text = PYTHON.replace("    def test_branch", "    @pytest.mark.skip(reason='')\n    def test_branch", 1)
    assert listed({"test_a.py": text}) == [("test_a.py::test_branch", "if this definition is used")]
    assert disabled({"test_a.py": text}, "test_branch", "all")["test_a.py"].count("@pytest.mark.skip") == 2


@pytest.mark.parametrize(
    ("path", "text", "name", "written", "body", "parameters"),
    [
        ("a_test.cc", GTEST, "A.OnTwoLines", "OnTwoLines", '{\n  const char* brace = "}";\n  (void)brace;\n}', []),
        (
            "a_test.cu",
            "TEST_P(A, B) { k<<<1, 2>>>(x); }\nINSTANTIATE_TEST_SUITE_P(Full, A, Values(1, 2));\n",
            "Full/A.B/1",
            "B",
            "{ k<<<1, 2>>>(x); }",
            [("Full", "Values(1, 2)")],
        ),
        ("a_test.cc", 'TEST_CASE_METHOD(Fixture, "adds " "up", "[a]") { f(); }\n', "adds ", None, None, None),
        ("a_test.cc", 'TEST_CASE("a - b", "[a]") { f(); }\n', "a - b", '"a - b"', "{ f(); }", []),
        ("a_test.cc", 'TEST_CASE("a") {}\n', "a - int", None, None, None),
        ("a_test.cc", 'TEMPLATE_TEST_CASE("a", "", int) { f(); }\n', "a - int", '"a"', "{ f(); }", [("int", "int")]),
        ("test_a.py", PYTHON, "test_a.TestTried.test_tried", "test_tried", "...", []),
        ("p/BUILD", 'cc_test(name = "a_test")\n', "//p:a_test", '"a_test"', 'cc_test(name = "a_test")', []),
        ("CMakeLists.txt", "add_test(NAME a COMMAND b)\n", "a", "a", "add_test(NAME a COMMAND b)", []),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_definition_has_its_spans_and_parameters(path, text, name, written, body, parameters):
    found = [
        (text[slice(*own.name_span)], text[slice(*own.body_span)], [(p, text[slice(*at)]) for p, at in own.parameters])
        for own in definitions({path: text}, name)
    ]
    assert found == ([(written, body, parameters)] if written else [])


def test_the_framework_from_a_log_settles_a_name_that_two_frameworks_have():
    files = {"a_test.cc": "TEST(Sum, test_adds) {}\n", "test_a.py": "class Sum(Case):\n  def test_adds(self): ...\n"}
    for runner, path in [("gtest", "a_test.cc"), ("unittest", "test_a.py"), ("junit", "a_test.cc")]:
        test = Test("Sum.test_adds", literal=True, framework=Framework.of_runner(runner))
        assert definition_files(MemoryTree(files), test) == [path]
        assert [edit.path for edit in disable(files, test, "all").edits] == [path]


def test_a_name_that_is_only_mentioned_gets_no_entry():
    files = {"a_test.cc": GTEST, "run.sh": 'SKIPPED_TESTS=(A.UnderElse)\nt --gtest_filter=-"${SKIPPED_TESTS[*]}"\n'}
    assert disable(files, Test("A.InBlockComment", literal=True), "all").why is RefusalKind.NOT_FOUND


def test_two_cases_of_one_file_are_edited_at_their_own_places():
    files = {"a_test.cc": GTEST}
    edited = after(files, disable(files, ["A.UnderElse", "A.OnTwoLines"], "all", reason="hangs"))
    assert judges.gtest_runs(edited["a_test.cc"], "*") == {"A.AfterOtherCode"}


def test_an_instance_names_the_parameters_that_go_with_it():
    plan = disable({"test_a.py": PYTHON}, "test_a.py::TestTried::test_tried[1-a b]", "all")
    assert "whatever its `size` and `kind`" in beyond(plan)


word = st.from_regex(r"[A-Z][a-z0-9_]{0,5}", fullmatch=True)


@given(st.lists(word, max_size=3), word, st.text(st.sampled_from("ab:.[]/ -"), max_size=6))
def test_a_pytest_node_id_is_taken_apart_whatever_its_parameter(classes, function, parameter):
    path = (*classes, f"test{function}")
    name = "::".join(("a/b.py", *path)) + (f"[{parameter}]" if parameter else "")
    assert testnames.parse(name, Framework.PYTEST) == TestId(Framework.PYTEST, "a/b.py", path, parameter)
