"""A command on an issue takes its tests from the issue's title and text."""

import pytest

PYTHON = """\
import unittest

import pytest
import torch


class TestNorm(unittest.TestCase):
    def test_layer(self):
        pass

    def test_group(self):
        pass


@pytest.mark.skipif(torch.version.hip is not None, reason="Too slow")
def test_huge():
    pass


def test_softmax():
    pass
"""
FILES = {
    "tests/test_ops.py": PYTHON,
    "e2e/lit.cfg.py": 'config.suffixes = [".cpp"]\nconfig.available_features.add("hip")\n',
    "e2e/Basic/fill.cpp": "// RUN: true\n",
    "e2e/Other/fill.cpp": "// UNSUPPORTED: hip\n// RUN: true\n",
    "src/fill_kernel.cpp": "int fill;\n",
}
LAYER = "tests/test_ops.py::TestNorm::test_layer"


@pytest.mark.parametrize(
    ("title", "body", "tests"),
    [
        (
            "DISABLED test_layer (__main__.TestNorm)",
            "Grep for `test_layer` in `test_ops.py`",
            "__main__.TestNorm.test_layer",
        ),
        ("DISABLED test_layer (__main__.TestNorm)", "```\npython tests/test_ops.py TestNorm.test_layer\n```", LAYER),
        ("test_layer is flaky", f"```\nFAILED {LAYER} - boom\n```", LAYER),
        ("Norm.Layer is flaky", f"Run `pytest -x {LAYER}`", LAYER),
        ("Nightly is red", "```\npytest tests/test_ops.py -k test_softmax\n```", "tests/test_ops.py::test_softmax"),
        ("test_softmax fails in tests/test_ops.py", "It began when test_layer was added to TestNorm.", "test_softmax"),
        ("Nightly is red", "In src/fill_kernel.cpp, test_softmax hangs, but test_layer passes.", "test_softmax"),
        (
            "Nightly is red",
            "| Test | Result |\n|--|--|\n| test\\_softmax | fails |\n| test_layer | passed |",
            "test_softmax",
        ),
        ("Nightly is red", "- [ ] [test_softmax](https://example.com/job/1)\n- hip_runtime", "test_softmax"),
        ("Basic/fill.cpp fails", "", "Basic/fill.cpp"),
        ("fill.cpp fails", "See e2e/Basic/fill.cpp for the code.", "e2e/Basic/fill.cpp"),
        ("Nightly is red", "```\nbuild/bin/llvm-lit -v e2e/Basic/fill.cpp\n```", "e2e/Basic/fill.cpp"),
        ("Nightly is red", "This fails: https://example.com/a/b/blob/main/e2e/Basic/fill.cpp#L1", "e2e/Basic/fill.cpp"),
    ],
)
def test_the_issue_names_the_test(project, title, body, tests):
    widgets = project(FILES)
    reply = widgets.say(widgets.repo.open_issue(title, body), "/disable rocm")
    assert [pull.title for pull in widgets.opened] == [f"Disable {tests} on rocm"], reply


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("Something about test_layer and test_group is off.", "can't tell which of them fail: `test_layer`"),
        ("TestNorm in tests/test_ops.py calls hip_malloc, says test_missing.", "I found no test's name"),
        (" ".join(f"word_{number}" for number in range(70)), "too many words"),
    ],
)
def test_the_bot_does_not_guess(project, body, words):
    widgets = project(FILES)
    assert words in widgets.say(widgets.repo.open_issue("Nightly is red", body), "/disable rocm")
    assert not widgets.opened
