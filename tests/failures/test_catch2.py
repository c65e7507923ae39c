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


def test_the_xml_reporter_names_cases_also_inside_a_jobs_log():
    output = run(built("catch2"), "[main],Unit_mayFail,[crash]", "-r", "xml")
    for log in (output, b"".join(b"2026-03-04T09:12:00.0218814Z " + line for line in output.splitlines(True))):
        report = read(log, "Unit_fine", "Unit_mayFail")
        assert (report.failed, report.passed) == ([*FAILED, "Unit_aborts"], 3)
        assert outcomes(report).items() >= {"Unit_fine": "passed", "Unit_mayFail": "skipped"}.items()
        assert len({result.signature for result in report.results} - {""}) == 4


def test_xml_that_stops_inside_a_case_blames_it():
    assert read(run(built("catch2"), "Unit_fine", "-r", "xml").partition(b"<OverallResult")[0]).failed == ["Unit_fine"]


@pytest.mark.parametrize(("cases", "kind"), [("[main]", "test"), ("Unit_fine", "none"), ("Unit_mayFail", "none")])
def test_the_compact_reporter_names_no_case(cases, kind):
    report = read(
        run(built("catch2"), cases, "-r", "compact") + b"make: *** [Makefile:3: test] Error 1\n" * (kind == "test")
    )
    assert (report.kind, report.failed) == (kind, [])
    assert ("failed: 1 == 2" in report.cause) == (kind == "test")


@pytest.mark.parametrize(("chosen", "failed"), [("Unit_a b", ["Unit_a b"]), ("Unit_*", []), ("[gpu]", [])])
def test_a_filter_of_one_name_names_a_compact_failure(chosen, failed):
    report = read(f'Filters: "{chosen}"\nRNG seed: 7\na.cc:3: failed: ok\ntest cases: 1 | 1 failed\n')
    assert (report.kind, report.failed) == ("test", failed)


@pytest.mark.parametrize("reporter", ["console", "junit", "xml"])
def test_a_case_that_may_fail_is_left_out_beside_a_real_failure(reporter):
    assert read(run(built("catch2"), "Unit_mayFail,Unit_twice", "-r", reporter)).failed == ["Unit_twice"]
