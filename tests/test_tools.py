"""A machine with a compiler may still lack the test libraries."""

import pytest

from tests import judges, tools
from tests.exclusions.cpp_samples import ran

SOURCE = "#include <absent/absent.h>\nint main() {}\n"


@pytest.mark.parametrize("library", [("absent/absent.h", ()), ("cstdio", ("-labsent",))], ids=["header", "archive"])
@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
@pytest.mark.parametrize("build", [judges.gtest_program, lambda source: ran({"a.cc": source}, "gfx942")])
def test_a_missing_library_skips_a_test_and_fails_it_in_ci(monkeypatch, library, ci, outcome, build):
    tools.require("g++")
    monkeypatch.setitem(tools.LIBRARIES, "absent", library)
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="missing tool: absent") as raised:
        build(SOURCE)
    assert raised.type is outcome


def test_a_wrong_include_from_an_installed_library_is_a_failure(monkeypatch):
    monkeypatch.setitem(tools.LIBRARIES, "absent", ("cstdio", ()))
    with pytest.raises(AssertionError, match=r"absent/absent\.h"):
        judges.gtest_program(SOURCE)
