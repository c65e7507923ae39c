"""The real consumers of exclusion files. Each says which tests would run."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.tools import SEARCH_PATH, require

_SCRATCH = tempfile.TemporaryDirectory(prefix="judges-", ignore_cleanup_errors=True)


def run(*argv, cwd=None, stdin=None, **env):
    argv = [require(argv[0]) if isinstance(argv[0], str) else argv[0], *argv[1:]]
    env = os.environ | {"PATH": SEARCH_PATH} | env
    done = subprocess.run(argv, cwd=cwd, input=stdin, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def git(root, *words, stdin=None):
    return run("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *words, cwd=root, stdin=stdin)


def write(root, files):
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data.encode() if isinstance(data, str) else data)
    return root


@cache
def gtest_program(source):
    """Built once for each run."""
    program = Path(_SCRATCH.name, hashlib.sha256(source.encode()).hexdigest()[:16])
    run("g++", "-x", "c++", "-", "-lgtest", "-lgtest_main", "-pthread", "-o", program, stdin=source)
    return program


def gtest_cases(output):
    return set(re.findall(r"\[ RUN      \] (\S+)", output))


def gtest_runs(source, gtest_filter):
    return gtest_cases(run(gtest_program(source), f"--gtest_filter={gtest_filter}"))


def ctest_output(root, *options):
    with tempfile.TemporaryDirectory() as build:
        run("cmake", "-S", root, "-B", build, *options)
        return run("ctest", "--test-dir", build, "--verbose")


def ctest_output_of_build(root, *options):
    with tempfile.TemporaryDirectory() as build:
        run("cmake", "-S", root, "-B", build, *options)
        run("cmake", "--build", build)
        return run("ctest", "--test-dir", build, "--verbose")


def ctest_runs(root, *options):
    return set(re.findall(r"Test +#\d+: (.+?) \.* +Passed", ctest_output(root, *options)))


def bazel_runs(root, *arguments):
    """The targets that `bazel test` runs. The workspace defines its own test rule, so nothing is downloaded."""
    groups = ("coverage_report_generator", "lcov_merger")
    build = "".join(f'filegroup(name = "{name}", visibility = ["//visibility:public"])\n' for name in groups)
    coverage = write(Path(_SCRATCH.name, "coverage"), {"WORKSPACE": "", "BUILD": build})
    events = Path(_SCRATCH.name, "events.json")
    flags = ["--symlink_prefix=/", "--experimental_repository_disable_download", f"--build_event_json_file={events}"]
    flags.append(f"--override_repository=remote_coverage_tools={coverage}")
    run("bazel", "--batch", f"--output_user_root={_SCRATCH.name}/bazel", "test", *flags, *arguments, cwd=root)
    ids = (json.loads(line)["id"] for line in events.read_text().splitlines())
    return {one["testSummary"]["label"] for one in ids if "testSummary" in one}


def buildified(text):
    return run("buildifier", "-type=build", stdin=text)


def preprocessed_json(file, *macros):
    return json.loads(run("cpp", "-P", "-undef", *(f"-D{macro}" for macro in macros), file))
