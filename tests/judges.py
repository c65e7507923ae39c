"""The real consumers of exclusion files. Each says which tests would run."""

import atexit
import json
import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests import builds
from tests.tools import SEARCH_PATH, require, require_libraries

_SCRATCH = tempfile.TemporaryDirectory(prefix="judges-", ignore_cleanup_errors=True)
# Our plugins would triple the time that a judging pytest takes. Bytecode could outlive an edit of the same second.
_PLAIN_PYTHON = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
# Java's optimising compiler costs more than it saves in a short life. A server that a crash leaves behind ends itself.
BAZEL_STARTUP = ("--host_jvm_args=-XX:TieredStopAtLevel=1", "--host_jvm_args=-XX:+UseSerialGC", "--max_idle_secs=300")


def run(*argv, cwd=None, stdin=None, **env):
    argv = [require(argv[0]) if isinstance(argv[0], str) else argv[0], *argv[1:]]
    env = os.environ | {"PATH": SEARCH_PATH} | _PLAIN_PYTHON | env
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


def precompiled(header, *options):
    """The compiler's options for a unit that begins by including `header`, which is most of the work of a small one."""

    def build(folder):
        (folder / "first.h").write_text(f"#include <{header}>\n")
        run("g++", *options, "-x", "c++-header", "first.h", cwd=folder)

    return (*options, "-include", builds.once((header, options), build) / "first.h")


def gtest_program(source):
    def build(folder):
        libraries = require_libraries(source)
        has_header_first = source.lstrip().startswith("#include <gtest/gtest.h>\n")
        options = precompiled("gtest/gtest.h", "-pthread") if has_header_first else ("-pthread",)
        run("g++", *options, "-x", "c++", "-", *libraries, "-o", folder / "program", stdin=source)

    return builds.once(source, build) / "program"


def gtest_cases(output):
    return set(re.findall(r"\[ RUN      \] (\S+)", output))


def gtest_runs(source, gtest_filter):
    return gtest_cases(run(gtest_program(source), f"--gtest_filter={gtest_filter}"))


def ctest_output(root, *options):
    with tempfile.TemporaryDirectory() as build:
        run("cmake", "-S", root, "-B", build, *options)
        return run("ctest", "--test-dir", build, "--verbose")


def ctest_output_of_build(root, *options):
    require_libraries("".join(path.read_text() for path in root.rglob("*.cpp")))
    with tempfile.TemporaryDirectory() as build:
        run("cmake", "-S", root, "-B", build, *options)
        run("cmake", "--build", build)
        return run("ctest", "--test-dir", build, "--verbose")


def ctest_runs(root, *options):
    return set(re.findall(r"Test +#\d+: (.+?) \.* +Passed", ctest_output(root, *options)))


@cache
def _bazel():
    """The command and the workspace of one server for all runs, because starting one takes seconds."""
    command = (require("bazel"), *BAZEL_STARTUP, f"--output_user_root={_SCRATCH.name}/bazel")
    workspace = write(Path(_SCRATCH.name, "workspace"), {"WORKSPACE": ""})
    atexit.register(subprocess.run, [*command, "shutdown"], cwd=workspace, capture_output=True, check=False)
    return command, workspace


def bazel_runs(root, *arguments):
    """The targets that `bazel test` runs. The workspace defines its own test rule, so nothing is downloaded."""
    command, workspace = _bazel()
    for old in workspace.iterdir():
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    shutil.copytree(root, workspace, copy_function=shutil.copy, dirs_exist_ok=True)
    groups = ("coverage_report_generator", "lcov_merger")
    build = "".join(f'filegroup(name = "{name}", visibility = ["//visibility:public"])\n' for name in groups)
    coverage = write(Path(_SCRATCH.name, "coverage"), {"WORKSPACE": "", "BUILD": build})
    events = Path(_SCRATCH.name, "events.json")
    flags = ["--symlink_prefix=/", "--experimental_repository_disable_download", f"--build_event_json_file={events}"]
    flags += [f"--override_repository=remote_coverage_tools={coverage}", "--nocache_test_results"]
    run(*command, "test", *flags, *arguments, cwd=workspace)
    ids = (json.loads(line)["id"] for line in events.read_text().splitlines())
    return {one["testSummary"]["label"] for one in ids if "testSummary" in one}


def buildified(text):
    return run("buildifier", "-type=build", stdin=text)


def preprocessed_json(file, *macros):
    return json.loads(run("cpp", "-P", "-undef", *(f"-D{macro}" for macro in macros), file))
