"""Which of a job's failures made it red."""

import pytest

from tests.failures.runners import read

RED = "##[error]Process completed with exit code 1.\n"
DNS = "curl: (6) Could not resolve host: files.example.com\n"
LINT = "src/tile.cpp needs formatting\n"
COMPILER = "a.cc:1:2: error: no\nninja: build stopped: subcommand failed.\n"
TRAILER = "##[error]Executing the custom container implementation failed. Please contact your administrator.\n"
NO_UPLOAD = "Failed to upload artifacts: Unable to locate credentials\n"
RUNNING = "[ RUN      ] A.B\n"


def step(script, output=""):
    return f"##[group]Run {script.splitlines()[0]}\n{script}\nshell: bash\n##[endgroup]\n{output}"


def action(name, output=""):
    return f"##[group]Run {name}\nwith:\n  name: logs\n##[endgroup]\n{output}"


def hook(output):
    return f"##[group]Run '/home/runner/k8s/index.js'\nshell: node\n##[endgroup]\n{output}"


FAILED_LINT = step("./lint.sh", LINT + RED)
FAILED_UPLOAD = action("actions/upload-artifact@v4", "##[error]Failed to CreateArtifact: ECONNRESET\n")


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        (FAILED_LINT + TRAILER, "none"),
        (hook("##[error]Error: pod failed to come online with error: Pod is unhealthy\n" + RED + TRAILER), "infra"),
        (FAILED_LINT + FAILED_UPLOAD, "none"),
        (FAILED_LINT + step("echo done") + action("actions/upload-artifact@v4") + hook(DNS + RED + TRAILER), "none"),
        (
            FAILED_LINT + step("set -e\naws s3 cp build/test.log s3://logs", "Unable to locate credentials\n" + RED),
            "none",
        ),
        (FAILED_LINT + step("curl -T out.txt https://example.com", DNS + RED), "none"),
        (FAILED_LINT + "Post job cleanup.\n##[error]The runner has received a shutdown signal.\n", "none"),
        (step("./lint.sh", LINT + NO_UPLOAD + RED), "none"),
        (step("./run.sh", "Traceback (most recent call last):\nKeyError: 3\nUploading logs\n" + DNS + RED), "none"),
        (step("./run.sh", "3 errors\nError response from daemon: No such container: ci\n" + RED), "none"),
        (step("./run.sh", "0 errors\n" + NO_UPLOAD + RED), "infra"),
        (FAILED_LINT + step("./ci/finish.sh", DNS + RED), "none"),
        (FAILED_LINT + step("docker pull rocm", DNS + RED), "infra"),
        (step("./lint.sh") + FAILED_UPLOAD, "infra"),
        (step("ninja", COMPILER + RED) + FAILED_UPLOAD, "build"),
        (step("cp hints.json build/", RED) + step("./bench.sh --report x", DNS + RED), "infra"),
        (step("cp hints.json build/", RED) + step("ninja", COMPILER + RED) + FAILED_UPLOAD, "build"),
        (step("./warm.sh", DNS + RED) + step("ninja", COMPILER + RED), "build"),
        (step("./warm.sh", DNS + RED) + FAILED_LINT, "none"),
        (step("./setup.sh", DNS + RED) + step("pytest", "pytest: command not found\n" + RED), "infra"),
        (step("./setup.sh", DNS + RED) + step("cat out.txt", RED), "infra"),
        (step("ninja", COMPILER + RED) + step("ctest", RED), "build"),
        (step("make lint", LINT + "make: *** [Makefile:3: lint] Error 1\n" + RED), "none"),
    ],
)
def test_steps_of_actions(log, kind):
    assert read(log).kind == kind


@pytest.mark.parametrize(
    "log",
    [
        "##[warning]Failed to download action 'https://example.com/a'. Error: reset\n##[error]SSL broke\n",
        "##[error]An action could not be found at the URI 'https://example.com/a'\n",
        "##[error]Failed to resolve action download info.\n",
        "##[error]Response status code does not indicate success: 503 (Service Unavailable).\n",
        "RuntimeError: CUDA driver initialization failed, you might not have a CUDA gpu.\n" + RED,
        "cudaGetDeviceCount returned 3\n-> initialization error\n" + RED,
        "failed call to cuInit: CUDA_ERROR_UNKNOWN: unknown error\n" + RED,
        RUNNING + "cuInit(0) failed: initialization error\n[  FAILED  ] A.B (1 ms)\n" + RED,
        "command timed out: 1200 seconds without output running [b'ninja'], attempting to kill\n"
        "process killed by signal 9\nprogram finished with exit code -1\n",
        "PASS: LLVM :: a.ll (1 of 9)\ncommand timed out: 3600 seconds elapsed running [b'ninja'], attempting to kill\n",
        "ERROR: Job failed (system failure): prepare environment\n",
        "ERROR: Job failed: execution took longer than 1h0m0s seconds\n",
        RUNNING + "Running after_script\nERROR: Job failed: canceled\n",
        RUNNING + "# Received cancellation signal, interrupting\n",
        RUNNING + "🚨 Error: The command exited with status 137\n",
    ],
)
def test_infrastructure(log):
    assert (read(log).kind, read(log).failed) == ("infra", [])


@pytest.mark.parametrize(
    "log",
    [
        "##[warning]Failed to download action 'https://example.com/a'. Error: reset\n" + FAILED_LINT,
        f'Executing "step_script" stage\n{LINT}Running after_script\n{DNS}ERROR: Job failed: exit code 1\n',
        f"~~~ Running commands\n{LINT}🚨 Error: The command exited with status 1\n^^^ +++\n"
        f"~~~ Uploading artifacts\n{DNS}",
        f"~~~ Running global environment hook\n{DNS}~~~ Running commands\n🚨 Error: The command exited with status 1\n",
        f"##[section]Starting: Lint\n{LINT}##[error]Bash exited with code '1'.\n"
        "##[section]Starting: Publish test results\n##[error]connect ETIMEDOUT\n",
        "$ grep '[  FAILED  ] A.B (1 ms)' log\n##[debug][  FAILED  ] A.B (1 ms)\nprogram finished with exit code 2\n",
    ],
)
def test_red_for_no_reason_that_we_know(log):
    assert (read(log).kind, read(log).red) == ("none", True)


@pytest.mark.parametrize(
    "log",
    [
        RUNNING + "CUDA error: initialization error\n[  FAILED  ] A.B (1 ms)\n" + RED,
        "##[error][  FAILED  ] A.B\n",
        f"\x1b_bk;t=1772615520021\x07{RUNNING}"
        "\x1b_bk;t=1772619120021\x07# Received cancellation signal, interrupting\n",
        RUNNING + "command timed out: 1200 seconds without output running [b'./t'], attempting to kill\n",
    ],
)
def test_the_tests_own_failure(log):
    assert (read(log).kind, read(log).failed) == ("test", ["A.B"])
