import pytest

from tests.failures.runners import read

RUNNING = "[ RUN      ] A.B\n"
RED = "##[error]Process completed with exit code 1.\n"
STEP = "##[group]Run ./next\nshell: bash\n##[endgroup]\n"
STOPPED = "ninja: build stopped: subcommand failed.\n"


@pytest.mark.parametrize(
    ("log", "kind", "failed"),
    [
        (RUNNING + "run.sh: line 3:  41 Killed    ./t\n##[error]Process completed with exit code 137.", "infra", []),
        (RUNNING + "##[error]The runner has received a shutdown signal.\n", "infra", []),
        (RUNNING + "##[error]The operation was canceled.\n", "infra", []),
        (RUNNING + "##[error]The action 'Test' has timed out after 30 minutes.\n", "test", ["A.B"]),
        (f"2026-03-04T09:00:00Z {RUNNING}2026-03-04T10:00:00Z ##[error]The operation was canceled.", "test", ["A.B"]),
        (RUNNING + "HW Exception by GPU node-1 reason :GPU Hang\n" + RED, "test", ["A.B"]),
        (RUNNING + "no ROCm-capable device is detected\n[  FAILED  ] A.B (1 ms)\n" + RED, "infra", []),
        ("c++: fatal error: Killed signal terminated program cc1plus\n" + STOPPED, "infra", []),
        ("a.cc:9:1: fatal error: error writing to x.s: No space left on device\n" + STOPPED, "infra", []),
        ("fatal: unable to access 'x': Could not resolve host: x\nCMake Error at a.cmake:3\n", "infra", []),
        ("curl: (6) Could not resolve host: x\na.cc:1:2: error: no\n" + STOPPED, "build", []),
        ("make[2]: *** [Makefile:3: a.o] Error 1\n", "build", []),
        ("make: *** [Makefile:3: clean] Error 1 (ignored)\n", "none", []),
        (STEP + "curl: (6) Could not resolve host: x\n" + STEP + RED, "none", []),
        ("##[group]Run tests\n[  FAILED  ] A.B (1 ms)\n##[endgroup]\n", "test", ["A.B"]),
        ("+ grep '[  FAILED  ] A.B (1 ms)' log\nFinished: SUCCESS\n", "none", []),
    ],
)
def test_why_a_job_is_red(log, kind, failed):
    report = read(log)
    assert (report.kind, report.failed) == (kind, failed)
    assert report.cause or kind in ("test", "none")


def test_a_hang_that_takes_other_tests_down_is_the_machines():
    log = RUNNING + "GPU Hang\n" + "".join(f"[  FAILED  ] A.{name} (1 ms)\n" for name in "BCD")
    assert (read(log).kind, len(read(log).failed)) == ("infra", 3)


def test_devices_are_what_was_present_and_not_what_was_built():
    log = "-- GPU_TARGETS: gfx90a\n  Name:      gfx942\n  Name:      amdgcn-amd-amdhsa--gfx9-4-generic\n"
    assert read(log + "|   0  NVIDIA H100 80GB HBM3  On |\n").devices == ("gfx942", "sm_90")
