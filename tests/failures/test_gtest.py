import pytest

from tests.failures.runners import built, outcomes, read, run

MAIN = "--gtest_filter=Pool.*:Smoke/*"
WATCH = ("Pool.Fine", "Pool.Skips", "Pool.DISABLED_Huge", "Pool.Absent")
EXPECTED = {
    "Pool.Fine": "passed",
    "Pool.Wrong": "failed",
    "Pool.Skips": "skipped",
    "Pool.DISABLED_Huge": "skipped",
    "Smoke/Band.Solve/1": "failed",
}


@pytest.mark.parametrize("mode", ["", "--gtest_color=yes", "--gtest_print_time=0", "--gtest_shuffle"])
def test_console(mode):
    report = read(run(built("gtest"), MAIN, mode), *WATCH)
    assert (report.kind, outcomes(report), report.passed) == ("test", EXPECTED, 2)


def test_brief_output_has_no_run_lines():
    report = read(run(built("gtest"), MAIN, "--gtest_brief=1"))
    assert (report.failed, report.passed) == (["Pool.Wrong", "Smoke/Band.Solve/1"], 2)
    assert "Which is: 3" in report.results[0].excerpt


@pytest.mark.parametrize("form", ["xml", "json"])
def test_a_report_says_what_the_log_says(form, tmp_path):
    log = read(run(built("gtest"), MAIN, f"--gtest_output={form}:{tmp_path}/report.{form}"))
    report = read((tmp_path / f"report.{form}").read_bytes(), *WATCH)
    assert (outcomes(report), report.passed) == (EXPECTED, 2)
    assert [each.signature for each in report.results if each.signature] == [each.signature for each in log.results]


def test_the_signature_ignores_values_but_not_the_way_of_failing():
    def signature(value):
        return read(run(built("gtest"), "--gtest_filter=Pool.Wrong", VALUE=value)).results[0].signature

    assert "" != signature("3") == signature("70000") != signature("-1") != ""


def test_a_crash_is_named_though_another_binary_follows():
    log = run("sh", "-c", f"{built('gtest')} --gtest_filter=Dies.Segv; {built('gtest')} --gtest_filter=Pool.Fine")
    (result,) = read(log).results
    assert (result.test, result.outcome) == ("Dies.Segv", "failed")
    assert "Segmentation fault" in result.excerpt


def test_a_pass_in_a_later_iteration_leaves_the_run_red(tmp_path):
    log = run(built("gtest"), "--gtest_filter=Retry.*", "--gtest_repeat=3", MARK=f"{tmp_path}/mark")
    assert outcomes(read(log)) == {"Retry.Once": "failed"}


def test_a_pass_in_a_second_process_is_a_retry_unless_the_job_stays_red(tmp_path):
    log = b"".join(run(built("gtest"), "--gtest_filter=Retry.*", MARK=f"{tmp_path}/mark") for _ in range(2))
    assert (read(log).kind, read(log).flaky) == ("none", ["Retry.Once"])
    assert read(log + b"##[error]Process completed with exit code 1.\n").failed == ["Retry.Once"]


def test_a_suite_that_cannot_be_set_up():
    assert read(run(built("gtest"), "--gtest_filter=Broken.*")).failed == ["Broken"]


def test_processes_that_share_a_console():
    report = read("[ RUN      ] A.One\n[ RUN      ] B.Two\n[       OK ] A.One (1 ms)\n[       OK ] B.Two (1 ms)\n")
    assert (report.kind, report.passed) == ("none", 2)


def test_a_crash_is_quoted_after_much_output():
    noise = "step done\n" * 30_000
    (result,) = read(f"[ RUN      ] A.B\n{noise}Memory access fault by GPU node-2 on 0x7f31\n{noise}").results
    assert "Memory access fault" in result.excerpt
    assert len(result.excerpt.splitlines()) <= 30
