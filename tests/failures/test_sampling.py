"""A job with very many failures gives a count and a sample."""

import io

from bot import failures
from bot.failures import Kind, Outcome
from bot.failures.model import SAMPLE
from bot.failures.scanning import scan_file
from bot.failures.watch import any_name_with


def failing(count, says="Value of: near(a, b)", suite="Conv"):
    test = "[ RUN      ] {0}.Case/{1}\nconv.cc:24: Failure\n{2}\n[  FAILED  ] {0}.Case/{1} (3 ms)\n"
    return "".join(test.format(suite, n, says) for n in range(count))


def read(log, *watch):
    return scan_file(io.BytesIO(log.encode()), watch)


def test_all_are_counted_and_no_watched_failure_is_lost():
    late = "1/2 Test #1: late ...***Failed  1.0 sec\n" + failing(9, suite="Late")
    report = read(failing(2000) + late, "Conv.Case/1999", any_name_with("/1234"), "late")
    assert (report.failures, report.complete) == (2009, True)
    assert report.failed[SAMPLE:] == ["Conv.Case/1234", "Conv.Case/1999", *(f"Late.Case/{n}" for n in range(3))]
    assert all(result.signature and result.excerpt for result in report.results[: SAMPLE + 2])
    assert set(report.invocation.ran) == set(report.failed)
    assert failures.merge([report, report]).failures == 2009


def test_a_machine_fault_and_victims_are_still_told_from_failures():
    assert read(failing(700, "hipErrorNoDevice: no ROCm-capable device is detected")).kind is Kind.INFRA
    report = read(failing(700, "an illegal memory access was encountered"))
    assert (report.failed, report.failures, len(report.results)) == (["Conv.Case/0"], 1, SAMPLE + 1)


def test_flaky_tests_that_are_left_out_make_the_report_partial():
    report = read("".join(f"//a:t{n}   FLAKY, failed in 1 out of 2 in 1.0s\n" for n in range(SAMPLE + 1)))
    assert {result.outcome for result in report.results} == {Outcome.FLAKY} and not report.complete


def test_a_watched_pytest_failure_has_its_traceback():
    sections = "".join(f"___ test_{n} ___\nE   ValueError: shape\na.py:3: ValueError\n" for n in range(600))
    names = "".join(f"FAILED a.py::test_{n}\n" for n in range(600))
    report = read(f"=== FAILURES ===\n{sections}=== short test summary info ===\n{names}", "a.py::test_599")
    assert report.failures == 600 and "ValueError: shape" in report.results[-1].excerpt
