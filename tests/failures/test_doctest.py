import pytest

from bot.testnames import Framework
from tests.failures.runners import built, outcomes, read, run

FAILED = ["copy, twice", "typed<double>", "throws", "Scenario: a queue", "should have failed", "too few", "slow"]


@pytest.mark.parametrize("mode", ["", "-s", "-d", "--force-colors", "--gnu-file-line=0", "-r=xml"])
def test_cases_are_named_without_their_subcases(mode):
    report = read(run(built("doctest"), *mode.split()))
    assert (report.kind, report.failed) == ("test", [*FAILED, "crashes"])
    assert len({result.signature for result in report.results} - {""}) >= 6
    assert {Framework.of_runner(result.runner) for result in report.results} == {Framework.CATCH2}


@pytest.mark.parametrize("mode", ["-d", "-r=xml", "-r=junit"])
def test_a_watched_pass(mode):
    report = read(run(built("doctest"), mode, "-tc=fine,copy*"), "fine")
    assert (outcomes(report), report.passed) == ({"fine": "passed", "copy, twice": "failed"}, 1)


def test_warnings_and_allowed_failures_are_no_failures():
    report = read(run(built("doctest"), "-tc=warns,may fail,should fail,fails once"), "may fail")
    assert (report.kind, report.results, report.passed) == ("none", (), 4)
