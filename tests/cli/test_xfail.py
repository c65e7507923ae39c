"""`disable --xfail`, and what a log forbids."""

import json

import pytest

from tests.exclusions.marked_samples import LIT
from tests.exclusions.samples import CASES, SHELL_ARRAY
from tests.judges import git

ONLY_FORGIVES = {
    "tests/widget_test.cc": CASES,
    "tests/xfail_tests.txt": "Widget.Old\n",
    "ci/test.sh": "run_tests --xfails-file tests/xfail_tests.txt\n",
}
START, END = "[==========] Running 1 test from 1 test suite.\n", "[==========] 1 test from 1 test suite ran.\n"
RUN = "[ RUN      ] Widget.Spins\n"
FAILED = RUN + "widget_test.cc:2: Failure\nValue of: spins\n[  FAILED  ] Widget.Spins (1 ms)\n"


def test_the_flag_writes_an_expected_failure_and_json_says_so(checkout, bot):
    root = checkout(LIT)
    words = ("disable", "Basic/spins.cpp", "--on", "cuda")
    skip, xfail = (json.loads(bot(root, *words, "--json", "--dry-run", *more)[1]) for more in ([], ["--xfail"]))
    assert [(own["changes"][0]["effect"], own["written"]) for own in (skip, xfail)] == [
        ("skip", False),
        ("expect_failure", False),
    ]
    assert "+// XFAIL: cuda\n" in xfail["patch"]
    assert (
        json.loads(bot(root, "explain", *words[1:], "--xfail", "--json")[1])["candidates"][0]["mechanism"]
        == "lit-xfail"
    )

    status, out, _ = bot(root, *words, "--xfail")
    assert (status, "marked Basic/spins.cpp as an expected failure on cuda" in out) == (0, True)
    assert "+// XFAIL: cuda\n" in git(root, "diff")
    again = json.loads(bot(root, *words, "--xfail", "--json")[1])
    assert (again["changes"], "already expected to fail" in again["notes"][0]) == ([], True)


def test_a_format_without_expected_failures_is_refused(checkout, bot):
    root = checkout(SHELL_ARRAY)
    status, _, err = bot(root, "disable", "Widget.Spins", "--on", "gfx942", "--xfail")
    assert (status, "A skip is possible, in `ci/run.sh`" in err, git(root, "diff")) == (1, True, "")


@pytest.mark.parametrize(
    ("log", "symptom"),
    [
        (FAILED, ""),
        (RUN + "run.sh: line 1:  4182 Segmentation fault      (core dumped) ./widget_test\n", "crashes"),
        (RUN + "##[error]The action 'Test' has timed out after 5 minutes.\n", "hangs"),
        (f"{START}{FAILED}{END}{START}{RUN}[       OK ] Widget.Spins (1 ms)\n{END}", "is flaky"),
    ],
)
def test_only_a_clean_failure_is_forgiven_unasked(checkout, bot, tmp_path, log, symptom):
    root = checkout(ONLY_FORGIVES)
    (tmp_path / "job.log").write_text(log)
    words = ("disable", "Widget.Spins", "--on", "all", "--log", str(tmp_path / "job.log"), "--dry-run")
    words += ("--in", "tests/xfail_tests.txt")
    assert ("+Widget.Spins" in bot(root, *words)[1]) == (not symptom)
    _, patch, err = bot(root, *words, "--xfail")
    assert "+Widget.Spins" in patch
    assert (f"'Widget.Spins' {symptom}," in err) == bool(symptom)
