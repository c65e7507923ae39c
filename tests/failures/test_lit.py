import shutil

import pytest

from tests.failures.runners import built, outcomes, read, run, write
from tests.tools import require

CONFIG = "import lit.formats\nconfig.name = 'SYCL'\nconfig.suffixes = ['.cpp']\nconfig.test_format = lit.formats.{}\n"
EXPECTED = {
    "fine.cpp": "passed",
    "USM/fill.cpp": "failed",
    "USM/quotes.cpp": "failed",
    "USM/xpass.cpp": "failed",
    "USM/xfail.cpp": "skipped",
    "USM/off.cpp": "skipped",
}


@pytest.fixture
def lit(tmp_path):
    files = {
        "lit.cfg.py": CONFIG.format("ShTest()"),
        "fine.cpp": "// RUN: true\n",
        "USM/fill.cpp": "// RUN: sh -c 'echo lane 3 mismatch; exit 1'\n",
        "USM/quotes.cpp": "// RUN: echo 'x.cpp:1:2: error: no' && echo 'FAIL: A :: b.cpp (1 of 1)' && false\n",
        "USM/xpass.cpp": "// XFAIL: *\n// RUN: true\n",
        "USM/xfail.cpp": "// XFAIL: *\n// RUN: false\n",
        "USM/off.cpp": "// UNSUPPORTED: true\n// RUN: false\n",
    }
    write(tmp_path, files)
    return lambda *options: run(require("lit"), *options, ".", cwd=tmp_path)


@pytest.mark.parametrize("mode", ["-j1", "-v", "-a -j2", "-sv --show-pass --show-unsupported --show-xfail"])
def test_console(lit, mode):
    report = read(lit(*mode.split()), *EXPECTED)
    assert (report.kind, outcomes(report), report.passed) == ("test", EXPECTED, 1)


def test_quiet(lit):
    assert sorted(read(lit("-q")).failed) == ["USM/fill.cpp", "USM/quotes.cpp", "USM/xpass.cpp"]


def test_the_signature_needs_output_and_follows_it(lit, tmp_path):
    def signature(said, *options):
        (tmp_path / "USM/fill.cpp").write_text(f"// RUN: sh -c 'echo {said}; exit 1'\n")
        return read(lit("--filter=fill", *options)).results[0].signature

    assert signature("lane 3 mismatch") == ""
    assert signature("lane 3 mismatch", "-v") == signature("lane 17 mismatch", "-v") != signature("no queue", "-v")


def test_junit(lit, tmp_path):
    lit("--xunit-xml-output=report.xml", "--filter-out=xfail")
    assert outcomes(read((tmp_path / "report.xml").read_bytes(), *EXPECTED)) == EXPECTED


def test_googletest_binaries(tmp_path):
    config = CONFIG.format("GoogleTest('.', 'Tests')") + "config.environment['GTEST_FILTER'] = 'Pool.*:Smoke/*'\n"
    write(tmp_path, {"lit.cfg.py": config})
    shutil.copy(built("gtest"), tmp_path / "PoolTests")
    assert sorted(read(run(require("lit"), "-v", ".", cwd=tmp_path)).failed) == ["Pool.Wrong", "Smoke/Band.Solve/1"]


def test_a_pass_in_another_suite_is_no_retry():
    log = "FAIL: offload :: amdgcn :: api/a.c (1 of 2)\nPASS: offload :: x86_64 :: api/a.c (2 of 2)\n"
    assert (read(log).failed, read(log).flaky) == (["api/a.c"], [])
