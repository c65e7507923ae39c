"""Tests that are commented out, or that only one branch of an `#if` disables. Each program is built and run."""

import textwrap

import pytest

from bot.exclusions import RefusalKind
from tests import judges
from tests.exclusions.cpp_samples import FOLDS, RAN, SPINS, gtest_files, ran
from tests.exclusions.marked_samples import pytest_runs
from tests.exclusions.plans import after, disable, disabled, enable, enabled, listed
from tests.tools import require

OTHER = FOLDS("") + "\n"


def marked(text, mark):
    return "".join(f"{mark} {line}".rstrip() + "\n" for line in text.splitlines())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "dead", [f"#if 0  // hangs\n{SPINS}#endif\n", f"/*\n{SPINS}*/\n", f"/* {SPINS[:-1]} */\n", marked(SPINS, "//")]
)
def test_a_cpp_test_comes_back_as_it_was(dead, newline):
    files, live = (
        {path: text.replace("\n", newline) for path, text in gtest_files(OTHER + own, RAN).items()}
        for own in (dead, SPINS)
    )
    assert listed(files, "Widget.Spins") == [("Widget.Spins", "all")]
    assert disable(files, "Widget.Spins", "gfx942").why is RefusalKind.ALREADY
    assert enabled(files, "Widget.Spins", "all") == live
    assert ran(live, "") == {"Widget.Folds", "Widget.Spins"}


def test_tests_that_share_a_block_come_back_only_together():
    files = gtest_files(f"#if 0\n{OTHER}{SPINS}#endif\n", RAN)
    assert "together with `Widget.Folds`" in str(enable(files, "Widget.Spins", "all").message)
    assert enabled(files, ["Widget.Spins", "Widget.Folds"], "all") == gtest_files(OTHER + SPINS, RAN)


HEAD = "import pytest\n\n\ndef test_a():\n    pass\n\n\n"
TEST_B = '@pytest.mark.parametrize(\n    "n",\n    [1],\n)\ndef test_b(n):\n    m = n\n\n    assert m\n'


@pytest.mark.parametrize("dead", [marked(TEST_B, "#"), f'""" hangs\n{TEST_B}"""\n'])
def test_a_python_test_comes_back_with_its_decorators(dead, tmp_path):
    back = enabled({"test_a.py": f"{HEAD}{dead}\n\n# The end.\n"}, "test_a.py::test_b", "all")
    assert back == {"test_a.py": f"{HEAD}{TEST_B}\n\n# The end.\n"}
    assert pytest_runs(judges.write(tmp_path, back), "cpu") == {"test_a.py::test_a", "test_a.py::test_b[1]"}


def test_a_python_test_whose_import_is_gone_is_left_to_a_person():
    refusal = enable({"test_a.py": HEAD + marked("def test_b():\n    assert numpy.pi", "#")}, "test_b", "all")
    assert "`numpy`, which the file no longer defines" in str(refusal.message)


PROJECT = "cmake_minimum_required(VERSION 3.20)\nproject(a CXX)\nenable_testing()\n"
ROWS = "add_executable(rows rows.cc)\nadd_test(\n  NAME copies_rows\n  COMMAND rows)\n"
TILES = marked("add_executable(tiles tiles.cc)", "#")


@pytest.mark.parametrize("dead", [marked(ROWS, "#"), f"if(NOT APPLE)\n{textwrap.indent(ROWS, '  ')}endif()\n"])
def test_a_cmake_test_comes_back_with_its_program(dead, tmp_path):
    files = {"CMakeLists.txt": PROJECT + dead + TILES, "rows.cc": "int main() {}\n"}
    back = enabled(files, "copies_rows", "macos" if "APPLE" in dead else "all")
    assert back["CMakeLists.txt"] == PROJECT + ROWS + TILES
    require("g++")  # CMake looks for it before it reads the targets.
    judges.run("cmake", "-S", judges.write(tmp_path, back), "-B", tmp_path / "build")
    assert "copies_rows" in judges.run("ctest", "-N", cwd=tmp_path / "build")


def test_tests_that_share_an_if_come_back_together():
    files = gtest_files(f"#ifndef __APPLE__\n{OTHER}{SPINS}#endif\n", RAN)
    plan = enable(files, ["Widget.Spins", "Widget.Folds"], "macos")
    assert after(files, plan) == gtest_files(OTHER + SPINS, RAN)
    assert ([change.test for change in plan.changes], plan.notes) == (["Widget.Spins", "Widget.Folds"], ())


def test_a_prefix_in_one_branch_does_not_disable_the_other():
    twins = "#ifdef __APPLE__\nTEST(Widget, DISABLED_Spins)\n#else\nTEST(Widget, Spins)\n#endif\n{\n    ran();\n}\n"
    files = gtest_files(twins, RAN)
    assert listed(files) == [("Widget.Spins", "macos")]
    assert ran(disabled(files, "Widget.Spins", "all"), "linux") == set()
    assert ran(enabled(files, "Widget.Spins", "macos"), "macos") == {"Widget.Spins"}


def test_a_plain_case_leaves_its_disabled_suite():
    files = gtest_files((OTHER + SPINS).replace("Widget", "DISABLED_Widget"), RAN)
    assert ran(enabled(files, "Widget.Spins", "all"), "") == {"Widget.Spins"}


def test_an_if_around_a_test_outlasts_its_prefix():
    files = gtest_files(f"#ifndef __APPLE__\n{SPINS}#endif\n", RAN)
    assert enabled(disabled(files, "Widget.Spins", "all"), "Widget.Spins", "all") == files
