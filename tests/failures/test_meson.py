import pytest

from tests.failures.runners import built, containers, outcomes, read, run, write
from tests.tools import SEARCH_PATH, require

PROJECT = """
project('tiles')
sh = find_program('sh')
test('copy ok', sh, args: ['-c', 'true'], suite: 'gpu')
test('blit', sh, args: ['-c', 'echo mismatch at 3; exit 1'], suite: ['gpu', 'slow'], env: ['PIN=hunter2'])
test('blit', sh, args: ['-c', 'true'], suite: 'cpu')
test('crashes', sh, args: ['-c', 'kill -SEGV $$'])
test('skips', sh, args: ['-c', 'exit 77'])
test('known', find_program('{gtest}'), args: ['--gtest_filter=Smoke*'], should_fail: true)
test('fixed', sh, args: ['-c', 'true'], should_fail: true)
test('pool', find_program('{gtest}'), args: ['--gtest_filter=Pool.Wrong'])
"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("meson"), {"meson.build": PROJECT.format(gtest=built("gtest"))})
    run(require("meson"), "setup", "--backend=ninja", "build", cwd=folder, PATH=SEARCH_PATH)
    return folder / "build"


def meson_test(build, *arguments):
    return run(require("meson"), "test", "--no-rebuild", *arguments, cwd=build)


def test_tests_are_named_without_their_project_and_suites(build):
    report = read(meson_test(build), "copy ok", "skips", "known")
    failed = dict.fromkeys(["blit", "crashes", "fixed", "pool"], "failed")
    assert outcomes(report) == failed | {"copy ok": "passed", "skips": "skipped", "known": "skipped"}


@pytest.mark.parametrize("mode", ["--print-errorlogs", "-v", "-v --num-processes 1"])
def test_the_output_names_the_case_inside(build, mode):
    report = read(meson_test(build, *mode.split()))
    assert containers(report) == {"blit": "", "crashes": "", "fixed": "", "Pool.Wrong": "pool"}
    assert not any("hunter2" in result.excerpt for result in report.results)


def test_a_failures_output_is_its_excerpt(build):
    (result,) = read(meson_test(build, "--print-errorlogs", "--suite", "slow")).results
    assert result.signature and "mismatch at 3" in result.excerpt


def test_ninjas_closing_lines_are_no_build_failure(build):
    assert read(run(require("ninja"), "test", cwd=build)).kind == "test"
