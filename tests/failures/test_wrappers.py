"""Programs that start another runner: once for each file or test, or again after a failure."""

import pytest

from tests.failures.runners import built, outcomes, python, read, run, write

RED = "##[error]Process completed with exit code 1.\n"
ONCE = """
import os
def test_fine(): pass
def test_once():
    if not os.path.exists("mark"):
        os.mkdir("mark")
        assert False
"""
FLAKY = {"test_a.py::test_once": "flaky"}
BEGIN = ".\n.\nBegin (0/3):\npython3 /__w/app/app/test/test_a.py\n.\n.\n"
UNITTEST_FAILS = "FAIL: test_b (__main__.TestA)\nAssertionError: 0.5 not greater than 0.6\nRan 1 test in 1s\n\nFAILED\n"


def step(script, environment=""):
    return f"##[group]Run {script}\n{script}\nshell: bash\nenv:\n  ARCH: {environment}\n##[endgroup]\n"


@pytest.fixture
def attempt(tmp_path):
    write(tmp_path, {"test_a.py": ONCE})
    return lambda *options: python("-m", "pytest", *options, cwd=tmp_path).decode()


@pytest.mark.parametrize(
    ("between", "options", "after"),
    [
        ("", ["--lf"], ""),
        ("+ pytest -q --last-failed\n", ["-q", "--lf"], ""),
        ("Retrying in 5 seconds\n", [], ""),
        ("##[warning]Attempt 1 failed. Reason: Child_process exited with error code 1\n", ["-q"], ""),
        ("", ["-q"], "Command completed after 2 attempt(s).\n"),
    ],
)
def test_a_second_pytest_run_that_passes(attempt, between, options, after):
    report = read(attempt() + between + attempt(*options) + after)
    assert (report.kind, outcomes(report)) == ("none", FLAKY)


@pytest.mark.parametrize(("between", "options"), [("", []), ("Retrying\n", ["-k", "nothing"])])
def test_a_green_run_that_is_not_shown_to_be_a_retry(attempt, between, options):
    assert read(attempt() + between + attempt(*options)).failed == [*FLAKY]


@pytest.mark.parametrize(
    ("second", "outcome"),
    [(step("pytest"), "flaky"), (step("pytest --lf"), "flaky"), (step("pytest", "cpu"), "failed")],
)
def test_a_later_step_is_a_retry_only_if_it_repeats_the_first(attempt, second, outcome):
    report = read(step("pytest") + attempt() + RED + second + attempt())
    assert (outcomes(report), report.red) == ({"test_a.py::test_once": outcome}, outcome == "failed")


@pytest.mark.parametrize(
    ("test", "ending", "last", "outcome"),
    [
        ("Pool.Wrong", "returned with exit code 1", "[3/2] Pool.Wrong (2 ms)\n", "flaky"),
        ("Dies.Segv", "killed by signal SIGSEGV", "[3/2] Dies.Segv (2 ms)\n", "flaky"),
        ("Dies.Segv", "killed by signal SIGSEGV", "", "failed"),
        ("Pool.Wrong", "returned with exit code 1", "[3/2] Pool.Wrong (2 ms)\n{output}", "failed"),
    ],
)
def test_gtest_parallel(test, ending, last, outcome):
    output = run(built("gtest"), f"--gtest_filter={test}").decode() + f"[1/2] {test} {ending} (2 ms)\n"
    log = f"[1/2] {test} (2 ms)\n{output}[2/2] Pool.Fine (1 ms)\n{last.format(output=output)}FAILED TESTS (1/2):\n"
    assert outcomes(read(log + RED, "Pool.Fine")) == {test: outcome, "Pool.Fine": "passed"}


@pytest.mark.parametrize(
    ("log", "results"),
    [
        (
            "Running nn/test_a 1/2 ... [now]\nnn/test_a 1/2 failed! Received signal: SIGBUS\n",
            {"nn/test_a.py": "failed"},
        ),
        ("cpp/test_api 1/1 failed!\nRuntimeError: cpp/test_api 1/1 failed!\n", {"cpp/test_api": "failed"}),
        (
            "FAILED test_a.py::T::test_b - boom\nRunning test_c 1/1 ... [now]\n"
            "test_a 1/1 failed!\ntest_c 1/1 failed!\n",
            {"test_a.py::T::test_b": "failed", "test_c.py": "failed"},
        ),
        (
            "FAILED test_a.py::test_b - boom\nFAILED CONSISTENTLY: test/test_a.py::test_b\n"
            "=== test session starts ===\ntest_a.py::test_c Fatal Python error: Aborted\n"
            "=== test session starts ===\n=== 1 passed in 1s ===\nTest succeeded in new process\ntest_a 1/1 failed!\n",
            {"test_a.py::test_b": "failed", "test_a.py::test_c": "flaky"},
        ),
        (BEGIN + "✗ FAILED: /__w/app/app/test/test_a.py returned exit code -9\n", {"test/test_a.py": "failed"}),
        (BEGIN + "✗ TIMEOUT: test_a.py after 60 seconds\n  test_a.py (timeout after 60s)\n", {"test_a.py": "failed"}),
        ("✗ FAILED:\n  a/test_a.py (exit code 1)\n", {"a/test_a.py": "failed"}),
        (
            BEGIN
            + UNITTEST_FAILS
            + "✗ FAILED: test_a.py returned exit code 1\n"
            + BEGIN
            + "  test_a.py (exit code 1)\n",
            {"__main__.TestA.test_b": "failed"},
        ),
        (
            BEGIN + "test_b (__main__.TestA) ... \n✗ TIMEOUT: test_a.py after 60 seconds\n",
            {"__main__.TestA.test_b": "failed"},
        ),
        (
            f"{BEGIN}{UNITTEST_FAILS}[CI Retry] Attempt 2/2 for test_a.py\n{BEGIN}"
            "✓ PASSED on retry (attempt 2): test_a.py\n",
            {"__main__.TestA.test_b": "flaky"},
        ),
        (
            f"{BEGIN}{UNITTEST_FAILS}[CI Retry] Attempt 2/2 for test_a.py\n{BEGIN}{UNITTEST_FAILS}"
            "✗ FAILED: test_a.py returned exit code 1\n",
            {"__main__.TestA.test_b": "failed"},
        ),
    ],
)
def test_a_file_is_named_only_if_no_test_in_it_is(log, results):
    assert outcomes(read(log + RED)) == results


def test_a_file_that_dies_for_want_of_a_gpu_is_the_machines():
    log = "Running test_a 1/1 ... [now]\nRuntimeError: No HIP GPUs are available\ntest_a 1/1 failed!\n"
    assert (read(log + RED).kind, read(log + RED).failed) == ("infra", [])
