import pytest

from tests.failures.runners import outcomes, python, read, write

TESTS = '''
import unittest

class Norm(unittest.TestCase):
    def test_described(self):
        """Has a docstring."""
    def test_noisy(self): print("working")
    @unittest.skip("no device")
    def test_skips(self): pass
    def test_parts(self):
        for part in range(3):
            with self.subTest(part=part): self.assertEqual(part, 0)
    @unittest.expectedFailure
    def test_surprise(self): pass

class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no handle")
    def test_never(self): pass
'''
FAILED = dict.fromkeys(["test_a.Broken", "test_a.Norm.test_parts", "test_a.Norm.test_surprise", "test_b"], "failed")
OTHERS = {
    "test_a.Norm.test_described": "passed",
    "test_a.Norm.test_noisy": "passed",
    "test_a.Norm.test_skips": "skipped",
}


@pytest.mark.parametrize(("mode", "expected"), [("-q", FAILED), ("-b", FAILED), ("-v", FAILED | OTHERS)])
def test_console(tmp_path, mode, expected):
    write(tmp_path, {"test_a.py": TESTS, "test_b.py": "import absent\n"})
    assert outcomes(read(python("-m", "unittest", "discover", mode, cwd=tmp_path), *OTHERS)) == expected


def test_a_crash(tmp_path):
    write(tmp_path, {"test_a.py": "import os, unittest\nclass A(unittest.TestCase):\n def test_x(self): os.abort()\n"})
    assert read(python("-m", "unittest", "-v", cwd=tmp_path)).failed == ["test_a.A.test_x"]


def test_before_python_3_11_the_brackets_held_only_the_class():
    assert read("FAIL: test_eps (pkg.test_norm.TestNorm)\n").failed == ["pkg.test_norm.TestNorm.test_eps"]
