import pytest

from tests.failures.runners import built, containers, outcomes, read, run, write
from tests.judges import BAZEL_STARTUP
from tests.tools import require

RULE = """
def _script(ctx):
    ctx.actions.write(ctx.outputs.executable, "#!/bin/sh\\n" + ctx.attr.command, is_executable = True)

script_test = rule(_script, test = True, attrs = {"command": attr.string()})
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder, gtest = tmp_path_factory.mktemp("bazel"), built("gtest")
    build = f"""
load(":rule.bzl", "script_test")
script_test(name = "fine", command = "{gtest} --gtest_filter=Pool.Fine")
script_test(name = "pool_cpu", command = "VALUE=4 {gtest} --gtest_filter=Pool.*")
script_test(name = "pool_gpu", command = "{gtest} --gtest_filter=Pool.*", shard_count = 2)
script_test(name = "segv", command = "{gtest} --gtest_filter=Dies.Segv")
script_test(name = "retry", command = "MARK={folder}/mark {gtest} --gtest_filter=Retry.*", flaky = True)
script_test(name = "plain", command = "printf 'row 17 is wrong'; exit 1")
"""
    coverage = "".join(
        f'filegroup(name = "{name}", visibility = ["//visibility:public"])\n'
        for name in ("coverage_report_generator", "lcov_merger")
    )
    files = {"src/WORKSPACE": "", "src/k/rule.bzl": RULE, "src/k/BUILD": build}
    write(folder, files | {"cov/WORKSPACE": "", "cov/BUILD": coverage})
    yield folder
    run(*_command(folder), "shutdown", cwd=folder / "src")


def _command(folder):
    return require("bazel"), *BAZEL_STARTUP, f"--output_user_root={folder}/out"


def bazel(folder, *options):
    (folder / "mark").unlink(missing_ok=True)
    return run(
        *(*_command(folder), "test", "//...", "--symlink_prefix=/"),
        *("--experimental_repository_disable_download", f"--override_repository=remote_coverage_tools={folder}/cov"),
        *("--spawn_strategy=local", *options),
        cwd=folder / "src",
    )


@pytest.mark.parametrize("mode", ["--test_output=all --color=yes --curses=yes", "--test_output=streamed"])
def test_inner_cases_replace_their_targets(workspace, mode):
    report = read(bazel(workspace, "--nocache_test_results", *mode.split()), "//k:fine", "Pool.Wrong")
    assert outcomes(report) == {
        "//k:fine": "passed",
        "//k:plain": "failed",
        "Pool.Wrong": "failed",
        "Dies.Segv": "failed",
        "Retry.Once": "flaky",
    }
    assert containers(report)["Pool.Wrong"] == "//k:pool_gpu"


def test_a_cached_pass_did_not_run(workspace):
    first = read(bazel(workspace))
    assert sorted(first.failed) == ["//k:plain", "//k:pool_gpu", "//k:segv"]
    assert {result.signature for result in first.results} == {""}

    second = outcomes(read(bazel(workspace, "--test_output=all"), "//k:fine"))
    assert second["//k:fine"] == "skipped"


def test_one_case_failing_in_two_targets():
    log = "".join(
        f"{'=' * 20} Test output for //k:{name}:\n[  FAILED  ] A.B (1 ms)\n{'=' * 80}\n//k:{name} FAILED in 1s\n"
        for name in ("one", "two")
    )
    (result,) = read(log).results
    assert (result.test, result.container, result.also_in) == ("A.B", "//k:one", ("//k:two",))
