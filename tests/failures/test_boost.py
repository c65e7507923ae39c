import pytest

from bot.testnames import Framework
from tests.failures.runners import built, outcomes, read, run

FAILED = ["scan/wrong", "scan/typed<unsigned long>", "scan/throws"]


@pytest.mark.parametrize(
    "mode", ["", "-l all", "-l test_suite -r detailed", "-l nothing -r detailed", "-r no", "-x no"]
)
def test_cases_are_named_by_their_path(mode):
    report = read(run(built("boost"), "-t", "scan/fine,warns,wrong,typed*,throws", *mode.split()))
    assert (report.kind, report.failed) == ("test", FAILED)
    assert {Framework.of_runner(result.runner) for result in report.results} == {Framework.CATCH2}


def test_signatures_and_passes():
    report = read(run(built("boost"), "-t", "scan/fine,wrong,throws"))
    assert (len({result.signature for result in report.results} - {""}), report.passed) == (2, 1)


@pytest.mark.parametrize("mode", ["-l test_suite", "-r detailed", "--logger=JUNIT,all,stdout -r no"])
def test_watched_cases(mode):
    found = outcomes(read(run(built("boost"), *mode.split()), "scan/fine", "scan/unmet"))
    assert found.items() >= {"scan/fine": "passed", "scan/unmet": "skipped", "scan/wrong": "failed"}.items()


@pytest.mark.parametrize("mode", ["", "-r short", "-r detailed"])
def test_an_expected_failure_is_none(mode):
    assert read(run(built("boost"), "-t", "expected", *mode.split())).kind == "none"


def test_the_detailed_report_tells_an_expected_failure_from_a_real_one():
    assert read(run(built("boost"), "-t", "expected,crashes", "-r", "detailed")).failed == ["crashes"]


@pytest.mark.parametrize("mode", ["", "-l test_suite --catch_system_errors=no"])
def test_a_crash(mode):
    assert read(run(built("boost"), "-t", "crashes", *mode.split())).failed == ["crashes"]


def test_a_silent_log_level_still_shows_that_a_test_failed():
    report = read(run(built("boost"), "-t", "scan/wrong", "-l", "nothing"))
    assert (report.kind, report.failed) == ("test", [])
