import pytest

from tests.failures.runners import built, containers, outcomes, python, read, write

TESTS = """
import pytest

@pytest.fixture
def leaky():
    yield
    raise OSError("leak")

def test_fine(): print("1 failed, they said")
def test_teardown(leaky): pass

@pytest.mark.skip(reason="FAILED once")
def test_skips(): pass

@pytest.mark.xfail
def test_known(): assert False

class TestPad:
    @pytest.mark.parametrize("shape", ["a [2] - b", "ok"])
    def test_shape(self, shape):
        print("padding")
        assert shape == "ok"

def test_parts(subtests):
    for part in range(2):
        with subtests.test("lane", part=part):
            assert part == 0
"""
FILE = "tests/test_pad.py"
FAILED = [f"{FILE}::TestPad::test_shape[a [2] - b]", f"{FILE}::test_parts", f"{FILE}::test_teardown"]
OTHERS = {f"{FILE}::test_fine": "passed", f"{FILE}::test_skips": "skipped", f"{FILE}::test_known": "skipped"}


@pytest.fixture
def run_pytest(tmp_path):
    def run(source, mode):
        write(tmp_path, {FILE: source, "pytest.ini": ""})
        return python("-m", "pytest", *mode.split(), cwd=tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")

    return run


@pytest.mark.parametrize("mode", ["", "-q", "-qq", "-rA", "-rs", "--color=yes --tb=short", "--tb=native"])
def test_failures(run_pytest, mode):
    report = read(run_pytest(TESTS, mode))
    assert (sorted(report.failed), report.flaky) == (FAILED, [])
    assert all(result.signature for result in report.results)


@pytest.mark.parametrize("mode", ["-v", "-vs", "-vv --color=yes -rA", "-v -p xdist -n2"])
def test_verbose_output_names_passes_and_skips(run_pytest, mode):
    report = read(run_pytest(TESTS, mode), *OTHERS)
    assert outcomes(report) == dict.fromkeys(FAILED, "failed") | OTHERS


def test_junit(run_pytest, tmp_path):
    log = read(run_pytest(TESTS, "--junitxml=report.xml"))
    report = read((tmp_path / "report.xml").read_bytes(), *OTHERS)
    assert outcomes(report) == dict.fromkeys(FAILED, "failed") | OTHERS
    assert {each.signature for each in report.results} - {""} == {each.signature for each in log.results}


@pytest.mark.parametrize("mode", ["-v", "-rfR", "-v -p xdist -n1"])
def test_reruns(run_pytest, mode):
    pytest.importorskip("pytest_rerunfailures")
    source = "seen = []\ndef test_once():\n    seen.append(1)\n    assert seen[1:]\ndef test_never(): assert 0\n"
    report = read(run_pytest(source, f"-p pytest_rerunfailures --reruns 2 {mode}"))
    assert outcomes(report) == {f"{FILE}::test_once": "flaky", f"{FILE}::test_never": "failed"}


@pytest.mark.parametrize("mode", ["", "-q", "-v", "-v -p xdist -n1", "-p xdist -n1"])
def test_a_crash(run_pytest, mode):
    source = "import os\ndef test_fine(): pass\ndef test_dies(): os.kill(os.getpid(), 11)\n"
    assert read(run_pytest(source, mode)).failed == [f"{FILE}::test_dies"]


@pytest.mark.parametrize("mode", ["", "-v", "--timeout-method=thread", "-v --timeout-method=thread"])
def test_a_timeout(run_pytest, mode):
    source = "import time\ndef test_hangs(): time.sleep(30)\n"
    assert read(run_pytest(source, f"-p pytest_timeout --timeout=0.2 {mode}")).failed == [f"{FILE}::test_hangs"]


def test_listing_tests_runs_none(run_pytest):
    assert read(run_pytest(TESTS, "--collect-only -q")).kind == "none"


def test_googletest_inside(run_pytest):
    source = f"import subprocess\ndef test_all(): subprocess.check_call(['{built('gtest')}', '--gtest_filter=Pool*'])\n"
    assert containers(read(run_pytest(source, ""))) == {"Pool.Wrong": f"{FILE}::test_all"}


STRICT = "import pytest\n\n@pytest.mark.xfail(strict=True)\ndef test_fixed(): pass\n"


@pytest.mark.parametrize(
    ("mode", "file"), [("", True), ("-v", True), ("-rs", True), ("-rN --tb=native", True), ("-q -rs", False)]
)
def test_a_strict_unexpected_pass_is_a_failure(tmp_path, mode, file):
    write(
        tmp_path, {"test_a.py": "def test_wrong(): assert False\n", "test_b.py": STRICT, "test_c.py": "def test_c(): 0"}
    )
    failed = read(python("-m", "pytest", *mode.split(), cwd=tmp_path)).failed
    assert failed == ["test_a.py::test_wrong", "test_b.py::" * file + "test_fixed"]


def test_totals_alone_show_that_a_test_failed(tmp_path):
    write(tmp_path, {"test_b.py": STRICT})
    report = read(python("-m", "pytest", "--tb=no", "-rN", cwd=tmp_path))
    assert (report.kind, report.failed) == ("test", [])
