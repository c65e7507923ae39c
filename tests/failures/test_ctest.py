import pytest

from tests.failures.runners import built, containers, outcomes, read, run
from tests.tools import require

WATCH = ("fine", "off", "skips", "empty", "inverted")
AROUND = {"fine": "passed", "off": "skipped", "skips": "skipped", "inverted": "passed", "plain (x) - y": "failed"}
INNER = {"Pool.Wrong": "failed", "Dies.Segv": "failed", "Dies.Hangs": "failed", "Retry.Once": "flaky"}


@pytest.fixture
def ctest(tmp_path):
    gtest = built("gtest")
    (tmp_path / "CTestTestfile.cmake").write_text(f"""
        add_test(fine {gtest} --gtest_filter=Pool.Fine)
        add_test(pool {gtest} --gtest_filter=Pool.*)
        add_test(segv {gtest} --gtest_filter=Dies.Segv)
        add_test(hang {gtest} --gtest_filter=Dies.Hangs)
        add_test(retry {gtest} --gtest_filter=Retry.*)
        add_test(inverted {gtest} --gtest_filter=Smoke/*)
        add_test(empty {gtest} --gtest_filter=Nothing)
        add_test("plain (x) - y" sh -c "echo row 17 is wrong; exit 1")
        add_test(off false)
        add_test(skips sh -c "exit 77")
        add_test(unbuilt /no/such/program)
        set_tests_properties(hang PROPERTIES TIMEOUT 0.4)
        set_tests_properties(inverted PROPERTIES WILL_FAIL ON)
        set_tests_properties(off PROPERTIES DISABLED ON)
        set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
    """)
    return lambda *options, **env: run(require("ctest"), *options, cwd=tmp_path, MARK=f"{tmp_path}/mark", **env)


@pytest.mark.parametrize("mode", ["--output-on-failure", "--output-on-failure -j4", "-V", "-V -j4 --output-on-failure"])
@pytest.mark.parametrize("colour", ["0", "1"])
def test_inner_cases_replace_their_entries(ctest, mode, colour):
    report = read(ctest(*mode.split(), "--repeat", "until-pass:2", CLICOLOR_FORCE=colour), *WATCH)
    assert outcomes(report) == AROUND | INNER | {"empty": "skipped" if "-V" in mode else "passed"}
    assert [containers(report)[test] for test in INNER] == ["pool", "segv", "hang", "retry"]
    signatures = [result.signature for result in report.results if result.outcome in ("failed", "flaky")]
    assert len(set(signatures) - {""}) == 5


@pytest.mark.parametrize("mode", ["-j1", "--progress"])
def test_without_output_only_entries_are_known(ctest, mode):
    report = read(ctest(mode))
    assert sorted(report.failed) == ["hang", "plain (x) - y", "pool", "retry", "segv"]
    assert {result.test for result in report.results if result.signature} == {"hang", "segv"}


def test_a_missing_program_is_a_build_failure(ctest):
    report = read(ctest("-R", "unbuilt"))
    assert (report.kind, report.failed) == ("build", [])


def test_junit(ctest, tmp_path):
    ctest("--output-junit", "report.xml", "-E", "retry")
    report = read((tmp_path / "report.xml").read_bytes(), *WATCH)
    assert outcomes(report) == AROUND | {test: "failed" for test in INNER if test != "Retry.Once"} | {"empty": "passed"}
