import pytest

from tests.failures.runners import LONG_NAME, built, outcomes, read, run

FAILED = ["Unit_sections", "Unit_typed - unsigned long long", LONG_NAME]


@pytest.mark.parametrize("mode", ["", "-s", "--use-colour yes", "-d yes", "-r junit"])
def test_cases_are_named_without_their_sections(mode):
    report = read(run(built("catch2"), "[main]", *mode.split()))
    assert (report.failed, report.passed) == (FAILED, 3)
    assert len({result.signature for result in report.results} - {""}) == 3


@pytest.mark.parametrize("arguments", [["Unit_fine"], ["-s", "[main]"]])
def test_a_watched_pass(arguments):
    assert outcomes(read(run(built("catch2"), *arguments), "Unit_fine"))["Unit_fine"] == "passed"


def test_a_case_that_may_fail_is_neither_failed_nor_passed():
    report = read(run(built("catch2"), "Unit_mayFail"), "Unit_mayFail")
    assert (report.kind, report.results) == ("none", ())


def test_an_abort():
    assert read(run(built("catch2"), "[crash]")).failed == ["Unit_aborts"]
