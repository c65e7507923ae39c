"""Time and peak memory of `disablebot scan`, against grep and on hostile input.

python benchmarks/scan.py [--megabytes 300]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

MB = 1_000_000
SCAN = [sys.executable, "-m", "bot", "scan", "--json"]
STAMP = "2026-03-04T09:12:07.0236424Z "
FAILURE = f"{STAMP}[ RUN      ] Pool.Trim\n{STAMP}pool.cc:24: Failure\n{STAMP}[  FAILED  ] Pool.Trim (0 ms)\n".encode()


# What each runner prints for a pass, and the text by which grep finds one line of each test.
PASSES = {
    "googletest": ("[ RUN      ] Full/Conv.Forward/{n}\n[       OK ] Full/Conv.Forward/{n} (3 ms)", r"\[ RUN "),
    "pytest": ("tests/test_conv.py::TestConv::test_forward[{n}-float32] PASSED           [ 12%]", "PASSED"),
    "xdist": (
        "tests/test_conv.py::test_forward[{n}] \n[gw1] [ 12%] PASSED tests/test_conv.py::test_forward[{n}] ",
        "PASSED",
    ),
    "ctest": (
        "      Start {n}: conv_{n}\n{n}/999999 Test #{n}: conv_{n} ..................   Passed    0.01 sec",
        "Passed",
    ),
    "lit": ("PASS: SYCL :: Conv/forward_{n}.cpp ({n} of 999999)", "PASS: "),
    "bazel": ("//xla/service/gpu:conv_{n}_test                                PASSED in 0.1s", "PASSED"),
    "unittest": ("test_forward_{n} (tests.conv.TestConv.test_forward_{n}) ... ok", r"\.\.\. ok"),
    "cargo": ("test conv::tests::forward_{n} ... ok", r"\.\.\. ok"),
    "nextest": ("        PASS [   0.004s] kernels conv::tests::forward_{n}", "PASS "),
    "meson": ("{n}/999999 kernels:gpu / conv_{n}                  OK              0.01s", " OK "),
}


def all_test_lines(path, megabytes):
    for runner, (passed, found_by) in PASSES.items():
        for stamp in (STAMP, ""):
            test = "".join(f"{stamp}{line}\n" for line in passed.split("\n"))
            block = "".join(test.format(n=n) for n in range(10**5, 10**5 + MB // len(test.format(n=10**5))))
            name = f"{megabytes} MB of {runner}{'' if stamp else ', no times'}"
            against_grep(name, path, block.encode(), megabytes, 3, found_by)


def many_failures(path, count=30_000):
    names = [f"Full/Conv.Forward/{n}" for n in range(count)]
    failed = "[ RUN      ] {0}\nconv.cc:24: Failure\nValue of: near(a, b)\n[  FAILED  ] {0} (3 ms)\n"
    text = "".join([*map(failed.format, names), *(f"[  FAILED  ] {name}\n" for name in names)])
    path.write_text("".join(STAMP + line for line in text.splitlines(keepends=True)))
    show(f"{count:,} failures", *measure([*SCAN, path]))


def megabyte(lines_per_test):
    """Build and library output, with a passing googletest case after every so many lines."""
    choose, text, size = random.Random(0), [], 0
    while size < MB:
        number = choose.randrange(10**6)
        lines = [
            choose.choice(
                (
                    f"[{number % 9000}/9000] Building CXX object src/CMakeFiles/solver.dir/conv_{number}.cpp.o",
                    f"MIOpen(HIP): Info [FindSolution] ConvDirectNaive: workspace {number} bytes, 0.{number} ms",
                    f"I0304 09:12:07.{number} stream_executor.cc:212] launched fusion_{number} on stream 0x7f{number}",
                )
            )
            for _ in range(lines_per_test)
        ]
        lines += [f"[ RUN      ] Full/Conv.Forward/{number}", f"[       OK ] Full/Conv.Forward/{number} (3 ms)"]
        text.append("".join(f"{STAMP}{line}\n" for line in lines))
        size += len(text[-1])
    return "".join(text).encode()


def measure(command, piped=()):
    """CPU seconds, peak megabytes and output."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output)
        with suppress(BrokenPipeError), process.stdin:
            for chunk in piped:
                process.stdin.write(chunk)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, output.read().decode().strip()


def show(name, seconds, memory, output, note=""):
    with suppress(ValueError):
        report = json.JSONDecoder().raw_decode(output)[0]
        output = f"{report['kind']}, {len(report['failed'])} failed, {report['passed']} passed"
    print(f"{name:32}{seconds:7.2f} s {memory:4.0f} MB  {note}{output}", flush=True)


@cache
def start_up():
    return min(measure([*SCAN, "-"], [FAILURE])[0] for _ in range(5))


def against_grep(name, path, block, megabytes, rounds, found_by=r"\[ RUN "):
    with path.open("wb") as file:
        file.writelines([block] * megabytes + [FAILURE])
    grep = min(measure(["grep", "-cE", f"FAILED|FAIL:|error:|{found_by}", path])[0] for _ in range(3))
    scan = min(measure([*SCAN, path]) for _ in range(rounds))
    ratios = f"{scan[0] / grep:.1f} x grep's {grep:.3f} s, {(scan[0] - start_up()) / grep:.1f} x after start-up; "
    show(name, *scan, note=ratios)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=300)
    size = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        against_grep(f"{size} MB, a test in 200 lines", path, megabyte(200), size, 3)
        show(f"{size * 10} MB of it, piped", *measure([*SCAN, "-"], [megabyte(200)] * size * 10 + [FAILURE]))
        all_test_lines(path, size // 10)
        show("a 100 MB line", *measure([*SCAN, "-"], [b"x" * MB] * 100 + [FAILURE]))
        show("100 MB of binary noise", *measure([*SCAN, "-"], [random.Random(0).randbytes(MB)] * 100))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("log", "w") as member:
            member.writelines([b"x" * MB] * 500)
        show("a zip bomb", *measure([*SCAN, "-"], [path.read_bytes()]))
        entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
        bomb = f'<?xml version="1.0"?><!DOCTYPE t [<!ENTITY e0 "x">{entities}]><testsuite>&e9;</testsuite>'
        show("an XML entity bomb", *measure([*SCAN, "-"], [bomb.encode()]))
        many_failures(path)  # This comes last, since a child starts with its parent's peak memory.


if __name__ == "__main__":
    main()
