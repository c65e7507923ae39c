"""Counting a stretch of passes gives the same report as reading each of its lines."""

import random
from pathlib import Path

import pytest

from bot import failures
from bot.failures.collector import Collector
from bot.failures.console import CUES, READERS, lines, stretches
from bot.failures.watch import any_name_with
from tests.failures.runners import python, run, write
from tests.tools import require

# For each runner: a test's name, its pass, and what else may be said of it. `{n}` is its number.
RUNNERS = {
    "gtest": (
        "Full/Conv.{word}/{n}",
        "[ RUN      ] {name}\n[       OK ] {name} (3 ms)",
        "[ RUN      ] {name}\na.cc:1: Failure\n[  FAILED  ] {name} (3 ms)",
        "[ RUN      ] {name}\na.cc:9: Skipped\n[  SKIPPED ] {name} (0 ms)",
        "[ RUN      ] {name}",
        "[       OK ] {name} (3 ms)",
        "[==========] Running 9 tests from 1 test suite.",
        "[  PASSED  ] 90 tests.",
    ),
    "coloured gtest": (
        "Conv.{word}{n}",
        "\x1b[0;32m[ RUN      ] \x1b[m{name}\n\x1b[0;32m[       OK ] \x1b[m{name} (3 ms)",
        "\x1b[0;32m[ RUN      ] \x1b[m{name}\n\x1b[0;31m[  FAILED  ] \x1b[m{name} (3 ms)",
        "\x1b[0;32m[ RUN      ] \x1b[m{name}\n\x1b[0;32m[  SKIPPED ] \x1b[m{name} (0 ms)",
    ),
    "pytest": (
        "tests/test_a.py::TestA::test_{word}[{n}-f32]",
        "{name} PASSED      [ 12%]",
        "{name} FAILED      [ 12%]",
        "{name} SKIPPED (no GPU) [ 12%]",
        "{name} PASSED [0.01s] [  1%]",
        "{name} RERUN [ 12%]",
        "{name} ",
        "===== test session starts =====",
        "===== short test summary info =====",
        "===== 1 failed, 90 passed in 1.00s =====",
    ),
    "xdist": (
        "tests/test_a.py::test_{word}{n}",
        "{name} \n[gw1] [ 12%] PASSED {name} ",
        "[gw0] [ 12%] FAILED {name} ",
        "[gw0] [ 12%] SKIPPED {name} ",
        "{name} ",
        "===== test session starts =====",
    ),
    "ctest": (
        "spmv_{word}{n}",
        "      Start {n}: {name}\n {n}/900 Test  #{n}: {name} .......   Passed    0.01 sec",
        " {n}/900 Test #{n}: {name} .......***Failed    0.01 sec",
        " {n}/900 Test #{n}: {name} .......   Passed    0.01 sec",
        "      Start {n}: {name}",
        "{n}: [  FAILED  ] Inner.Case (1 ms)",
    ),
    "lit": (
        "USM/{word}{n}.cpp",
        "PASS: SYCL :: {name} ({n} of 900)",
        "FAIL: SYCL :: {name} ({n} of 900)",
        "UNSUPPORTED: SYCL :: {name} ({n} of 900)",
        "PASS: omp :: amdgcn :: {name} ({n} of 900)",
        "  Passed: 90 (99.00%)",
    ),
    "bazel": (
        "@xla//gpu:{word}{n}_test",
        "{name}          PASSED in 0.1s",
        "{name}          FAILED in 0.1s",
        "{name} (cached) PASSED in 0.1s",
        "==================== Test output for {name}:",
    ),
    "unittest": (
        "pkg.Ops.test_{word}{n}",
        "test_{word}{n} ({name}) ... ok",
        "test_{word}{n} ({name}) ... FAIL",
        "test_{word}{n} (pkg.Ops) ... ok",
        "test_{word}{n} ({name}) ... ",
        "test_{word}{n} ({name})",
        "Ran 90 tests in 1.0s\n\nOK",
    ),
    "cargo": (
        "copy::{word}{n}",
        "test {name} ... ok",
        "test {name} ... FAILED",
        "test {name} ... ignored",
        "test {name} ... ",
        "test {name} has been running for over 60 seconds",
        "test result: ok. 90 passed; 0 failed",
    ),
    "nextest": (
        "copy::{word}{n}",
        "        PASS [   0.004s] blit::bin {name}",
        "        FAIL [   0.004s] blit::bin {name}",
        "        PASS [   0.004s] ( 3/90) blit {name}",
        "     Summary [   0.1s] 90 tests run: 90 passed",
    ),
    "meson": (
        "blit_{word}{n}",
        " {n}/900 gfx:gpu / {name}     OK              0.01s",
        " {n}/900 gfx:gpu / {name}     FAIL            0.01s   exit status 1",
        " {n}/900 gpu - gfx:{name}     OK              0.01s",
        " {n}/900 gfx:gpu / {name}     RUNNING",
    ),
}
STAMPS = (
    "",
    "2026-03-04T09:12:07.0236424Z ",
    "[2026-03-04T09:12:07.023Z] ",
    "09:12:07  ",
    "\x1b_bk;t=1772615527023\x07",
)
WORDS = ("SIGSEGV", "FAILED", "PASSED", "SKIPPED", "DISABLED_a", "hipErrorNoDevice", "test", "é", "x" * 290)
ALL_CUES = [cue for group in CUES for cue in group]
NOISE = (
    *("", "ok", "[----------] 3 tests from Conv (0 ms total)", "+ make check", "50%\r60%", "Segmentation fault"),
    *("1/2 Test #1: outer ...***Failed  1.0 sec", "==================== Test output for //a:b:", "    Start 7: outer"),
    "  Name:     gfx942",
)
ENDINGS = ("", "##[error]Process completed with exit code 1.\n", "##[error]The action has timed out.\n")


def log_of(choose, runner):
    """Return a log of mostly passes, and the names of its tests."""
    stamp, stream, ending = choose.choice(STAMPS), choose.choice(("", "", "7: ")), choose.choice(("\n", "\r\n"))
    odd, texts, names = choose.choice((0.01, 0.05, 0.2)), [], []
    for n in range(200):
        spelling, text, *others = RUNNERS[choose.choice(list(RUNNERS)) if choose.random() < odd / 4 else runner]
        n = choose.randrange(200) if choose.random() < odd else n
        word = choose.choice(WORDS) if choose.random() < odd else "wide"
        names.append(spelling.format(n=n, word=word))
        text = choose.choice(others) if choose.random() < 2 * odd else text
        for part in text.format(n=n, word=word, name=names[-1]).split("\n"):
            if choose.random() < odd:
                texts.append(choose.choice(choose.choice((NOISE, NOISE, ALL_CUES))))
            texts.append(("8: " if choose.random() < odd / 8 else stream) + part)
    return ("".join(stamp + text + ending for text in texts) + choose.choice(ENDINGS)).encode(), names


def both_ways(monkeypatch, log, watch):
    """Return the report with stretches and without, and the number of passes that were only counted."""
    counted, count = [], Collector.count_passes
    with monkeypatch.context() as patch:
        patch.setattr(Collector, "count_passes", lambda self, tests: (counted.extend(tests), count(self, tests)))
        patch.setattr(stretches, "WARM_UP", 0)
        patch.setattr(stretches, "LONGEST_PAUSE", 0)
        patch.setattr(lines, "BLOCK", 5000)
        fast = failures.scan([log], watch)
    with monkeypatch.context() as patch:
        patch.setattr(stretches, "WARM_UP", 10**9)
        return fast, failures.scan([log], watch), len(counted)


@pytest.mark.parametrize("runner", RUNNERS)
def test_counting_equals_reading(runner, monkeypatch, seeds=range(25)):
    total = 0
    for seed in seeds:
        choose = random.Random(seed)
        log, names = log_of(choose, runner)
        watch = choose.sample(names, choose.choice((0, 8))) + [any_name_with("17")] * choose.randrange(2)
        fast, slow, counted = both_ways(monkeypatch, log, watch)
        assert fast == slow, seed
        total += counted
    assert total > 10 * len(seeds)


@pytest.mark.parametrize("stamp", STAMPS[:2])
@pytest.mark.parametrize("runner", RUNNERS)
def test_nearly_all_of_a_plain_log_is_only_counted(runner, stamp, monkeypatch):
    spelling, passed, failed, *_ = RUNNERS[runner]
    facts = [{"n": n, "word": "wide", "name": spelling.format(n=n, word="wide")} for n in range(2500)]
    text = "\n".join((failed if each["n"] == 2499 else passed).format(**each) for each in facts)
    log = "".join(f"{stamp}{line}\n" for line in text.split("\n")).encode()
    fast, slow, counted = both_ways(monkeypatch, log, [facts[700]["name"]])
    assert fast == slow and counted > 2300
    assert (fast.passed, fast.failed, len(fast.results)) == (2499, [facts[-1]["name"]], 2)


def real_log(runner, folder):
    """Return what the runner itself prints for 40 passes."""
    numbers = range(40)
    methods = "".join(f"    def test_{n}(self): pass\n" for n in numbers)
    files = {
        "test_a.py": f"import unittest\nclass TestA(unittest.TestCase):\n{methods}",
        "CTestTestfile.cmake": "".join(f"add_test(case_{n} true)\n" for n in numbers),
        "lit.cfg.py": "import lit.formats\nconfig.name, config.suffixes = 'demo', ['.t']\n"
        "config.test_format = lit.formats.ShTest()\n",
    }
    write(folder, files | {f"{n}.t": "RUN: true\n" for n in numbers})
    if runner.startswith(("ctest", "lit")):
        return run(require(runner.split()[0]), *runner.split()[1:], cwd=folder)
    return python("-m", *runner.split(), cwd=folder)


@pytest.mark.parametrize("runner", ["pytest -v", "unittest -v", "ctest", "ctest -j3", "lit -v ."])
def test_the_passes_of_real_runners_are_counted(runner, monkeypatch, tmp_path):
    fast, slow, counted = both_ways(monkeypatch, real_log(runner, tmp_path), ())
    assert fast == slow and fast.passed == 40 and counted > 20


def test_real_logs_are_read_alike(monkeypatch):
    for path in (Path(__file__).parent / "logs").glob("*.log"):
        fast, slow, _ = both_ways(monkeypatch, path.read_bytes(), ())
        assert fast == slow, path.name


def test_the_lines_of_a_stretch_are_only_for_the_readers_of_runners():
    examples = [passes.example + passes.skip_example for reader in READERS for passes in reader.PASSES]
    assert not [cue for group in CUES[len(READERS) :] for cue in group for text in examples if cue in text]
